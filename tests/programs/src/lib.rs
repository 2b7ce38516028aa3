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

/// The suite has another function of this name.
#[kernel]
pub fn scaled(value: u32) -> u32 {
    value * 3
}

/// Both crates record this, each for its own type and for one that they share.
pub fn record_offset<T: Number>(space: &Space, values: &mut View<T, 1>) -> sokko::Result<()> {
    parallel_for!("step", space, 0..values.len(), each(values), |_, value| *value = offset(*value))
}

/// A graph that is built in this crate, and takes each value to `3 * (value + 1)`.
pub fn graph_of<'a>(
    space: &Space,
    values: &'a mut View<u32, 1>,
) -> sokko::Result<ExecutableGraph<'a>> {
    let graph = Graph::new(space);
    let mut values = graph.bind(values)?;
    record_offset(&graph, &mut values)?;
    parallel_for!("step", graph, 0..values.len(), each(&mut values), |_, value| *value =
        scaled(*value))?;
    graph.build()
}

/// Random code is full of what lints are for.
#[allow(unused, unreachable_code, irrefutable_let_patterns, clippy::all)]
mod generated {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

pub use generated::{PROGRAMS, run};
