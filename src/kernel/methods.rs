//! The standard library's methods that kernels can call. Each has a namesake in `kernels/`.
//!
//! The marker traits here are implied by no public bound, so a generic body never mistakes a
//! method of the user's trait for one of these.

use sokko_macros::intrinsics;

use super::{Primitive, witness::BinarySlot};

/// Implements a trait of twins for a type and for the `Receiver` around it.
macro_rules! built_in {
    ([$($generics:tt)*] $methods:ty => $receiver:ty) => {
        impl<$($generics)*> $methods for $receiver {}
        impl<$($generics)*> $methods for $crate::kernel::witness::Receiver<$receiver> {}
        impl<$($generics)*> $methods for $crate::kernel::witness::Receiver<&mut $receiver> {}
    };
}
pub(crate) use built_in;

/// Whether kernels have the standard method `name` of the primitive type spelled `ty`.
pub const fn is_built_in(ty: &str, name: &str) -> bool {
    let mut lists: &[&[&str]] = match ty.as_bytes()[0] {
        b'f' => &[NumberMethods, SignedMethods, FloatMethods],
        b'i' => &[NumberMethods, SignedMethods, IntegerMethods, SignedIntegerMethods],
        b'u' => &[NumberMethods, IntegerMethods, UnsignedMethods],
        _ => &[BoolMethods],
    };
    while let [list, other_lists @ ..] = lists {
        let mut names = *list;
        while let [first, others @ ..] = names {
            // `==` is not `const`, and no standard method has a capital.
            if first.eq_ignore_ascii_case(name) {
                return true;
            }
            names = others;
        }
        lists = other_lists;
    }
    false
}

mod marker {
    pub trait Numeric {}

    pub trait Concrete {}

    impl<T: Numeric> Concrete for T {}
    impl Concrete for bool {}

    pub trait Integer {
        type Signed;
        type Unsigned;
    }

    pub trait Unsigned: Integer {}

    pub trait SignedInteger: Integer {}

    pub trait Signed {}

