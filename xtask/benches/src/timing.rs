//! The method: wall clock around the call and its fence, two warm-ups, the median of at least 11.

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

pub fn once(workload: &mut dyn Workload) -> sokko::Result<Duration> {
    workload.prepare()?;
    let start = Instant::now();
    workload.run()?;
    Ok(start.elapsed() / workload.operations())
}

pub fn median_micros(workload: &mut dyn Workload) -> Result<f64> {
    const WARM_UPS: usize = 2;
    const RUNS: std::ops::Range<usize> = 11..2001;
    const ENOUGH: Duration = Duration::from_millis(200);

    (0..WARM_UPS).try_for_each(|_| once(workload).map(drop))?;
    let (mut runs, mut spent) = (Vec::new(), Duration::ZERO);
    while runs.len() < RUNS.start || (runs.len() < RUNS.end && spent < ENOUGH) {
        let taken = once(workload)?;
        spent += taken * workload.operations();
        runs.push(taken);
    }
    ensure!(workload.is_right()?, "the result is wrong");
    runs.sort_unstable();
    Ok(runs[runs.len() / 2].as_nanos() as f64 / 1e3)
}
