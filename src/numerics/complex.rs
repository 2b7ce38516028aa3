//! num-complex in kernels. The host runs that crate's code, and a GPU the same operations from here.

#![allow(dead_code, reason = "only the twins of these functions are used")]

use std::mem::offset_of;

use num_complex::Complex;
use num_traits::NumAssign;
use sokko_macros::twins;

use super::operators;
use crate::{
    Element, Float, Value, kernel,
    kernel::{Field, KernelType, LeafSink, Ty},
    ops,
};

// SAFETY: the offsets are rustc's own.
unsafe impl<T: Value> KernelType for Complex<T> {
    fn ty() -> Ty {
        let fields = [("re", offset_of!(Self, re)), ("im", offset_of!(Self, im))];
        Ty::record::<Self>(
            "Complex",
            fields.map(|(name, offset)| Field::new::<T>(name, offset)).into(),
        )
    }
}

// SAFETY: the leaves are those of each field in turn.
unsafe impl<T: Value> Value for Complex<T> {
    fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
        <[T; 2]>::leaves(this.map(|this| [this.re, this.im]).as_ref(), out);
    }
}

// SAFETY: it has no bytes but its fields'.
unsafe impl<T: Element> Element for Complex<T> {
    const ZERO: Self = Self::new(T::ZERO, T::ZERO);
}

macro_rules! arithmetic {
    ($($operator:ident $assign:ident <$right:ty>: $function:ident $assigning:ident = |$z:ident, $w:ident| ($re:expr, $im:expr);)*) => {$(
        #[kernel]
        fn $function<T: Float>($z: Complex<T>, $w: $right) -> Complex<T> {
            Complex { re: $re, im: $im }
        }

        #[kernel]
        fn $assigning<T: Float>(left: &mut Complex<T>, right: $right) {
            *left = $function(*left, right);
        }

        operators! {
            [T: Float + NumAssign] $operator<$right> for Complex<T> = $function::<T>(_, _);
            [T: Float + NumAssign] $assign<$right> for Complex<T> = $assigning::<T>(_, _);
        }
    )*};
}

arithmetic! {
    Add AddAssign<Complex<T>>: add add_assign = |z, w| (z.re + w.re, z.im + w.im);
    Sub SubAssign<Complex<T>>: sub sub_assign = |z, w| (z.re - w.re, z.im - w.im);
    Mul MulAssign<Complex<T>>: mul mul_assign = |z, w| (z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re);
    Div DivAssign<Complex<T>>: div div_assign = |z, w| (
        (z.re * w.re + z.im * w.im) / (w.re * w.re + w.im * w.im),
        (z.im * w.re - z.re * w.im) / (w.re * w.re + w.im * w.im)
    );
    Add AddAssign<T>: add_real add_real_assign = |z, x| (z.re + x, z.im);
    Sub SubAssign<T>: sub_real sub_real_assign = |z, x| (z.re - x, z.im);
    Mul MulAssign<T>: mul_real mul_real_assign = |z, x| (z.re * x, z.im * x);
    Div DivAssign<T>: div_real div_real_assign = |z, x| (z.re / x, z.im / x);
}

macro_rules! from_the_left {
    ($($operator:ident: $function:ident = |$x:ident, $z:ident| ($re:expr, $im:expr);)*) => {$(
        #[kernel]
        fn $function<T: Float>($x: T, $z: Complex<T>) -> Complex<T> {
            Complex { re: $re, im: $im }
        }

        operators! {
            [] $operator<Complex<f32>> for f32 = $function::<f32>(_, _);
            [] $operator<Complex<f64>> for f64 = $function::<f64>(_, _);
        }
    )*};
}

from_the_left! {
    Add: real_add = |x, z| (x + z.re, z.im);
    Sub: real_sub = |x, z| (x - z.re, T::ZERO - z.im);
    Mul: real_mul = |x, z| (x * z.re, x * z.im);
    Div: real_div = |x, z| (
        x * z.re / (z.re * z.re + z.im * z.im),
        T::ZERO - x * z.im / (z.re * z.re + z.im * z.im)
    );
}

#[kernel]
fn neg<T: Float>(z: Complex<T>) -> Complex<T> {
    Complex { re: -z.re, im: -z.im }
}

#[kernel]
fn eq<T: Float>(left: &Complex<T>, right: &Complex<T>) -> bool {
    left.re == right.re && left.im == right.im
}

operators! {
    [T: Float + NumAssign] Neg for Complex<T> = neg::<T>(_);
    [T: Float + NumAssign] PartialEq for Complex<T> = eq::<T>(_, _);
}

#[twins]
impl<T: Float + NumAssign + ops::Neg> ComplexMethods<T> for Complex<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }

    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }

    fn cis(phase: T) -> Complex<T> {
        Complex { re: phase.cos(), im: phase.sin() }
    }

    fn from_polar(radius: T, phase: T) -> Complex<T> {
        Complex { re: radius * phase.cos(), im: radius * phase.sin() }
    }

    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn norm(&self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(&self) -> T {
        self.im.atan2(self.re)
    }

    fn inv(&self) -> Complex<T> {
        let squared = self.re * self.re + self.im * self.im;
        Complex { re: self.re / squared, im: -self.im / squared }
    }

    fn scale(&self, factor: T) -> Complex<T> {
        mul_real(*self, factor)
    }

    fn unscale(&self, divisor: T) -> Complex<T> {
        div_real(*self, divisor)
    }

    fn is_nan(&self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(&self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn ln(&self) -> Complex<T> {
        Complex { re: self.re.hypot(self.im).ln(), im: self.im.atan2(self.re) }
    }

    fn exp(&self) -> Complex<T> {
        let (re, mut phase) = (self.re, self.im);
        if re == T::LOWEST && !phase.is_finite() {
            return Complex { re: T::ZERO, im: T::ZERO };
        }
        if re == T::HIGHEST && !phase.is_finite() {
            phase = T::from_f64(f64::NAN);
        }
        if (re.is_nan() && phase == T::ZERO)
            || (re == T::HIGHEST && (phase == T::ZERO || phase.is_nan()))
        {
            return Complex { re, im: phase };
        }
        Complex { re: re.exp() * phase.cos(), im: re.exp() * phase.sin() }
    }

    fn sqrt(&self) -> Complex<T> {
        let (re, im, half) = (self.re, self.im, T::from_f64(0.5));
        if im == T::ZERO && T::ONE.copysign(re) > T::ZERO {
            Complex { re: re.sqrt(), im }
        } else if im == T::ZERO {
            Complex { re: T::ZERO, im: (-re).sqrt().copysign(im) }
        } else if re == T::ZERO {
            let side = (im.abs() * half).sqrt();
            Complex { re: side, im: side.copysign(im) }
        } else {
            let (radius, phase) = (re.hypot(im).sqrt(), im.atan2(re) * half);
            Complex { re: radius * phase.cos(), im: radius * phase.sin() }
        }
    }
}
