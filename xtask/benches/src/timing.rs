//! Times a workload by the wall clock around the call and its fence.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub trait Workload {
    /// Runs before each timing, off the clock.
    fn prepare(&mut self) -> sokko::Result<()>;

    /// Returns when the work is done.
    fn run(&mut self) -> sokko::Result<()>;

    fn is_right(&self) -> sokko::Result<bool>;

    /// What a peer's checksum must be, where both give the very same numbers.
    fn checksum(&self) -> sokko::Result<Option<u64>>;

    /// How many operations one run holds; times are for one.
    fn operations(&self) -> u32;

    /// The least memory traffic that the work needs, where that is what limits it.
    fn bytes(&self) -> Option<usize>;
}

/// The time of all of a run's operations.
pub fn once(workload: &mut dyn Workload) -> sokko::Result<Duration> {
    workload.prepare()?;
    let start = Instant::now();
    workload.run()?;
    Ok(start.elapsed())
}

/// The time of one operation.
pub fn median_micros(workload: &mut dyn Workload) -> Result<f64> {
    let micros = crate::median::micros(|| once(workload))?;
    ensure!(workload.is_right()?, "the result is wrong");
    Ok(micros / f64::from(workload.operations()))
}
