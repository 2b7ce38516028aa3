//! A queue of GPU work, whose tasks are numbered from one.

use std::{
    ffi::c_void,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::{Mutex, MutexGuard};

use super::{
    Kernel, NativeGraph, Statistics, Touch,
    device::Device,
    driver::{Driver, Grid, Handle, Memory},
    fault::Faults,
    pool::{Keeper, Lease},
};
use crate::{
    error::{Error, ErrorKind, Result},
    profile::{self, Activity, Region},
};

pub enum Task<'a> {
    /// The parameters start with room for the kernel's `Control`.
    Launch {
        kernel: Kernel,
        grid: Grid,
        parameters: &'a mut [u8],
    },
    Copy {
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    },
    Zero {
        to: *mut u8,
        bytes: usize,
    },
    Replay(&'a NativeGraph),
    /// A user's own kernel.
    Native {
        kernel: Kernel,
        grid: Grid,
        parameters: &'a [u8],
    },
    /// Stands before and after the work that another library queues.
    Mark,
}

pub struct Stream {
    device: Arc<Device>,
    handle: Handle,
    submitted: AtomicU64,
    finished: AtomicU64,
    /// Held while a task is queued, so that numbers follow the order of the queue.
    queueing: Mutex<Vec<Upstream>>,
    pub(super) faults: Faults,
    pub(super) printout: Mutex<Option<Lease>>,
    statistics: Mutex<Statistics>,
    /// Keeps a handle alive that another library made.
    lender: Option<Keeper>,
}

/// Another stream that this one has waited for.
struct Upstream {
    stream: Weak<Stream>,
    task: u64,
    /// Its last task whose results were used here. A fault up to there is this stream's too.
    source: u64,
}

pub struct Event {
    driver: Arc<dyn Driver>,
    handle: Handle,
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner; waits that are already queued stay valid.
        let _ = unsafe { self.driver.destroy_event(self.handle) };
    }
}

impl Stream {
    /// A new stream, unless one of this device is `lent`.
    pub(super) fn new(device: Arc<Device>, lent: Option<(Handle, Keeper)>) -> Result<Arc<Self>> {
        let (faults, (handle, lender)) = (Faults::new(&device)?, lent.unzip());
        let stream = Arc::new(Self {
            handle: handle.map_or_else(|| device.driver().create_stream(), Ok)?,
            lender,
            printout: Mutex::default(),
            device,
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            queueing: Mutex::default(),
            faults,
            statistics: Mutex::default(),
        });
        stream.clear_counter(stream.faults.claims())?;
        stream.clear_counter(stream.faults.printed_words())?;
        Ok(stream)
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn statistics(&self) -> MutexGuard<'_, Statistics> {
        self.statistics.lock()
    }

    /// Memory with unspecified contents. `purpose` names it if there is none left.
    pub fn lease(
        &self,
        memory: Memory,
        bytes: usize,
        purpose: &dyn Fn() -> String,
    ) -> Result<Lease> {
        let Some((lease, is_new)) = self.device.pool(memory).lease(bytes, Some(self))? else {
            let place =
                if memory == Memory::Pinned { "pinned host memory" } else { self.device.name() };
            return Err(Error::unplaced(
                ErrorKind::OutOfMemory,
                format!("no room on {place} for the {bytes} bytes of {}", purpose()),
            ));
        };
        self.statistics().allocations += u64::from(is_new);
        Ok(lease)
    }

