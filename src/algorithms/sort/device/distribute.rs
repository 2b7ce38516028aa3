//! Moves each job's rows to their buckets.

use super::{
    DIGIT_BITS, DIGITS, Shape,
    code::Coding,
    digits::{cell_of, digits_of, load_padded, padded_digits, plant},
    levels::{Level, Notes},
    lists::{CHUNKS, COUNTED, Chunk, PER_LEVEL},
};
use crate::{
    Bin, FixedBits, Result, UncheckedWriter, algorithms::sort::Columns, prelude::*,
    team::gpu_only_teams,
};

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

impl Level {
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
        (counters, notes): (&View<u32, 1>, &Notes),
    ) -> Result<()> {
        let (level, jobs, lasts, chunks) =
            (PER_LEVEL * self.number, &self.jobs, &self.lasts, &self.chunks);
        let Notes { before_chunks, before_tiles, .. } = notes;
        let (keys, values) = (source.keys.view(), source.values.view());
        let tiles = (self.chunk_length / (THREADS * ITEMS)) as u32;
        let league = chunks.len() * tiles as usize;
        parallel_for!(
            "distribute",
            space,
            gpu_only_teams::<THREADS, RESIDENT>(league),
            unchecked(&mut target.keys),
            unchecked(&mut target.values),
            atomic(&mut self.cursors),
            scratch::<Bin, 1>([DIGITS]),
            scratch::<usize, 1>([THREADS.next_power_of_two()]),
            scratch::<u64, 1>([DIGITS]),
            |(team, row), keys_out, values_out, cursors, mut bins, mut shifts, mut tree| {
                let (chunk, skipped) =
                    ((row as u32 / tiles) as usize, row as u32 % tiles * (THREADS * ITEMS) as u32);
                let used = counters[CHUNKS + level];
                if chunk >= used as usize || (!IS_PLAIN && counters[COUNTED + level] != used) {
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
                let own: Tile<K, THREADS, ITEMS, WarpStriped>;
                let job;
                // SAFETY: a chunk lies within the keys, and belongs to a job.
                unsafe {
                    own = load_padded(team, keys, start, length);
                    job = jobs.read_unchecked(number);
                }
                // SAFETY: the tables have this job, chunk and tile.
                let mut places: Tile<usize, THREADS, 1> = team.tile(|digit| unsafe {
                    if IS_PLAIN || digit >= DIGITS {
                        return 0;
                    }
                    let row = start / (THREADS * ITEMS);
                    let within =
                        if skipped > 0 { before_tiles.read_unchecked([row, digit]) } else { 0 };
                    before_chunks
                        .read_unchecked(cell_of(job, chunk, digit))
                        .wrapping_sub(before_chunks.read_unchecked(job.first_chunk * DIGITS))
                        .wrapping_add(usize::from(within))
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
