//! Counter-based random numbers: Philox4x32-10, of Salmon, Moraes, Dror and Shaw (SC 2011).
//!
//! Everything here is made of exact operations, so each space gives the same bits.

use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

use crate::prelude::*;

/// One of the 2⁶⁴ streams of random numbers that a seed has.
#[derive(Clone, Copy, Debug, Value)]
pub struct Random {
    key: [u32; 2],
    stream: u64,
    blocks: u64,
    /// The first `left` of these are still to be drawn.
    words: [u32; 4],
    left: u32,
}

#[kernel]
impl Random {
    /// The start of a stream. This costs nothing, so give each index its own.
    pub fn new(seed: u64, stream: usize) -> Self {
        let key = [seed as u32, (seed >> 32) as u32];
        Self { key, stream: stream as u64, blocks: 0, words: [0; 4], left: 0 }
    }

    /// Goes to the start of a block of four words. A time step can thus have numbers of its own.
    pub fn at_block(self, block: u64) -> Self {
        Self { blocks: block, left: 0, ..self }
    }

    /// The next word.
    pub fn u32(&mut self) -> u32 {
        if self.left == 0 {
            let (blocks, stream) = (self.blocks, self.stream);
            let counter =
                [blocks as u32, (blocks >> 32) as u32, stream as u32, (stream >> 32) as u32];
            (self.words, self.left, self.blocks) =
                (philox(counter, self.key), 4, blocks.wrapping_add(1));
        }
        let [first, second, third, fourth] = self.words;
        (self.words, self.left) = ([second, third, fourth, 0], self.left.wrapping_sub(1));
        first
    }

    /// The next two words, the low one first.
    pub fn u64(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u32()) << 32
    }

    /// Uniform in `0.0..1.0`, from the top 24 bits of one word.
    pub fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as f32 * const { 0.5 * f32::EPSILON }
    }

    /// Uniform in `0.0..1.0`, from the top 53 bits of two words.
    pub fn f64(&mut self) -> f64 {
        (self.u64() >> 11) as f64 * const { 0.5 * f64::EPSILON }
    }

    /// Uniform in `0..end`, with no bias.
    pub fn below(&mut self, end: usize) -> usize {
        assert!(end > 0, "no number is below zero");
        loop {
            let product = u128::from(self.u64()).wrapping_mul(end as u128);
            if product as usize >= end || product as usize >= end.wrapping_neg() % end {
                return (product >> 64) as usize;
            }
        }
    }

    /// Normal with mean 0 and variance 1: the first of [`Self::normals`].
    pub fn normal(&mut self) -> f64 {
        self.normals()[0]
    }

    /// Two independent normal numbers, from four words.
    pub fn normals(&mut self) -> [f64; 2] {
        // Box and Muller's method. A sine or cosine of a whole turn is one of a quarter, with either sign.
        let (radius, bits) = ((-2.0 * ln(1.0 - self.f64())).sqrt(), self.u64());
        let angle = (bits >> 11) as f64 * const { 0.5 * f64::EPSILON * FRAC_PI_2 };
        let mut sides = [angle, FRAC_PI_2 - angle];
        for side in 0..2 {
            let length = radius * sides[side] * series(SINE, sides[side] * sides[side]);
            sides[side] = f64::from_bits(length.to_bits() ^ bits >> side << 63);
        }
        sides
    }
}

#[kernel]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10_u32 {
        let low = u64::from(counter[0]).wrapping_mul(0xd251_1f53);
        let high = u64::from(counter[2]).wrapping_mul(0xcd9e_8d57);
        counter = [
            (high >> 32) as u32 ^ counter[1] ^ key[0],
            high as u32,
            (low >> 32) as u32 ^ counter[3] ^ key[1],
            low as u32,
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

const TERMS: usize = 11;

/// Of `sin(x) / x` and of `atanh(x) / x`, in powers of `x²`.
const SINE: [f64; TERMS] = coefficients().0;
const ATANH: [f64; TERMS] = coefficients().1;

const fn coefficients() -> ([f64; TERMS], [f64; TERMS]) {
    let (mut sine, mut atanh, mut term) = ([1.0; TERMS], [1.0; TERMS], 1);
    while term < TERMS {
        let power = (2 * term + 1) as f64;
        (sine[term], atanh[term]) = (-sine[term - 1] / (power * (power - 1.0)), 1.0 / power);
        term += 1;
    }
    (sine, atanh)
}

#[kernel]
fn series(coefficients: [f64; TERMS], square: f64) -> f64 {
    let mut sum = coefficients[const { TERMS - 1 }];
    for term in (0..const { TERMS - 1 }).rev() {
        sum = sum.mul_add(square, coefficients[term]);
    }
    sum
}

/// Of a normal number above zero.
#[kernel]
fn ln(number: f64) -> f64 {
    // The number is a power of two times a factor within √2 of one.
    let exponent = number.to_bits().wrapping_sub(const { (SQRT_2 / 2.0).to_bits() }) as i64 >> 52;
    let factor = f64::from_bits(number.to_bits().wrapping_sub((exponent << 52) as u64));
    let ratio = (factor - 1.0) / (factor + 1.0);
    (2.0 * ratio).mul_add(series(ATANH, ratio * ratio), f64::from(exponent as i32) * LN_2)
}
