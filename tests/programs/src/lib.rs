//! Kernel functions from another crate: a few written out, and many that `build.rs` generates.

use sokko::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct State {
    pub small: u8,
    pub wide: i64,
    pub cells: [u32; 4],
    pub real: f32,
}

#[kernel]
impl State {
    pub fn stir(&mut self, with: u32) -> u32 {
        self.small = self.small.wrapping_add(with as u8);
        self.cells[with as usize % 4] ^= with.rotate_left(self.small as u32);
        self.cells[0]
    }
}

#[kernel]
pub trait Area {
    fn area(&self) -> f64;

    fn doubled(&self) -> f64 {
        2.0 * self.area()
    }
}

#[kernel]
impl Area for u8 {
    fn area(&self) -> f64 {
        (*self).into()
    }

    fn doubled(&self) -> f64 {
        -1.0
    }
}

#[kernel]
pub fn offset<T: Number>(value: T) -> T {
    value + T::ONE
}

/// Random code is full of what lints are for.
#[allow(unused, unreachable_code, irrefutable_let_patterns, clippy::all)]
mod generated {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

pub use generated::{PROGRAMS, run};
