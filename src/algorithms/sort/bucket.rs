//! Sorts what fits in a CPU's cache, on one thread.
//!
//! Two counting passes order the keys by so many of their highest bits that few keys tie. A last walk
//! finds those that do, and sorts each run of them by the bits that are left.

use std::{ops::Range, ptr};

use multiversion::multiversion;

use super::{Bits, Digit};
use crate::{Element, RadixKey};

/// A pass's counters and the lines that it writes to then stay in the first levels of cache.
const MOST_DIGIT_BITS: u32 = 11;
pub const SHORT: usize = 20;

/// For both passes.
pub type Counters = [u32; 2 << MOST_DIGIT_BITS];

/// Calls `finish` with each key and what `prepare` gave for it. A few are prepared first, so that no
/// store holds their loads up.
#[inline(always)]
pub fn in_batches<K: Copy, T: Copy>(
    keys: &[K],
    mut prepare: impl FnMut(K) -> T,
    mut finish: impl FnMut(K, T),
) {
    const BATCH: usize = 8;

    let (batches, rest) = keys.as_chunks::<BATCH>();
    for &batch in batches {
        let mut prepared = [prepare(batch[0]); BATCH];
        for step in 1..BATCH {
            prepared[step] = prepare(batch[step]);
        }
        for step in 0..BATCH {
            finish(batch[step], prepared[step]);
        }
    }
    for &key in rest {
        finish(key, prepare(key));
    }
}

/// Keys with their values, which may be `()`.
pub struct Rows<K, V> {
    pub keys: *mut K,
    pub values: *mut V,
    pub length: usize,
}

impl<K, V> Clone for Rows<K, V> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<K, V> Copy for Rows<K, V> {}

// SAFETY: whoever shares rows out gives each thread other ones.
unsafe impl<K: Send, V: Send> Sync for Rows<K, V> {}

// Each `unsafe fn` here needs rows that are valid, in bounds, and used by no other thread.
#[allow(clippy::undocumented_unsafe_blocks, clippy::missing_safety_doc)]
impl<K: Copy, V: Copy> Rows<K, V> {
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        let (keys, values) =
            (self.keys.wrapping_add(range.start), self.values.wrapping_add(range.start));
        Self { keys, values, length: range.end - range.start }
    }

    #[inline(always)]
    pub unsafe fn keys<'a>(self) -> &'a [K] {
        unsafe { std::slice::from_raw_parts(self.keys, self.length) }
    }

    #[inline(always)]
    pub unsafe fn get(self, row: usize) -> (K, V) {
        unsafe { (*self.keys.add(row), *self.values.add(row)) }
    }

    #[inline(always)]
    pub unsafe fn set(self, row: usize, (key, value): (K, V)) {
        unsafe { (self.keys.add(row).write(key), self.values.add(row).write(value)) };
    }

    /// Moves each row to its place. A few places are found first, so that no store holds their search up.
    #[inline(always)]
    pub unsafe fn distribute(self, target: Self, mut place_of: impl FnMut(K) -> usize) {
        const BATCH: usize = 4;

        let whole = self.length / BATCH * BATCH;
        for first in (0..whole).step_by(BATCH) {
            let rows: [_; BATCH] = std::array::from_fn(|step| unsafe { self.get(first + step) });
            for (place, row) in rows.map(|row| (place_of(row.0), row)) {
                unsafe { target.set(place, row) };
            }
        }
        for row in (whole..self.length).map(|row| unsafe { self.get(row) }) {
            unsafe { target.set(place_of(row.0), row) };
        }
    }

    /// They are the same rows, or do not overlap.
    #[inline(always)]
    pub unsafe fn copy_to(self, target: Self) {
        if self.keys != target.keys {
            unsafe {
                ptr::copy_nonoverlapping(self.keys, target.keys, self.length);
                ptr::copy_nonoverlapping(self.values, target.values, self.length);
            }
        }
    }
}

impl Bits {
    /// Its highest `width` bits, or all if it has fewer.
    #[inline(always)]
    pub fn top(self, width: u32) -> Digit {
        self.digit(self.end - width.min(self.end - self.start), width)
    }

    #[inline(always)]
    pub fn below(self, digit: Digit) -> Self {
        Self { end: digit.start, ..self }
    }

    /// Without the high bits in which all of `keys` agree with `model`.
    #[inline(always)]
    pub fn differing<K: RadixKey>(
        mut self,
        model: K,
        keys: impl Iterator<Item = K> + Clone,
    ) -> Self {
        while self.start < self.end {
            let word = self.top(32);
            let differences =
                keys.clone().fold(0, |found, key| found | (word.of(key) ^ word.of(model)));
            self.end = word.start + u32::BITS - differences.leading_zeros();
            if differences != 0 {
                break;
            }
        }
        self
    }

