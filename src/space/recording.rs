//! What a space collects in place of running it, while it records for a graph.
//!
//! The views of such a space are handles. Each has the address of a buffer, and a residence that no
//! other space accepts, so only the graph's replays ever touch the elements.

use std::{
    any::Any,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;

use super::{Allocation, Space};
use crate::error::{Error, ErrorKind, Result};

pub struct Recording {
    pub id: u64,
    /// `None` once the graph is built or dropped.
    log: Mutex<Option<Log>>,
}

#[derive(Default)]
pub struct Log {
    /// Those that the graph has not yet taken.
    pub launches: Vec<Box<dyn Any + Send>>,
    /// By slot: each handle, with its buffer if that was allocated through the recording.
    pub handles: Vec<(Arc<Allocation>, Option<Arc<Allocation>>)>,
}

/// Which buffer of its graph a handle stands for.
#[derive(Clone, Copy)]
pub struct Binding {
    pub slot: usize,
    pub is_writable: bool,
}

impl Recording {
    pub fn log<T>(&self, change: impl FnOnce(&mut Log) -> T) -> Result<T> {
        let closed = || {
            Error::unplaced(ErrorKind::Graph, "the graph is built or dropped, and records no more")
        };
        self.log.lock().as_mut().map(change).ok_or_else(closed)
    }

    pub fn close(&self) -> Log {
        self.log.lock().take().unwrap_or_default()
    }
}

impl Space {
    /// This space, but recording.
    pub(crate) fn start_recording(&self) -> Self {
        static RECORDINGS: AtomicU64 = AtomicU64::new(0);

        let id = RECORDINGS.fetch_add(1, Ordering::Relaxed);
        let recording = Recording { id, log: Mutex::new(Some(Log::default())) };
        Self { recording: Some(Arc::new(recording)), ..self.clone() }
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        self.recording.as_deref()
    }

    /// The space on which the recording is replayed.
    pub(crate) fn running(&self) -> Self {
        Self { recording: None, ..self.clone() }
    }

    /// A new handle of this recording space.
    pub(crate) fn handle(
        &self,
        label: &str,
        address: *mut u8,
        is_writable: bool,
        own: Option<Arc<Allocation>>,
    ) -> Result<Arc<Allocation>> {
        self.recording().expect("the caller saw a recording").log(|log| {
            let binding = Binding { slot: log.handles.len(), is_writable };
            let handle = Allocation::standing_for(self, label, address, binding);
            log.handles.push((handle.clone(), own));
            handle
        })
    }

    /// For what a graph cannot record.
    #[track_caller]
    pub(crate) fn refuse_recording(&self, what: impl FnOnce() -> String) -> Result<()> {
        if self.recording.is_some() { Err(Error::new(ErrorKind::Graph, what())) } else { Ok(()) }
    }
}
