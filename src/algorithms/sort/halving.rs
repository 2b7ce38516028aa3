//! Sorts plain 32-bit keys that fit in a CPU's cache, with AVX-512. For wider ones it is no faster than counting.
//!
//! Each pass splits the codes at the middle of their range of values, a vector at a time, so no input
//! takes more passes than twice its bits. What is few enough for the registers gets a bitonic network.

// Each `unsafe fn` here needs AVX-512, and pointers to as many keys or codes as it is told.
#![allow(clippy::undocumented_unsafe_blocks, clippy::missing_safety_doc)]

use std::{arch::x86_64::*, array, mem, slice};

use super::{Bits, bucket::Rows};
use crate::{Element, RadixKey, block::key::is_whole};

const LANES: usize = 16;

/// Whether keys of this type, with no values, can be sorted here.
#[inline(always)]
pub fn suits<K: RadixKey>() -> bool {
    (const { is_whole::<K>() && K::WIDTH == 32 && size_of::<K>() == 4 })
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("bmi2")
}

/// As [`bucket::sort`](super::bucket::sort), for keys that differ only in `bits`.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub unsafe fn sort<K: Element + RadixKey, V: Copy>(
    [source, target, room]: [Rows<K, V>; 3],
    bits: Bits,
) {
    let (length, home, codes) = (source.length, target.keys.cast::<u32>(), room.keys.cast::<u32>());
    unsafe {
        for (place, key) in source.keys().iter().enumerate() {
            codes.add(place).write(key.bits_from(0) ^ bits.flip);
        }
        let differing = u32::MAX >> (32 - bits.end);
        halve([codes, home, home], length, [*codes & !differing, *codes | differing]);
        for place in 0..length {
            target.keys.add(place).write(K::ZERO.with_bits((*home.add(place) ^ bits.flip).into()));
        }
    }
}

/// The mask of so many lanes, or of all.
#[inline(always)]
fn first(count: usize) -> u16 {
    ((1_u32 << count.min(LANES)) - 1) as u16
}

#[inline(always)]
fn vector_of(lane: impl Fn(usize) -> usize) -> __m512i {
    unsafe { mem::transmute::<[u32; LANES], _>(array::from_fn(|number| lane(number) as u32)) }
}

/// Leaves the sorted codes at `home`, which is `codes` or `room`. They lie within `low..=high`.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
unsafe fn halve([codes, room, home]: [*mut u32; 3], length: usize, [low, high]: [u32; 2]) {
    unsafe {
        match length.div_ceil(LANES) {
            ..=4 => network::<4>(codes, home, length),
            5..=8 => network::<8>(codes, home, length),
            9..=16 => network::<16>(codes, home, length),
            _ if low == high => slice::from_raw_parts_mut(home, length).fill(low),
            _ => {
                let middle = low.midpoint(high);
                let lows = split(codes, room, length, middle);
                if lows == 0 || lows == length {
                    let widen =
                        |[least, most]: [u32; 2], code: &u32| [least.min(*code), most.max(*code)];
                    let ends = slice::from_raw_parts(room, length).iter().fold([high, low], widen);
                    return halve([room, codes, home], length, ends);
                }
                halve([room, codes, home], lows, [low, middle]);
                let rest = [room.add(lows), codes.add(lows), home.add(lows)];
                halve(rest, length - lows, [middle + 1, high]);
            }
        }
    }
}

/// Moves the codes up to `middle` to the front of `to` and the others to its back, and counts the first.
#[inline]
#[target_feature(enable = "avx512f,bmi2,popcnt")]
unsafe fn split(from: *const u32, to: *mut u32, length: usize, middle: u32) -> usize {
    let (middle, mut front, mut back) = (_mm512_set1_epi32(middle.cast_signed()), 0, length);
    let mut take = |start: usize, count: usize| unsafe {
        let codes = _mm512_maskz_loadu_epi32(first(count), from.add(start).cast());
        let is_high = _mm512_cmpgt_epu32_mask(codes, middle);
        let highs = is_high.count_ones() as usize;
        // While a whole vector is left, there is room for one.
        let stored = first(if count == LANES { LANES } else { count - highs });
        let [low, high] = [
            _mm512_mask_compress_epi32(codes, !is_high, codes),
            _mm512_mask_compress_epi32(codes, is_high, codes),
        ];
        _mm512_mask_storeu_epi32(to.add(front).cast(), stored, low);
        (front, back) = (front + count - highs, back - highs);
        _mm512_mask_storeu_epi32(to.add(back).cast(), first(highs), high);
    };
    for vector in 0..length / LANES {
        take(vector * LANES, LANES);
    }
    take(length - length % LANES, length % LANES);
    front
}

/// Sorts up to `N` vectors. A code's position is its lane times `N` plus its vector, so that the most
/// frequent exchanges, those of near neighbours, need no shuffle.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
unsafe fn network<const N: usize>(from: *const u32, to: *mut u32, length: usize) {
    let mask = |vector: usize| first(length.saturating_sub(vector * LANES));
    let mut vectors = [_mm512_set1_epi32(-1); N];
    for (number, vector) in vectors.iter_mut().enumerate() {
        let from = from.wrapping_add(number * LANES).cast();
        *vector = unsafe { _mm512_mask_loadu_epi32(*vector, mask(number), from) };
    }
    macro_rules! merges {
        ($($mirror:literal: $($distance:literal)*;)*) => {$(
            if const { $mirror < N * LANES } {
                unsafe {
                    exchange::<N, $mirror>(&mut vectors);
                    $(exchange::<N, $distance>(&mut vectors);)*
                }
            }
        )*};
    }
    merges! {
        1:; 3: 1; 7: 2 1; 15: 4 2 1; 31: 8 4 2 1; 63: 16 8 4 2 1; 127: 32 16 8 4 2 1; 255: 64 32 16 8 4 2 1;
    }

    // Each round interleaves the two halves.
    let zips = [0, LANES / 2].map(|start| vector_of(|lane| start + lane / 2 + lane % 2 * LANES));
    for _ in 0..N.ilog2() {
        let halves = vectors;
        for (number, vector) in vectors.iter_mut().enumerate() {
            let (left, right) = (halves[number / 2], halves[number / 2 + N / 2]);
            *vector = _mm512_permutex2var_epi32(left, zips[number % 2], right);
        }
    }
    for (number, vector) in vectors.iter().enumerate() {
        let to = to.wrapping_add(number * LANES).cast();
        unsafe { _mm512_mask_storeu_epi32(to, mask(number), *vector) };
    }
}

/// Puts in order each two codes whose positions differ in the bits of `FLIPPED`.
#[inline(always)]
unsafe fn exchange<const N: usize, const FLIPPED: usize>(vectors: &mut [__m512i; N]) {
    let (before, top) = (*vectors, 1 << FLIPPED.ilog2());
    let later_lanes = match top / N {
        1 => 0xaaaa,
        2 => 0xcccc,
        4 => 0xf0f0,
        8 => 0xff00,
        _ => 0,
    };
    let partners = vector_of(|lane| lane ^ (FLIPPED / N));
    for (number, vector) in vectors.iter_mut().enumerate() {
        let later = if number & top != 0 { u16::MAX } else { later_lanes };
        let (own, other) = (before[number], before[number ^ (FLIPPED % N)]);
        unsafe {
            let other = _mm512_permutexvar_epi32(partners, other);
            *vector = _mm512_mask_max_epu32(_mm512_min_epu32(own, other), later, own, other);
        }
    }
}
