//! Which queued work still reads or writes a block of memory.
//!
//! Borrows end when a launch returns, long before its kernel runs. This record keeps their promise:
//! another stream or the host waits for the last write before reading, and for all use before
//! writing.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{
    pool::Lease,
    stream::{Event, Stream},
};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// Memory that a task uses.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub lease: &'a Lease,
    pub access: Access,
    /// The name by which a failed bounds check reports the memory.
    pub label: Option<&'a Arc<str>>,
}

/// The numbers of one stream's last tasks on the block.
#[derive(Clone)]
struct Use {
    stream: Arc<Stream>,
    last: u64,
    last_write: u64,
    /// Marks the end of `last`, so that the host need not wait for what was queued after it.
    event: Option<Arc<Event>>,
}

impl Use {
    fn blocking(&self, access: Access) -> u64 {
        if access == Access::Write { self.last } else { self.last_write }
    }
}

#[derive(Default)]
pub struct History(Mutex<SmallVec<Use, 1>>);

impl History {
    /// Adds the tasks of other streams that must finish first, each with that stream's last write.
    pub(super) fn conflicts(
        &self,
        stream: &Stream,
        access: Access,
        found: &mut Vec<(Arc<Stream>, u64, u64)>,
    ) {
        let uses = self.0.lock();
        let foreign = uses
            .iter()
            .filter(|used| !used.stream.is(stream) && !used.stream.is_past(used.blocking(access)));
        foreign.for_each(|used| {
            found.push((used.stream.clone(), used.blocking(access), used.last_write))
        });
    }

    pub(super) fn record(
        &self,
        stream: &Arc<Stream>,
        task: u64,
        access: Access,
        event: Option<Arc<Event>>,
    ) {
        let mut uses = self.0.lock();
        let mut finished = Vec::new();
        let position = uses.iter().position(|used| used.stream.is(stream)).unwrap_or_else(|| {
            finished.extend(uses.extract_if(.., |used| used.stream.is_past(used.last)));
            uses.push(Use { stream: stream.clone(), last: 0, last_write: 0, event: None });
            uses.len() - 1
        });

        let used = &mut uses[position];
        if task >= used.last {
            (used.last, used.event) = (task, event);
        }
        if access == Access::Write {
            used.last_write = used.last_write.max(task);
        }
        // Dropping a stream takes the pool's lock, which is never taken under this one.
        drop(uses);
        drop(finished);
    }

    /// Waits until the host may use the block, and then reports a kernel that failed on the way.
    pub fn wait(&self, access: Access) -> Result<()> {
        self.settle(access)?.iter().try_for_each(|stream| stream.take_fault())
    }

    /// Waits as [`Self::wait`] does, but leaves faults to be reported by the streams that it gives.
    pub fn settle(&self, access: Access) -> Result<Vec<Arc<Stream>>> {
        let uses = self.0.lock().clone();
        let blocking = uses.into_iter().filter(|used| !used.stream.is_past(used.blocking(access)));
        blocking
            .map(|used| {
                used.stream.wait_for(used.last, used.event.as_deref()).map(|()| used.stream)
            })
            .collect()
    }

    pub(super) fn is_ready_for(&self, stream: Option<&Stream>) -> bool {
        self.0.lock().iter().all(|used| {
            stream.is_some_and(|own| used.stream.is(own)) || used.stream.has_finished(used.last)
        })
    }

    pub(super) fn keep_only(&self, stream: Option<&Stream>) {
        self.0.lock().retain(|used| stream.is_some_and(|own| used.stream.is(own)));
    }
}
