//! A set of small numbers.

use super::Container;
use crate::{
    Atomic, Atomically, Result,
    parallel::access::{AsView, Assembly, Capture, Copied, Read, assembled, capture, nested},
    prelude::*,
};

const WORD_BITS: usize = u32::BITS as usize;

/// A fixed number of bits that kernels can test, set and reset.
#[derive(Debug)]
pub struct Bitset {
    /// The bits past the length are zero.
    words: View<u32, 1>,
    length: usize,
}

impl Bitset {
    /// With no bit set.
    #[track_caller]
    pub fn new(space: &Space, label: &str, length: usize) -> Result<Self> {
        Ok(Self { words: View::zeros(space, label, [length.div_ceil(WORD_BITS)])?, length })
    }

    /// The number of bits.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has no bits at all.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Bit `i` is bit `i % 32` of word `i / 32`.
    pub fn words(&self) -> &View<u32, 1> {
        &self.words
    }

    /// Sets or resets every bit.
    #[track_caller]
    pub fn fill(&mut self, is_set: bool) -> Result<()> {
        self.words.fill(if is_set { u32::MAX } else { 0 })?;
        let last_bits = (1 << (self.length % WORD_BITS)) - 1;
        if is_set {
            self.words.subview_mut(self.length / WORD_BITS..)?.fill(last_bits)
        } else {
            Ok(())
        }
    }

    /// Waits for the number of bits that are set.
    pub fn count(&self) -> Result<usize> {
        let words = &self.words;
        parallel_reduce!("count bits", words.allocation().space(), 0..words.len(), Sum, |i| {
            words[i].count_ones() as usize
        })
    }
}

assembled! {
    /// What a kernel gets of a [`Bitset`] that it names.
    pub struct BitReader['a] for ['a] { words: Reader<'a, u32, 1>, length: usize }
}

assembled! {
    /// What a kernel gets of a [`concurrent`](super::concurrent) [`Bitset`].
    pub struct BitWriter['a] for ['a] { words: Reader<'a, Atomic<u32>, 1>, length: usize }
}

#[kernel]
fn mask_of(bit: usize, length: usize) -> u32 {
    assert!(bit < length, "a bit is past the end of its bitset");
    1_u32.wrapping_shl(bit as u32)
}

#[kernel]
impl BitReader<'_> {
    /// Whether the bit is set.
    pub fn test(&self, bit: usize) -> bool {
        mask_of(bit, self.length) & self.words[bit / WORD_BITS] != 0
    }
}

#[kernel]
impl BitWriter<'_> {
    /// Whether the bit is set.
    pub fn test(&self, bit: usize) -> bool {
        mask_of(bit, self.length) & self.words[bit / WORD_BITS].load() != 0
    }

    /// Sets the bit, and tells whether this call changed it.
    pub fn set(&self, bit: usize) -> bool {
        let mask = mask_of(bit, self.length);
        !self.test(bit) && self.words[bit / WORD_BITS].fetch_or(mask) & mask == 0
    }

    /// Resets the bit, and tells whether this call changed it.
    pub fn reset(&self, bit: usize) -> bool {
        let mask = mask_of(bit, self.length);
        self.test(bit) && self.words[bit / WORD_BITS].fetch_and(!mask) & mask != 0
    }
}

impl<'a> Capture<'a, AsView> for Bitset {
    type Captured = Assembly<nested!(type Read<'a, u32, 1>, Copied<usize>), BitReader<'a>>;

    fn capture(&'a self) -> Self::Captured {
        Assembly::captured(nested!(capture(&self.words), capture(&self.length)))
    }
}

impl<'a> Container<'a> for Bitset {
    type Mode = Assembly<nested!(type Atomically<'a, u32, 1>, Copied<usize>), BitWriter<'a>>;

    fn mode(&'a mut self) -> Self::Mode {
        Assembly::mode(nested!(atomic(&mut self.words), capture(&self.length)))
    }
}