    pub trait Float {
        type Bits;
    }
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident)*) => {$(
        impl marker::Numeric for $signed {}
        impl marker::Numeric for $unsigned {}
        impl marker::Signed for $signed {}
        impl marker::SignedInteger for $signed {}
        impl marker::Unsigned for $unsigned {}
        impl marker::Integer for $signed {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
        impl marker::Integer for $unsigned {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64 i128 u128 isize usize);

macro_rules! floats {
    ($($float:ident $bits:ident)*) => {$(
        impl marker::Numeric for $float {}
        impl marker::Signed for $float {}
        impl marker::Float for $float {
            type Bits = $bits;
        }
    )*};
}

floats!(f32 u32 f64 u64);

// In `a += b` Rust evaluates `b` first only where it can see that both are primitive, which in
// generic code it cannot. The inherent method is found first, under the same condition.
impl<Left: marker::Concrete, Right: marker::Concrete, Output> BinarySlot<Left, Right, Output> {
    pub fn first_operand(&self) -> bool {
        true
    }
}

pub trait LeftOperandFirst {
    fn first_operand(&self) {}
}

impl<Left, Right, Output> LeftOperandFirst for BinarySlot<Left, Right, Output> {}

#[intrinsics]
pub trait NumberMethods<T>: Sized {
    fn min(self, other: T) -> T;
    fn max(self, other: T) -> T;
    fn clamp(self, low: T, high: T) -> T;
    fn div_euclid(self, divisor: T) -> T;
    fn rem_euclid(self, divisor: T) -> T;
    fn midpoint(self, other: T) -> T;
    fn into<U: Primitive + From<T>>(self) -> U;
}
built_in!([T: marker::Numeric] NumberMethods<T> => T);

#[intrinsics]
pub trait SignedMethods<T>: Sized {
    fn abs(self) -> T;
    fn signum(self) -> T;
}
built_in!([T: marker::Signed] SignedMethods<T> => T);

#[intrinsics]
pub trait IntegerMethods<T: marker::Integer>: Sized {
    fn pow(self, exponent: u32) -> T;
    fn abs_diff(self, other: T) -> T::Unsigned;
    fn isqrt(self) -> T;
    fn ilog2(self) -> u32;
    fn ilog10(self) -> u32;
    fn count_ones(self) -> u32;
    fn count_zeros(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn leading_ones(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn trailing_ones(self) -> u32;
    fn rotate_left(self, by: u32) -> T;
    fn rotate_right(self, by: u32) -> T;
    fn swap_bytes(self) -> T;
    fn reverse_bits(self) -> T;

    fn wrapping_add(self, other: T) -> T;
    fn wrapping_sub(self, other: T) -> T;
    fn wrapping_mul(self, other: T) -> T;
    fn wrapping_div(self, other: T) -> T;
    fn wrapping_rem(self, other: T) -> T;
    fn wrapping_neg(self) -> T;
    fn wrapping_shl(self, by: u32) -> T;
    fn wrapping_shr(self, by: u32) -> T;
    fn wrapping_pow(self, exponent: u32) -> T;

    fn checked_add(self, other: T) -> Option<T>;
    fn checked_sub(self, other: T) -> Option<T>;
    fn checked_mul(self, other: T) -> Option<T>;
    fn checked_div(self, other: T) -> Option<T>;
    fn checked_rem(self, other: T) -> Option<T>;
    fn checked_neg(self) -> Option<T>;
    fn checked_shl(self, by: u32) -> Option<T>;
    fn checked_shr(self, by: u32) -> Option<T>;
    fn checked_pow(self, exponent: u32) -> Option<T>;

    fn overflowing_add(self, other: T) -> (T, bool);
    fn overflowing_sub(self, other: T) -> (T, bool);
    fn overflowing_mul(self, other: T) -> (T, bool);
    fn overflowing_div(self, other: T) -> (T, bool);
    fn overflowing_rem(self, other: T) -> (T, bool);
    fn overflowing_neg(self) -> (T, bool);
    fn overflowing_shl(self, by: u32) -> (T, bool);
    fn overflowing_shr(self, by: u32) -> (T, bool);
    fn overflowing_pow(self, exponent: u32) -> (T, bool);

    fn saturating_add(self, other: T) -> T;
    fn saturating_sub(self, other: T) -> T;
    fn saturating_mul(self, other: T) -> T;
    fn saturating_pow(self, exponent: u32) -> T;
}
built_in!([T: marker::Integer] IntegerMethods<T> => T);

#[intrinsics]
pub trait UnsignedMethods<T: marker::Integer>: Sized {
    fn div_ceil(self, divisor: T) -> T;
    fn is_multiple_of(self, divisor: T) -> bool;
    fn next_multiple_of(self, divisor: T) -> T;
    fn is_power_of_two(self) -> bool;
    fn next_power_of_two(self) -> T;
    fn cast_signed(self) -> T::Signed;
}
built_in!([T: marker::Unsigned] UnsignedMethods<T> => T);

#[intrinsics]
pub trait SignedIntegerMethods<T: marker::Integer>: Sized {
    fn wrapping_abs(self) -> T;
    fn checked_abs(self) -> Option<T>;
    fn unsigned_abs(self) -> T::Unsigned;
    fn is_positive(self) -> bool;
    fn is_negative(self) -> bool;
    fn cast_unsigned(self) -> T::Unsigned;
}
built_in!([T: marker::SignedInteger] SignedIntegerMethods<T> => T);

#[intrinsics]
pub trait FloatMethods<T: marker::Float>: Sized {
    fn copysign(self, sign: T) -> T;
    fn floor(self) -> T;
    fn ceil(self) -> T;
    fn round(self) -> T;
    fn round_ties_even(self) -> T;
    fn trunc(self) -> T;
    fn fract(self) -> T;
    fn recip(self) -> T;
    fn sqrt(self) -> T;
    fn mul_add(self, factor: T, addend: T) -> T;
    fn to_degrees(self) -> T;
    fn to_radians(self) -> T;
    fn to_bits(self) -> T::Bits;
    fn from_bits(bits: T::Bits) -> T;
    fn next_up(self) -> T;
    fn next_down(self) -> T;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
    fn is_infinite(self) -> bool;
    fn is_normal(self) -> bool;
    fn is_subnormal(self) -> bool;
    fn is_sign_positive(self) -> bool;
    fn is_sign_negative(self) -> bool;

    fn exp(self) -> T;
    fn exp2(self) -> T;
    fn exp_m1(self) -> T;
    fn ln(self) -> T;
    fn ln_1p(self) -> T;
    fn log(self, base: T) -> T;
    fn log2(self) -> T;
    fn log10(self) -> T;
    fn powf(self, exponent: T) -> T;
    fn powi(self, exponent: i32) -> T;
    fn cbrt(self) -> T;
    fn hypot(self, other: T) -> T;
    fn sin(self) -> T;
    fn cos(self) -> T;
    fn sin_cos(self) -> (T, T);
    fn tan(self) -> T;
    fn asin(self) -> T;
    fn acos(self) -> T;
    fn atan(self) -> T;
    fn atan2(self, other: T) -> T;
    fn sinh(self) -> T;
    fn cosh(self) -> T;
    fn tanh(self) -> T;
    fn asinh(self) -> T;
    fn acosh(self) -> T;
    fn atanh(self) -> T;
}
built_in!([T: marker::Float] FloatMethods<T> => T);

#[intrinsics]
pub trait BoolMethods: Sized {
    fn then_some<T>(self, value: T) -> Option<T>;
    fn into<U: Primitive + From<bool>>(self) -> U;
}
built_in!([] BoolMethods => bool);

#[intrinsics]
pub trait OptionMethods<T>: Sized {
    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    fn unwrap(self) -> T;
    fn unwrap_or(self, fallback: T) -> T;
    fn take(&mut self) -> Option<T>;
}
built_in!([T] OptionMethods<T> => Option<T>);

/// On the host these belong to slices, which come after a trait's methods on the array itself.
#[intrinsics]
pub trait SliceMethods {
    fn len(&self) -> usize;
    fn swap(&mut self, first: usize, second: usize);
}
impl<T> SliceMethods for [T] {}
