//! Runs fused launches chunk by chunk, so that what one leaves is still in cache for the next.

use std::ops::Range;

use parking_lot::Mutex;

use super::{
    Plan, Worker,
    schedule::{self, Job},
};
use crate::{
    error::{Error, Result},
    kernel::panic::{catch, raise},
    parallel::recorded::Work,
};

/// A few arrays of this many `f64` fit in the first-level cache.
const CHUNK: usize = 1024;

type Member<'a> = (Plan<'a>, &'a dyn Work);

/// Each index of a launch depends only on the same index of those before it.
pub fn run_fused(members: &[Member<'_>]) -> Result<()> {
    if members.len() > 1 && members.iter().all(|(plan, _)| plan.walks_like(&members[0].0)) {
        gather(members, &[])
    } else {
        members.iter().try_for_each(|(plan, work)| work.run_on_host(plan))
    }
}

/// A job lives only within its launch's call, so each call is made from within the one before.
fn gather(members: &[Member<'_>], earlier: &[(&Plan<'_>, &Job<'_>)]) -> Result<()> {
    let ((plan, work), later) = members.split_first().expect("the last member ends this");
    let plan = plan.unstreamed();
    let take = |job: &Job<'_>| match later {
        [] => run_chunks(earlier, &plan, job),
        _ => gather(later, &[earlier, &[(&plan, job)]].concat()),
    };
    work.run_on_host(&plan.taken_by(&take))
}

fn run_chunks(earlier: &[(&Plan<'_>, &Job<'_>)], plan: &Plan<'_>, last: &Job<'_>) -> Result<()> {
    let (failure, count) = (Mutex::<Option<Error>>::new(None), plan.launch.count);
    let run = |worker: &Worker, units: Range<usize>| {
        let step = CHUNK.div_ceil(last.unit_length);
        for first in units.clone().step_by(step) {
            let units = first..units.end.min(first + step);
            let indices = first * last.unit_length..count.min(units.end * last.unit_length);
            for (plan, job) in earlier {
                if let Err(error) = catch(|| (job.run)(worker, indices.clone())) {
                    let stop = Error::unplaced(error.kind(), error.message());
                    failure.lock().get_or_insert(plan.launch.blame(error));
                    raise(stop);
                }
            }
            (last.run)(worker, units);
        }
    };
    let outcome = schedule::run(plan, &Job { run: &run, ..*last });
    failure.into_inner().map_or(outcome, Err)
}
