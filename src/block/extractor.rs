//! Ways to take a digit from a key.

use super::key::RadixKey;
use crate::{Value, kernel};

/// Gives the digit by which a key is ranked.
#[kernel]
#[diagnostic::on_unimplemented(message = "`{Self}` cannot take a digit from a `{K}`")]
pub trait Extractor<K: Value> {
    /// What `width` is at least, if no digit is wider than that. Else a rank checks each digit.
    #[doc(hidden)]
    const LEAST_WIDTH: Option<u32> = None;

    /// The digit of `key`, which must fit in the rank's bits.
    fn digit(&self, key: K) -> u32;

    /// Fails if the extractor does not suit the key.
    #[doc(hidden)]
    fn width(&self) -> u32 {
        0
    }
}

/// The digit made of some adjacent bits of a key's encoding.
#[derive(Clone, Copy, Debug, Value)]
pub struct BitField {
    start: u32,
    width: u32,
    mask: u32,
}

/// CUB's other name for it: a shift and a mask are how a [`BitField`] is taken.
pub type Shift = BitField;

#[kernel]
impl BitField {
    /// `width` bits, of which the lowest is bit `start`.
    pub fn new(start: u32, width: u32) -> Self {
        Self { start, width, mask: 1_u32.checked_shl(width).unwrap_or(0).wrapping_sub(1) }
    }
}

#[kernel]
impl<K: RadixKey> Extractor<K> for BitField {
    const LEAST_WIDTH: Option<u32> = Some(0);

    fn digit(&self, key: K) -> u32 {
        key.bits_from(self.start) & self.mask
    }

    fn width(&self) -> u32 {
        assert!(
            self.start.saturating_add(self.width) <= K::WIDTH,
            "a bit range goes past the end of the key"
        );
        self.width
    }
}

/// A [`BitField`] that the compiler knows, and checks against the key and the rank.
#[derive(Clone, Copy, Debug, Value)]
pub struct FixedBits<const START: u32, const WIDTH: u32>;

#[kernel]
impl<K: RadixKey, const START: u32, const WIDTH: u32> Extractor<K> for FixedBits<START, WIDTH> {
    const LEAST_WIDTH: Option<u32> = Some(WIDTH);

    fn digit(&self, key: K) -> u32 {
        const { assert!(START + WIDTH <= K::WIDTH, "a bit range goes past the end of the key") };
        BitField::new(START, WIDTH).digit(key)
    }
}
