//! The labelled memory behind a view.

use std::{
    alloc::{self, Layout},
    fmt,
    mem::MaybeUninit,
    slice,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use memmap2::MmapMut;
use rayon::prelude::*;

use super::{Access, Binding, Keeper, Memory, Space, Task, Touch, pool::Lease, spares};
use crate::{
    error::{Error, ErrorKind, Result},
    profile::{Held, Place},
};

const HUGE_PAGE: usize = 2 << 20;

/// Whose kernels can reach some memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Residence<'a> {
    Host,
    Device(&'a str),
    /// Only the replays of the graph with this number.
    Graph(u64),
}

impl fmt::Display for Residence<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => out.write_str("host memory"),
            Self::Device(name) => write!(out, "the memory of {name}"),
            Self::Graph(_) => out.write_str("a graph"),
        }
    }
}

pub struct Allocation {
    label: Arc<str>,
    /// Where the library's own kernels on this memory run.
    space: Space,
    address: usize,
    backing: Backing,
    /// A lease counts for itself.
    _held: Option<Held>,
}

enum Backing {
    Heap(Layout),
    Mapping(#[allow(dead_code, reason = "held to be unmapped")] MmapMut),
    /// A mapping that is kept for the next of its kind. It is `None` only while it is dropped.
    Spare(Option<MmapMut>),
    /// With the GPU space that it was leased for.
    Pooled(Lease, Space),
    /// None: it is a graph's handle.
    Bound(Binding),
}

impl Allocation {
    /// The widest alignment that an element may have; a GPU's allocations have at least this.
    pub const ALIGNMENT: usize = 128;

    /// Zeroed memory that the kernels of `space` can reach.
    #[track_caller]
    pub fn zeroed(space: &Space, label: &str, bytes: usize) -> Result<Arc<Self>> {
        let allocation = Self::unspecified(space, label, bytes)?;
        if let Some(stream) = space.stream().filter(|_| bytes > 0 && space.recording().is_none()) {
            let touch = allocation.touch(Access::Write);
            // SAFETY: the task writes this allocation alone.
            unsafe {
                stream.submit(Task::Zero { to: allocation.address(), bytes }, touch.as_slice())
            }?;
        }
        Ok(allocation)
    }

    /// Like [`Self::zeroed`], but on a GPU the caller must write every element before any is read.
    #[track_caller]
    pub fn unspecified(space: &Space, label: &str, bytes: usize) -> Result<Arc<Self>> {
        match space.stream() {
            _ if space.recording().is_some() => {
                let own = Self::zeroed(&space.running(), label, bytes)?;
                space.handle(label, own.address(), true, Some(own)).map_err(Error::at_caller())
            }
            Some(_) => Self::pooled(space, space.clone(), Memory::Device, label, bytes),
            None => Self::on_host(space, label, bytes),
        }
    }

    /// For a temporary, of which every element is written before it is read, on the host too.
    #[track_caller]
    pub fn spare(space: &Space, label: &str, bytes: usize) -> Result<Arc<Self>> {
        if space.is_gpu() || space.recording().is_some() || bytes < HUGE_PAGE {
            return Self::unspecified(space, label, bytes);
        }
        let mut mapping = spares::take(bytes, map)
            .ok_or_else(|| no_room(label, bytes))
            .map_err(Error::at_caller())?;
        let (address, backing) = (mapping.as_mut_ptr() as usize, Backing::Spare(Some(mapping)));
        Ok(Self::held_on_host(space, label, address, backing, bytes))
    }

    /// Host memory that `space` can copy to and from at full speed. Zeroed, unless the caller
    /// promises to write every element before any is read.
    #[track_caller]
    pub fn mirror(space: &Space, label: &str, bytes: usize, zeroed: bool) -> Result<Arc<Self>> {
        space.refuse_recording(|| {
            format!("view {label:?} is a graph's handle; ask the built graph for its elements")
        })?;
        if !space.is_gpu() {
            return Self::on_host(space, label, bytes);
        }
        let allocation = Self::pooled(space, Space::threads(), Memory::Pinned, label, bytes)?;
        if zeroed {
            // SAFETY: the lease is this large, and no queued work uses it.
            let memory = unsafe { slice::from_raw_parts_mut(allocation.address().cast(), bytes) };
            memory.par_chunks_mut(HUGE_PAGE).for_each(|piece| piece.fill(MaybeUninit::new(0_u8)));
        }
        Ok(allocation)
    }

    /// Zeroed memory of the same kind and label.
    #[track_caller]
    pub fn zeroed_like(&self, bytes: usize) -> Result<Arc<Self>> {
        self.space.refuse_recording(|| {
            format!("view {:?} is a graph's handle, and keeps its extents", self.label)
        })?;
        match &self.backing {
            Backing::Pooled(lease, gpu) if lease.is_pinned() => {
                Self::mirror(gpu, &self.label, bytes, true)
            }
            _ => Self::zeroed(&self.space, &self.label, bytes),
        }
    }

