//! The rows that replay a graph.

#[path = "../../../examples/npb_cg/matrix.rs"]
mod matrix;
#[path = "../../../examples/npb_cg/solver.rs"]
mod solver;

use sokko::prelude::*;

use crate::{
    case::{Built, Case, case},
    workloads::{LAUNCHES, is_near, random, random_real},
};

fn chain(space: &Space, n: usize, fuses: bool) -> Built {
    let graph = Graph::new(space);
    let (x, mut y) = (graph.bind(random(space, [n], 0)?)?, graph.buffer::<f64, 1>("y", [n])?);
    for _ in 0..LAUNCHES {
        parallel_for!("axpy", graph, 0..n, each(&mut y), |i, y| *y += 0.5 * x[i])?;
    }
    let case = case(
        space,
        (if fuses { graph.build() } else { graph.build_unfused() }?, y, 0),
        |space, (graph, _, nodes)| {
            *nodes += LAUNCHES;
            graph.run().and_then(|()| space.fence())
        },
        |_, (graph, y, nodes)| {
            let expected = |i| f64::from(*nodes) * 0.5 * random_real(i, 0);
            Ok(graph
                .view(y)?
                .to_vec()?
                .into_iter()
                .enumerate()
                .all(|(i, y)| is_near(y, expected(i))))
        },
    );
    Ok(Box::new(Case { operations: LAUNCHES, ..case }))
}

pub fn unfused(space: &Space) -> Built {
    chain(space, 1 << 14, false)
}

pub fn fused(space: &Space) -> Built {
    chain(space, 1 << 20, true)
}

/// Class A.
pub fn cg(space: &Space) -> Built {
    Ok(Box::new(case(
        space,
        (solver::Solver::new(space, &matrix::Matrix::random(14_000, 11, 20.0), 15)?, 0.0),
        |_, (solver, zeta)| solver.solve().map(|nearest| *zeta = 20.0 + nearest),
        |_, (_, zeta)| Ok(is_near(*zeta, 17.130_235_054_029)),
    )))
}
