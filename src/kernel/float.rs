//! What generic code needs of `f32` and `f64`.

use super::{Number, ops};
use crate::kernel;

macro_rules! float {
    ($(fn $method:ident(self $(, $parameter:ident: $ty:ty)*) -> $output:ty;)*) => {
        /// `f32` or `f64`, for kernels that are generic over both. Its methods are their namesakes.
        #[kernel]
        pub trait Float: Number + ops::Neg<Output = Self> {
            /// The nearest value, which is how generic code writes a literal.
            fn from_f64(value: f64) -> Self;

            /// The same value.
            fn to_f64(self) -> f64;

            $(
                #[doc = concat!("[`f64::", stringify!($method), "`].")]
                fn $method(self $(, $parameter: $ty)*) -> $output;
            )*
        }

        float!(@for f32, $(fn $method($($parameter: $ty),*) -> $output;)*);
        float!(@for f64, $(fn $method($($parameter: $ty),*) -> $output;)*);
    };
    (@for $float:ident, $(fn $method:ident($($parameter:ident: $ty:ty),*) -> $output:ty;)*) => {
        #[kernel]
        impl Float for $float {
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            $(
                fn $method(self $(, $parameter: $ty)*) -> $output {
                    <$float>::$method(self $(, $parameter)*)
                }
            )*
        }
    };
}

float! {
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn cbrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn round(self) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn tan(self) -> Self;
    fn tanh(self) -> Self;
    fn recip(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn powf(self, other: Self) -> Self;
    fn atan2(self, other: Self) -> Self;
    fn hypot(self, other: Self) -> Self;
    fn copysign(self, other: Self) -> Self;
    fn powi(self, exponent: i32) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
}
