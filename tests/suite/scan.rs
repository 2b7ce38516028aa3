//! Scans against a serial loop.

use std::{fmt::Debug, ops::Add, thread};

use sokko::prelude::*;

use crate::{space, tabulated};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct Complex(pub f64, pub f64);

#[kernel]
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

/// Composes maps `x -> a * x + b`, which does not commute.
#[derive(Clone, Copy, Value)]
struct Compose;

#[kernel]
impl Reducer<(u32, u32)> for Compose {
    type Output = (u32, u32);

    fn identity(&self) -> (u32, u32) {
        (1, 0)
    }

    fn single(&self, map: (u32, u32)) -> (u32, u32) {
        map
    }

    fn combine(&self, (a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
        (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
    }
}

pub fn check<T: Element + PartialEq + Debug, Fold: Reducer<T, Output = T>>(
    space: &Space,
    reducer: Fold,
    values: &[T],
) {
    let mut inclusive = View::from_slice(space, "values", values).unwrap();
    let (mut exclusive, mut total) = (
        View::zeros(space, "exclusive", [values.len()]).unwrap(),
        View::zeros(space, "total", []).unwrap(),
    );
    parallel_scan!(space, 0..values.len(), each(&mut inclusive), each(&mut exclusive), reducer => &mut total,
        |_, value, _| *value,
        |_, value, exclusive, prefix| (*exclusive, *value) = (prefix.exclusive, prefix.inclusive),
    )
    .unwrap();

    let (exclusive, inclusive, mut running) =
        (exclusive.to_vec().unwrap(), inclusive.to_vec().unwrap(), reducer.identity());
    for (i, value) in values.iter().enumerate() {
        assert_eq!(exclusive[i], running, "at {i} of {}", values.len());
        running = reducer.combine(running, *value);
        assert_eq!(inclusive[i], running, "at {i} of {}", values.len());
    }
    assert_eq!(total.value().unwrap(), running);
}

#[test]
fn any_length_keeps_the_order_of_operands() {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(5));
    for count in [0, 1, 255, 1792, 1793, 40_000, 300_001] {
        check(&space, Compose, &Vec::from_iter((0..count).map(|_| (rng.u32(..) | 1, rng.u32(..)))));
    }
}

#[test]
fn values_of_one_two_sixteen_and_128_bytes() {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(5));
    check(&space, OddBits, &Vec::from_iter((0..50_000).map(|_| rng.u8(..))));
    check(&space, Max, &Vec::from_iter((0..50_000).map(|i| rng.i16(..=(i / 2) as i16))));
    check(
        &space,
        Sum,
        &Vec::from_iter((0..50_000).map(|_| Complex(rng.u8(..).into(), rng.i8(..).into()))),
    );
    check(
        &space,
        [Sum; 16],
        &Vec::from_iter((0..5000).map(|_| [(); 16].map(|()| u64::from(rng.u32(..))))),
    );
}

#[test]
fn compacts_with_a_scatter() {
    let space = space();
    let mut kept = View::<usize, 1>::zeros(&space, "kept", [3000]).unwrap();
    parallel_scan!(
        space,
        100..9100,
        scatter(&mut kept),
        Sum,
        |i| usize::from(i % 3 == 0),
        |i, kept, prefix| {
            if prefix.inclusive > prefix.exclusive {
                kept.set(prefix.exclusive, i);
            }
        }
    )
    .unwrap();
    assert_eq!(kept.to_vec().unwrap(), Vec::from_iter((102..9100).step_by(3)));
}

#[test]
fn from_several_host_threads_on_one_space() {
    let space = space();
    thread::scope(|scope| {
        for number in 1..=6_u64 {
            let space = &space;
            scope.spawn(move || (0..3).for_each(|_| check(space, Sum, &vec![number; 20_000])));
        }
    });
}

#[test]
fn floats_repeat_their_bits() {
    let scan_on = |space: &Space| {
        let (x, mut sums) = (
            tabulated(space, "x", [250_000], |_| 0.1_f32),
            View::zeros(space, "sums", [250_000]).unwrap(),
        );
        parallel_scan!(space, 0..x.len(), each(&mut sums), Sum, |i| x[i], |_, sum, prefix| *sum =
            prefix.inclusive.to_bits())
        .unwrap();
        sums.to_vec().unwrap()
    };
    let first = scan_on(&space());
    assert!((f32::from_bits(first[249_999]) - 25_000.0).abs() < 1.0);
    assert!((0..3).all(|_| scan_on(&space()) == first));
    assert!(scan_on(&Space::serial()) == scan_on(&Space::threads()));
}
