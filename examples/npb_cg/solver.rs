//! Inverse iteration with conjugate gradients, as one graph in which no scalar visits the host.

use std::mem;

use sokko::{Result, prelude::*};

use super::matrix::Matrix;

const STEPS: usize = 25;
const ROWS_PER_TEAM: usize = 8;

pub struct Solver {
    graph: ExecutableGraph<'static>,
    /// `x . z` and `z . z` of the last iteration.
    products: View<(f64, f64), 0>,
}

impl Solver {
    pub fn new(space: &Space, matrix: &Matrix, iterations: usize) -> Result<Self> {
        let (graph, n) = (Graph::new(space), matrix.starts.len() - 1);
        let starts = graph.bind(View::from_slice(space, "starts", &matrix.starts)?)?;
        let columns = graph.bind(View::from_slice(space, "columns", &matrix.columns)?)?;
        let values = graph.bind(View::from_slice(space, "values", &matrix.values)?)?;

        let vector = |label| graph.buffer::<f64, 1>(label, [n]);
        let (mut x, mut z, mut r, mut p, mut q) =
            (vector("x")?, vector("z")?, vector("r")?, vector("p")?, vector("q")?);
        let scalar = |label| graph.buffer::<f64, 0>(label, []);
        let (mut rho, mut old_rho, mut p_dot_q) =
            (scalar("rho")?, scalar("old rho")?, scalar("p . q")?);
        let mut products = graph.buffer::<(f64, f64), 0>("products", [])?;

        x.fill(1.0)?;
        graph.repeat(iterations, || {
            parallel_reduce!("start", graph, 0..n, each(&mut z), each(&mut r), each(&mut p), Sum => &mut rho, |i, z, r, p| {
                (*z, *r, *p) = (0.0, x[i], x[i]);
                x[i] * x[i]
            })?;
            for _ in 0..STEPS {
                parallel_for!("multiply", graph, teams(0..n.div_ceil(ROWS_PER_TEAM)), chunks(&mut q, ROWS_PER_TEAM), |(team, part), mut q| {
                    team.warps().update(&mut q, |(warp, [row]), q| {
                        let row = part * ROWS_PER_TEAM + row;
                        *q = warp.reduce(starts[row]..starts[row + 1], Sum, |k| values[k] * p[columns[k] as usize]);
                    });
                })?;
                parallel_reduce!("p . q", graph, 0..n, Sum => &mut p_dot_q, |i| p[i] * q[i])?;
                mem::swap(&mut rho, &mut old_rho);
                parallel_reduce!("descend", graph, 0..n, each(&mut z), each(&mut r), Sum => &mut rho, |i, z, r| {
                    let alpha = ratio(old_rho[[]], p_dot_q[[]]);
                    (*z, *r) = (*z + alpha * p[i], *r - alpha * q[i]);
                    *r * *r
                })?;
                parallel_for!("turn", graph, 0..n, each(&mut p), |i, p| *p = r[i] + ratio(rho[[]], old_rho[[]]) * *p)?;
            }
            parallel_reduce!("products", graph, 0..n, (Sum, Sum) => &mut products, |i| (x[i] * z[i], z[i] * z[i]))?;
            parallel_for!("normalise", graph, 0..n, each(&mut x), |i, x| *x = z[i] / products[[]].1.sqrt())
        })?;
        Ok(Self { graph: graph.build()?, products })
    }

    /// The eigenvalue of the matrix that is nearest to zero.
    pub fn solve(&mut self) -> Result<f64> {
        self.graph.run()?;
        Ok(1.0 / self.graph.view(&self.products)?.value()?.0)
    }
}

/// A small system is solved exactly before the last step, which leaves zero over zero.
#[kernel]
fn ratio(above: f64, below: f64) -> f64 {
    if below == 0.0 { 0.0 } else { above / below }
}
