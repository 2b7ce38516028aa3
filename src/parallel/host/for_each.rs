//! `parallel_for!` on the CPU.

use std::{marker::PhantomData, ops::Range};

use super::{
    Plan, Worker,
    dispatch::{Loop, dispatch},
    schedule::{self, Job},
};
use crate::{
    error::Result,
    parallel::{Policy, operand::Argument},
};

struct ForEach<'a, const R: usize, P, A, Body> {
    plan: &'a Plan<'a>,
    arguments: &'a A,
    body: Body,
    policy: PhantomData<fn(P)>,
}

pub fn for_each<const R: usize, P: Policy<R>, A: Argument<R>>(
    plan: &Plan<'_>,
    arguments: &A,
    body: impl Fn([usize; R], A::Item) + Sync,
) -> Result<()> {
    let work = ForEach { plan, arguments, body, policy: PhantomData::<fn(P)> };
    let run = |worker: &Worker, span| dispatch(&work, plan.unit, worker, span);
    schedule::run(
        plan,
        &Job { units: plan.launch.count, unit_length: 1, is_chained: false, run: &run },
    )
}

impl<const R: usize, P: Policy<R>, A: Argument<R>, Body: Fn([usize; R], A::Item) + Sync> Loop
    for ForEach<'_, R, P, A, Body>
{
    const RANK: usize = R;
    const IS_HOT: bool = P::RESIDENT_TEAMS == 0;

    #[inline(always)]
    fn run<const UNIT: u8>(&self, worker: &Worker, span: Range<usize>) {
        let mut cursor = self.arguments.cursor::<UNIT>(worker);
        self.plan.strips::<R, UNIT>(
            span,
            #[inline(always)]
            |first, length| {
                A::open_strip(&mut cursor, first);
                let line = self.plan.line_from::<R, UNIT>(first);
                for step in 0..length {
                    let index = line(step);
                    // SAFETY: spans lie in the range and never overlap, so each index comes once.
                    (self.body)(index, unsafe { A::item(&cursor, index) });
                }
                // SAFETY: every index of the strip has run.
                unsafe { worker.flush(first, length) };
            },
        );
    }
}
