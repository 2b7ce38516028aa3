use std::ops::{Add, Deref};

use sokko::prelude::*;

#[derive(Clone, Copy, Element)]
struct Ring(usize);

#[kernel]
impl Add<usize> for Ring {
    type Output = usize;

    fn add(self, steps: usize) -> usize {
        (self.0 + steps) % 8
    }
}

fn wraps_between_the_corners(space: Space, x: View<u64, 1>, ring: Ring) {
    let _ = parallel_reduce!(space, teams(0..1), Sum, |(team, _)| team.reduce(0..8, Sum, |j| x[ring + j]));
}

macro_rules! RadixKey {
    ($check:ident) => {};
}

#[kernel]
impl RadixKey for Ring {
    const WIDTH: u32 = 4;

    fn bits_from(self, _: u32) -> u32 {
        0
    }
}

impl sokko::Policy<1> for Ring {
    type Index = usize;

    fn axes(self) -> [(usize, usize); 1] {
        [(0, 1)]
    }
}

#[derive(Clone, Copy, Value)]
struct Pointer<T>(T);

impl Deref for Pointer<u32> {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

#[allow(non_snake_case)]
fn Doubled(i: usize) -> (usize,) {
    (2 * i,)
}

fn takes_a_function_for_a_struct(space: Space) {
    let _ = parallel_reduce!(space, 0..1, Sum, |i| Doubled(i).0);
}

fn main() {}
