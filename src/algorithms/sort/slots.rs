//! Sorts plain keys that fit in a CPU's cache and are spread evenly, with AVX2.
//!
//! One pass, with no counting before it, drops each key into the next slot of one of many small bins. A row
//! holds one slot of every bin, so a network over rows sorts a vector of bins at once, with no shuffle.

// Each `unsafe fn` here needs AVX2, and pointers to as many keys or codes as it is told.
#![allow(clippy::undocumented_unsafe_blocks, clippy::missing_safety_doc)]

use std::{arch::x86_64::*, array, cell::Cell, slice};

use super::{Bits, bucket::Rows};
use crate::{Element, RadixKey, block::key::is_whole};

/// The keys that a bin gets on average, those that the network takes, and those at which it gives up.
const LOAD: usize = 5;
const SORTED: usize = 8;
const SLOTS: usize = 32;

thread_local! {
    /// Kept, since the allocator would return this much to the system after each bucket.
    static ROOM: Cell<Vec<__m256i>> = const { Cell::new(Vec::new()) };
}

/// A key's encoding as a signed number, since AVX2 compares no others.
trait Code: Copy + Ord {
    const LANES: usize = size_of::<__m256i>() / size_of::<Self>();

    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// The greatest code, in each lane whose bin has no key for this slot.
    unsafe fn padded(codes: __m256i, counts: *const u32, slot: usize) -> __m256i;
    unsafe fn ordered(left: __m256i, right: __m256i) -> [__m256i; 2];
    /// Gives the first bin's slots, then the next one's, and so on.
    unsafe fn by_bin(rows: [__m256i; SORTED]) -> [__m256i; SORTED];
}

impl Code for i32 {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        bits as Self ^ Self::MIN
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        (self ^ Self::MIN).cast_unsigned().into()
    }

    #[inline(always)]
    unsafe fn padded(codes: __m256i, counts: *const u32, slot: usize) -> __m256i {
        unsafe {
            let counts = _mm256_loadu_si256(counts.cast());
            let is_held = _mm256_cmpgt_epi32(counts, _mm256_set1_epi32(slot as i32));
            _mm256_blendv_epi8(_mm256_set1_epi32(Self::MAX), codes, is_held)
        }
    }

    #[inline(always)]
    unsafe fn ordered(left: __m256i, right: __m256i) -> [__m256i; 2] {
        unsafe { [_mm256_min_epi32(left, right), _mm256_max_epi32(left, right)] }
    }

    #[inline(always)]
    unsafe fn by_bin([a, b, c, d, e, f, g, h]: [__m256i; SORTED]) -> [__m256i; SORTED] {
        // Two slots of a bin make 64 bits, in the bins' order 0, 1, 4, 5 and 2, 3, 6, 7.
        let (pairs, mut lows, mut highs) = ([[a, b], [c, d], [e, f], [g, h]], [a; 4], [a; 4]);
        unsafe {
            for (row, [even, odd]) in pairs.into_iter().enumerate() {
                lows[row] = _mm256_unpacklo_epi32(even, odd);
                highs[row] = _mm256_unpackhi_epi32(even, odd);
            }
            let ([a, b, e, f], [c, d, g, h]) = (transposed(lows), transposed(highs));
            [a, b, c, d, e, f, g, h]
        }
    }
}

impl Code for i64 {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        bits.cast_signed() ^ Self::MIN
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        (self ^ Self::MIN).cast_unsigned()
    }

    #[inline(always)]
    unsafe fn padded(codes: __m256i, counts: *const u32, slot: usize) -> __m256i {
        unsafe {
            let counts = _mm256_cvtepu32_epi64(_mm_loadu_si128(counts.cast()));
            let is_held = _mm256_cmpgt_epi64(counts, _mm256_set1_epi64x(slot as i64));
            _mm256_blendv_epi8(_mm256_set1_epi64x(Self::MAX), codes, is_held)
        }
    }

    #[inline(always)]
    unsafe fn ordered(left: __m256i, right: __m256i) -> [__m256i; 2] {
        unsafe {
            let swaps = _mm256_cmpgt_epi64(left, right);
            [_mm256_blendv_epi8(left, right, swaps), _mm256_blendv_epi8(right, left, swaps)]
        }
    }

    #[inline(always)]
    unsafe fn by_bin([a, b, c, d, e, f, g, h]: [__m256i; SORTED]) -> [__m256i; SORTED] {
        let ([a, c, e, g], [b, d, f, h]) =
            unsafe { (transposed([a, b, c, d]), transposed([e, f, g, h])) };
        [a, b, c, d, e, f, g, h]
    }
}

