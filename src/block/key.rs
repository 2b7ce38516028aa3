//! Keys as strings of bits that sort as the keys do.

use std::marker::PhantomData;

use crate::{Element, Float, kernel, kernel::for_each_tuple};

/// A key whose encoding, read as an unsigned number, has the key's order. Derive it for a struct.
#[kernel]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no bits to rank by",
    note = "numbers, `bool`, and arrays, tuples and `#[derive(RadixKey)]` structs of these are keys"
)]
pub trait RadixKey: DerivedKey {
    /// The number of bits in the encoding.
    const WIDTH: u32;

    /// Whether it is a number of up to 64 bits, which `with_bits` makes from its encoding.
    #[doc(hidden)]
    const WHOLE: Whole<Self> = Whole(false, PhantomData);

    /// 32 bits of the encoding from `start` up, with zeros past its end. `start` is below the width.
    fn bits_from(self, start: u32) -> u32;

    #[doc(hidden)]
    fn with_bits(self, _encoding: u64) -> Self {
        self
    }
}

/// # Safety
/// The key always gives the same bits. A sort counts them, and then stores by those counts unchecked.
#[diagnostic::on_unimplemented(message = "`RadixKey` can only be derived")]
pub unsafe trait DerivedKey {}

/// Unsafe code relies on this answer, so only this file can give it for a type.
pub struct Whole<K>(bool, PhantomData<fn(K) -> K>);

pub const fn is_whole<K: RadixKey>() -> bool {
    K::WHOLE.0
}

/// What a field whose lowest bit is at `offset` adds to [`RadixKey::bits_from`].
#[kernel]
pub fn field_bits<K: RadixKey>(field: K, offset: u32, start: u32) -> u32 {
    if start < offset {
        field.bits_from(0).checked_shl(offset.wrapping_sub(start)).unwrap_or(0)
    } else if start.wrapping_sub(offset) < K::WIDTH {
        field.bits_from(start.wrapping_sub(offset))
    } else {
        0
    }
}

macro_rules! numbers {
    ($($unsigned:ident $signed:ident $($float:ident)?;)*) => {$(
        // SAFETY: its bits follow from its value.
        unsafe impl DerivedKey for $unsigned {}

        #[kernel]
        impl RadixKey for $unsigned {
            const WIDTH: u32 = Self::BITS;
            const WHOLE: Whole<Self> = Whole(Self::BITS <= 64, PhantomData);

            fn bits_from(self, start: u32) -> u32 {
                self.wrapping_shr(start) as _
            }

            fn with_bits(self, encoding: u64) -> Self {
                encoding as _
            }
        }

        // SAFETY: its bits follow from its value.
        unsafe impl DerivedKey for $signed {}

        #[kernel]
        impl RadixKey for $signed {
            const WIDTH: u32 = Self::BITS;
            const WHOLE: Whole<Self> = Whole(Self::BITS <= 64, PhantomData);

            fn bits_from(self, start: u32) -> u32 {
                (self ^ Self::MIN).cast_unsigned().bits_from(start)
            }

            fn with_bits(self, encoding: u64) -> Self {
                encoding as Self ^ Self::MIN
            }
        }

        $(
            // SAFETY: its bits follow from its value.
            unsafe impl DerivedKey for $float {}

            #[kernel]
            impl RadixKey for $float {
                const WIDTH: u32 = $signed::BITS;
                const WHOLE: Whole<Self> = Whole(true, PhantomData);

                fn bits_from(self, start: u32) -> u32 {
                    // A negative number falls as its other bits rise.
                    let bits = self.to_bits().cast_signed();
                    let flipped = bits.wrapping_shr(const { $signed::BITS - 1 }) | $signed::MIN;
                    (bits ^ flipped).cast_unsigned().bits_from(start)
                }

                fn with_bits(self, encoding: u64) -> Self {
                    let bits = encoding as $signed;
                    let flipped = (!bits).wrapping_shr(const { $signed::BITS - 1 }) | $signed::MIN;
                    Self::from_bits((bits ^ flipped).cast_unsigned())
                }
            }
        )?
    )*};
}

numbers!(u8 i8; u16 i16; u32 i32 f32; u64 i64 f64; u128 i128; usize isize;);

// SAFETY: its bits follow from its value.
unsafe impl DerivedKey for bool {}

#[kernel]
impl RadixKey for bool {
    const WIDTH: u32 = 1;
    const WHOLE: Whole<Self> = Whole(true, PhantomData);

    fn bits_from(self, _start: u32) -> u32 {
        self.into()
    }

    fn with_bits(self, encoding: u64) -> Self {
        encoding & 1 == 1
    }
}

// SAFETY: its bits follow from its value.
unsafe impl<K: RadixKey, const N: usize> DerivedKey for [K; N] {}

#[kernel]
impl<K: RadixKey, const N: usize> RadixKey for [K; N] {
    const WIDTH: u32 = K::WIDTH * N as u32;

    fn bits_from(self, start: u32) -> u32 {
        let (mut bits, mut offset) = (0, Self::WIDTH);
        for field in self {
            offset = offset.wrapping_sub(K::WIDTH);
            bits |= field_bits(field, offset, start);
        }
        bits
    }
}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        // SAFETY: its bits follow from its value.
        unsafe impl<$($part: RadixKey),*> DerivedKey for ($($part,)*) {}

        #[kernel]
        impl<$($part: RadixKey),*> RadixKey for ($($part,)*) {
            const WIDTH: u32 = 0 $(+ $part::WIDTH)*;

            fn bits_from(self, start: u32) -> u32 {
                let (mut bits, mut offset) = (0, Self::WIDTH);
                $(
                    offset = offset.wrapping_sub($part::WIDTH);
                    bits |= field_bits(self.$position, offset, start);
                )*
                bits
            }
        }
    };
}

for_each_tuple!(tuple);

/// A float key for which `-0.0` ties with `0.0`, as it does in CUB.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct TiedZeros<F>(pub F);

// SAFETY: its bits follow from its value.
unsafe impl<F: Float + RadixKey> DerivedKey for TiedZeros<F> {}

#[kernel]
impl<F: Float + RadixKey> RadixKey for TiedZeros<F> {
    const WIDTH: u32 = F::WIDTH;

    fn bits_from(self, start: u32) -> u32 {
        if self.0 == F::ZERO { F::ZERO } else { self.0 }.bits_from(start)
    }
}
