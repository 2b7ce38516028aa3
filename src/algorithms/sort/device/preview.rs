//! Counts plain keys for two levels in one pass, if the first has an even scale.
//!
//! Each digit is cut into parts. A bucket of the first level whose parts all fit a team takes those as
//! its digits, and needs neither a sample nor a count of its own.

use super::{
    DIGITS,
    code::Coding,
    digits::load_padded,
    levels::Level,
    lists::{CHUNKS, Chunk},
};
use crate::{Result, prelude::*, team::gpu_only_teams};

const THREADS: usize = 1024;

/// The parts of each digit, or none if there would be nothing to gain.
pub fn parts(space: &Space, length: usize, capacity: usize) -> usize {
    /// Even parts vary little, and so can nearly fill a team.
    const PERCENT_FILLED: usize = 88;
    const RESERVED_BYTES: usize = 20 << 10;

    let parts = (100 * length).div_ceil(PERCENT_FILLED * capacity * DIGITS);
    let fits = 4 * parts * DIGITS + RESERVED_BYTES <= space.shared_bytes();
    if fits && parts <= DIGITS && u32::try_from(length).is_ok() { parts } else { 0 }
}

impl Level {
    /// Adds to `counts`, which has a row of parts for each digit.
    pub fn preview<const ITEMS: usize, K: Element + RadixKey>(
        &mut self,
        space: &Space,
        keys: ViewRef<'_, K, 1>,
        coding: Coding,
        counters: &View<u32, 1>,
        counts: &mut View<u32, 2>,
    ) -> Result<()> {
        let (jobs, chunks, parts, lanes) =
            (&self.jobs, &self.chunks, counts.extent(1), self.cursors.extent(1));
        // All chunks of a team are then in one lane.
        let league = (space.multiprocessors() / lanes).max(1) * lanes;
        let padding = (parts * DIGITS) as u32;
        parallel_for!(
            "preview digits",
            space,
            gpu_only_teams::<THREADS, 1>(league),
            accumulate(counts),
            atomic(&mut self.cursors),
            scratch::<u32, 1>([parts * DIGITS + 1]),
            |(team, first), counts, cursors, mut own| {
                let (job, coding) = (jobs[0], coding.simplified::<true>());
                if !job.is_previewed {
                    return;
                }
                let scale = job.scale.refined(parts as u32, 0);
                // No other team shares the multiprocessor, so each tile is counted while the next loads.
                let mut digits: Tile<u32, THREADS, ITEMS, WarpStriped> = team.tile(|_| padding);
                for chunk in (first..counters[CHUNKS] as usize).step_by(league) {
                    let Chunk { start, length, .. } = chunks[chunk];
                    for skipped in (0..length).step_by(THREADS * ITEMS) {
                        let length = (length - skipped).min((THREADS * ITEMS) as u32);
                        // SAFETY: a chunk lies within the keys.
                        let tile: Tile<K, THREADS, ITEMS, WarpStriped> =
                            unsafe { load_padded(team, keys, start + skipped as usize, length) };
                        digits.histogram(&mut own);
                        digits = tile.map(|position, key| {
                            if (position as u32) < length {
                                scale.digit::<K>(coding.of(key))
                            } else {
                                padding
                            }
                        });
                    }
                }
                digits.histogram(&mut own);
                team.warps().for_each(0..DIGITS, |(warp, digit)| {
                    let total = warp.reduce(0..parts, Sum, |part| {
                        let count = own[digit * parts + part];
                        counts.add([digit, part], count);
                        count
                    });
                    cursors[[0, first % lanes, digit]].fetch_add(total as usize);
                });
            }
        )
    }
}
