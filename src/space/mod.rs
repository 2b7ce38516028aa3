//! Where kernels run and views live.
//!
//! A GPU space is one [`Stream`] of one [`Device`]. All work reaches it as a [`Task`] with a list of
//! the memory that it reads and writes, and only [`driver::Driver`] knows the vendor.

mod allocation;
mod cache;
mod compiler;
mod cuda;
mod device;
mod driver;
mod fault;
mod hip;
mod history;
mod host;
mod mailbox;
mod native_graph;
mod pool;
mod printout;
mod recording;
mod rehearsal;
mod select;
mod source;
mod spares;
mod standby;
mod statistics;
mod stream;

use std::{fmt, sync::Arc};

pub(crate) use allocation::{Allocation, Residence};
#[cfg(feature = "cudarc")]
pub(crate) use cuda::system as cuda_error;
pub(crate) use device::{Blame, Generated, Kernel, KernelKey};
pub(crate) use driver::{BLOCK_THREADS, Grid, Memory, Properties};
pub(crate) use fault::{CONTROL_WORDS, SCRATCH_LABEL};
pub(crate) use history::{Access, Touch};
pub(crate) use host::Host;
pub(crate) use mailbox::Mailbox;
pub(crate) use native_graph::{NativeGraph, NativeNode};
pub(crate) use pool::{Keeper, Lease};
pub(crate) use recording::{Binding, Recording};
pub use source::KernelSource;
pub(crate) use source::Observer;
pub(crate) use standby::spin_until;
pub use statistics::Statistics;
pub(crate) use stream::{OpenStream, Stream, Task};

use crate::error::Result;

/// A place to run kernels and keep views: one thread, a thread pool, or a stream of a GPU.
///
/// Clones share the stream.
#[derive(Clone)]
pub struct Space {
    executor: Executor,
    observer: Option<Arc<Observer>>,
    recording: Option<Arc<Recording>>,
    rehearsal: Option<Arc<rehearsal::Rehearsal>>,
}

#[derive(Clone)]
pub(crate) enum Executor {
    Host(Host),
    Gpu(Arc<OpenStream>),
}

impl Executor {
    fn on(device: Arc<device::Device>, lent: Option<(driver::Handle, Keeper)>) -> Result<Self> {
        Ok(Self::Gpu(Arc::new(OpenStream(Stream::new(device, lent)?))))
    }
}

impl Space {
    fn new(executor: Executor) -> Self {
        Self { executor, observer: Observer::from_environment(), recording: None, rehearsal: None }
    }

    /// The calling thread.
    pub fn serial() -> Self {
        Self::new(Executor::Host(Host::Serial))
    }

    /// The rayon pool that the caller is in, or else rayon's global pool.
    pub fn threads() -> Self {
        Self::new(Executor::Host(Host::Current))
    }

    /// A rayon pool of the caller's own.
    pub fn threads_in(pool: Arc<rayon::ThreadPool>) -> Self {
        Self::new(Executor::Host(Host::in_pool(pool)))
    }

    /// A space on the same device whose work may overlap with this one's. A graph's branches overlap
    /// anyway, so it gives itself.
    pub fn new_stream(&self) -> Result<Self> {
        if self.recording().is_some() {
            return Ok(self.clone());
        }
        let executor = match &self.executor {
            Executor::Gpu(open) => Executor::on(open.0.device().clone(), None)?,
            host => host.clone(),
        };
        Ok(Self { executor, ..self.clone() })
    }

    /// This space, but showing `show` the GPU source of each distinct kernel that it launches.
    pub fn with_source_hook(&self, show: impl Fn(&KernelSource) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(Observer::showing(show))), ..self.clone() }
    }

    /// Waits for all work launched on this space, and returns the first error of a kernel.
    pub fn fence(&self) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.fence())
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.stream().is_some()
    }

    /// The hardware behind this space, in words.
    pub fn description(&self) -> String {
        match &self.executor {
            Executor::Host(host) => host.description(),
            Executor::Gpu(open) => {
                let Properties { model, architecture, .. } = open.0.device().properties();
                format!("{model} ({architecture})")
            }
        }
    }

    /// Counts of the costly things that this space has done.
    pub fn statistics(&self) -> Statistics {
        self.stream().map(|stream| *stream.statistics()).unwrap_or_default()
    }

    /// Gives the memory that the device's pools hold for reuse back to the system.
    pub fn release_memory(&self) -> Result<()> {
        spares::release();
        self.stream().map_or(Ok(()), |stream| stream.device().release_memory())
    }

    pub(crate) fn executor(&self) -> &Executor {
        &self.executor
    }

    pub(crate) fn stream(&self) -> Option<&Arc<Stream>> {
        match &self.executor {
            Executor::Gpu(open) => Some(&open.0),
            Executor::Host(_) => None,
        }
    }

    pub(crate) fn observer(&self) -> Option<&Observer> {
        self.observer.as_deref()
    }

    /// Whether an algorithm takes its form for a GPU, which is also the one that an observer is after.
    pub(crate) fn wants_gpu_kernels(&self) -> bool {
        self.is_gpu() || self.observer.is_some()
    }

    /// Of its GPU. A CPU that runs a GPU's kernels stands for a very small one.
    pub(crate) fn multiprocessors(&self) -> usize {
        self.stream().map_or(2, |stream| stream.device().properties().multiprocessors)
    }

    /// What a team can have on its GPU.
    pub(crate) fn shared_bytes(&self) -> usize {
        self.stream().map_or(64 << 10, |stream| stream.device().properties().shared_bytes)
    }

    /// The memory that this space's kernels reach.
    pub(crate) fn residence(&self) -> Residence<'_> {
        self.recording().map_or_else(|| self.memory(), |recording| Residence::Graph(recording.id))
    }

    /// The same, also of a space that records.
    pub(crate) fn memory(&self) -> Residence<'_> {
        self.stream().map_or(Residence::Host, |stream| Residence::Device(stream.device().name()))
    }
}

/// The name that [`Space::named`] takes.
impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match &self.executor {
            Executor::Host(Host::Serial) => "serial",
            Executor::Host(_) => "threads",
            Executor::Gpu(open) => open.0.device().name(),
        })
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Space({self})")
    }
}
