//! The sort of a GPU. Each level splits large buckets 256 ways, until a team can hold one and finish it.
//!
//! The host knows only how many levels the longest bucket needs. Which buckets each level has is
//! worked out on the device, in [`lists`]. The book's "How the sort works" has the whole account.

mod arrange;
mod batch;
mod code;
mod count;
mod digits;
mod distribute;
mod few;
mod finish;
mod levels;
mod lists;
mod merge;
mod narrow;
mod plan;
mod preview;
mod room;

use super::{Columns, Request};
use crate::{Result, block::key::is_whole, prelude::*};

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
const LAST_DIGIT: u32 = DIGITS as u32 - 1;

/// The threads of a team, the rows that each holds, and the teams that share a multiprocessor.
#[derive(Clone, Copy)]
struct Shape<const THREADS: usize, const ITEMS: usize, const RESIDENT: usize>;

/// Plain keys are numbers that are sorted alone and by all their bits, so no one can see the order of
/// those that tie.
pub fn sort<const HAS_VALUES: bool, const HAS_SEGMENTS: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    home: Columns<'_, '_, K, V>,
    offsets: ViewRef<'_, usize, 1>,
    request: &Request<'_>,
) -> Result<()> {
    const fn fits<const HAS_VALUES: bool, K, V>(row_bytes: usize, column_bytes: usize) -> bool {
        let are_values_narrow =
            size_of::<K>() + size_of::<V>() <= row_bytes && size_of::<V>() <= column_bytes;
        size_of::<K>() <= column_bytes && (!HAS_VALUES || are_values_narrow)
    }
    macro_rules! shaped {
        ($is_plain:literal, $few_threads:literal x $few_items:literal, $($threads:literal x $items:literal x $resident:literal),*) => {{
            if const { !HAS_SEGMENTS } {
                if home.keys.len() <= few::MOST_BATCHES * $few_threads * $few_items {
                    return few::sort::<$is_plain, HAS_VALUES, $few_threads, $few_items, _, _>(space, home, offsets, request.bits);
                }
            }
            if const { $is_plain && K::WIDTH <= narrow::MOST_BITS } && u32::try_from(home.keys.len()).is_ok() {
                return narrow::sort(space, home.keys, request.bits);
            }
            levels::sort::<$is_plain, HAS_VALUES, HAS_SEGMENTS, $($threads, $items, $resident,)* _, _>(space, home, offsets, request)
        }};
    }

    // The shapes are for few rows, for splitting and for finishing. The last two are as large as registers and 60 KiB of
    // shared memory allow, since each tile leaves partly written sectors at the ends of its digits' keys.
    if const { is_whole::<K>() && !HAS_VALUES && !HAS_SEGMENTS && size_of::<K>() <= 4 } {
        if request.bits.are_whole {
            shaped!(true, 512 x 8, 256 x 32 x 2, 384 x 17 x 3)
        } else {
            shaped!(false, 512 x 8, 256 x 24 x 2, 384 x 17 x 2)
        }
    } else if const { is_whole::<K>() && !HAS_VALUES && !HAS_SEGMENTS } {
        if request.bits.are_whole {
            shaped!(true, 512 x 8, 256 x 24 x 2, 256 x 25 x 2)
        } else {
            shaped!(false, 512 x 8, 256 x 24 x 2, 256 x 25 x 2)
        }
    } else if const { fits::<HAS_VALUES, K, V>(8, 4) && HAS_SEGMENTS } {
        shaped!(false, 512 x 8, 256 x 24 x 2, 256 x 17 x 3)
    } else if const { fits::<HAS_VALUES, K, V>(16, 8) && size_of::<K>() <= 4 } {
        shaped!(false, 512 x 8, 256 x 24 x 2, 384 x 17 x 2)
    } else if const { fits::<HAS_VALUES, K, V>(16, 8) } {
        shaped!(false, 512 x 8, 256 x 24 x 2, 256 x 25 x 2)
    } else if const { fits::<HAS_VALUES, K, V>(24, 16) } {
        shaped!(false, 256 x 8, 256 x 12 x 2, 256 x 12 x 2)
    } else if const { fits::<HAS_VALUES, K, V>(48, 48) } {
        shaped!(false, 256 x 4, 256 x 4 x 2, 256 x 4 x 2)
    } else {
        shaped!(false, 256 x 1, 256 x 1 x 1, 256 x 1 x 1)
    }
}
