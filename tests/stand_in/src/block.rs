//! Runs the blocks of a grid. Each thread of a block is a coroutine that yields where it must wait.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    thread,
};

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use parking_lot::Mutex;

/// Blocks in flight at once, so that they really race.
const RESIDENT_BLOCKS: u32 = 3;
const STACK_BYTES: usize = 512 << 10;

type Lanes = [u64; 64];

/// Mirrors `stand_in::Entry` in device.hpp.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    run: unsafe extern "C" fn(*const u8, *const Thread<'_>),
    pub parameter_bytes: usize,
    warp_width: usize,
}

/// Mirrors `stand_in::Thread`, but for the last field.
#[repr(C)]
struct Thread<'a> {
    index: u32,
    block: u32,
    blocks: u32,
    threads: u32,
    wait: extern "C" fn(&Thread<'_>, Scope, u64) -> *const Lanes,
    yielder: &'a Yielder<*const Lanes, Wait>,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "device code makes these")]
enum Scope {
    Block,
    Warp,
    /// For another block, so for nothing here.
    Grid,
}

/// Whom a thread waits for, and the word that it shows to its warp.
type Wait = (Scope, u64);

extern "C" fn wait(thread: &Thread<'_>, scope: Scope, word: u64) -> *const Lanes {
    thread.yielder.suspend((scope, word))
}

pub fn run_grid(entry: Entry, blocks: u32, threads: u32, parameters: &[u8]) {
    let next = AtomicU32::new(0);
    let work = || {
        static SPARE: Mutex<Vec<Vec<DefaultStack>>> = Mutex::new(Vec::new());

        let mut stacks = SPARE.lock().pop().unwrap_or_default();
        // Backwards, since nothing promises that blocks start in order.
        while let Some(block) = blocks.checked_sub(next.fetch_add(1, Ordering::Relaxed) + 1) {
            run_block(entry, [block, blocks, threads], parameters.as_ptr(), &mut stacks);
        }
        SPARE.lock().push(stacks);
    };
    thread::scope(|scope| {
        (1..blocks.min(RESIDENT_BLOCKS)).for_each(|_| _ = scope.spawn(work));
        work();
    });
}

fn run_block(
    entry: Entry,
    [block, blocks, threads]: [u32; 3],
    parameters: *const u8,
    stacks: &mut Vec<DefaultStack>,
) {
    let start = |index| {
        let stack = stacks.pop().unwrap_or_else(|| DefaultStack::new(STACK_BYTES).unwrap());
        Coroutine::with_stack(stack, move |yielder, _| unsafe {
            (entry.run)(parameters, &Thread { index, block, blocks, threads, wait, yielder })
        })
    };
    let mut coroutines: Vec<_> = (0..threads).map(start).collect();
    let (mut waits, mut shown) = (
        vec![None::<Wait>; coroutines.len()],
        vec![[0; 64]; coroutines.len().div_ceil(entry.warp_width)],
    );
    let (mut ready, mut rng) =
        (Vec::from_iter(0..coroutines.len()), fastrand::Rng::with_seed(block.into()));

    while !ready.is_empty() {
        rng.shuffle(&mut ready);
        for index in std::mem::take(&mut ready) {
            waits[index] =
                match coroutines[index].resume(&raw const shown[index / entry.warp_width]) {
                    CoroutineResult::Yield((Scope::Grid, _)) => {
                        thread::yield_now();
                        ready.push(index);
                        None
                    }
                    CoroutineResult::Yield(wait) => Some(wait),
                    CoroutineResult::Return(()) => None,
                };
        }

        // A wait ends only when all threads of its scope have reached one of that kind.
        let all_wait_for = |waits: &[Option<Wait>], scope| {
            waits.iter().all(|wait| wait.is_some_and(|(kind, _)| kind == scope))
        };
        if all_wait_for(&waits, Scope::Block) {
            ready.extend(0..waits.len());
        }
        for (warp, lanes) in waits
            .chunks(entry.warp_width)
            .enumerate()
            .filter(|(_, lanes)| all_wait_for(lanes, Scope::Warp))
        {
            shown[warp]
                .iter_mut()
                .zip(lanes.iter().flatten())
                .for_each(|(slot, (_, word))| *slot = *word);
            ready.extend((0..lanes.len()).map(|lane| warp * entry.warp_width + lane));
        }
        ready.iter().for_each(|&index| waits[index] = None);
    }

    assert!(
        waits.iter().all(Option::is_none),
        "block {block}: a barrier, shuffle or ballot that not all its threads reach"
    );
    stacks.extend(coroutines.into_iter().map(Coroutine::into_stack));
}
