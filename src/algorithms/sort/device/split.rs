//! One level: counts each job's keys by digit, and moves them to their digits' buckets.

use super::{
    DIGIT_BITS, DIGITS, LAST_DIGIT, Level, Shape,
    code::{Coding, digit_at, search},
    lists::{Batch, Bucket, CHUNKS, Chunk, JOBS, Job, Lists, Rules},
};
use crate::{
    Bin, FixedBits, Result, UncheckedWriter, algorithms::sort::Columns, prelude::*, team::gpu_teams,
};

/// Fills `tree` if the job's digits need it.
#[kernel]
fn plant<const THREADS: usize>(
    team: Team<THREADS>,
    tree: &mut Writer<'_, u64, 1>,
    job: Job,
    lasts: Reader<'_, u64, 2>,
    number: usize,
) {
    if !job.is_even {
        // SAFETY: each job has a row with each digit.
        team.update(tree, |[node], last| {
            *last = unsafe { lasts.read_unchecked([number, digit_at(node)]) }
        });
    }
}

#[kernel]
fn digits_of<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
    keys: &Tile<K, THREADS, ITEMS, WarpStriped>,
    coding: Coding,
    job: Job,
    tree: Reader<'_, u64, 1>,
) -> Tile<u32, THREADS, ITEMS, WarpStriped> {
    if job.is_even {
        keys.map(|_, key| job.scale.digit::<K>(coding.of(key)) & LAST_DIGIT)
    } else {
        keys.map(|_, key| search::<K>(tree, coding.of(key)))
    }
}

/// A full tile, which takes fewer registers than a partial one. The last item is repeated to fill it.
///
/// # Safety
/// `source` has `length` items from `start` on, and at least one.
#[kernel]
pub unsafe fn load_padded<T: Element, const THREADS: usize, const ITEMS: usize>(
    team: Team<THREADS>,
    source: Reader<'_, T, 1>,
    start: usize,
    length: u32,
) -> Tile<T, THREADS, ITEMS, WarpStriped> {
    // SAFETY: the caller vouches for it.
    unsafe {
        if length as usize == THREADS * ITEMS {
            team.tile(|position| source.read_unchecked(start + position))
        } else {
            team.tile(|position| {
                source
                    .read_unchecked(start + (position as u32).min(length.wrapping_sub(1)) as usize)
            })
        }
    }
}

/// Positions from `length` on get the last digit, so a stable rank leaves them where they are.
#[kernel]
fn padded_digits<const THREADS: usize, const ITEMS: usize>(
    digits: Tile<u32, THREADS, ITEMS, WarpStriped>,
    length: u32,
) -> Tile<u32, THREADS, ITEMS, WarpStriped> {
    if length as usize == THREADS * ITEMS {
        digits
    } else {
        digits.map(|position, digit| if (position as u32) < length { digit } else { LAST_DIGIT })
    }
}

/// Where a chunk's count of a digit is. In this order, one scan gives every place of every job.
#[kernel]
fn cell_of(job: Job, chunk: usize, digit: usize) -> usize {
    job.first_chunk * (DIGITS - 1) + digit * job.chunks + chunk
}

