//! A GPU's histogram of more bins than a launch's own private copies hold.
//!
//! The bins are cut into slabs that fill a team's shared memory. Each slab's teams read all the items,
//! which is quicker than adding to main memory, above all where the items crowd together.

use crate::{Function, Result, prelude::*, team::gpu_teams};

const THREADS: usize = 1024;
const ITEMS: usize = 16;
/// What the items of other slabs are counted in.
const SPARE_BINS: usize = 32;

fn most_bins(space: &Space) -> usize {
    const RESERVED_BYTES: usize = 8 << 10;

    (space.shared_bytes() - RESERVED_BYTES) / size_of::<u32>()
}

pub fn suit(space: &Space, bins: usize, items: usize) -> bool {
    const MOST_SLABS: usize = 6;

    space.wants_gpu_kernels()
        && (4097..=MOST_SLABS * most_bins(space)).contains(&bins)
        && items >= bins
}

/// Adds to `counts`.
pub fn count<T: Element>(
    space: &Space,
    counts: ViewMut<'_, u32, 1>,
    items: ViewRef<'_, T, 1>,
    bin_of: impl Function<T, u32>,
) -> Result<()> {
    let slabs = counts.len().div_ceil(most_bins(space));
    let (width, tile) = (counts.len().div_ceil(slabs), THREADS * ITEMS);
    let of_slab = (space.multiprocessors() / slabs).clamp(1, items.len().div_ceil(tile));
    parallel_for!(
        "histogram",
        space,
        gpu_teams::<THREADS, 1>(slabs * of_slab),
        accumulate(counts),
        scratch::<u32, 1>([width + SPARE_BINS]),
        |(team, number), counts, mut own| {
            let first = number % slabs * width;
            let length = width.min(counts.len() - first);
            for start in (number / slabs * tile..items.len()).step_by(of_slab * tile) {
                let given: Tile<T, THREADS, ITEMS, WarpStriped> = team.load(items, start);
                let bins = given.map(|position, item| {
                    let bin = bin_of.apply(item).wrapping_sub(first as u32);
                    if bin < length as u32 {
                        bin
                    } else {
                        width as u32 + (position % SPARE_BINS) as u32
                    }
                });
                bins.histogram(&mut own);
            }
            team.for_each(0..length, |bin| {
                if own[bin] > 0 {
                    counts.add(first + bin, own[bin]);
                }
            });
        }
    )
}
