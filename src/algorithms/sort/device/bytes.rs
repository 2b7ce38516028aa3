//! Plain keys of one byte need not move: it is enough to count them, and write them anew.

use std::ops::Range;

use super::{DIGITS, code::Coding};
use crate::{
    Result,
    algorithms::{
        Ascending, Prefixes, checks::new_view, histogram_by, order::bound, scan, sort::Bits,
    },
    prelude::*,
    team::gpu_teams,
};

/// Fewer are sorted in fewer launches, and more would overflow the counts.
pub const LENGTHS: Range<usize> = 1 << 16..1 << 32;

pub fn sort<K: Element + RadixKey>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    bits: Bits,
) -> Result<()> {
    const PIECE: usize = 1 << 13;

    let coding = Coding::each_of(bits).next().expect("a key has bits");
    let [mut counts, mut ends] =
        [new_view(space, "counts", [DIGITS])?, new_view(space, "ends", [DIGITS])?];
    histogram_by(space, &mut counts, &keys, function!(|key: K| coding.of(key) as u32))?;
    scan(space, &mut ends, &counts, Sum, Prefixes::Inclusive)?;

    let league = gpu_teams::<256, 8>(keys.len().div_ceil(PIECE));
    parallel_for!("write keys", space, league, chunks(keys, PIECE), |(team, piece), mut keys| {
        let start = (piece * PIECE) as u32;
        let first = bound::<true, u32, Ascending>(ends, [0, DIGITS], start, Ascending);
        let last = bound::<true, u32, Ascending>(
            ends,
            [first, DIGITS],
            start + (keys.len() - 1) as u32,
            Ascending,
        );
        team.update(&mut keys, |[i], key| {
            let code =
                bound::<true, u32, Ascending>(ends, [first, last], start + i as u32, Ascending);
            *key = coding.key_of(code as u64);
        });
    })
}
