//! Merges the sorted batches of each run: every row searches the run's other batches for its place.

use super::{
    code::{Coding, is_less},
    lists::{Lists, MERGED},
};
use crate::{Result, UncheckedWriter, algorithms::sort::Columns, prelude::*, team::gpu_only_teams};

const THREADS: usize = 256;

/// The place of a row in its run. The searches of `WAYS` batches wait for memory together.
///
/// # Safety
/// The run lies within `keys`.
#[kernel]
unsafe fn place_of<const WAYS: usize, K: Element + RadixKey>(
    keys: Reader<'_, K, 1>,
    coding: Coding,
    [start, end]: [usize; 2],
    capacity: u32,
    row: u32,
) -> u32 {
    let (length, own) = (end.wrapping_sub(start) as u32, row / capacity);
    // SAFETY: the caller vouches for it, and each probe stays within the run.
    unsafe {
        let code = coding.of(keys.read_unchecked(start + row as usize));
        let mut place = row % capacity;
        for first in (0..length.div_ceil(capacity) - 1).step_by(WAYS) {
            let (mut reached, mut limits) = ([0_u32; WAYS], [0_u32; WAYS]);
            for way in 0..WAYS {
                let other = first + way as u32;
                reached[way] = length.min((other + u32::from(other >= own)) * capacity);
                limits[way] = length.min(reached[way] + capacity);
                place = place.wrapping_sub(reached[way]);
            }
            let mut step = 1 << capacity.ilog2();
            while step > 0 {
                let (mut probes, mut others) = (limits, [K::ZERO; WAYS]);
                for way in 0..WAYS {
                    probes[way] = limits[way].min(reached[way] + step);
                    others[way] = keys.read_unchecked(start + (probes[way] - 1) as usize);
                }
                for way in 0..WAYS {
                    let other = coding.of(others[way]);
                    let is_before =
                        is_less::<K>(other, code) | ((other == code) & (probes[way] <= row));
                    reached[way] = if is_before { probes[way] } else { reached[way] };
                }
                step >>= 1;
            }
            for way in 0..WAYS {
                place = place.wrapping_add(reached[way]);
            }
        }
        place
    }
}

/// # Safety
/// The run's batches are sorted, it lies within all the views in use, and no one else moves this row.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "a kernel cannot put views in a struct")]
pub unsafe fn move_row<
    const HAS_VALUES: bool,
    const WAYS: usize,
    K: Element + RadixKey,
    V: Element,
>(
    keys: Reader<'_, K, 1>,
    values: Reader<'_, V, 1>,
    keys_out: UncheckedWriter<'_, K, 1>,
    values_out: UncheckedWriter<'_, V, 1>,
    coding: Coding,
    run: [usize; 2],
    capacity: u32,
    row: usize,
) {
    // SAFETY: the caller vouches for it, and sorted batches give each row its own place.
    unsafe {
        let place = place_of::<WAYS, K>(keys, coding, run, capacity, (row - run[0]) as u32);
        keys_out.write_unchecked(run[0] + place as usize, keys.read_unchecked(row));
        if HAS_VALUES {
            values_out.write_unchecked(run[0] + place as usize, values.read_unchecked(row));
        }
    }
}

impl Lists {
    pub fn merge<const HAS_VALUES: bool, K: Element + RadixKey, V: Element>(
        &self,
        space: &Space,
        [home, spare]: [&mut Columns<'_, '_, K, V>; 2],
        coding: Coding,
        capacity: usize,
    ) -> Result<()> {
        let Self { counters, merged, .. } = self;
        let (keys, values) = (spare.keys.view(), spare.values.view());
        let parts = capacity.div_ceil(THREADS);
        let league = (merged.len() * parts).min(4 * space.multiprocessors());
        parallel_for!(
            "merge batches",
            space,
            gpu_only_teams::<THREADS, 4>(league),
            unchecked(&mut home.keys),
            unchecked(&mut home.values),
            |(team, first), keys_out, values_out| {
                for number in (first..counters[MERGED] as usize * parts).step_by(league) {
                    let [start, end, own] = merged[number / parts];
                    let first = own + number % parts * THREADS;
                    team.for_each(
                        first..end.min(own + capacity).min(first + THREADS),
                        // SAFETY: the list has each batch of a run once.
                        |row| unsafe {
                            move_row::<HAS_VALUES, 1, K, V>(
                                keys,
                                values,
                                keys_out,
                                values_out,
                                coding,
                                [start, end],
                                capacity as u32,
                                row,
                            )
                        },
                    );
                }
            }
        )
    }
}
