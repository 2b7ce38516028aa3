//! `parallel_reduce!` on the CPU. The 32 lanes of the [tree](crate::parallel::tree) are what lets
//! a float sum use vector registers.

use std::{marker::PhantomData, ops::Range};

use super::{
    Plan, Worker,
    dispatch::{Loop, dispatch},
    schedule::{self, Job, WORTH_WAKING},
};
use crate::{
    error::Result,
    kernel::{Value, panic::catch},
    parallel::{
        operand::{Argument, unit},
        reducers::Reducer,
        tree::{LANES, Tree},
    },
};

/// One result for each unit of a job.
struct Results<T>(*mut T);

// SAFETY: each unit is run once, and writes only its own result.
unsafe impl<T: Send> Sync for Results<T> {}

impl<T> Results<T> {
    /// # Safety
    /// `unit` is the caller's own.
    #[inline(always)]
    unsafe fn set(&self, unit: usize, result: T) {
        // SAFETY: there is a place for every unit.
        unsafe { self.0.add(unit).write(result) };
    }
}

struct Blocks<'a, const R: usize, A, T: Value, Fold: Reducer<T>, Body> {
    plan: &'a Plan<'a>,
    arguments: &'a A,
    reducer: Fold,
    body: Body,
    tree: Tree,
    results: Results<Fold::Output>,
    values: PhantomData<T>,
}

pub fn reduce<const R: usize, A: Argument<R>, T: Value, Fold: Reducer<T>>(
    plan: &Plan<'_>,
    arguments: &A,
    reducer: Fold,
    body: impl Fn([usize; R], A::Item) -> T + Sync,
) -> Result<Fold::Output> {
    /// With fewer blocks than this for each thread, some would stand idle.
    const BLOCKS_PER_THREAD: usize = 4;

    let (count, tree) = (plan.launch.count, Tree::over(plan.launch.count));
    let is_few_and_slow = R == 1
        && plan.pace.nanoseconds(tree.block_length().min(count)) > WORTH_WAKING
        && tree.blocks() < BLOCKS_PER_THREAD * plan.threads.thread_count();
    let (units, unit_length) =
        if is_few_and_slow { (count, 1) } else { (tree.blocks(), tree.block_length()) };

    let identity = catch(|| reducer.identity()).map_err(|error| plan.launch.blame(error))?;
    let mut results = vec![identity; units];
    let work = Blocks {
        plan,
        arguments,
        reducer,
        body,
        tree,
        results: Results(results.as_mut_ptr()),
        values: PhantomData,
    };
    let run = |worker: &Worker, units| {
        if is_few_and_slow {
            work.one_by_one(worker, units)
        } else {
            dispatch(&work, plan.unit, worker, units)
        }
    };
    schedule::run(plan, &Job { units, unit_length, is_chained: false, run: &run })?;

    catch(|| {
        if is_few_and_slow {
            results = (0..tree.blocks())
                .map(|block| fold_stored(reducer, &results[tree.block(block)], tree))
                .collect();
        }
        fold_blocks(reducer, &results)
    })
    .map_err(|error| plan.launch.blame(error))
}

/// The last step of the tree.
pub fn fold_blocks<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    results: &[Fold::Output],
) -> Fold::Output {
    match results {
        [only] => *only,
        _ => fold_stored(reducer, results, Tree::with_blocks(results.len(), 1)),
    }
}

/// Folds one block. `fold_run` adds the values at some positions to the lanes, in turn.
#[inline(always)]
fn fold_block<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    block: Range<usize>,
    run_length: usize,
    mut fold_run: impl FnMut(&mut [Fold::Output; LANES], Range<usize>),
) -> Fold::Output {
    let (mut totals, mut start) = ([reducer.identity(); LANES], block.start);
    while start < block.end {
        let (mut lanes, end) = ([reducer.identity(); LANES], block.end.min(start + run_length));
        fold_run(&mut lanes, start..end);
        if start == block.start {
            totals = lanes;
        } else {
            for lane in 0..LANES {
                totals[lane] = reducer.combine(totals[lane], lanes[lane]);
            }
        }
        start = end;
    }
    halved(reducer, totals)
}

#[inline(always)]
fn halved<T: Value, Fold: Reducer<T>, const N: usize>(
    reducer: Fold,
    mut totals: [Fold::Output; N],
) -> Fold::Output {
    for level in (0..N.ilog2()).rev() {
        for lane in 0..1 << level {
            totals[lane] = reducer.combine(totals[lane], totals[lane + (1 << level)]);
        }
    }
    totals[0]
}

