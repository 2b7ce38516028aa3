//! Decides whether a launch is worth waking threads for, and shares it out among them.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    Plan, Worker,
    worker::{Crew, STRIP},
};
use crate::{error::Result, kernel::panic::catch};

/// Below this, waking the pool costs about as much as it saves.
const WORTH_FORKING: Duration = Duration::from_micros(30);
/// An inline launch first times this fraction of its work.
const PROBE_FRACTION: usize = 16;
/// Enough for a slow thread to be evened out by the others.
const SHARES_PER_THREAD: usize = 16;

/// The nanoseconds that one index took when a site last ran.
pub struct Pace(AtomicU32);

impl Pace {
    pub const fn unknown() -> Self {
        Self(AtomicU32::new(f32::INFINITY.to_bits()))
    }

    pub(super) fn is_worth_forking(&self, indices: usize) -> bool {
        f32::from_bits(self.0.load(Relaxed)) * indices as f32 > WORTH_FORKING.as_nanos() as f32
    }

    fn time(&self, indices: usize, work: impl FnOnce()) {
        let start = Instant::now();
        work();
        let nanoseconds = start.elapsed().as_nanos() as u64;
        self.0.store((nanoseconds as f32 / indices as f32).to_bits(), Relaxed);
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

pub fn run(plan: &Plan<'_>, job: &Job<'_>) -> Result<()> {
    let done = catch(|| run_inline(plan, job)).map_err(|error| plan.launch.blame(error))?;
    if done < job.units { fork(plan, job, done) } else { Ok(()) }
}

/// Runs as much on the calling thread as is quickest there, and tells how many units that was.
fn run_inline(plan: &Plan<'_>, job: &Job<'_>) -> usize {
    let (pace, count) = (&plan.launch.site.pace, plan.launch.count);
    let can_fork = job.units > 1 && plan.threads.thread_count() > 1;
    if job.units == 0 || (can_fork && pace.is_worth_forking(count)) {
        return 0;
    }

    let crew = Crew::of(1);
    let worker = Worker::new(plan, &crew);
    let probed = share(job.units, PROBE_FRACTION);
    pace.time((probed * job.unit_length).clamp(1, count.max(1)), || (job.run)(&worker, 0..probed));
    if can_fork && pace.is_worth_forking(count) {
        return probed;
    }
    (job.run)(&worker, probed..job.units);
    job.units
}

fn fork(plan: &Plan<'_>, job: &Job<'_>, done: usize) -> Result<()> {
    let threads = plan.threads.thread_count().min(job.units - done);
    let share =
        if job.is_chained { 1 } else { share(job.units - done, threads * SHARES_PER_THREAD) };
    let (crew, next, failure) = (Crew::of(threads), AtomicUsize::new(done), Mutex::new(None));

    let work = || {
        let mut worker = None;
        while !crew.has_stopped() {
            let start = next.fetch_add(share, Relaxed);
            let units = start..job.units.min(start + share);
            if units.is_empty() {
                break;
            }
            let worker = worker.get_or_insert_with(|| Worker::new(plan, &crew));
            if start == done {
                plan.launch
                    .site
                    .pace
                    .time(units.len() * job.unit_length, || (job.run)(worker, units));
            } else {
                (job.run)(worker, units);
            }
        }
        worker.into_iter().for_each(|worker| worker.finish(plan));
    };
    plan.threads.fork(threads, &|| {
        if let Err(error) = catch(work) {
            crew.stop();
            failure.lock().get_or_insert(error);
        }
    });
    failure.into_inner().map_or(Ok(()), |error| Err(plan.launch.blame(error)))
}

/// One of about `parts` equal shares. Long ones are whole strips, so none splits a cache line.
fn share(units: usize, parts: usize) -> usize {
    let share = units.div_ceil(parts);
    if share > STRIP { share.next_multiple_of(STRIP) } else { share }
}