impl Level {
    /// A stable level notes how many keys of each digit come before each chunk and tile. Else only the
    /// totals matter.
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
        counters: &View<u32, 1>,
    ) -> Result<()> {
        let (pair, tiles) = (2 * self.number, self.chunk_length / (THREADS * ITEMS));
        let (jobs, lasts, chunks) = (&self.jobs, &self.lasts, &self.chunks);
        let league = chunks.len().min(16 * space.multiprocessors());
        parallel_for!(
            "count digits",
            space,
            gpu_teams::<THREADS, RESIDENT>(league),
            atomic(&mut self.cursors),
            unchecked(&mut self.in_chunks),
            unchecked(&mut self.before_tiles),
            scratch::<u32, 1>([DIGITS]),
            scratch::<u64, 1>([DIGITS]),
            |(team, first), cursors, in_chunks, before_tiles, mut counts, mut tree| {
                for chunk in (first..counters[CHUNKS + pair] as usize).step_by(league) {
                    let Chunk { start, length, job: number } = chunks[chunk];
                    let (number, end, mut row) =
                        (number as usize, start + length as usize, chunk * tiles);
                    let (job, coding) = (jobs[number], coding.simplified::<IS_PLAIN>());
                    if job.is_previewed {
                        continue;
                    }
                    plant(team, &mut tree, job, lasts, number);
                    for start in (start..end).step_by(THREADS * ITEMS) {
                        let length = (end - start).min(THREADS * ITEMS) as u32;
                        // SAFETY: a job lies within the keys.
                        let tile: Tile<K, THREADS, ITEMS, WarpStriped> =
                            unsafe { load_padded(team, keys, start, length) };
                        if const { !IS_PLAIN } {
                            team.for_each(0..DIGITS, |digit| {
                                // SAFETY: each tile has its own row.
                                unsafe {
                                    before_tiles.write_unchecked([row, digit], counts[digit] as u16)
                                }
                            });
                            row += 1;
                        }
                        padded_digits(digits_of(&tile, coding, job, tree.reader()), length)
                            .histogram(&mut counts);
                    }
                    team.update(&mut counts, |[digit], count| {
                        if digit + 1 == DIGITS {
                            *count -= ((end - start).next_multiple_of(THREADS * ITEMS)
                                - (end - start)) as u32;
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
                }
            }
        )?;
        if const { IS_PLAIN } {
            return Ok(());
        }
        let in_chunks = &self.in_chunks;
        parallel_scan!(
            "scan digits",
            space,
            0..in_chunks.len(),
            each(&mut self.before_chunks),
            Sum,
            |cell| {
                let is_used = cell < counters[CHUNKS + pair] as usize * DIGITS;
                if is_used { usize::from(in_chunks[cell]) } else { 0 }
            },
            |_, before, prefix| *before = prefix.exclusive
        )
    }

    /// Sets each cursor to the start of its bucket, and lists the work that the buckets leave.
    pub fn arrange(
        &mut self,
        space: &Space,
        lists: &mut Lists,
        next_jobs: &mut View<Job, 1>,
        rules: Rules,
    ) -> Result<()> {
        let (pair, is_stable, league) =
            (2 * self.number, !self.in_chunks.is_empty(), self.league_of_jobs(space));
        let (jobs, lasts, before_chunks) = (&self.jobs, &self.lasts, &self.before_chunks);
        parallel_for!(
            "arrange buckets",
            space,
            gpu_teams::<DIGITS, 1>(league),
            atomic(&mut lists.counters),
            atomic(&mut self.cursors),
            unchecked(next_jobs),
            unchecked(&mut lists.batches),
            unchecked(&mut lists.merged),
            scratch::<usize, 1>([DIGITS + 1]),
            |(team, first), counters, cursors, next_jobs, batches, merged, mut starts| {
                for number in (first..counters[JOBS + pair].load() as usize).step_by(league) {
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

    /// Moves each tile's rows from `keys` and `values` to their buckets in `target`.
    #[allow(clippy::too_many_arguments, reason = "they are what the kernel reads")]
    pub fn distribute<
        const IS_PLAIN: bool,
        const HAS_VALUES: bool,
        const THREADS: usize,
        const ITEMS: usize,
        const RESIDENT: usize,
        K: Element + RadixKey,
        V: Element,
    >(
        &mut self,
        space: &Space,
        _: Shape<THREADS, ITEMS, RESIDENT>,
        source: &Columns<'_, '_, K, V>,
        target: &mut Columns<'_, '_, K, V>,
        coding: Coding,
        counters: &View<u32, 1>,
    ) -> Result<()> {
        let (pair, jobs, lasts, chunks) = (2 * self.number, &self.jobs, &self.lasts, &self.chunks);
        let (before_chunks, before_tiles) = (&self.before_chunks, &self.before_tiles);
        let (keys, values) = (source.keys.view(), source.values.view());
        let tiles = (self.chunk_length / (THREADS * ITEMS)) as u32;
        let league = chunks.len() * tiles as usize;
        parallel_for!(
            "distribute",
            space,
            gpu_teams::<THREADS, RESIDENT>(league),
            unchecked(&mut target.keys),
            unchecked(&mut target.values),
            atomic(&mut self.cursors),
            scratch::<Bin, 1>([DIGITS]),
            scratch::<usize, 1>([THREADS.next_power_of_two()]),
            scratch::<u64, 1>([DIGITS]),
            |(team, row), keys_out, values_out, cursors, mut bins, mut shifts, mut tree| {
                let (chunk, skipped) =
                    ((row as u32 / tiles) as usize, row as u32 % tiles * (THREADS * ITEMS) as u32);
                if chunk >= counters[CHUNKS + pair] as usize {
                    return;
                }
                // SAFETY: the plan has listed the chunks in use.
                let Chunk { start, length, job: number } = unsafe { chunks.read_unchecked(chunk) };
                if skipped >= length {
                    return;
                }
                let (start, number) = (start + skipped as usize, number as usize);
                let length = (length - skipped).min((THREADS * ITEMS) as u32);
                let padding = (THREADS * ITEMS) as u32 - length;
                // SAFETY: a chunk lies within the keys, and belongs to a job.
                let own: Tile<K, THREADS, ITEMS, WarpStriped>;
                let job;
                unsafe {
                    own = load_padded(team, keys, start, length);
                    job = jobs.read_unchecked(number);
                }
                // SAFETY: the tables have this job, chunk and tile.
                let mut places: Tile<usize, THREADS, 1> = team.tile(|digit| unsafe {
                    if IS_PLAIN || digit >= DIGITS {
                        return 0;
                    }
                    before_chunks
                        .read_unchecked(cell_of(job, chunk, digit))
                        .wrapping_sub(before_chunks.read_unchecked(job.first_chunk * DIGITS))
                        .wrapping_add(usize::from(before_tiles.read_unchecked([row, digit])))
                        .wrapping_add(job.bucket.start)
                });
                plant(team, &mut tree, job, lasts, number);

                let coding = coding.simplified::<IS_PLAIN>();
                let digits = padded_digits(digits_of(&own, coding, job, tree.reader()), length);
                let (rank, all) =
                    (BlockRadixRank::<DIGIT_BITS>::ascending(), FixedBits::<0, DIGIT_BITS>);
                let ranks = if const { !IS_PLAIN } || padding > 0 {
                    rank.rank_and_count(&digits, all, &mut bins)
                } else {
                    rank.unordered().rank_and_count(&digits, all, &mut bins)
                };
                if IS_PLAIN {
                    // Asked for here, these arrive while the keys change threads.
                    places = team.tile(|digit| {
                        if digit >= DIGITS {
                            return 0;
                        }
                        // SAFETY: the scratch has each digit.
                        let count = unsafe { bins.reader().read_unchecked(digit).count };
                        let count =
                            count.wrapping_sub(if digit + 1 == DIGITS { padding } else { 0 });
                        cursors[[number, chunk & (cursors.extent(1) - 1), digit]]
                            .fetch_add(count as usize)
                    });
                }
                // Working the digits out again takes fewer registers than moving them.
                let sorted = own.scatter(&ranks);
                let own_values: Tile<V, THREADS, ITEMS, WarpStriped> = if HAS_VALUES {
                    // SAFETY: as for the keys.
                    unsafe { load_padded(team, values, start, length) }
                } else {
                    own.map(|_, _| V::ZERO)
                };
                let digits = digits_of(&sorted, coding, job, tree.reader());
                // SAFETY: the scratch has an element for each thread and digit, and the counts of all
                // digits give each row a place of its own.
                unsafe {
                    let bins = bins.reader();
                    places
                        .map(|digit, place| {
                            place.wrapping_sub(
                                bins.read_unchecked(digit & (DIGITS - 1)).start as usize,
                            )
                        })
                        .store(&mut shifts, 0);
                    write_runs(&sorted, &digits, shifts.reader(), length, keys_out);
                    if const { HAS_VALUES } {
                        write_runs(
                            &own_values.scatter(&ranks),
                            &digits,
                            shifts.reader(),
                            length,
                            values_out,
                        );
                    }
                }
            }
        )
    }
}

/// # Safety
/// Each of the first `length` positions plus its digit's shift is a place of its own in `target`.
#[kernel]
unsafe fn write_runs<T: Element, const THREADS: usize, const ITEMS: usize>(
    items: &Tile<T, THREADS, ITEMS, WarpStriped>,
    digits: &Tile<u32, THREADS, ITEMS, WarpStriped>,
    shifts: Reader<'_, usize, 1>,
    length: u32,
    target: UncheckedWriter<'_, T, 1>,
) {
    // SAFETY: the caller vouches for it.
    items.zip(digits).for_each(|position, (item, digit)| unsafe {
        let place = shifts.read_unchecked(digit as usize).wrapping_add(position);
        if (position as u32) < length {
            target.write_unchecked(place, item);
        }
    });
}

/// The least code of a digit that has any.
#[kernel]
fn lowest_of(job: Job, lasts: Reader<'_, u64, 2>, number: usize, digit: usize) -> u64 {
    if digit == 0 { job.bucket.low } else { lasts[[number, digit - 1]].wrapping_add(1) }
}
