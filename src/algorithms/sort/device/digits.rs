//! From a job's keys to a tile of their digits, alike for the kernels that count and that move them.

use super::{
    DIGITS, LAST_DIGIT,
    code::{Coding, digit_at, search},
    lists::Job,
};
use crate::prelude::*;

/// Fills `tree` if the job's digits need it.
#[kernel]
pub fn plant<const THREADS: usize>(
    team: Team<THREADS>,
    tree: &mut Writer<'_, u64, 1>,
    job: Job,
    lasts: Reader<'_, u64, 2>,
    number: usize,
) {
    if !job.is_even {
        team.update(tree, |[node], last| {
            // SAFETY: each job has a row with each digit.
            *last = unsafe { lasts.read_unchecked([number, digit_at(node)]) }
        });
    }
}

#[kernel]
pub fn digits_of<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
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
pub fn padded_digits<const THREADS: usize, const ITEMS: usize>(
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
pub fn cell_of(job: Job, chunk: usize, digit: usize) -> usize {
    job.first_chunk * (DIGITS - 1) + digit * job.chunks + chunk
}
