//! Picks, at run time, the copy of a loop that fits the processor and the views' strides.

use std::ops::Range;

use multiversion::multiversion;

use super::Worker;
use crate::parallel::operand::unit;

/// The work of a launch on a span of its units. `run` must be `#[inline(always)]`.
pub trait Loop: Sync {
    const RANK: usize;
    /// Whether its speed is worth compiling it several times.
    const IS_HOT: bool = true;

    fn run<const UNIT: u8>(&self, worker: &Worker, units: Range<usize>);
}

pub fn dispatch<L: Loop>(work: &L, unit: u8, worker: &Worker, units: Range<usize>) {
    if const { !L::IS_HOT } || unit == unit::NONE {
        work.run::<{ unit::NONE }>(worker, units);
    } else if const { L::RANK > 1 } && unit == unit::FIRST {
        vectorised::<L, { unit::FIRST }>(work, worker, units);
    } else {
        vectorised::<L, { unit::LAST }>(work, worker, units);
    }
}

/// NEON needs no entry, since every 64-bit Arm processor has it.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"
))]
fn vectorised<L: Loop, const UNIT: u8>(work: &L, worker: &Worker, units: Range<usize>) {
    work.run::<UNIT>(worker, units);
}
