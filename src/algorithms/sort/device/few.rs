//! The sort of so few rows that launches take most of its time: batches of equal size, and one merge.

use super::{batch::sort_batch, code::Coding, lists::Batch, merge::move_row};
use crate::{
    Result,
    algorithms::sort::{Bits, Columns},
    prelude::*,
    team::gpu_only_teams,
};

/// Past this, the searches of the merge take longer than a level's launches.
pub const MOST_BATCHES: usize = 17;

pub fn sort<
    const IS_PLAIN: bool,
    const HAS_VALUES: bool,
    const THREADS: usize,
    const ITEMS: usize,
    K: Element + RadixKey,
    V: Element,
>(
    space: &Space,
    mut home: Columns<'_, '_, K, V>,
    no_offsets: ViewRef<'_, usize, 1>,
    bits: Bits,
) -> Result<()> {
    let (length, capacity) = (home.keys.len(), THREADS * ITEMS);
    let is_merged = length > capacity;
    let (mut spare_keys, mut spare_values) =
        home.spare(space, if is_merged { length } else { 0 })?;
    for coding in Coding::each_of(bits) {
        parallel_for!(
            "sort batches",
            space,
            gpu_only_teams::<THREADS, 1>(length.div_ceil(capacity)),
            unchecked(&mut home.keys),
            unchecked(&mut home.values),
            unchecked(&mut spare_keys),
            unchecked(&mut spare_values),
            |(team, number), keys, values, spare_keys, spare_values| {
                let start = number * capacity;
                let batch = Batch {
                    start,
                    length: capacity.min(length - start) as u32,
                    is_to_spare: is_merged,
                    ..Batch::UNBOUNDED
                };
                // SAFETY: each team has other rows.
                unsafe {
                    sort_batch::<IS_PLAIN, HAS_VALUES, false, THREADS, ITEMS, K, V>(
                        team,
                        keys,
                        values,
                        spare_keys,
                        spare_values,
                        coding,
                        no_offsets,
                        batch,
                    );
                }
            }
        )?;
        if !is_merged {
            continue;
        }
        parallel_for!(
            "merge batches",
            space,
            gpu_only_teams::<128, 1>(length.div_ceil(128)),
            unchecked(&mut home.keys),
            unchecked(&mut home.values),
            |(team, number), keys, values| {
                // SAFETY: all rows are one run, and each thread has another.
                team.for_each(0..128, |thread| unsafe {
                    let row = number * 128 + thread;
                    if row < length {
                        let coding = coding.simplified::<IS_PLAIN>();
                        let capacity = const { THREADS * ITEMS } as u32;
                        move_row::<HAS_VALUES, 8, K, V>(
                            spare_keys,
                            spare_values,
                            keys,
                            values,
                            coding,
                            [0, length],
                            capacity,
                            row,
                        );
                    }
                });
            }
        )?;
    }
    Ok(())
}
