//! Decides how many threads a launch is worth, and shares it out among them.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Instant,
};

use parking_lot::Mutex;

use super::{
    Plan, Worker,
    shares::{Shares, share_length},
    worker::Crew,
};
use crate::{error::Result, kernel::panic::catch};

/// The nanoseconds of work that pay for waking the pool, and for using helpers that are awake.
pub const WORTH_WAKING: f32 = 30e3;
const WORTH_HELPERS: f32 = 1.5e3;
/// And for evening the threads out.
const WORTH_STEALING: f32 = 200e3;
/// An inline launch first times this fraction of its work.
const PROBE_FRACTION: usize = 16;

/// The nanoseconds that one index of a site takes, going by its last runs.
#[repr(align(128))]
pub struct Pace(AtomicU32);

impl Pace {
    pub const fn unknown() -> Self {
        Self(AtomicU32::new(f32::INFINITY.to_bits()))
    }

    pub(crate) fn nanoseconds(&self, indices: usize) -> f32 {
        f32::from_bits(self.0.load(Relaxed)) * indices as f32
    }

    /// Shares run faster than the whole, being in cache. The estimate falls slowly, or it would
    /// talk itself out of forking at every other launch.
    fn time(&self, indices: usize, work: impl FnOnce()) {
        const DECAY: f32 = 0.99;
        const SUDDEN_FALL: f32 = 6.0;

        let start = Instant::now();
        work();
        let (measured, earlier) =
            (start.elapsed().as_nanos() as u64 as f32 / indices as f32, self.nanoseconds(1));
        let pace =
            if earlier > SUDDEN_FALL * measured { measured } else { measured.max(DECAY * earlier) };
        self.0.store(pace.to_bits(), Relaxed);
    }
}

pub struct Job<'a> {
    pub units: usize,
    /// The indices in one unit.
    pub unit_length: usize,
    /// Whether a unit waits for the one before it, so that threads must take them one by one.
    pub is_chained: bool,
    pub run: &'a (dyn Fn(&Worker, Range<usize>) + Sync),
}

impl Job<'_> {
    fn run_timed(&self, plan: &Plan<'_>, worker: &Worker, units: Range<usize>) {
        let indices = (units.len() * self.unit_length).clamp(1, plan.launch.count);
        plan.pace.time(indices, || (self.run)(worker, units));
    }
}

pub fn run(plan: &Plan<'_>, job: &Job<'_>) -> Result<()> {
    if let Some(take) = plan.taker {
        return take(job);
    }
    if plan.launch.count == 0 {
        return Ok(());
    }
    let done = catch(|| run_inline(plan, job)).map_err(|error| plan.launch.blame(error))?;
    if done < job.units { fork(plan, job, done) } else { Ok(()) }
}

/// Runs as much on the calling thread as is quickest there, and tells how many units that was.
fn run_inline(plan: &Plan<'_>, job: &Job<'_>) -> usize {
    let (estimate, can_fork) = (
        || plan.pace.nanoseconds(plan.launch.count),
        job.units > 1 && plan.threads.thread_count() > 1,
    );
    if can_fork
        && (estimate() > WORTH_WAKING
            || (estimate() > WORTH_HELPERS
                && useful_threads(plan) > 1
                && !job.is_chained
                && plan.threads.is_in_burst()))
    {
        return 0;
    }

    let crew = Crew::of(1);
    let (worker, probed) = (Worker::new(plan, &crew), share_length(job.units, PROBE_FRACTION));
    job.run_timed(plan, &worker, 0..probed);
    if can_fork && estimate() > WORTH_WAKING {
        return probed;
    }
    (job.run)(&worker, probed..job.units);
    job.units
}

fn useful_threads(plan: &Plan<'_>) -> usize {
    /// What a helper should get at least, in indices of a cheap kernel or else in nanoseconds.
    const LEAST_SHARE: (usize, f32) = (2048, 4e3);

    let count = plan.launch.count;
    (count / LEAST_SHARE.0).max((plan.pace.nanoseconds(count) / LEAST_SHARE.1) as usize)
}

fn fork(plan: &Plan<'_>, job: &Job<'_>, done: usize) -> Result<()> {
    let (left, estimate) = (job.units - done, plan.pace.nanoseconds(plan.launch.count));
    let threads = plan.threads.thread_count().min(left).min(useful_threads(plan).max(2));
    let shares = Shares::new(done..job.units, threads, job.is_chained, estimate > WORTH_STEALING);
    let (crew, failure) = (Crew::of(threads), Mutex::new(None));

    let work = |copy: usize| {
        let mut worker = None;
        for units in shares.of(copy).take_while(|_| !crew.has_stopped()) {
            let worker = worker.get_or_insert_with(|| Worker::new(plan, &crew));
            if units.start == done {
                job.run_timed(plan, worker, units)
            } else {
                (job.run)(worker, units)
            }
        }
        worker.into_iter().for_each(|worker| worker.finish(plan, copy));
    };
    plan.threads.fork(threads, &|copy| {
        if let Err(error) = catch(|| work(copy)) {
            crew.stop();
            failure.lock().get_or_insert(error);
        }
    });
    failure.into_inner().map_or(Ok(()), |error| Err(plan.launch.blame(error)))
}
