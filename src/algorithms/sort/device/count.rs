//! Counts each job's keys by digit.

use super::{
    DIGITS, Shape,
    code::Coding,
    digits::{cell_of, digits_of, load_padded, padded_digits, plant},
    levels::{Level, Notes},
    lists::{CHUNKS, COUNTED, Chunk, JOBS, PER_LEVEL, PLANNED},
};
use crate::{Result, prelude::*, team::gpu_only_teams};

impl Level {
    /// Notes how many keys of each digit come before each chunk and tile, or for plain keys only the totals.
    pub fn count<
        const IS_PLAIN: bool,
        const THREADS: usize,
        const ITEMS: usize,
        const RESIDENT: usize,
        K: Element + RadixKey,
    >(
        &mut self,
        space: &Space,
        _: Shape<THREADS, ITEMS, RESIDENT>,
        keys: ViewRef<'_, K, 1>,
        coding: Coding,
        counters: &mut View<u32, 1>,
        Notes { in_chunks, before_chunks, before_tiles }: &mut Notes,
    ) -> Result<()> {
        let level = PER_LEVEL * self.number;
        let (jobs, lasts, chunks) = (&self.jobs, &self.lasts, &self.chunks);
        let league = chunks.len().min(16 * space.multiprocessors());
        parallel_for!(
            "count digits",
            space,
            gpu_only_teams::<THREADS, RESIDENT>(league),
            atomic(&mut *counters),
            atomic(&mut self.cursors),
            unchecked(&mut *in_chunks),
            unchecked(before_tiles),
            scratch::<u32, 1>([DIGITS]),
            scratch::<u64, 1>([DIGITS]),
            |(team, first), counters, cursors, in_chunks, before_tiles, mut counts, mut tree| {
                if !IS_PLAIN && counters[PLANNED + level].load() != counters[JOBS + level].load() {
                    return;
                }
                for chunk in (first..counters[CHUNKS + level].load() as usize).step_by(league) {
                    let Chunk { start: first_row, length, job: number } = chunks[chunk];
                    let (number, end) = (number as usize, first_row + length as usize);
                    let (job, coding) = (jobs[number], coding.simplified::<IS_PLAIN>());
                    if job.is_previewed {
                        continue;
                    }
                    plant(team, &mut tree, job, lasts, number);
                    for start in (first_row..end).step_by(THREADS * ITEMS) {
                        let length = (end - start).min(THREADS * ITEMS) as u32;
                        // SAFETY: a job lies within the keys.
                        let tile: Tile<K, THREADS, ITEMS, WarpStriped> =
                            unsafe { load_padded(team, keys, start, length) };
                        if const { !IS_PLAIN } && start > first_row {
                            let row = start / (THREADS * ITEMS);
                            team.for_each(0..DIGITS, |digit| {
                                // SAFETY: each tile has its own row.
                                unsafe {
                                    before_tiles.write_unchecked([row, digit], counts[digit] as u16)
                                }
                            });
                        }
                        padded_digits(digits_of(&tile, coding, job, tree.reader()), length)
                            .histogram(&mut counts);
                    }
                    team.update(&mut counts, |[digit], count| {
                        if digit + 1 == DIGITS {
                            *count -= length.next_multiple_of((THREADS * ITEMS) as u32) - length;
                        }
                        if const { !IS_PLAIN } {
                            let cell = cell_of(job, chunk, digit);
                            // SAFETY: each chunk has its own cell for each digit.
                            unsafe { in_chunks.write_unchecked(cell, *count as u16) };
                        } else if *count > 0 {
                            cursors[[number, chunk & (cursors.extent(1) - 1), digit]]
                                .fetch_add(*count as usize);
                        }
                        *count = 0;
                    });
                    if !IS_PLAIN {
                        counters[COUNTED + level].fetch_add(1);
                    }
                }
            }
        )?;
        if const { IS_PLAIN } {
            return Ok(());
        }
        parallel_scan!(
            "scan digits",
            space,
            0..chunks.len() * DIGITS,
            each(before_chunks),
            Sum,
            |cell| {
                let is_used = cell < counters[CHUNKS + level] as usize * DIGITS;
                if is_used { usize::from(in_chunks[cell]) } else { 0 }
            },
            |_, before, prefix| *before = prefix.exclusive
        )
    }
}
