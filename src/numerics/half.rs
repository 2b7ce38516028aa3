//! The crate half in kernels. As on the host, arithmetic is done in `f32` and rounded once more.

#![allow(dead_code, reason = "only the twins of these functions are used")]

use sokko_macros::{intrinsics, twins};

use crate::{
    Element, Value,
    block::key::RadixKey,
    kernel,
    kernel::{Field, KernelType, LeafSink, Ty, methods::built_in},
};

/// A GPU has instructions for these. `reinterpreted` keeps the bytes.
#[intrinsics]
trait Conversions: Sized {
    fn as_f16_bits(self) -> u16;
    fn as_f16_value(self) -> f32;
    fn reinterpreted<U>(self) -> U;
}
built_in!([] Conversions => f32);
built_in!([] Conversions => u16);
built_in!([] Conversions => ::half::f16);
built_in!([] Conversions => ::half::bf16);

macro_rules! arithmetic {
    ($half:ident; $($operator:ident $assign:ident $symbol:tt $function:ident $assigning:ident;)*) => {$(
        #[kernel]
        fn $function(left: $half, right: $half) -> $half {
            $half::from_f32(left.to_f32() $symbol right.to_f32())
        }

        #[kernel]
        fn $assigning(left: &mut $half, right: $half) {
            *left = $function(*left, right);
        }

        crate::numerics::operators! {
            [] $operator for $half = $function(_, _);
            [] $assign for $half = $assigning(_, _);
        }
    )*};
}

macro_rules! halves {
    ($($module:ident: $half:ident $methods:ident, |$bits:ident| $widened:expr, |$wide:ident| $narrowed:expr;)*) => {$(
        pub use $module::$methods;

        mod $module {
            use ::half::$half;

            use super::*;

            // SAFETY: it is a transparent `u16`.
            unsafe impl KernelType for $half {
                fn ty() -> Ty {
                    Ty::record::<Self>(stringify!($half), vec![Field::new::<u16>("0", 0)])
                }
            }

            // SAFETY: its bits are one leaf.
            unsafe impl Value for $half {
                fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
                    u16::leaves(this.map(|this| this.to_bits()).as_ref(), out);
                }
            }

            // SAFETY: zero bytes are this value.
            unsafe impl Element for $half {
                const ZERO: Self = Self::from_bits(0);
            }

            #[twins]
            impl $methods for $half {
                fn from_bits(bits: u16) -> $half {
                    bits.reinterpreted::<$half>()
                }

                fn from_f32($wide: f32) -> $half {
                    $narrowed.reinterpreted::<$half>()
                }

                fn to_bits(&self) -> u16 {
                    (*self).reinterpreted::<u16>()
                }

                fn to_f32(&self) -> f32 {
                    let $bits = (*self).reinterpreted::<u16>();
                    $widened
                }

                fn to_f64(&self) -> f64 {
                    f64::from(self.to_f32())
                }

                fn is_nan(&self) -> bool {
                    self.to_f32().is_nan()
                }

                fn is_finite(&self) -> bool {
                    self.to_f32().is_finite()
                }
            }

            arithmetic! {
                $half;
                Add AddAssign + add add_assign;
                Sub SubAssign - sub sub_assign;
                Mul MulAssign * mul mul_assign;
                Div DivAssign / div div_assign;
            }

            #[kernel]
            fn neg(number: $half) -> $half {
                $half::from_bits(number.to_bits() ^ 0x8000)
            }

            #[kernel]
            fn eq(left: &$half, right: &$half) -> bool {
                left.to_f32() == right.to_f32()
            }

            crate::numerics::operators! {
                [] Neg for $half = neg(_);
                [] PartialEq for $half = eq(_, _);
            }

            // SAFETY: its bits follow from its value.
            unsafe impl crate::block::key::DerivedKey for $half {}

            #[kernel]
            impl RadixKey for $half {
                const WIDTH: u32 = 16;

                // With zeros below them, its bits are in the order of an `f32`'s.
                fn bits_from(self, start: u32) -> u32 {
                    f32::from_bits(u32::from(self.to_bits()) << 16).bits_from(16 + start)
                }
            }
        }
    )*};
}

const QUIET: u32 = 1 << 22;

/// To the nearest, and of two to the even one.
#[kernel]
fn brain_bits(wide: f32) -> u16 {
    let bits = wide.to_bits();
    let rounded = if wide.is_nan() { bits | QUIET } else { bits + 0x7fff + (bits >> 16 & 1) };
    (rounded >> 16) as u16
}

halves! {
    binary16: f16 F16Methods, |bits| bits.as_f16_value(), |wide| wide.as_f16_bits();
    brain: bf16 Bf16Methods, |bits| f32::from_bits(u32::from(bits) << 16), |wide| brain_bits(wide);
}
