//! Seeded random graphs, against the same launches made one by one.

use std::env;

use fastrand::Rng;
use sokko::{Result, prelude::*};

use crate::{space, tabulated};

const VECTORS: usize = 4;

#[derive(Clone, Debug)]
enum Work {
    /// What it is, three different vectors, and whether it leaves out the first half.
    Launch(u8, [usize; 3], bool),
    Repeat(usize, Vec<Work>),
}

fn random_work(rng: &mut Rng, count: usize, depth: u32) -> Vec<Work> {
    let mut one = || {
        if depth > 0 && rng.u8(..9) == 0 {
            return Work::Repeat(rng.usize(..4), random_work(rng, 3, depth - 1));
        }
        let mut vectors: [usize; VECTORS] = std::array::from_fn(|vector| vector);
        rng.shuffle(&mut vectors);
        Work::Launch(rng.u8(..14), [vectors[0], vectors[1], vectors[2]], rng.u8(..6) == 0)
    };
    (0..count).map(|_| one()).collect()
}

struct State {
    vectors: [View<f64, 1>; VECTORS],
    total: View<f64, 0>,
}

impl State {
    fn new(space: &Space, n: usize) -> Self {
        let vector = |number| tabulated(space, "v", [n], |[i]| 1.0 / (i * number + 3) as f64);
        Self {
            vectors: std::array::from_fn(vector),
            total: View::zeros(space, "total", []).unwrap(),
        }
    }

    fn bits(&self) -> Vec<u64> {
        let values = self.vectors.iter().flat_map(|vector| vector.to_vec().unwrap());
        values.chain([self.total.value().unwrap()]).map(f64::to_bits).collect()
    }

    fn launch(&mut self, space: &Space, kind: u8, chosen: [usize; 3], is_half: bool) -> Result<()> {
        let ([y, x, z], total) = (self.vectors.get_disjoint_mut(chosen).unwrap(), &mut self.total);
        let n = y.len();
        let range = if is_half { n / 2 } else { 0 }..n;
        match kind {
            0..=2 => parallel_for!(space, range, each(y), |i, y| *y = 0.3 * *y + 0.7 * x[i]),
            3 | 4 => parallel_for!(space, range, each(y), each(z), |i, y, z| (*y, *z) =
                (*z * x[i] % 1.0, *y + 0.1)),
            5 => parallel_for!(space, range, each(y), |i, y| *y = x[(i + 1) % n] + 0.01),
            6 => parallel_for!(space, range, each(y), |_, y| *y += total[[]] % 1.0),
            7 | 8 => parallel_reduce!(space, range, Sum => total, |i| x[i] * z[i]),
            9 => deep_copy(y, &*x),
            // The same buffer, but not the same elements.
            10 => deep_copy(y.subview_mut(1..)?, x.subview(..n - 1)?),
            11 => y.subview_mut(range)?.fill(0.25),
            12 => parallel_scan!(space, range, each(y), Max, |i| x[i] % 1.0, |_, y, prefix| *y =
                prefix.inclusive),
            _ => single!(space, y, total, |mut y, mut total| (y[0], total[[]]) =
                (total[[]] % 1.0, x[n - 1])),
        }
    }

    fn perform(&mut self, space: &Space, graph: Option<&Graph<'_>>, all: &[Work]) -> Result<()> {
        all.iter().try_for_each(|work| match (work, graph) {
            (&Work::Launch(kind, chosen, is_half), _) => self.launch(space, kind, chosen, is_half),
            (Work::Repeat(times, body), None) => {
                (0..*times).try_for_each(|_| self.perform(space, None, body))
            }
            (Work::Repeat(times, body), Some(recording)) => {
                recording.repeat(*times, || self.perform(space, graph, body)).map(drop)
            }
        })
    }
}

#[test]
fn equal_their_launches_one_by_one() -> Result<()> {
    let space = space();
    // Each fused node is a kernel of its own to compile.
    let compiles = space.is_gpu() || env::var_os("SOKKO_COMPILE_FOR").is_some();
    for seed in 0..if compiles || cfg!(debug_assertions) { 8 } else { 150 } {
        let mut rng = Rng::with_seed(seed);
        let (n, work) = ([2, 777, 5000, 40_001][seed as usize % 4], random_work(&mut rng, 16, 2));
        let mut expected = State::new(&space, n);
        (0..2).try_for_each(|_| expected.perform(&space, None, &work))?;

        for fuses in [true, false] {
            let mut state = State::new(&space, n);
            let graph = Graph::new(&space);
            let mut handles = State {
                vectors: state.vectors.each_mut().map(|vector| graph.bind(vector).unwrap()),
                total: graph.bind(&mut state.total)?,
            };
            handles.perform(&graph, Some(&graph), &work)?;
            let mut graph = if fuses { graph.build() } else { graph.build_unfused() }?;
            (0..2).try_for_each(|_| graph.run())?;
            drop(graph);
            assert!(state.bits() == expected.bits(), "seed {seed}: {work:?}");
        }
    }
    Ok(())
}
