//! Keys as numbers, and the ways from such a number to a digit.

use super::{super::Bits, DIGIT_BITS, DIGITS, LAST_DIGIT};
use crate::{Arrangement, prelude::*};

/// Turns at most 64 bits of a key into its code, a number that rises in the order of the sort.
#[derive(Clone, Copy, Value)]
pub struct Coding {
    /// Of the low half, and of the high one if there is one.
    starts: [u32; 2],
    flip: u32,
    pub greatest: u64,
}

impl Coding {
    /// The lowest bits first, since each sort is stable.
    pub fn each_of(bits: Bits) -> impl Iterator<Item = Self> {
        (bits.start..bits.end).step_by(64).map(move |start| Self {
            starts: [start, (start + 32).min(bits.end - 1)],
            flip: bits.flip,
            greatest: u64::MAX >> 64_u32.saturating_sub(bits.end - start),
        })
    }
}

/// Compares only as many bits as the codes have.
#[kernel]
pub fn is_less<K: RadixKey>(left: u64, right: u64) -> bool {
    if const { K::WIDTH <= 32 } { (left as u32) < (right as u32) } else { left < right }
}

#[kernel]
impl Coding {
    /// For keys that are codes already.
    pub const NONE: Self = Self { starts: [0, 32], flip: 0, greatest: u64::MAX };

    /// The same, with what the compiler may know of it for plain keys.
    pub fn simplified<const IS_PLAIN: bool>(self) -> Self {
        if const { IS_PLAIN } { Self { starts: [0, 32], ..self } } else { self }
    }

    /// Of a plain key.
    pub fn key_of<K: Element + RadixKey>(self, code: u64) -> K {
        K::ZERO.with_bits(code ^ (u64::from(self.flip) << 32 | u64::from(self.flip)))
    }

    pub fn of<K: RadixKey>(self, key: K) -> u64 {
        let low = (key.bits_from(self.starts[0]) ^ self.flip) & self.greatest as u32;
        if const { K::WIDTH <= 32 } {
            return u64::from(low);
        }
        let high = key.bits_from(self.starts[1]);
        u64::from((high ^ self.flip) & (self.greatest >> 32) as u32) << 32 | u64::from(low)
    }
}

#[kernel]
impl<K: RadixKey> Function<(K, K), bool> for Coding {
    fn apply(self, (left, right): (K, K)) -> bool {
        is_less::<K>(self.of(left), self.of(right))
    }
}

/// The least and the greatest code of some items, which have no more bits than a `K`.
#[kernel]
pub fn bounds_of<
    K: RadixKey,
    T: RadixKey,
    const THREADS: usize,
    const ITEMS: usize,
    A: Arrangement,
>(
    items: &Tile<T, THREADS, ITEMS, A>,
    coding: Coding,
) -> (u64, u64) {
    if const { K::WIDTH <= 32 } {
        let codes = items.map(|_, item| coding.of(item) as u32);
        (u64::from(codes.reduce(Min)), u64::from(codes.reduce(Max)))
    } else {
        items.map(|_, item| coding.of(item)).reduce(MinMax)
    }
}

/// Spreads the codes from `low` to `high` over more than half of all `u32`, or over the digits.
#[derive(Clone, Copy, Element)]
pub struct Scale {
    pub low: u64,
    pub high: u64,
    shift: u32,
    /// The same shift for codes of 32 bits, since a GPU multiplies and adds in one instruction.
    multiplier: u32,
    factor: u32,
    /// The digits of a finer scale that belong to earlier buckets.
    skipped: u32,
}

#[kernel]
impl Scale {
    pub fn new(low: u64, high: u64) -> Self {
        let shift = (high.wrapping_sub(low) | 1).leading_zeros();
        let top = (high.wrapping_sub(low) | 1).wrapping_shl(shift) >> 48;
        let factor = ((DIGITS as u32) << 16) / (top as u32).wrapping_add(1);
        Self { low, high, shift, multiplier: 1_u32.wrapping_shl(shift), factor, skipped: 0 }
    }

    /// The number of bits in which the codes differ, once `low` is taken off.
    pub fn width(self) -> u32 {
        64_u32.wrapping_sub(self.high.wrapping_sub(self.low).leading_zeros())
    }

    /// It tells all codes apart if they span at most 32 bits.
    pub fn fraction<K: RadixKey>(self, code: u64) -> u32 {
        if const { K::WIDTH <= 32 } {
            (code as u32).wrapping_sub(self.low as u32).wrapping_mul(self.multiplier)
        } else {
            (code.wrapping_sub(self.low).wrapping_shl(self.shift) >> 32) as u32
        }
    }

    /// A code beyond either end counts as that end. Up to 256 codes each get a digit of their own.
    pub fn digit<K: RadixKey>(self, code: u64) -> u32 {
        let code = if const { K::WIDTH <= 32 } {
            u64::from((code as u32).max(self.low as u32).min(self.high as u32))
        } else {
            code.max(self.low).min(self.high)
        };
        let digit = u64::from(self.fraction::<K>(code)).wrapping_mul(u64::from(self.factor)) >> 32;
        (digit as u32).wrapping_sub(self.skipped)
    }

    /// Cuts each digit into `parts`, and counts those from the start of digit `first`.
    pub fn refined(self, parts: u32, first: u32) -> Self {
        Self { factor: self.factor * parts, skipped: first * parts, ..self }
    }

    /// The greatest code that has this digit or a lower one, unless all codes do.
    pub fn last_of(self, digit: usize) -> Option<u64> {
        let next_fraction =
            ((digit as u64 + u64::from(self.skipped) + 1) << 32).div_ceil(u64::from(self.factor));
        let offset = ((u128::from(next_fraction) << 32) - 1) >> self.shift;
        (offset < u128::from(self.high - self.low)).then_some(self.low.wrapping_add(offset as u64))
    }
}

/// The digit whose last code is at this node, in a search tree that is laid out level by level.
/// A warp's reads of one level then meet in few banks.
#[kernel]
pub fn digit_at(node: usize) -> usize {
    let node = (node as u32).max(1);
    let shift = node.leading_zeros().wrapping_sub(32 - DIGIT_BITS);
    (node << 1 | 1).wrapping_shl(shift).wrapping_sub(1) as usize & (DIGITS - 1)
}

/// The first digit whose last code is not below `code`.
#[kernel]
pub fn search<K: RadixKey>(tree: Reader<'_, u64, 1>, code: u64) -> u32 {
    let mut node = 1_u32;
    for _ in 0..DIGIT_BITS {
        // SAFETY: the tree has a node for each digit, and this one is on one of its levels.
        let last = unsafe { tree.read_unchecked(node as usize) };
        node = node.wrapping_add(node).wrapping_add(u32::from(is_less::<K>(last, code)));
    }
    node & LAST_DIGIT
}
