//! What one thread keeps to itself during a launch.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::Mutex;

use super::{Plan, streaming::Streams};
use crate::{
    kernel::panic::raise,
    parallel::operand::{Contribution, Mode, Operand},
    space::{Allocation, Space},
};

/// The elements in a staging buffer; whole rows of a reduction's lanes.
pub const STRIP: usize = 512;
/// Private copies are merged in this many pieces, so that threads can merge side by side.
const STRIPES: usize = 32;

/// The threads of one launch.
pub struct Crew {
    size: usize,
    has_stopped: AtomicBool,
    stripes: [Mutex<()>; STRIPES],
}

impl Crew {
    pub fn of(size: usize) -> Self {
        Self {
            size,
            has_stopped: AtomicBool::new(false),

            stripes: [const { Mutex::new(()) }; STRIPES],
        }
    }

    pub fn stop(&self) {
        self.has_stopped.store(true, Relaxed);
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }
}

/// Memory that stands in for a view: a staging buffer, or a private copy to accumulate in.
/// Scratch has no view, and goes by the address of its extents.
struct Buffer {
    view: *mut u8,
    data: *mut u8,
    _memory: Arc<Allocation>,
}

type Allocate = fn(&Space, &str, usize) -> crate::Result<Arc<Allocation>>;

pub struct Worker<'a> {
    pub(super) crew: &'a Crew,
    buffers: Vec<Buffer>,
    streams: Option<Streams>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(plan: &Plan<'_>, crew: &'a Crew) -> Self {
        /// Zeroing and merging this many elements costs no more than a few contended additions.
        const ALWAYS_PRIVATE: usize = 1 << 12;

        let mut worker = Self { crew, buffers: Vec::new(), streams: None };
        if plan.streams {
            worker.streams = Some(Streams::new(plan, |view| {
                worker.stand_in(view.data, STRIP * view.element_bytes, Allocation::zeroed)
            }));
        }
        if !plan.has_private_memory {
            return worker;
        }
        for operand in plan.launch.operands {
            if let Operand::Scratch(scratch) = operand {
                worker.stand_in(
                    scratch.extents.as_ptr().cast_mut().cast(),
                    scratch.bytes(),
                    Allocation::zeroed,
                );
            }
        }
        for operand in plan.launch.operands.iter().filter(|_| crew.size > 1) {
            if let Operand::View(view, Mode::Accumulate(contribution)) = operand
                && view.is_dense()
                && (1..=ALWAYS_PRIVATE.max(plan.launch.count * 16 / crew.size))
                    .contains(&view.len())
            {
                let private =
                    worker.stand_in(view.data, view.len() * view.element_bytes, Allocation::spare);
                // SAFETY: the buffer has this many elements.
                unsafe { (contribution.clear)(private, view.len()) };
            }
        }
        worker
    }

    fn stand_in(&mut self, view: *mut u8, bytes: usize, allocate: Allocate) -> *mut u8 {
        let memory = allocate(&Space::serial(), "a thread's own copy", bytes)
            .unwrap_or_else(|error| raise(error));
        let data = memory.address();
        self.buffers.push(Buffer { view, data, _memory: memory });
        data
    }

    /// The buffer that stands in for the view that starts at `data`.
    #[inline]
    pub fn buffer_for<T>(&self, data: *mut T) -> Option<*mut T> {
        self.buffers
            .iter()
            .find(|buffer| buffer.view == data.cast())
            .map(|buffer| buffer.data.cast())
    }

    #[inline]
    pub fn is_alone(&self) -> bool {
        self.crew.size == 1
    }

    /// Moves the staged items of a strip to their views.
    ///
    /// # Safety
    /// Every index of the strip has just run.
    #[inline(always)]
    pub(super) unsafe fn flush<const R: usize>(&self, first: [usize; R], length: usize) {
        if let Some(streams) = &self.streams {
            // SAFETY: the strip's elements are the caller's, and staged.
            unsafe { streams.flush(&first, length) };
        }
    }

    /// Contributes the private copies to their views.
    pub(super) fn finish(self, plan: &Plan<'_>, copy: usize) {
        if !plan.has_private_memory {
            return;
        }
        let first_stripe = copy * STRIPES / self.crew.size;
        for operand in plan.launch.operands {
            let Operand::View(view, Mode::Accumulate(Contribution { merge, .. })) = operand else {
                continue;
            };
            let Some(private) = self.buffer_for(view.data) else { continue };
            for stripe in (0..STRIPES).map(|step| (first_stripe + step) % STRIPES) {
                let [start, end] = [stripe, stripe + 1].map(|edge| view.len() * edge / STRIPES);
                let (offset, _guard) =
                    (start * view.element_bytes, self.crew.stripes[stripe].lock());
                // SAFETY: the view is dense, and no worker touches it except under this lock.
                unsafe { merge(view.data.add(offset), private.add(offset), end - start) };
            }
        }
    }
}
