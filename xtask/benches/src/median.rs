//! Two warm-ups, then the median of at least 11 runs. CubeCL's peer shares this file.

use std::time::Duration;

/// `once` gives the time of a whole run.
pub fn micros<E>(mut once: impl FnMut() -> Result<Duration, E>) -> Result<f64, E> {
    const WARM_UPS: usize = 2;
    const RUNS: std::ops::Range<usize> = 11..2001;
    const ENOUGH: Duration = Duration::from_millis(200);

    (0..WARM_UPS).try_for_each(|_| once().map(drop))?;
    let (mut runs, mut spent) = (Vec::new(), Duration::ZERO);
    while runs.len() < RUNS.start || (runs.len() < RUNS.end && spent < ENOUGH) {
        let taken = once()?;
        spent += taken;
        runs.push(taken);
    }
    runs.sort_unstable();
    Ok(runs[runs.len() / 2].as_nanos() as f64 / 1e3)
}
