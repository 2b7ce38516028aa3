//! HIP's explicit graph calls.

use std::ptr::null_mut;

use cubecl_hip_sys as sys;

use super::{LAUNCH_PARAM_END, Ordinal};
use crate::{
    error::Result,
    space::driver::{GraphDriver, GraphNode, Handle, launch_extra},
};

// Each call below is sound under the contract of `GraphDriver`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl GraphDriver for Ordinal {
    fn create_graph(&self) -> Result<Handle> {
        self.make(|graph| unsafe { sys::hipGraphCreate(graph, 0) })
    }

    unsafe fn destroy_graph(&self, graph: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipGraphDestroy(graph.0 as _) })
    }

    unsafe fn add_node(
        &self,
        graph: Handle,
        node: GraphNode<'_>,
        after: &[Handle],
    ) -> Result<Handle> {
        let (graph, earlier, count) = (graph.0 as _, after.as_ptr().cast(), after.len());
        self.make(|made| match node {
            GraphNode::Join => unsafe { sys::hipGraphAddEmptyNode(made, graph, earlier, count) },
            GraphNode::Child(child) => unsafe {
                sys::hipGraphAddChildGraphNode(made, graph, earlier, count, child.0 as _)
            },
            GraphNode::Zero { to, bytes } => {
                let set = sys::hipMemsetParams {
                    dst: to.cast(),
                    elementSize: 1,
                    height: 1,
                    pitch: 0,
                    value: 0,
                    width: bytes,
                };
                unsafe { sys::hipGraphAddMemsetNode(made, graph, earlier, count, &set) }
            }
            GraphNode::Launch { function, grid, parameters, .. } => {
                let bytes = parameters.len();
                let mut extra = launch_extra(parameters, &bytes, LAUNCH_PARAM_END);
                let launch = sys::hipKernelNodeParams {
                    blockDim: sys::dim3 {
                        x: grid.threads[0],
                        y: grid.threads[1],
                        z: grid.threads[2],
                    },
                    extra: extra.as_mut_ptr(),
                    func: function.handle.0 as _,
                    gridDim: sys::dim3 { x: grid.blocks[0], y: grid.blocks[1], z: grid.blocks[2] },
                    kernelParams: null_mut(),
                    sharedMemBytes: grid.shared_bytes,
                };
                unsafe { sys::hipGraphAddKernelNode(made, graph, earlier, count, &launch) }
            }
        })
    }

    unsafe fn begin_capture(&self, stream: Handle) -> Result<()> {
        let mode = sys::hipStreamCaptureMode_hipStreamCaptureModeThreadLocal;
        self.call(|| unsafe { sys::hipStreamBeginCapture(stream.0 as _, mode) })
    }

    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle> {
        self.make(|graph| unsafe { sys::hipStreamEndCapture(stream.0 as _, graph) })
    }

    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle> {
        self.make(|executable| unsafe {
            sys::hipGraphInstantiateWithFlags(executable, graph.0 as _, 0)
        })
    }

    unsafe fn destroy_executable(&self, executable: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipGraphExecDestroy(executable.0 as _) })
    }

    unsafe fn replay(&self, stream: Handle, executable: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipGraphLaunch(executable.0 as _, stream.0 as _) })
    }
}