#[inline(always)]
fn fold_line<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    lanes: &mut [Fold::Output; LANES],
    length: usize,
    value: impl Fn(usize) -> Fold::Output,
) {
    if length >= LANES {
        // A copy that is only indexed by constants can live in registers.
        let mut registers = *lanes;
        for row in 0..length / LANES {
            for (lane, total) in registers.iter_mut().enumerate() {
                *total = reducer.combine(*total, value(row * LANES + lane));
            }
        }
        *lanes = registers;
    }

    let done = length / LANES * LANES;
    for (lane, total) in lanes[..length % LANES].iter_mut().enumerate() {
        *total = reducer.combine(*total, value(done + lane));
    }
}

/// Folds `length` values on this thread.
#[inline(always)]
pub fn fold_range<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    length: usize,
    value: impl Fn(usize) -> Fold::Output,
) -> Fold::Output {
    // So few lanes stay in registers even where a check keeps the loop scalar, as in a gather.
    if const { size_of::<Fold::Output>() < 8 } {
        fold_in_lanes::<16, _, _>(reducer, length, value)
    } else {
        fold_in_lanes::<8, _, _>(reducer, length, value)
    }
}

#[inline(always)]
fn fold_in_lanes<const N: usize, T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    length: usize,
    value: impl Fn(usize) -> Fold::Output,
) -> Fold::Output {
    let (mut total, rows) = (reducer.identity(), length / N);
    if rows > 0 {
        let mut lanes = [total; N];
        for row in 0..rows {
            for (lane, total) in lanes.iter_mut().enumerate() {
                *total = reducer.combine(*total, value(row * N + lane));
            }
        }
        total = halved(reducer, lanes);
    }
    for step in rows * N..length {
        total = reducer.combine(total, value(step));
    }
    total
}

fn fold_stored<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    values: &[Fold::Output],
    tree: Tree,
) -> Fold::Output {
    fold_block(reducer, 0..values.len(), tree.run_length(), |lanes, run| {
        let values = &values[run];
        fold_line(reducer, lanes, values.len(), |step| values[step]);
    })
}

impl<const R: usize, A: Argument<R>, T: Value, Fold: Reducer<T>, Body: Fn([usize; R], A::Item) -> T>
    Blocks<'_, R, A, T, Fold, Body>
{
    #[inline(always)]
    fn value(&self, reducer: Fold, cursor: &A::Cursor, index: [usize; R]) -> Fold::Output {
        // SAFETY: units lie in the range and never overlap, so each index comes once.
        reducer.single((self.body)(index, unsafe { A::item(cursor, index) }))
    }

    /// Stores each value of a range with one axis, so that threads can share a block.
    fn one_by_one(&self, worker: &Worker, span: Range<usize>) {
        let (cursor, first) =
            (self.arguments.cursor::<{ unit::NONE }>(worker), self.plan.launch.bounds.start[0]);
        for position in span {
            let value = self.value(self.reducer, &cursor, [first + position; R]);
            // SAFETY: here a unit is a position.
            unsafe { self.results.set(position, value) };
        }
    }
}

impl<
    const R: usize,
    A: Argument<R>,
    T: Value,
    Fold: Reducer<T>,
    Body: Fn([usize; R], A::Item) -> T + Sync,
> Loop for Blocks<'_, R, A, T, Fold, Body>
{
    const RANK: usize = R;

    #[inline(always)]
    fn run<const UNIT: u8>(&self, worker: &Worker, blocks: Range<usize>) {
        let (cursor, reducer, tree) =
            (self.arguments.cursor::<UNIT>(worker), self.reducer, self.tree);
        // Only a range with one axis has to match the GPU's runs.
        let run_length = if R == 1 { tree.run_length() } else { tree.block_length() };

        for block in blocks {
            let result = fold_block(
                reducer,
                tree.block(block),
                run_length,
                #[inline(always)]
                |lanes, run| {
                    self.plan.strips::<R, UNIT>(
                        run,
                        #[inline(always)]
                        |first, length| {
                            let line = self.plan.line_from::<R, UNIT>(first);
                            fold_line(
                                reducer,
                                lanes,
                                length,
                                #[inline(always)]
                                |step| self.value(reducer, &cursor, line(step)),
                            );
                            // SAFETY: nothing is staged, so this only fetches.
                            unsafe { worker.flush(first, length) };
                        },
                    );
                },
            );
            // SAFETY: here a unit is a block.
            unsafe { self.results.set(block, result) };
        }
    }
}
