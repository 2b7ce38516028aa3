//! CUDA's explicit graph calls.

use std::{mem::zeroed, ptr::null_mut};

use cudarc::driver::sys;

use super::Context;
use crate::{
    error::Result,
    space::driver::{GraphDriver, GraphNode, Handle, launch_extra},
};

impl Context {
    fn make<T>(&self, call: impl FnOnce(*mut *mut T) -> sys::CUresult) -> Result<Handle> {
        let mut made = null_mut();
        self.call(|| call(&raw mut made).result()).map(|()| Handle(made as usize))
    }
}

// Each call below is sound under the contract of `GraphDriver`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl GraphDriver for Context {
    fn create_graph(&self) -> Result<Handle> {
        self.make(|graph| unsafe { sys::cuGraphCreate(graph, 0) })
    }

    unsafe fn destroy_graph(&self, graph: Handle) -> Result<()> {
        self.call(|| unsafe { sys::cuGraphDestroy(graph.0 as _) }.result())
    }

    unsafe fn add_node(
        &self,
        graph: Handle,
        node: GraphNode<'_>,
        after: &[Handle],
    ) -> Result<Handle> {
        let (graph, earlier, count) = (graph.0 as _, after.as_ptr().cast(), after.len());
        match node {
            GraphNode::Join => {
                self.make(|node| unsafe { sys::cuGraphAddEmptyNode(node, graph, earlier, count) })
            }
            GraphNode::Child(child) => self.make(|node| unsafe {
                sys::cuGraphAddChildGraphNode(node, graph, earlier, count, child.0 as _)
            }),
            GraphNode::Zero { to, bytes } => {
                let set = sys::CUDA_MEMSET_NODE_PARAMS {
                    dst: to as _,
                    pitch: 0,
                    value: 0,
                    elementSize: 1,
                    width: bytes,
                    height: 1,
                };
                self.make(|node| unsafe {
                    sys::cuGraphAddMemsetNode(node, graph, earlier, count, &set, self.handle as _)
                })
            }
            GraphNode::Launch { function, grid, parameters, follows_kernel } => {
                let bytes = parameters.len();
                let mut extra = launch_extra(parameters, &bytes, 0);
                let launch = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: function.handle.0 as _,
                    gridDimX: grid.blocks[0],
                    gridDimY: grid.blocks[1],
                    gridDimZ: grid.blocks[2],
                    blockDimX: grid.threads[0],
                    blockDimY: grid.threads[1],
                    blockDimZ: grid.threads[2],
                    sharedMemBytes: grid.shared_bytes,
                    extra: extra.as_mut_ptr(),
                    ..unsafe { zeroed() }
                };
                let is_early = follows_kernel
                    && function.may_start_early
                    && self.can_start_early
                    && self.has_edge_data;
                let full_edges = if is_early { 0 } else { count };
                let node = self.make(|node| unsafe {
                    sys::cuGraphAddKernelNode_v2(node, graph, earlier, full_edges, &launch)
                })?;
                if is_early {
                    let edge = sys::CUgraphEdgeData {
                        from_port: sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
                        type_: sys::CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC
                            as u8,
                        ..unsafe { zeroed() }
                    };
                    self.call(|| {
                        unsafe {
                            sys::cuGraphAddDependencies_v2(graph, earlier, &(node.0 as _), &edge, 1)
                        }
                        .result()
                    })?;
                }
                Ok(node)
            }
        }
    }

    fn has_conditional_nodes(&self) -> bool {
        self.has_edge_data
    }

    unsafe fn create_condition(&self, graph: Handle) -> Result<u64> {
        let mut condition = 0;
        self.call(|| {
            unsafe {
                sys::cuGraphConditionalHandleCreate(
                    &mut condition,
                    graph.0 as _,
                    self.handle as _,
                    0,
                    0,
                )
            }
            .result()
        })?;
        Ok(condition)
    }

    unsafe fn add_while(
        &self,
        graph: Handle,
        condition: u64,
        after: Handle,
    ) -> Result<(Handle, Handle)> {
        let mut parameters: sys::CUgraphNodeParams = unsafe { zeroed() };
        parameters.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
        parameters.__bindgen_anon_1.conditional = sys::CUDA_CONDITIONAL_NODE_PARAMS {
            handle: condition,
            type_: sys::CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
            size: 1,
            phGraph_out: null_mut(),
            ctx: self.handle as _,
        };
        let node = self.make(|node| unsafe {
            sys::cuGraphAddNode_v2(
                node,
                graph.0 as _,
                &(after.0 as _),
                std::ptr::null(),
                1,
                &mut parameters,
            )
        })?;
        Ok((node, Handle(unsafe { *parameters.__bindgen_anon_1.conditional.phGraph_out } as usize)))
    }

    unsafe fn begin_capture(&self, stream: Handle) -> Result<()> {
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        self.call(|| unsafe { sys::cuStreamBeginCapture_v2(stream.0 as _, mode) }.result())
    }

    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle> {
        self.make(|graph| unsafe { sys::cuStreamEndCapture(stream.0 as _, graph) })
    }

    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle> {
        self.make(|executable| unsafe {
            sys::cuGraphInstantiateWithFlags(executable, graph.0 as _, 0)
        })
    }

    unsafe fn destroy_executable(&self, executable: Handle) -> Result<()> {
        self.call(|| unsafe { sys::cuGraphExecDestroy(executable.0 as _) }.result())
    }

    unsafe fn replay(&self, stream: Handle, executable: Handle) -> Result<()> {
        self.call(|| unsafe { sys::cuGraphLaunch(executable.0 as _, stream.0 as _) }.result())
    }
}