    #[inline(always)]
    fn precedes<K: RadixKey>(mut self, left: K, right: K) -> bool {
        while self.start < self.end {
            let word = self.top(32);
            if word.of(left) != word.of(right) {
                return word.of(left) < word.of(right);
            }
            self = self.below(word);
        }
        false
    }
}

/// Sorts `source` into `target`, which may be the same rows.
///
/// # Safety
/// The three are valid and the caller's alone, and `room` is apart from the others and as long.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub unsafe fn sort<K: Element + RadixKey, V: Copy>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    room: Rows<K, V>,
    counters: &mut Counters,
    bits: Bits,
) {
    // SAFETY: the caller vouches for the rows, and the counts place each row once.
    unsafe {
        if source.length <= SHORT {
            return sort_short(source, target, bits);
        }
        let bits = bits.differing(source.get(0).0, source.keys().iter().copied());
        if bits.start == bits.end {
            return source.copy_to(target);
        }

        #[cfg(target_arch = "x86_64")]
        if const { size_of::<V>() == 0 } && bits.are_whole && bits.end > MOST_DIGIT_BITS {
            if super::halving::suits::<K>() {
                return super::halving::sort([source, target, room], bits);
            }
            if super::slots::sort(source, target, bits) {
                return;
            }
        }

        // All bits if two passes can take them, and else enough that one key in 32 has a tie.
        let (width, useful) = (bits.end - bits.start, source.length.ilog2());
        let most = MOST_DIGIT_BITS.min(useful);
        let taken = if width <= 2 * most { width } else { (useful + 6).min(2 * most) };
        let (high, window) =
            (bits.top(if taken <= most { taken } else { taken.div_ceil(2) }), bits.top(taken));
        let low = Digit { mask: window.mask >> high.mask.count_ones(), ..window };

        let (highs, lows) = counters.split_at_mut(1 << MOST_DIGIT_BITS);
        highs[..=high.mask as usize].fill(0);
        lows[..=low.mask as usize].fill(0);
        if low.mask == 0 {
            source
                .keys()
                .iter()
                .for_each(|key| *highs.get_unchecked_mut(high.of(*key) as usize) += 1);
            source.copy_to(room);
        } else {
            for key in source.keys() {
                *highs.get_unchecked_mut(high.of(*key) as usize) += 1;
                *lows.get_unchecked_mut(low.of(*key) as usize) += 1;
            }
            distribute(source, room, low, lows);
        }
        distribute(room, target, high, highs);

        if taken < width {
            let mut row = 1;
            while row < target.length {
                let ties =
                    |row: usize| window.of(target.get(row).0) == window.of(target.get(row - 1).0);
                // Most stretches have no tie, and are passed over without a branch for each key.
                if row + 8 <= target.length
                    && !(0..8).fold(false, |any, step| any | ties(row + step))
                {
                    row += 8;
                    continue;
                }
                let stretch_end = target.length.min(row + 8);
                while row < stretch_end {
                    let first = row - 1;
                    while row < target.length && ties(row) {
                        row += 1;
                    }
                    let run = target.part(first..row);
                    match run.length {
                        1 => {}
                        2..=SHORT => sort_short(run, run, bits.below(window)),
                        _ => sort(run, run, room.part(0..run.length), counters, bits.below(window)),
                    }
                    row += 1;
                }
            }
        }
    }
}

/// # Safety
/// As for [`sort`], and `counts` are those of `source`.
#[inline(always)]
unsafe fn distribute<K: RadixKey, V: Copy>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    digit: Digit,
    counts: &mut [u32],
) {
    let mut start = 0;
    for count in &mut counts[..=digit.mask as usize] {
        start += std::mem::replace(count, start);
    }
    // SAFETY: the caller vouches for it.
    unsafe {
        source.distribute(target, |key| {
            let place = counts.get_unchecked_mut(digit.of(key) as usize);
            std::mem::replace(place, *place + 1) as usize
        });
    }
}

/// # Safety
/// As for [`sort`].
#[inline(always)]
pub unsafe fn sort_short<K: RadixKey, V: Copy>(source: Rows<K, V>, rows: Rows<K, V>, bits: Bits) {
    // SAFETY: the caller vouches for it.
    unsafe { source.copy_to(rows) };
    for next in 1..rows.length {
        // SAFETY: all of these are below the length.
        unsafe {
            let (row, mut place) = (rows.get(next), next);
            while place > 0 && bits.precedes(row.0, rows.get(place - 1).0) {
                rows.set(place, rows.get(place - 1));
                place -= 1;
            }
            rows.set(place, row);
        }
    }
}
