//! Every operator, cast and built-in method, at the edge values of every type, against native Rust.

#![allow(clippy::all, reason = "the same text serves every type")]

use std::{collections::BTreeMap, fmt::Debug};

use sokko::prelude::*;

use crate::space;

/// A result in a form that can be compared bit for bit.
type Outcome = (u128, bool);

#[kernel]
trait Observed {
    fn outcome(self) -> Outcome;
}

macro_rules! observed {
    (|$value:ident| $outcome:expr; $($ty:ty)*) => {$(
        #[kernel]
        impl Observed for $ty {
            fn outcome(self) -> Outcome {
                let $value = self;
                $outcome
            }
        }
    )*};
}

observed!(|value| (value as u128, false); bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
observed!(|value| if value.is_nan() { (0, true) } else { (value.to_bits() as u128, false) }; f32 f64);

#[kernel]
impl<T: Observed> Observed for Option<T> {
    fn outcome(self) -> Outcome {
        match self {
            Some(value) => value.outcome(),
            None => (0, true),
        }
    }
}

#[kernel]
impl<T: Observed> Observed for (T, bool) {
    fn outcome(self) -> Outcome {
        (self.0.outcome().0, self.1)
    }
}

/// A numbered list of expressions in `a` and `b`.
#[kernel]
trait Operations<T: Element> {
    const TEXTS: &[&str];

    fn apply(number: usize, a: T, b: T) -> Outcome;
}

macro_rules! operations {
    ($list:ident, |$a:ident, $b:ident| $operations:tt; $($ty:ty)*) => {
        #[derive(Clone, Copy, Value)]
        struct $list;
        $(operations!(@one $list, $ty, $a, $b, $operations);)*
    };
    (@one $list:ident, $ty:ty, $a:ident, $b:ident, [$($operation:expr,)*]) => {
        #[kernel]
        impl Operations<$ty> for $list {
            const TEXTS: &[&str] = &[$(stringify!($operation)),*];

            #[inline(never)]
            #[allow(unused)]
            fn apply(number: usize, $a: $ty, $b: $ty) -> Outcome {
                let mut left = number + 1;
                $(
                    left -= 1;
                    if left == 0 {
                        return $operation.outcome();
                    }
                )*
                unreachable!()
            }
        }
    };
}

operations!(Casts, |a, b| [
    a as u8, a as u16, a as u32, a as u64, a as u128, a as usize, a as i8, a as i16, a as i32, a as i64, a as i128, a as isize,
    a as f32, a as f64, a + b, a - b, a * b, a / b, a % b, a < b, a <= b, a > b, a >= b, a == b, a != b,
    a.div_euclid(b), a.rem_euclid(b), a.midpoint(b),
]; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

operations!(Integers, |a, b| [
    a & b, a | b, a ^ b, !a, a << b, a >> b, a << (b as u8 % 8), a >> (b as i128),
    a.min(b), a.max(b), a.clamp(b.min(7), 7), a.pow(b as u32 % 130), a.abs_diff(b), a.isqrt(), a.ilog2(), a.ilog10(),
    a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(), a.trailing_zeros(), a.trailing_ones(),
    a.rotate_left(b as u32), a.rotate_right(b as u32), a.swap_bytes(), a.reverse_bits(),
    a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_div(b), a.wrapping_rem(b), a.wrapping_neg(),
    a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.wrapping_pow(b as u32),
    a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_neg(),
    a.checked_shl(b as u32), a.checked_shr(b as u32), a.checked_pow(b as u32),
    a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_div(b), a.overflowing_rem(b), a.overflowing_neg(),
    a.overflowing_shl(b as u32), a.overflowing_shr(b as u32), a.overflowing_pow(b as u32),
    a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_pow(b as u32),
]; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

operations!(Unsigned, |a, b| [
    a.div_ceil(b), a.is_multiple_of(b), a.next_multiple_of(b), a.is_power_of_two(), a.next_power_of_two(), a.cast_signed(), u128::from(a as u64),
]; u8 u16 u32 u64 u128 usize);

operations!(Signed, |a, b| [
    -a, a.abs(), a.wrapping_abs(), a.checked_abs(), a.unsigned_abs(), a.signum(), a.is_positive(), a.is_negative(), a.cast_unsigned(),
]; i8 i16 i32 i64 i128 isize);

// Adding zero hides which zero `min` and `max` pick, which Rust leaves open.
operations!(Floats, |a, b| [
    -a, a.abs(), a.signum(), a.copysign(b), a.min(b) + 0.0, a.max(b) + 0.0, a.clamp(-1.5, 2.0), a.floor(), a.ceil(), a.round(),
    a.round_ties_even(), a.trunc(), a.fract(), a.recip(), a.sqrt(), a.mul_add(b, 0.1), a.to_degrees(), a.to_radians(),
    a.next_up(), a.next_down(), a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(),
    a.is_sign_positive(), a.is_sign_negative(), f32::from_bits(a.to_bits() as u32), f64::from_bits(a.to_bits() as u64),
]; f32 f64);

operations!(Approximate, |a, b| [
    a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.ln_1p(), a.log(b), a.log2(), a.log10(), a.powf(b), a.powi(b as i8 as i32), a.cbrt(), a.hypot(b),
    a.sin(), a.cos(), a.sin_cos().0, a.sin_cos().1, a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b),
    a.sinh(), a.cosh(), a.tanh(), a.asinh(), a.acosh(), a.atanh(),
]; f32 f64);

operations!(Booleans, |a, b| [
    a & b, a | b, a ^ b, !a, a && b, a || b, a < b, a >= b, a == b, a as i8, f32::from(a), a.then_some(b),
]; bool);

type Case<T> = (usize, T, T);

fn evaluate<T: Element, List: Operations<T>>(
    space: &Space,
    cases: &[Case<T>],
) -> sokko::Result<Vec<Outcome>> {
    let (cases, mut outcomes) =
        (View::from_slice(space, "cases", cases)?, View::zeros(space, "outcomes", [cases.len()])?);
    parallel_for!(space, 0..cases.len(), each(&mut outcomes), |i, outcome| {
        let (number, a, b) = cases[i];
        *outcome = List::apply(number, a, b);
    })?;
    outcomes.to_vec()
}

/// Outcomes may differ by `ulps`, and failures must have the same words and line.
fn compare<T: Element + Debug, List: Operations<T>>(values: &[T], ulps: u128) {
    let (space, native) = (space(), Space::serial());
    let (mut sound, mut failing) = (Vec::new(), BTreeMap::new());
    for number in 0..List::TEXTS.len() {
        for case in values.iter().flat_map(|&a| values.iter().map(move |&b| (number, a, b))) {
            // The launch only catches the panic of the plain call.
            match parallel_for!(native, 0..1, |_| _ = List::apply(case.0, case.1, case.2)) {
                Ok(()) => sound.push(case),
                Err(error) if error.kind() != sokko::ErrorKind::Panic => panic!("{error}"),
                Err(error) => {
                    failing.entry((number, error.message().to_owned())).or_insert([case; 2])[1] =
                        case
                }
            }
        }
    }

    let mut wrong = BTreeMap::new();
    for (&(number, a, b), outcome) in sound.iter().zip(evaluate::<T, List>(&space, &sound).unwrap())
    {
        let expected = List::apply(number, a, b);
        if outcome.1 != expected.1 || outcome.0.abs_diff(expected.0) > ulps {
            wrong.insert(
                number,
                format!(
                    "{} for {a:?}, {b:?}: {outcome:x?}, not {expected:x?}",
                    List::TEXTS[number]
                ),
            );
        }
    }
    for ((number, expected), cases) in failing {
        for case in cases {
            let result = evaluate::<T, List>(&space, &[case]);
            if !result.as_ref().is_err_and(|error| error.message() == expected) {
                wrong.insert(
                    number,
                    format!("{} for {case:?}: {result:?}, not {expected:?}", List::TEXTS[number]),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

macro_rules! integer_tests {
    ($own:ident; $($ty:ident)*) => {$(
        #[test]
        fn $ty() {
            let mut rng = fastrand::Rng::with_seed(7);
            let (bits, root) = ($ty::BITS as $ty, $ty::MAX.isqrt());
            let mut values = vec![0, 1, 2, 3, 10, bits - 1, bits / 2 + 1, bits, root, root + 1, $ty::MAX / 2, $ty::MAX / 2 + 1, $ty::MAX - 1, $ty::MAX];
            values.extend([(); 4].map(|()| rng.$ty(..) >> rng.u32(..$ty::BITS)));
            values.extend(values.clone().into_iter().map(|value| !value));
            compare::<$ty, Casts>(&values, 0);
            compare::<$ty, Integers>(&values, 0);
            compare::<$ty, $own>(&values, 0);
        }
    )*};
}

integer_tests!(Unsigned; u8 u16 u32 u64 u128 usize);
integer_tests!(Signed; i8 i16 i32 i64 i128 isize);

macro_rules! float_tests {
    ($($ty:ident)*) => {$(
        #[test]
        fn $ty() {
            let mut rng = fastrand::Rng::with_seed(7);
            let mut values = vec![0.0, 0.1, 0.5, (0.5 as $ty).next_down(), 1.0, 1.5, 2.5, 255.9, $ty::EPSILON, $ty::MIN_POSITIVE, $ty::from_bits(3), $ty::MAX, $ty::INFINITY, $ty::NAN];
            values.extend([7, 8, 15, 16, 31, 32, 63, 64, 127].map(|power| (2.0 as $ty).powi(power)).into_iter().flat_map(|edge| [edge, edge.next_down()]));
            values.extend([(); 8].map(|()| rng.$ty() * 10.0));
            values.extend(values.clone().into_iter().map(|value| -value));
            compare::<$ty, Casts>(&values, 0);
            compare::<$ty, Floats>(&values, 0);
            compare::<$ty, Approximate>(&values, 8);
        }
    )*};
}

float_tests!(f32 f64);

#[test]
fn bool() {
    compare::<bool, Booleans>(&[false, true], 0);
}
