//! The behavioural suite. Every test runs on the space that `SOKKO_SPACE` names.

mod access;
mod algorithms;
mod arithmetic;
mod containers;
mod dual_view;
mod errors;
mod graph;
mod graph_misuse;
mod graph_random;
mod interop;
mod items;
mod language;
mod numerics;
mod observing;
mod pictures;
mod ranges;
mod rank;
mod reduce;
mod scale;
mod scan;
mod source;
mod spaces;
mod stress;
mod teams;
mod tile_sort;
mod tiles;
mod views;

use std::{env, ops::Range, path::Path, process::Command};

use sokko::prelude::*;

/// A stream of its own, so that no test sees another's errors or counters.
fn space() -> Space {
    Space::best().unwrap()
}

/// A view whose element at each index is `value(index)`.
fn tabulated<T: Element, const R: usize>(
    space: &Space,
    label: &str,
    layout: impl Into<Layout<R>>,
    value: impl FnMut([usize; R]) -> T,
) -> View<T, R> {
    let mut host = HostView::zeros(label, layout).unwrap();
    host.fill_with(value);
    host.to_space(space).unwrap()
}

/// Adjacent ranges for tiles of `size`: full ones, an empty one, and partial ones.
fn pieces(space: &Space, size: usize, rng: &mut fastrand::Rng) -> (Segments, Vec<Range<usize>>) {
    let mut offsets = vec![0];
    for length in [size, size, size, size, 0, 1, size - 1]
        .into_iter()
        .chain([(); 5].map(|()| rng.usize(..size)))
    {
        offsets.push(offsets[offsets.len() - 1] + length);
    }
    let segments = Segments::new(View::from_slice(space, "offsets", &offsets).unwrap()).unwrap();
    (segments, offsets.array_windows().map(|&[start, end]| start..end).collect())
}

/// Asserts that a kernel stores, for each index below `$count`, what the same code gives natively.
macro_rules! agrees_with_rust {
    ($count:expr, |$index:ident| $body:expr) => {{
        let space = $crate::space();
        let expected: Vec<_> = (0..$count).map(|$index: usize| $body).collect();
        let mut results = $crate::zeros_like(&space, &expected);
        parallel_for!(space, 0..$count, each(&mut results), |$index, stored| *stored = $body)
            .unwrap();
        assert_eq!(results.to_vec().unwrap(), expected);
    }};
}
use agrees_with_rust;

fn zeros_like<T: Element>(space: &Space, elements: &[T]) -> View<T, 1> {
    View::zeros(space, "results", [elements.len()]).unwrap()
}

/// Runs one ignored test of this binary in a process of its own, and gives what it printed.
fn alone(test: &str, cache: &Path) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command
        .args(["--exact", test, "--ignored", "--nocapture"])
        .env("SOKKO_CACHE_DIR", cache)
        .env_remove("SOKKO_COMPILE_FOR")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}
