//! Turns a level's counts into buckets.

use super::{
    DIGITS,
    digits::cell_of,
    levels::{Level, Notes},
    lists::{Batch, Bucket, CHUNKS, COUNTED, JOBS, Job, Lists, PER_LEVEL, Rules},
};
use crate::{Result, prelude::*, team::gpu_only_teams};

/// The least code of a digit that has any.
#[kernel]
fn lowest_of(job: Job, lasts: Reader<'_, u64, 2>, number: usize, digit: usize) -> u64 {
    if digit == 0 { job.bucket.low } else { lasts[[number, digit - 1]].wrapping_add(1) }
}

impl Level {
    /// Sets each cursor to the start of its bucket, and lists the work that the buckets leave.
    pub fn arrange(
        &mut self,
        space: &Space,
        lists: &mut Lists,
        Notes { before_chunks, .. }: &Notes,
        next_jobs: &mut View<Job, 1>,
        rules: Rules,
    ) -> Result<()> {
        let (level, is_stable, league) =
            (PER_LEVEL * self.number, !before_chunks.is_empty(), self.league_of_jobs(space));
        let (jobs, lasts) = (&self.jobs, &self.lasts);
        parallel_for!(
            "arrange buckets",
            space,
            gpu_only_teams::<DIGITS, 1>(league),
            atomic(&mut lists.counters),
            atomic(&mut self.cursors),
            unchecked(next_jobs),
            unchecked(&mut lists.batches),
            unchecked(&mut lists.merged),
            scratch::<usize, 1>([DIGITS + 1]),
            |(team, first), counters, cursors, next_jobs, batches, merged, mut starts| {
                if is_stable && counters[COUNTED + level].load() != counters[CHUNKS + level].load()
                {
                    return;
                }
                for number in (first..counters[JOBS + level].load() as usize).step_by(league) {
                    let job = jobs[number];
                    let offsets: Tile<usize, DIGITS, 1> = if is_stable {
                        team.tile(|digit| {
                            before_chunks[cell_of(job, job.first_chunk, digit)]
                                - before_chunks[job.first_chunk * DIGITS]
                        })
                    } else {
                        let totals: Tile<usize, DIGITS, 1> = team.tile(|digit| {
                            let mut total = 0;
                            for lane in 0..cursors.extent(1) {
                                total += cursors[[number, lane, digit]].load();
                            }
                            total
                        });
                        totals.scan(Sum).map(|_, prefix| prefix.exclusive)
                    };
                    offsets.map(|_, offset| job.bucket.start + offset).store(&mut starts, 0);
                    starts[DIGITS] = job.bucket.end;

                    let is_sorted = team.reduce(0..DIGITS, All, |digit| {
                        let low = lowest_of(job, lasts, number, digit);
                        starts[digit + 1] - starts[digit] < 2 || low == lasts[[number, digit]]
                    });
                    team.for_each(0..DIGITS, |digit| {
                        let mut start = starts[digit];
                        for lane in 0..cursors.extent(1) {
                            let cursor = &cursors[[number, lane, digit]];
                            let count = cursor.load();
                            cursor.store(start);
                            start += count;
                        }
                        let end = rules.group_end(starts.reader(), digit);
                        if end > digit {
                            let high = lasts[[number, end - 1]];
                            let low =
                                if is_sorted { high } else { lowest_of(job, lasts, number, digit) };
                            let bucket =
                                Bucket { start: starts[digit], end: starts[end], low, high };
                            // The first and the last digit also take what lies beyond the samples.
                            let is_tight =
                                low == high || (job.bucket.low < low && high < job.bucket.high);
                            let model = if is_tight {
                                Batch { low, high, ..Batch::ZERO }
                            } else {
                                Batch::UNBOUNDED
                            };
                            rules.enlist(bucket, model, counters, next_jobs, batches, merged);
                        }
                    });
                }
            }
        )
    }
}
