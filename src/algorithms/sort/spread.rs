//! Sorts plain keys that fit in a CPU's cache and are spread evenly, as `kernels/tile_spread.hpp` does.
//!
//! One counting pass moves each key to a bin of a few. Rounds of exchanges between neighbours then sort
//! the bins. With the even and the odd positions in two arrays, a round is the minimum and the maximum of
//! whole vectors.

use multiversion::multiversion;

use super::{
    Bits, Digit,
    bucket::{Rows, in_batches},
};
use crate::{Element, RadixKey, parallel::processor::prefetch};

/// Its counters have 16 bits.
pub const MOST_KEYS: usize = u16::MAX as usize;
/// Past this many keys in one bin, another counting pass costs less than the rounds.
const MOST_ROUNDS: usize = 48;
/// The bins that are sorted together, for as many rounds as the fullest needs.
const GROUP: usize = 128;

/// A key's encoding, or for a descending order its inverse.
trait Code: Copy + Ord {
    const GREATEST: Self;

    fn narrow(bits: u64) -> Self;
    fn widen(self) -> u64;
}

macro_rules! codes {
    ($($code:ident)*) => {$(
        impl Code for $code {
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                bits as _
            }

            #[inline(always)]
            fn widen(self) -> u64 {
                self as _
            }
        }
    )*};
}

codes!(u32 u64);

/// Gives whether it has sorted `source` into `target`. If not, it has changed nothing.
///
/// # Safety
/// Both are valid and the caller's alone, and have 16 to [`MOST_KEYS`] plain keys that differ in `bits`.
#[inline(always)]
pub unsafe fn sort<K: Element + RadixKey, V: Copy>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    bits: Bits,
) -> bool {
    let digit = bits.top(source.length.ilog2() - 1);
    // SAFETY: the caller vouches for it.
    unsafe {
        if const { K::WIDTH <= 32 } {
            sort_as::<K, V, u32>(source, target, digit)
        } else {
            sort_as::<K, V, u64>(source, target, digit)
        }
    }
}

#[inline(always)]
fn exchange<C: Code>(lows: &mut [C], highs: &mut [C]) {
    // Storing a plain choice of 64 bits compiles to a masked store, which AMD's processors are slow at.
    let zero = if size_of::<C>() == 8 { std::hint::black_box(0) } else { 0 };
    for (low, high) in lows.iter_mut().zip(highs) {
        let ordered = [(*low).min(*high), (*low).max(*high)];
        [*low, *high] = ordered.map(|code| C::narrow(code.widen() ^ zero));
    }
}

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"
))]
unsafe fn sort_as<K: Element + RadixKey, V: Copy, C: Code>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    digit: Digit,
) -> bool {
    /// Pairs are taken in multiples of this, which leaves the vector loops no remainder.
    const PAIRS: usize = 64;

    // SAFETY: the caller vouches for them.
    let (keys, length) = (unsafe { source.keys() }, source.length);
    let flip = u64::from(digit.flip) << 32 | u64::from(digit.flip);
    let code_of = |key: K| {
        let high = if K::WIDTH > 32 { key.bits_from(32) } else { 0 };
        C::narrow((u64::from(high) << 32 | u64::from(key.bits_from(0))) ^ flip)
    };
    let bin_of = |code: C| (code.widen() >> digit.start) as usize & digit.mask as usize;

    let mut places = vec![0_u16; digit.mask as usize + 1];
    // SAFETY: the mask keeps a bin within the counters.
    in_batches(
        keys,
        |key| bin_of(code_of(key)),
        |_, bin| *unsafe { places.get_unchecked_mut(bin) } += 1,
    );
    let rounds = Vec::from_iter(
        places.chunks(GROUP).map(|counts| counts.iter().fold(0, |most, count| most.max(*count))),
    );
    if rounds.iter().any(|rounds| usize::from(*rounds) > MOST_ROUNDS) {
        return false;
    }
    let mut start = 0;
    for place in &mut places {
        start += std::mem::replace(place, start);
    }

    let half = length.div_ceil(2) + PAIRS + 1;
    let mut codes = Vec::<C>::with_capacity(2 * half);
    let room = codes.spare_capacity_mut();
    for padding in [length / 2..half, half + length / 2..2 * half] {
        room[padding].fill(std::mem::MaybeUninit::new(C::GREATEST));
    }
    // SAFETY: the counts give each key a place of its own below the length, and the padding has the rest.
    unsafe {
        let place_of = |key| {
            let next = places.get_unchecked_mut(bin_of(code_of(key)));
            usize::from(std::mem::replace(next, *next + 1))
        };
        in_batches(keys, place_of, |key, place| {
            room.get_unchecked_mut(place / 2 + place % 2 * half).write(code_of(key));
        });
        codes.set_len(2 * half);
    }

    // Taking in some keys of other bins does no harm.
    let ((evens, odds), mut start) = (codes.split_at_mut(half), 0);
    for (ends, rounds) in places.chunks(GROUP).zip(rounds) {
        let end = usize::from(ends[ends.len() - 1]);
        let last = start / 2 + (end.div_ceil(2) - start / 2).next_multiple_of(PAIRS);
        let (evens, odds) = (&mut evens[start / 2..=last], &mut odds[start / 2..last]);
        // The target is not in the cache yet.
        (start..end)
            .step_by(64 / size_of::<C>())
            .for_each(|place| prefetch(target.keys.wrapping_add(place).cast()));
        for _ in 0..rounds.div_ceil(2) {
            exchange(evens, odds);
            exchange(odds, &mut evens[1..]);
        }
        start = end;
    }

    let key_of = |code: C| K::ZERO.with_bits(code.widen() ^ flip);
    // SAFETY: the caller vouches for them, and the source is not read again.
    let (pairs, last) =
        unsafe { std::slice::from_raw_parts_mut(target.keys, length) }.as_chunks_mut::<2>();
    for (pair, (even, odd)) in pairs.iter_mut().zip(evens.iter().zip(&*odds)) {
        *pair = [key_of(*even), key_of(*odd)];
    }
    last.fill(key_of(evens[length / 2]));
    true
}
