//! `parallel_scan!` on the CPU, in one pass over memory.
//!
//! A thread scans one chunk into a buffer that stays in its cache, waits for the total of all
//! earlier chunks, passes its own on, and only then hands out the chunk's prefixes.

use std::{
    cell::{RefCell, UnsafeCell},
    marker::PhantomData,
    mem::MaybeUninit,
    ops::Range,
    slice,
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    Plan, Worker,
    dispatch::{Loop, dispatch},
    schedule::{self, Job},
    worker::STRIP,
};
use crate::{
    error::Result,
    kernel::{Value, panic::catch},
    parallel::{
        operand::Argument,
        reducers::{Prefix, Reducer},
    },
    space::spin_until,
};

const BUFFER_BYTES: usize = 64 << 10;

#[repr(align(128))]
struct Buffer([MaybeUninit<u8>; BUFFER_BYTES]);

thread_local! {
    /// On the heap, since the caller's stack may be small.
    static BUFFER: RefCell<Option<Box<Buffer>>> = const { RefCell::new(None) };
}

/// The total of all chunks before `turn`. Only the thread with that chunk touches it.
#[repr(align(128))]
struct Relay<T> {
    turn: AtomicUsize,
    total: UnsafeCell<T>,
}

// SAFETY: `turn` hands `total` from one thread to the next.
unsafe impl<T: Send> Sync for Relay<T> {}

impl<T: Copy> Relay<T> {
    /// Gives the total before `chunk`, or `None` if the launch has failed. Chunks are taken in
    /// order, so the thread that this waits for is already running.
    fn pass(&self, worker: &Worker, chunk: usize, extend: impl FnOnce(T) -> T) -> Option<T> {
        let is_due = || self.turn.load(Ordering::Acquire) == chunk;
        spin_until(|| is_due() || worker.crew.has_stopped());
        if !is_due() {
            return None;
        }
        // SAFETY: it is this thread's turn.
        let total = unsafe { &mut *self.total.get() };
        let before = std::mem::replace(total, extend(*total));
        self.turn.store(chunk + 1, Ordering::Release);
        Some(before)
    }
}

struct Chunks<'a, A, T: Value, Fold: Reducer<T>, Body, Consume> {
    plan: &'a Plan<'a>,
    arguments: &'a A,
    reducer: Fold,
    body: Body,
    consume: Consume,
    length: usize,
    relay: Relay<Fold::Output>,
    values: PhantomData<T>,
}

pub fn scan<A: Argument<1>, T: Value, Fold: Reducer<T>>(
    plan: &Plan<'_>,
    arguments: &A,
    reducer: Fold,
    body: impl Fn([usize; 1], A::Item) -> T + Sync,
    consume: impl Fn([usize; 1], A::Item, Prefix<Fold::Output>) + Sync,
) -> Result<Fold::Output> {
    const FEWEST_CHUNKS: usize = 64;
    const SHORTEST_CHUNK: usize = 64;

    const { assert!(2 * size_of::<Fold::Output>() <= BUFFER_BYTES) };

    // The length depends on the range alone, so floats give the same bits on any number of threads.
    let (count, fitting) = (plan.launch.count, BUFFER_BYTES / size_of::<Fold::Output>() - 1);
    let longest = if fitting > STRIP { fitting / STRIP * STRIP } else { fitting };
    let length = (count / FEWEST_CHUNKS).max(SHORTEST_CHUNK).next_power_of_two().min(longest);

    let identity = catch(|| reducer.identity()).map_err(|error| plan.launch.blame(error))?;
    let relay = Relay { turn: AtomicUsize::new(0), total: UnsafeCell::new(identity) };
    let work =
        Chunks { plan, arguments, reducer, body, consume, length, relay, values: PhantomData };
    let run = |worker: &Worker, chunks| dispatch(&work, plan.unit, worker, chunks);
    schedule::run(
        plan,
        &Job { units: count.div_ceil(length), unit_length: length, is_chained: true, run: &run },
    )?;
    Ok(work.relay.total.into_inner())
}

impl<A: Argument<1>, T: Value, Fold: Reducer<T>, Body, Consume> Loop
    for Chunks<'_, A, T, Fold, Body, Consume>
where
    Body: Fn([usize; 1], A::Item) -> T + Sync,
    Consume: Fn([usize; 1], A::Item, Prefix<Fold::Output>) + Sync,
{
    const RANK: usize = 1;

    #[inline(always)]
    fn run<const UNIT: u8>(&self, worker: &Worker, chunks: Range<usize>) {
        let (plan, reducer, cursor) =
            (self.plan, self.reducer, self.arguments.cursor::<UNIT>(worker));
        let mut buffer =
            BUFFER.take().unwrap_or_else(|| Box::new(Buffer([MaybeUninit::uninit(); _])));
        let slots = buffer.0.as_mut_ptr().cast::<Fold::Output>();

        for chunk in chunks {
            let span = chunk * self.length..plan.launch.count.min((chunk + 1) * self.length);
            let start = plan.launch.bounds.start[0] + span.start;

            // Slot `n` gets the total of the chunk's first `n` values.
            let mut total = reducer.identity();
            // SAFETY: the buffer has one slot more than a chunk has values, and all those are
            // written here. Chunks lie in the range and never overlap, so each index comes once.
            let local = unsafe {
                slots.write(total);
                for step in 0..span.len() {
                    let index = [start.wrapping_add(step)];
                    total = reducer.combine(
                        total,
                        reducer.single((self.body)(index, A::item(&cursor, index))),
                    );
                    slots.add(step + 1).write(total);
                }
                slice::from_raw_parts(slots, span.len() + 1)
            };

            let Some(before) =
                self.relay.pass(worker, chunk, |before| reducer.combine(before, total))
            else {
                break;
            };
            plan.strips::<1, UNIT>(
                span,
                #[inline(always)]
                |first, length| {
                    let local = &local[first[0] - start..][..=length];
                    let mut cursor = self.arguments.cursor::<UNIT>(worker);
                    A::open_strip(&mut cursor, first);
                    for (step, (exclusive, inclusive)) in
                        local[..length].iter().zip(&local[1..]).enumerate()
                    {
                        let prefix = Prefix {
                            exclusive: reducer.combine(before, *exclusive),
                            inclusive: reducer.combine(before, *inclusive),
                        };
                        let index = [first[0].wrapping_add(step)];
                        // SAFETY: the item that the body had for this index is gone.
                        (self.consume)(index, unsafe { A::item(&cursor, index) }, prefix);
                    }
                    // SAFETY: every index of the strip has run.
                    unsafe { worker.flush(first, length) };
                },
            );
        }
        BUFFER.set(Some(buffer));
    }
}
