//! All that sokko asks of a GPU vendor.

use std::ffi::{CStr, c_void};

use super::compiler::Compiler;
use crate::error::Result;

/// Threads in every block but a team's; `BLOCK_THREADS` in `kernels/types.hpp`.
pub const BLOCK_THREADS: usize = 256;

/// A stream, event, function, graph or node of the vendor's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(pub usize);

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// Beyond what the kernel declares itself.
    pub shared_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub handle: Handle,
    /// Whether it calls `await_earlier_kernels`, so that it may be started before they have ended.
    pub may_start_early: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Device,
    /// Page-locked host memory, which the device reaches at the same address.
    Pinned,
}

pub struct Properties {
    pub model: String,
    pub architecture: String,
    pub multiprocessors: usize,
    pub warp_width: usize,
    /// The most shared memory that one block can have.
    pub shared_bytes: usize,
    /// The most blocks of [`BLOCK_THREADS`] in one launch.
    pub max_blocks: usize,
}

pub trait Vendor: Sync {
    /// What its spaces are called.
    fn name(&self) -> &'static str;

    /// Exists where the operating system has one of its GPUs.
    fn device_file(&self) -> &'static str;

    /// Fails if its libraries are missing or broken.
    fn device_count(&self) -> Result<usize>;

    fn open(&self, index: usize) -> Result<(Box<dyn Driver>, Properties)>;

    fn compiler(&self) -> &'static dyn Compiler;
}

/// One device. Its methods may be called from any thread.
///
/// Those that are `unsafe` need handles that this driver made and has not destroyed, and memory
/// that stays valid until the stream has finished with it.
pub trait Driver: GraphDriver + Send + Sync {
    /// Makes it the current device of this thread.
    fn enter(&self) -> Result<()>;

    /// Gives `None` if memory has run out.
    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<*mut u8>>;
    unsafe fn free(&self, memory: Memory, address: *mut u8) -> Result<()>;

    fn create_stream(&self) -> Result<Handle>;
    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()>;
    unsafe fn synchronise(&self, stream: Handle) -> Result<()>;
    unsafe fn is_idle(&self, stream: Handle) -> Result<bool>;

    fn create_event(&self) -> Result<Handle>;
    unsafe fn destroy_event(&self, event: Handle) -> Result<()>;
    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()>;
    unsafe fn wait_on_stream(&self, stream: Handle, event: Handle) -> Result<()>;
    unsafe fn wait_on_host(&self, event: Handle) -> Result<()>;

    unsafe fn copy(&self, stream: Handle, to: *mut u8, from: *const u8, bytes: usize)
    -> Result<()>;
    unsafe fn zero(&self, stream: Handle, to: *mut u8, bytes: usize) -> Result<()>;

    /// The module stays loaded for the life of the process.
    unsafe fn load(&self, binary: &[u8], entry: &CStr) -> Result<Handle>;
    /// `parameters` is laid out as a C struct of the function's parameters.
    unsafe fn launch(
        &self,
        stream: Handle,
        function: Function,
        grid: Grid,
        parameters: &[u8],
    ) -> Result<()>;
}

pub enum GraphNode<'a> {
    Join,
    Zero {
        to: *mut u8,
        bytes: usize,
    },
    /// `follows_kernel` if its one dependency is a kernel, which it may then overlap.
    Launch {
        function: Function,
        grid: Grid,
        parameters: &'a [u8],
        follows_kernel: bool,
    },
    /// A copy of this graph.
    Child(Handle),
}

/// A [`Driver`]'s graphs, under the same contract. One graph is used by one thread at a time.
pub trait GraphDriver {
    fn create_graph(&self) -> Result<Handle>;
    unsafe fn destroy_graph(&self, graph: Handle) -> Result<()>;
    /// `after` names no node twice.
    unsafe fn add_node(
        &self,
        graph: Handle,
        node: GraphNode<'_>,
        after: &[Handle],
    ) -> Result<Handle>;

    /// Whether the next two methods exist.
    fn has_conditional_nodes(&self) -> bool {
        false
    }

    unsafe fn create_condition(&self, _graph: Handle) -> Result<u64> {
        unreachable!("this driver has no conditional nodes")
    }

    /// Gives the node and its empty body.
    unsafe fn add_while(
        &self,
        _graph: Handle,
        _condition: u64,
        _after: Handle,
    ) -> Result<(Handle, Handle)> {
        unreachable!("this driver has no conditional nodes")
    }

    unsafe fn begin_capture(&self, stream: Handle) -> Result<()>;
    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle>;

    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle>;
    unsafe fn destroy_executable(&self, executable: Handle) -> Result<()>;
    unsafe fn replay(&self, stream: Handle, executable: Handle) -> Result<()>;
}

/// The `extra` list through which a launch takes its parameters as one buffer. The vendors agree on
/// its markers, all but the last.
pub fn launch_extra(parameters: &[u8], bytes: &usize, end: usize) -> [*mut c_void; 5] {
    const BUFFER_POINTER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    [
        BUFFER_POINTER as _,
        parameters.as_ptr() as _,
        BUFFER_SIZE as _,
        std::ptr::from_ref(bytes) as _,
        end as _,
    ]
}
