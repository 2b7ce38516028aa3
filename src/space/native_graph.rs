//! A graph of the vendor's, made of the same tasks that a stream runs.

use std::{ffi::c_void, sync::Arc};

use super::{
    Generated, Grid, KernelKey, KernelSource, Stream, Task,
    driver::{GraphNode, Handle},
    fault::CONTROL_WORDS,
};
use crate::error::Result;

/// A node of a [`NativeGraph`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NativeNode {
    handle: usize,
    is_kernel: bool,
}

pub struct NativeGraph {
    stream: Arc<Stream>,
    graph: Handle,
    /// The body of a loop belongs to its node.
    is_owned: bool,
    executable: Option<Handle>,
}

// SAFETY: (each call of the driver) the handles are this graph's own or its stream's, and alive.
#[allow(clippy::undocumented_unsafe_blocks)]
impl NativeGraph {
    pub fn new(stream: &Arc<Stream>) -> Result<Self> {
        Ok(Self::of(stream, stream.device().driver().create_graph()?))
    }

    fn of(stream: &Arc<Stream>, graph: Handle) -> Self {
        Self { stream: stream.clone(), graph, is_owned: true, executable: None }
    }

    /// What `enqueue` puts on the stream that it is given, which runs none of it.
    pub fn capture(
        stream: &Arc<Stream>,
        enqueue: impl FnOnce(*mut c_void) -> Result<()>,
    ) -> Result<Self> {
        let driver = stream.device().driver();
        let capturing = driver.create_stream()?;
        let captured = unsafe { driver.begin_capture(capturing) }.and_then(|()| {
            let enqueued = enqueue(capturing.0 as _);
            let graph =
                unsafe { driver.end_capture(capturing) }.map(|graph| Self::of(stream, graph));
            enqueued.and(graph)
        });
        unsafe { driver.destroy_stream(capturing) }.and(captured)
    }

    pub fn can_loop(stream: &Stream) -> bool {
        stream.device().driver().has_conditional_nodes()
    }

    /// # Safety
    /// The task's memory is valid whenever the graph runs, and its other uses are ordered by edges.
    pub unsafe fn add_task(&self, task: Task<'_>, after: &[NativeNode]) -> Result<NativeNode> {
        match task {
            Task::Launch { kernel, grid, parameters } => {
                self.stream.faults.write_control(kernel, 0, parameters);
                let follows_kernel = matches!(after, [only] if only.is_kernel);
                self.add(
                    GraphNode::Launch {
                        function: kernel.function,
                        grid,
                        parameters,
                        follows_kernel,
                    },
                    after,
                )
            }
            Task::Zero { to, bytes } => self.add(GraphNode::Zero { to, bytes }, after),
            Task::Copy { .. } | Task::Replay(_) | Task::Native { .. } | Task::Mark => {
                unreachable!("a recorded launch has no such task")
            }
        }
    }

    pub fn add_join(&self, after: &[NativeNode]) -> Result<NativeNode> {
        self.add(GraphNode::Join, after)
    }

    pub fn add_child(&self, child: &Self, after: &[NativeNode]) -> Result<NativeNode> {
        self.add(GraphNode::Child(child.graph), after)
    }

    fn add(&self, node: GraphNode<'_>, after: &[NativeNode]) -> Result<NativeNode> {
        let is_kernel = matches!(node, GraphNode::Launch { .. });
        let after: Vec<_> = after.iter().map(|node| Handle(node.handle)).collect();
        let Handle(handle) =
            unsafe { self.stream.device().driver().add_node(self.graph, node, &after) }?;
        Ok(NativeNode { handle, is_kernel })
    }

    /// Repeats what `fill` adds until `is_done` holds or a kernel fails. `fill` gives its last nodes.
    ///
    /// # Safety
    /// [`Self::can_loop`] holds, and `is_done` is as a task's memory.
    pub unsafe fn add_loop(
        &self,
        is_done: *const bool,
        after: &[NativeNode],
        fill: impl FnOnce(&Self) -> Result<Vec<NativeNode>>,
    ) -> Result<NativeNode> {
        let driver = self.stream.device().driver();
        let condition = unsafe { driver.create_condition(self.graph) }?;
        let kernel = self.stream.kernel(&KernelKey::new(), || {
            let code = "#include \"loop.hpp\"\n".to_owned();
            Ok(Generated::plain(KernelSource {
                entry: "decide_loop".to_owned(),
                code,
                fast_math: false,
            }))
        })?;
        let decide = |graph: &Self, is_done: *const bool, after: &[NativeNode]| {
            let words = [&[0; CONTROL_WORDS][..], &[condition, is_done as u64]].concat();
            let mut parameters: Vec<_> = words.into_iter().flat_map(u64::to_le_bytes).collect();
            let grid = Grid { blocks: [1; 3], threads: [1; 3], shared_bytes: 0 };
            unsafe {
                graph.add_task(Task::Launch { kernel, grid, parameters: &mut parameters }, after)
            }
        };

        let start = decide(self, std::ptr::null(), after)?;
        let (Handle(handle), body) =
            unsafe { driver.add_while(self.graph, condition, Handle(start.handle)) }?;
        let body =
            Self { stream: self.stream.clone(), graph: body, is_owned: false, executable: None };
        decide(&body, is_done, &fill(&body)?)?;
        Ok(NativeNode { handle, is_kernel: false })
    }

    pub fn instantiate(&mut self) -> Result<()> {
        self.executable = Some(unsafe { self.stream.device().driver().instantiate(self.graph) }?);
        Ok(())
    }

    pub(super) fn executable(&self) -> Handle {
        self.executable.expect("a graph is instantiated before it is replayed")
    }

    /// The graph and its executable.
    pub fn handles(&self) -> [*mut c_void; 2] {
        [self.graph, self.executable()].map(|handle| handle.0 as _)
    }
}

impl Drop for NativeGraph {
    fn drop(&mut self) {
        let driver = self.stream.device().driver();
        if let Some(executable) = self.executable {
            // The nodes' scratch is freed next, and no history knows of its use.
            let _ = self.stream.synchronise();
            // SAFETY: this is the handle's only owner.
            let _ = unsafe { driver.destroy_executable(executable) };
        }
        if self.is_owned {
            // SAFETY: as above.
            let _ = unsafe { driver.destroy_graph(self.graph) };
        }
    }
}
