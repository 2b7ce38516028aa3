//! The host's side of `kernels/fault.hpp`: turns the record of a failed check into an error.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Kernel, device::Device, driver::Memory, pool::Lease};
use crate::error::{Error, ErrorKind, Result};

#[repr(C)]
pub struct FaultRecord {
    kernel: AtomicU64,
    task: AtomicU64,
    check: AtomicU64,
    label: AtomicU64,
    axis: AtomicU64,
    index: AtomicU64,
    extent: AtomicU64,
    is_written: AtomicU64,
    pub printout: AtomicU64,
    pub has_printed: AtomicU64,
    pub has_overflowed: AtomicU64,
}

/// What errors call a team's scratch, the only memory that is no view's.
pub const SCRATCH_LABEL: &str = "scratch";
/// The size of `Control`.
pub const CONTROL_WORDS: usize = 4;
/// `Counters` has two words.
const WORD_BYTES: usize = 8;

pub struct Faults {
    counters: Lease,
    record: Lease,
    /// A kernel knows a label by its address, and its view may be gone when it fails.
    labels: Mutex<FxHashMap<usize, Arc<str>>>,
    /// A graph's kernel does not know its task. It is that of a replay from the first of these to the last.
    suspect_replays: Mutex<[u64; 2]>,
}

impl Faults {
    pub fn new(device: &Device) -> Result<Self> {
        let lease = |memory, bytes| match device.pool(memory).lease(bytes, None)? {
            Some((lease, _)) => Ok(lease),
            None => Err(Error::unplaced(
                ErrorKind::OutOfMemory,
                format!("no room for a stream on {}", device.name()),
            )),
        };
        let (counters, record) = (
            lease(Memory::Device, 2 * WORD_BYTES)?,
            lease(Memory::Pinned, size_of::<FaultRecord>())?,
        );
        // SAFETY: the lease is this large, and no one else has it.
        unsafe { record.address().write_bytes(0, size_of::<FaultRecord>()) };
        Ok(Self { counters, record, labels: Mutex::default(), suspect_replays: Mutex::default() })
    }

    pub fn record(&self) -> &FaultRecord {
        // SAFETY: `new` initialised it, and every field is atomic.
        unsafe { &*self.record.address().cast() }
    }

    pub fn claims(&self) -> *mut u8 {
        self.counters.address()
    }

    pub fn printed_words(&self) -> *mut u8 {
        self.counters.address().wrapping_add(WORD_BYTES)
    }

    pub fn is_pending(&self) -> bool {
        self.record().is_written.load(Ordering::Acquire) != 0
    }

    /// Keeps the labels of a launch. A program that never waits but keeps making views is made to
    /// wait now and then, so that old labels can go.
    pub fn remember<'a>(
        &self,
        used: impl Iterator<Item = &'a Arc<str>>,
        drain: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        const MOST_KEPT: usize = 1 << 14;

        let mut labels = self.labels.lock();
        if labels.len() > MOST_KEPT {
            drain()?;
            let blamed = self.record().label.load(Ordering::Acquire) as usize;
            labels.retain(|address, _| *address == blamed);
        }
        for label in used {
            labels.entry(label.as_ptr() as usize).or_insert_with(|| label.clone());
        }
        Ok(())
    }

    /// Fills in the `Control` at the start of a launch's parameters.
    pub fn write_control(&self, kernel: Kernel, task: u64, parameters: &mut [u8]) {
        let words: [_; CONTROL_WORDS] = [
            self.counters.address() as u64,
            self.record.address() as u64,
            kernel.number as u64,
            task,
        ];
        parameters[..size_of_val(&words)]
            .copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    }

    /// `is_past` tells whether a task has finished and left no fault.
    pub fn note_replay(&self, task: u64, is_past: impl FnOnce(u64) -> bool) {
        let [first, last] = &mut *self.suspect_replays.lock();
        if is_past(*last) {
            *first = task;
        }
        *last = task;
    }

    /// The first and the last task that may have failed.
    fn suspects(&self) -> [u64; 2] {
        match self.record().task.load(Ordering::Acquire) {
            0 => *self.suspect_replays.lock(),
            task => [task; 2],
        }
    }

    /// Clears the fault that was reported for tasks up to `last_task`, and tells if it did. One that may
    /// be a later replay's stays, to be reported for that too.
    pub fn settle(&self, last_task: u64) -> bool {
        let [_, last] = self.suspects();
        if last <= last_task {
            self.record().is_written.store(0, Ordering::Release);
        } else {
            self.record().task.store(last, Ordering::Release);
        }
        last <= last_task
    }

    /// The fault of a task up to `last_task`. The stream must be idle.
    pub fn read(&self, device: &Device, last_task: u64) -> Option<Error> {
        let record = self.record();
        if !self.is_pending() || self.suspects()[0] > last_task {
            return None;
        }
        let [kernel, check, label, axis, index, extent] = [
            &record.kernel,
            &record.check,
            &record.label,
            &record.axis,
            &record.index,
            &record.extent,
        ]
        .map(|field| field.load(Ordering::Acquire) as usize);
        let ((kernel_label, check), labels) = (device.check(kernel, check), self.labels.lock());
        Some(
            check
                .error(labels.get(&label).map_or(SCRATCH_LABEL, |label| label), axis, index, extent)
                .in_kernel(kernel_label),
        )
    }
}