    /// Queues `task` after all work, on any stream, that it conflicts with.
    ///
    /// # Safety
    /// The task uses no memory but what `touches` lists, as listed, and this stream's own.
    pub unsafe fn submit(self: &Arc<Self>, task: Task<'_>, touches: &[Touch<'_>]) -> Result<()> {
        let driver = self.device.driver();
        let mut conflicts = Vec::new();
        touches
            .iter()
            .for_each(|touch| touch.lease.history().conflicts(self, touch.access, &mut conflicts));
        let mut upstreams = self.queueing.lock();
        for (other, task, source) in &conflicts {
            self.follow(&mut upstreams, other, *task, *source)?;
        }

        let number = self.submitted.load(Ordering::Relaxed) + 1;
        let remember_labels = || {
            self.faults
                .remember(touches.iter().filter_map(|touch| touch.label), || self.synchronise())
        };
        // SAFETY: the histories below keep the touched memory from reuse until the task is done.
        unsafe {
            match task {
                Task::Launch { kernel, grid, parameters } => {
                    if kernel.can_fail {
                        remember_labels()?;
                    }
                    self.faults.write_control(kernel, number, parameters);
                    driver.launch(self.handle, kernel.function, grid, parameters)?;
                    self.statistics().launches += 1;
                }
                Task::Native { kernel, grid, parameters } => {
                    driver.launch(self.handle, kernel.function, grid, parameters)?;
                    self.statistics().launches += 1;
                }
                Task::Mark => {}
                Task::Copy { to, from, bytes } => driver.copy(self.handle, to, from, bytes)?,
                Task::Zero { to, bytes } => driver.zero(self.handle, to, bytes)?,
                Task::Replay(graph) => {
                    remember_labels()?;
                    driver.replay(self.handle, graph.executable())?;
                    self.faults.note_replay(number, |earlier| self.is_past(earlier));
                    self.statistics().launches += 1;
                }
            }
        }
        self.submitted.store(number, Ordering::Release);
        drop(upstreams);

        // Without an event the host waits for the whole stream, which is right too.
        let involves_host = touches.iter().any(|touch| touch.lease.is_pinned());
        let event = involves_host.then(|| self.mark().ok().map(Arc::new)).flatten();
        touches.iter().for_each(|touch| {
            touch.lease.history().record(self, number, touch.access, event.clone())
        });
        Ok(())
    }

    fn follow(
        &self,
        upstreams: &mut Vec<Upstream>,
        other: &Arc<Self>,
        task: u64,
        source: u64,
    ) -> Result<()> {
        upstreams.retain(|upstream| upstream.stream.strong_count() > 0);
        let position = upstreams
            .iter()
            .position(|upstream| upstream.stream.as_ptr() == Arc::as_ptr(other))
            .unwrap_or_else(|| {
                upstreams.push(Upstream { stream: Arc::downgrade(other), task: 0, source });
                upstreams.len() - 1
            });

        let upstream = &mut upstreams[position];
        upstream.source = upstream.source.max(source);
        if upstream.task < task {
            let reached = other.submitted.load(Ordering::Acquire);
            let event = other.mark()?;
            // SAFETY: both handles are alive.
            unsafe { self.device.driver().wait_on_stream(self.handle, event.handle) }?;
            upstream.task = reached;
        }
        Ok(())
    }

    /// An event after everything queued so far.
    fn mark(&self) -> Result<Event> {
        let driver = self.device.driver();
        let event = Event { driver: driver.clone(), handle: driver.create_event()? };
        // SAFETY: both handles are alive.
        unsafe { driver.record(self.handle, event.handle) }.map(|()| event)
    }

    pub fn fence(&self) -> Result<()> {
        self.synchronise()?;
        self.take_fault()
    }

    pub(super) fn synchronise(&self) -> Result<()> {
        let submitted = self.submitted.load(Ordering::Acquire);
        // SAFETY: the handle is alive.
        unsafe { self.device.driver().synchronise(self.handle) }?;
        self.finished.fetch_max(submitted, Ordering::AcqRel);
        Ok(())
    }

    pub(super) fn wait_for(&self, task: u64, its_end: Option<&Event>) -> Result<()> {
        match its_end {
            _ if self.has_finished(task) => Ok(()),
            // SAFETY: the handle is alive.
            Some(event) => unsafe { event.driver.wait_on_host(event.handle) }.map(|()| {
                self.finished.fetch_max(task, Ordering::AcqRel);
            }),
            None => self.synchronise(),
        }
    }

    pub(super) fn is_idle(&self) -> Result<bool> {
        // SAFETY: the handle is alive.
        unsafe { self.device.driver().is_idle(self.handle) }
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub(super) fn has_finished(&self, task: u64) -> bool {
        self.finished.load(Ordering::Acquire) >= task
    }

    /// Whether `task` is finished and has left no fault to pass on.
    pub(super) fn is_past(&self, task: u64) -> bool {
        task == 0 || (self.has_finished(task) && !self.faults.is_pending())
    }

    /// Reports, once, a kernel that failed here or on a stream whose results were used here.
    pub(super) fn take_fault(&self) -> Result<()> {
        self.print()?;
        let (mut sources, mut searched) = (self.sources(), 0);
        while let Some((source, last)) = sources.get(searched).cloned() {
            source.take_own_fault(last)?;
            for (further, last) in source.sources() {
                if !sources
                    .iter()
                    .any(|(known, known_last)| known.is(&further) && *known_last >= last)
                {
                    sources.push((further, last));
                }
            }
            searched += 1;
        }
        self.take_own_fault(u64::MAX)
    }

    fn sources(&self) -> Vec<(Arc<Self>, u64)> {
        let upstreams = self.queueing.lock();
        upstreams
            .iter()
            .filter_map(|upstream| Some((upstream.stream.upgrade()?, upstream.source)))
            .collect()
    }

    fn take_own_fault(&self, last_task: u64) -> Result<()> {
        if !self.faults.is_pending() {
            return Ok(());
        }
        self.while_idle(|| {
            let Some(fault) = self.faults.read(&self.device, last_task) else { return Ok(()) };
            if self.faults.settle(last_task) {
                self.clear_counter(self.faults.claims())?;
            }
            Err(fault)
        })
    }

    /// Calls `work` while nothing runs and nothing can be queued.
    pub(super) fn while_idle<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _queueing = self.queueing.lock();
        self.synchronise().and_then(|()| work())
    }

    pub(super) fn clear_counter(&self, word: *mut u8) -> Result<()> {
        // SAFETY: the counters are this stream's own, and it waits for itself before dropping them.
        unsafe { self.device.driver().zero(self.handle, word, size_of::<u64>()) }
    }

    /// Shows the kernels that `submit` queues in profiles.
    #[inline]
    pub fn profiled<T>(
        &self,
        label: impl Fn() -> String,
        submit: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let finish = || if profile::is_timing() { self.synchronise() } else { Ok(()) };
        finish()?;
        let _region = Region::start(Activity::Kernel, label);
        submit().and_then(|result| finish().map(|()| result))
    }

    /// The vendor's own, with its device made current on this thread.
    pub fn enter(&self) -> Result<*mut c_void> {
        self.device.driver().enter().map(|()| self.handle.0 as _)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.synchronise();
        if self.lender.is_none() {
            // SAFETY: this is the handle's only owner.
            let _ = unsafe { self.device.driver().destroy_stream(self.handle) };
        }
    }
}

/// What spaces share. The histories of idle memory may keep the stream itself for much longer.
pub struct OpenStream(pub Arc<Stream>);

impl Drop for OpenStream {
    /// The wait also frees the stream's idle memory for the use of others.
    fn drop(&mut self) {
        let Self(stream) = self;
        if let Some(error) = stream
            .synchronise()
            .and_then(|()| stream.print())
            .err()
            .or_else(|| stream.faults.read(&stream.device, u64::MAX))
        {
            eprintln!(
                "sokko: a space was dropped before any call had returned this error: {error}"
            );
        }
    }
}
