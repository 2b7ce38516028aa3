//! Functions, traits and operators, across modules and crates.

use std::ops::{Add, AddAssign, Mul, Neg};

use sokko::prelude::*;
use sokko_programs::{Area, PROGRAMS, State, offset, run};

use crate::{agrees_with_rust, space, tabulated};

#[derive(Clone, Copy, Debug, Element)]
struct Vector<T, const N: usize>([T; N]);

#[kernel]
impl<T: Number, const N: usize> Vector<T, N> {
    fn splat(value: T) -> Self {
        Self([value; N])
    }

    fn dot(&self, other: &Self) -> T {
        let mut total = T::ZERO;
        for axis in 0..N {
            total += self.0[axis] * other.0[axis];
        }
        total
    }
}

#[kernel]
impl<T: Number, const N: usize> AddAssign for Vector<T, N> {
    fn add_assign(&mut self, other: Self) {
        for axis in 0..N {
            self.0[axis] += other.0[axis];
        }
    }
}

#[kernel]
impl<T: Number, const N: usize> Add for Vector<T, N> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self::Output {
        self += other;
        self
    }
}

#[kernel]
impl Mul<Vector<f64, 2>> for f64 {
    type Output = Vector<f64, 2>;

    fn mul(self, Vector([x, y]): Vector<f64, 2>) -> Vector<f64, 2> {
        Vector([self * x, self * y])
    }
}

#[kernel]
impl Neg for Vector<f64, 2> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[kernel]
impl<T: Number, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[kernel]
impl Area for Vector<f64, 2> {
    fn area(&self) -> f64 {
        self.0[0] * self.0[1]
    }
}

/// Its methods have the names of built-in ones.
#[kernel]
trait Real: Number {
    const HALF: Self;

    fn sqrt(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn from_count(count: usize) -> Self;
}

#[kernel]
impl Real for f32 {
    const HALF: Self = 0.5;

    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }

    fn min(self, other: Self) -> Self {
        self.min(other) - 100.0
    }

    fn from_count(count: usize) -> Self {
        count as Self
    }
}

#[kernel]
fn generic_root<T: Real>(count: usize) -> T {
    T::from_count(count).sqrt().min(<T as Real>::HALF)
}

#[kernel]
fn total_area<A: Area, B: Area>(first: &A, second: B) -> f64 {
    first.doubled() + B::doubled(&second)
}

#[kernel]
fn sum_of_halves(first: u32, second: u32) -> Option<u32> {
    Some(first.checked_sub(1)? / 2 + second.is_multiple_of(2).then_some(second)? / 2)
}

mod first {
    #[sokko::kernel]
    pub fn helper(value: usize) -> usize {
        value + 1
    }
}

mod second {
    #[sokko::kernel]
    pub fn helper(value: usize) -> usize {
        super::first::helper(value) * 100
    }
}

#[test]
fn structs_have_methods_and_operators() {
    agrees_with_rust!(4, |i| {
        let mut vector = Vector::splat(i as f64) + Vector([1.0, 2.0]);
        vector += 0.5 * -vector;
        let integers = Vector::<i32, 3>::splat(i as i32);
        (
            vector,
            vector.dot(&vector),
            integers.dot(&integers),
            integers == Vector([2; 3]),
            vector != vector,
        )
    });
}

#[test]
fn traits_dispatch_as_in_rust() {
    agrees_with_rust!(4, |i| {
        let side = i as f32;
        let areas = total_area(&Vector([2.0, i as f64]), i as u8);
        (
            generic_root::<f32>(i),
            side.min(0.5),
            Real::min(side, 0.5),
            f32::from_count(i),
            areas,
            (i as u8).area(),
        )
    });
}

#[test]
fn helpers_come_from_any_module_or_crate() {
    use second::helper;
    agrees_with_rust!(6, |i| {
        let halves = sum_of_halves(i as u32, i as u32 + 2).unwrap_or(99);
        (helper(i), first::helper(i), offset(i as f32), offset::<u8>(i as u8), halves)
    });
}

#[test]
fn a_generic_function_launches_for_each_type() {
    fn axpy<T: Number>(space: &Space, a: T, x: &View<T, 1>, y: &mut View<T, 1>) {
        parallel_for!(space, 0..x.len(), each(y), |i, y| *y += a * x[i]).unwrap();
    }
    fn check<T: Number + From<u8> + std::fmt::Debug>() {
        let space = space();
        let [x, mut y] = [[1, 2], [10, 20]]
            .map(|values| View::from_slice(&space, "v", &values.map(T::from)).unwrap());
        axpy(&space, T::from(3), &x, &mut y);
        assert_eq!(y.to_vec().unwrap(), [13, 26].map(T::from));
    }
    check::<u8>();
    check::<i32>();
    check::<u32>();
    check::<f32>();
}

#[test]
fn a_method_captures_fields_and_passes_views_to_helpers() {
    #[kernel]
    fn row_sum(matrix: Reader<f64, 2>, row: usize) -> f64 {
        let mut sum = 0.0;
        for column in 0..matrix.extent(1) {
            sum += matrix[[row, column]];
        }
        sum
    }

    struct Model {
        space: Space,
        matrix: View<f64, 2>,
        sums: View<f64, 1>,
        scale: f64,
    }

    impl Model {
        fn update(&mut self) -> sokko::Result<()> {
            parallel_for!(self.space, 0..3, each(&mut self.sums), |row, sum| *sum =
                self.scale * row_sum(self.matrix, row))
        }
    }

    let space = space();
    let (matrix, sums) = (
        tabulated(&space, "matrix", [3, 2], |[i, j]| (i + j) as f64),
        View::zeros(&space, "sums", [3]).unwrap(),
    );
    let mut model = Model { space, matrix, sums, scale: 2.0 };
    model.update().unwrap();
    assert_eq!(model.sums.to_vec().unwrap(), [2.0, 6.0, 10.0]);
}

#[test]
fn generated_programs_agree_with_rust() {
    const INPUTS: usize = 64;
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(1));
    let mut random = |_| State {
        small: rng.u8(..),
        wide: rng.i64(..),
        cells: [(); 4].map(|()| rng.u32(..) >> rng.u8(..32)),
        real: rng.f32(),
    };
    let inputs: Vec<_> = (0..PROGRAMS * INPUTS).map(&mut random).collect();

    let mut states = View::from_slice(&space, "states", &inputs).unwrap();
    parallel_for!(space, 0..inputs.len(), each(&mut states), |i, state| *state =
        run(i / INPUTS, *state))
    .unwrap();
    for (i, (input, output)) in inputs.iter().zip(states.to_vec().unwrap()).enumerate() {
        assert_eq!(output, run(i / INPUTS, *input), "program {} on {input:?}", i / INPUTS);
    }
}
