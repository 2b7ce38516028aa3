//! Each algorithm against the standard library, on seeded inputs.

mod filter;
mod fold;
mod histogram;
mod merge;
mod misuse;
mod rearrange;
mod search;
mod sort;

use fastrand::Rng;
use sokko::{Result, prelude::*};

use crate::space;

/// Runs `check` on nothing, on less than a tile and on several, with values below `limit`.
fn on_random_items(
    limit: u32,
    check: impl Fn(&Space, &[u32], &mut Rng) -> Result<()>,
) -> Result<()> {
    let space = space();
    [0, 1, 2, 300, 1793, 20_011].into_iter().try_for_each(|length| {
        let mut rng = Rng::with_seed(length);
        let items: Vec<_> = (0..length).map(|_| rng.u32(..limit)).collect();
        check(&space, &items, &mut rng)
    })
}

fn view<T: Element>(space: &Space, items: &[T]) -> View<T, 1> {
    View::from_slice(space, "items", items).unwrap()
}

fn room<T: Element>(space: &Space, length: usize) -> View<T, 1> {
    View::zeros(space, "out", [length]).unwrap()
}

/// As many elements as `count` says.
fn front<T: Element>(out: &View<T, 1>, count: &View<usize, 0>) -> Result<Vec<T>> {
    out.subview(..count.value()?)?.to_vec()
}
