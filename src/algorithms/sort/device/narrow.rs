//! Plain keys of one or two bytes need not move: it is enough to count them, and write them anew.

use super::code::Coding;
use crate::{
    Result,
    algorithms::{
        Ascending, Prefixes, checks::new_view, histogram_by, order::bound, scan, sort::Bits,
    },
    prelude::*,
};

pub const MOST_BITS: u32 = 16;

/// There are fewer than 2³² keys.
pub fn sort<K: Element + RadixKey>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    bits: Bits,
) -> Result<()> {
    // A thread's next key is so near that it seldom has to search, and never far.
    const LANES: usize = 32;

    let coding = Coding::each_of(bits).next().expect("a key has bits");
    let codes = coding.greatest as usize + 1;
    let [mut counts, mut ends] =
        [new_view(space, "counts", [codes])?, new_view(space, "ends", [codes])?];
    histogram_by(space, &mut counts, &keys, function!(|key: K| coding.of(key) as u32))?;
    scan(space, &mut ends, &counts, Sum, Prefixes::Inclusive)?;

    let length = keys.len();
    let stretch = LANES * (length >> 18).clamp(2, 32);
    let threads = length.div_ceil(stretch) * LANES;
    parallel_for!("write keys", space, 0..threads, unchecked(keys), |thread, keys| {
        let first = thread / LANES * stretch + thread % LANES;
        let (mut code, mut end) = (0, 0);
        for position in (first..length.min(first + stretch)).step_by(LANES) {
            if position as u32 >= end {
                let mut reach = if position == first { codes } else { 2 };
                while code + reach < codes && ends[code + reach - 1] <= position as u32 {
                    reach *= 2;
                }
                let candidates = [code, codes.min(code + reach)];
                code = bound::<true, u32, Ascending>(ends, candidates, position as u32, Ascending);
                end = ends[code];
            }
            // SAFETY: each thread has other positions, below the length.
            unsafe { keys.write_unchecked(position, coding.key_of(code as u64)) };
        }
    })
}