    #[track_caller]
    fn pooled(
        gpu: &Space,
        space: Space,
        memory: Memory,
        label: &str,
        bytes: usize,
    ) -> Result<Arc<Self>> {
        let (stream, caller) =
            (gpu.stream().expect("the caller saw a GPU"), std::panic::Location::caller());
        let lease = stream
            .lease(memory, bytes, &|| format!("view {label:?}"))
            .map_err(|error| error.at(caller.file(), caller.line()))?;
        Ok(Self::leased(gpu, space, label, lease))
    }

    fn leased(gpu: &Space, space: Space, label: &str, lease: Lease) -> Arc<Self> {
        let (address, backing) = (lease.address() as usize, Backing::Pooled(lease, gpu.clone()));
        Arc::new(Self { label: label.into(), space, address, backing, _held: None })
    }

    /// Memory of the GPU `space` that another library owns, and that lives as long as `keeper`.
    pub fn adopted(space: &Space, label: &str, address: *mut u8, keeper: Keeper) -> Arc<Self> {
        let pool = space.stream().expect("the caller saw a GPU").device().pool(Memory::Device);
        Self::leased(space, space.clone(), label, pool.adopt(address as usize, keeper))
    }

    #[track_caller]
    fn on_host(space: &Space, label: &str, bytes: usize) -> Result<Arc<Self>> {
        /// Arrays that all start on a page boundary would compete for the same cache sets.
        const STAGGER: usize = 9 * Allocation::ALIGNMENT;
        static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

        let found = if bytes < HUGE_PAGE {
            let layout =
                Layout::from_size_align(bytes.max(1), Self::ALIGNMENT).expect("the size is small");
            // SAFETY: the size is not zero.
            let address = unsafe { alloc::alloc_zeroed(layout) };
            (!address.is_null()).then_some((address as usize, Backing::Heap(layout)))
        } else {
            let shift = MAPPINGS.fetch_add(1, Ordering::Relaxed) % 16 * STAGGER;
            map(bytes + shift).map(|mut mapping| {
                (mapping.as_mut_ptr() as usize + shift, Backing::Mapping(mapping))
            })
        };
        let (address, backing) =
            found.ok_or_else(|| no_room(label, bytes)).map_err(Error::at_caller())?;
        Ok(Self::held_on_host(space, label, address, backing, bytes))
    }

    fn held_on_host(
        space: &Space,
        label: &str,
        address: usize,
        backing: Backing,
        bytes: usize,
    ) -> Arc<Self> {
        let _held = Some(Held::new(Place::Host, bytes));
        Arc::new(Self { label: label.into(), space: space.clone(), address, backing, _held })
    }

    pub(super) fn standing_for(
        space: &Space,
        label: &str,
        address: *mut u8,
        binding: Binding,
    ) -> Arc<Self> {
        Arc::new(Self {
            label: label.into(),
            space: space.clone(),
            address: address as usize,
            backing: Backing::Bound(binding),
            _held: None,
        })
    }

    pub fn binding(&self) -> Option<Binding> {
        if let Backing::Bound(binding) = self.backing { Some(binding) } else { None }
    }

    /// A kernel knows a label by its address.
    pub fn shared_label(&self) -> &Arc<str> {
        &self.label
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }

    /// What a task lists to use this memory, if a GPU can reach it.
    pub fn touch(&self, access: Access) -> Option<Touch<'_>> {
        match &self.backing {
            Backing::Pooled(lease, _) => Some(Touch { lease, access, label: Some(&self.label) }),
            _ => None,
        }
    }

    /// Waits for the queued copies that stand in the host's way.
    pub fn wait(&self, access: Access) -> Result<()> {
        self.touch(access).map_or(Ok(()), |touch| touch.lease.history().wait(access))
    }

    /// Waits for all queued copies, and leaves a failed kernel for a later call to report.
    pub fn settle(&self) -> Result<()> {
        let settle = |touch: Touch<'_>| touch.lease.history().settle(Access::Write).map(drop);
        self.touch(Access::Write).map_or(Ok(()), settle)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match &mut self.backing {
            // SAFETY: `on_host` allocated this address with this layout.
            Backing::Heap(layout) => unsafe { alloc::dealloc(self.address as *mut u8, *layout) },
            Backing::Spare(mapping) => mapping.take().into_iter().for_each(spares::keep),
            _ => {}
        }
    }
}

fn map(bytes: usize) -> Option<MmapMut> {
    let anew = |_| {
        spares::release();
        MmapMut::map_anon(bytes)
    };
    let mapping = MmapMut::map_anon(bytes).or_else(anew).ok()?;
    #[cfg(target_os = "linux")]
    let _ = mapping.advise(memmap2::Advice::HugePage);
    Some(mapping)
}

fn no_room(label: &str, bytes: usize) -> Error {
    let message = format!("no room on the host for the {bytes} bytes of view {label:?}");
    Error::unplaced(ErrorKind::OutOfMemory, message)
}
