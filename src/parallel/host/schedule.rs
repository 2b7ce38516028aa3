//! Decides how many threads a launch is worth, and shares it out among them.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use parking_lot::Mutex;

use super::{
    Plan, Worker,
    worker::{Crew, STRIP},
};
use crate::{error::Result, kernel::panic::catch};

/// The nanoseconds of work that pay for waking the pool, and for using helpers that are awake.
pub const WORTH_WAKING: f32 = 30e3;
const WORTH_HELPERS: f32 = 1.5e3;
/// Up to here each thread gets one fixed share, the same at every launch, which its cache may hold.
const FIXED_SHARES: f32 = 200e3;
/// An inline launch first times this fraction of its work.
const PROBE_FRACTION: usize = 16;
/// Enough for a slow thread to be evened out by the others.
const SHARES_PER_THREAD: usize = 16;

/// The nanoseconds that one index of a site takes, going by its last runs.
#[repr(align(128))]
pub struct Pace(AtomicU32);

impl Pace {
    pub const fn unknown() -> Self {
        Self(AtomicU32::new(f32::INFINITY.to_bits()))
    }

    pub(super) fn nanoseconds(&self, indices: usize) -> f32 {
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
        plan.launch.site.pace.time(indices, || (self.run)(worker, units));
    }
}

pub fn run(plan: &Plan<'_>, job: &Job<'_>) -> Result<()> {
    if plan.launch.count == 0 {
        return Ok(());
    }
    let done = catch(|| run_inline(plan, job)).map_err(|error| plan.launch.blame(error))?;
    if done < job.units { fork(plan, job, done) } else { Ok(()) }
}

/// Runs as much on the calling thread as is quickest there, and tells how many units that was.
fn run_inline(plan: &Plan<'_>, job: &Job<'_>) -> usize {
    let (estimate, can_fork) = (
        || plan.launch.site.pace.nanoseconds(plan.launch.count),
        job.units > 1 && plan.threads.thread_count() > 1,
    );
    if can_fork
        && (estimate() > WORTH_WAKING
            || (estimate() > WORTH_HELPERS && !job.is_chained && plan.threads.is_in_burst()))
    {
        return 0;
    }

    let crew = Crew::of(1);
    let (worker, probed) = (Worker::new(plan, &crew), share(job.units, PROBE_FRACTION));
    job.run_timed(plan, &worker, 0..probed);
    if can_fork && estimate() > WORTH_WAKING {
        return probed;
    }
    (job.run)(&worker, probed..job.units);
    job.units
}

fn fork(plan: &Plan<'_>, job: &Job<'_>, done: usize) -> Result<()> {
    /// What a helper should get at least, in indices of a cheap kernel or else in nanoseconds.
    const LEAST_SHARE: (usize, f32) = (2048, 4e3);

    let (left, estimate) = (job.units - done, plan.launch.site.pace.nanoseconds(plan.launch.count));
    let useful =
        (plan.launch.count / LEAST_SHARE.0).max((estimate / LEAST_SHARE.1) as usize).max(2);
    let threads = plan.threads.thread_count().min(left).min(useful);
    let is_fixed = estimate < FIXED_SHARES && !job.is_chained;
    let share = if job.is_chained {
        1
    } else {
        share(left, if is_fixed { threads } else { threads * SHARES_PER_THREAD })
    };
    let (crew, next, failure) = (Crew::of(threads), AtomicUsize::new(0), Mutex::new(None));

    let work = |copy: usize| {
        let (mut worker, mut fixed) = (None, Some(copy));
        while let Some(number) =
            if is_fixed { fixed.take() } else { Some(next.fetch_add(1, Relaxed)) }
            && let units = (done + number * share..job.units.min(done + (number + 1) * share))
            && !units.is_empty()
            && !crew.has_stopped()
        {
            let worker = worker.get_or_insert_with(|| Worker::new(plan, &crew));
            if number == 0 { job.run_timed(plan, worker, units) } else { (job.run)(worker, units) }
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

/// One of at most `parts` equal shares. Long ones are whole strips, so none splits a cache line.
fn share(units: usize, parts: usize) -> usize {
    let share = units.div_ceil(parts);
    if share > STRIP { share.next_multiple_of(STRIP) } else { share }
}
