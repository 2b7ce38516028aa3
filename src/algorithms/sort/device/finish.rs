//! Shares the listed batches out among teams.

use super::{
    Shape,
    batch::{POSITION_BITS, sort_batch},
    code::Coding,
    lists::{BATCHES, Lists},
};
use crate::{Result, algorithms::sort::Columns, prelude::*, team::gpu_only_teams};

impl Lists {
    pub fn finish<
        const IS_PLAIN: bool,
        const HAS_VALUES: bool,
        const HAS_SEGMENTS: bool,
        const THREADS: usize,
        const ITEMS: usize,
        const RESIDENT: usize,
        K: Element + RadixKey,
        V: Element,
    >(
        &self,
        space: &Space,
        _: Shape<THREADS, ITEMS, RESIDENT>,
        [home, spare]: [&mut Columns<'_, '_, K, V>; 2],
        coding: Coding,
        offsets: ViewRef<'_, usize, 1>,
    ) -> Result<()> {
        const { assert!(THREADS * ITEMS <= 1 << POSITION_BITS) };
        let Self { counters, batches, .. } = self;
        let league = batches.len().min(16 * RESIDENT * space.multiprocessors());
        parallel_for!(
            "finish sort",
            space,
            gpu_only_teams::<THREADS, RESIDENT>(league),
            unchecked(&mut home.keys),
            unchecked(&mut home.values),
            unchecked(&mut spare.keys),
            unchecked(&mut spare.values),
            |(team, first), keys, values, spare_keys, spare_values| {
                for number in (first..counters[BATCHES] as usize).step_by(league) {
                    // SAFETY: the list has this many batches, and no two share a row.
                    unsafe {
                        let batch = batches.read_unchecked(number);
                        sort_batch::<IS_PLAIN, HAS_VALUES, HAS_SEGMENTS, THREADS, ITEMS, K, V>(
                            team,
                            keys,
                            values,
                            spare_keys,
                            spare_values,
                            coding,
                            offsets,
                            batch,
                        );
                    }
                }
            }
        )
    }
}