/// Of four by four parts of 64 bits.
#[inline(always)]
unsafe fn transposed([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    unsafe {
        let evens = [_mm256_unpacklo_epi64(a, b), _mm256_unpacklo_epi64(c, d)];
        let odds = [_mm256_unpackhi_epi64(a, b), _mm256_unpackhi_epi64(c, d)];
        [
            _mm256_permute2x128_si256::<0x20>(evens[0], evens[1]),
            _mm256_permute2x128_si256::<0x20>(odds[0], odds[1]),
            _mm256_permute2x128_si256::<0x31>(evens[0], evens[1]),
            _mm256_permute2x128_si256::<0x31>(odds[0], odds[1]),
        ]
    }
}

/// Gives whether it has sorted `source` into `target`, which may be the same. If not, it has changed
/// nothing. The keys differ only in `bits`.
#[inline(always)]
pub unsafe fn sort<K: Element + RadixKey, V: Copy>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    bits: Bits,
) -> bool {
    if !(const { is_whole::<K>() }
        && is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2"))
    {
        false
    } else if const { K::WIDTH == 32 && size_of::<K>() == 4 } {
        unsafe { sort_as::<K, i32>(source.keys, target.keys, source.length, bits) }
    } else if const { K::WIDTH == 64 && size_of::<K>() == 8 } {
        unsafe { sort_as::<K, i64>(source.keys, target.keys, source.length, bits) }
    } else {
        false
    }
}

#[target_feature(enable = "avx2,bmi2")]
unsafe fn sort_as<K: Element + RadixKey, C: Code>(
    source: *const K,
    target: *mut K,
    length: usize,
    bits: Bits,
) -> bool {
    // An odd number of cache lines keeps the rows out of each other's sets.
    let bins = (length.div_ceil(LOAD * 2 * C::LANES) | 1) * 2 * C::LANES;
    let (mut counts, mut room) = (vec![0_u32; bins], ROOM.take());
    let vectors = SLOTS * bins / C::LANES;
    room.resize(room.len().max(vectors), _mm256_setzero_si256());
    let slots = room.as_mut_ptr().cast::<C>();

    let flip = u64::from(bits.flip) << 32 | u64::from(bits.flip);
    let fits = unsafe { slice::from_raw_parts(source, length) }.iter().all(|key| {
        let high = if K::WIDTH > 32 { key.bits_from(32) } else { 0 };
        let code = (u64::from(high) << 32 | u64::from(key.bits_from(0))) ^ flip;
        let bin = (((code << (64 - bits.end) >> 32) * bins as u64) >> 32) as usize;
        unsafe {
            let count = counts.get_unchecked_mut(bin);
            slots.add(*count as usize * bins + bin).write(C::of(code));
            *count += 1;
            (*count as usize) < SLOTS
        }
    });
    // Keys that repeat crowd many bins, and counting is then quicker than inserting.
    let inserted: u32 = counts.iter().map(|count| count.saturating_sub(SORTED as u32)).sum();
    let fits = fits && inserted as usize <= length / 8;
    if fits {
        unsafe {
            let codes = slice::from_raw_parts_mut(target.cast::<C>(), length);
            empty_bins(slots, &counts, codes);
            for place in 0..length {
                let code = *target.add(place).cast::<C>();
                target.add(place).write(K::ZERO.with_bits(code.bits() ^ flip));
            }
        }
    }
    ROOM.set(room);
    fits
}

/// Writes each bin's codes in order. `out` has room for exactly those.
#[target_feature(enable = "avx2,bmi2")]
unsafe fn empty_bins<C: Code>(slots: *const C, counts: &[u32], out: &mut [C]) {
    let (bins, mut place) = (counts.len(), 0);
    for first in (0..bins).step_by(C::LANES) {
        let own = &counts[first..first + C::LANES];
        // A bin's vectors reach past its keys, into the places of later ones.
        let has_room = place + own.iter().sum::<u32>() as usize + SORTED <= out.len();
        let start = place;
        if has_room {
            unsafe {
                let mut rows: [_; SORTED] = array::from_fn(|slot| {
                    C::padded(*slots.add(slot * bins + first).cast(), own.as_ptr(), slot)
                });
                macro_rules! network {
                    ($($low:literal $high:literal),*) => { $([rows[$low], rows[$high]] = C::ordered(rows[$low], rows[$high]);)* };
                }
                // Batcher's odd-even merges.
                network!(0 1, 2 3, 4 5, 6 7, 0 2, 1 3, 4 6, 5 7, 1 2, 5 6, 0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);

                let (vectors, of_one) = (C::by_bin(rows), SORTED / C::LANES);
                for lane in 0..C::LANES {
                    for part in 0..of_one {
                        let to = out.as_mut_ptr().add(place + part * C::LANES);
                        _mm256_storeu_si256(to.cast(), vectors[lane * of_one + part]);
                    }
                    place += own[lane] as usize;
                }
            }
            if own.iter().fold(0, |most, count| most.max(*count)) as usize <= SORTED {
                continue;
            }
        }

        // The rest are inserted one by one.
        place = start;
        for (lane, &count) in own.iter().enumerate() {
            let bin = &mut out[place..place + count as usize];
            for slot in if has_room { SORTED } else { 0 }..bin.len() {
                let (code, mut hole) = (unsafe { *slots.add(slot * bins + first + lane) }, slot);
                while hole > 0 && bin[hole - 1] > code {
                    bin[hole] = bin[hole - 1];
                    hole -= 1;
                }
                bin[hole] = code;
            }
            place += bin.len();
        }
    }
}
