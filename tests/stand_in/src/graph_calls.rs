//! The graph calls of libamdhip64. There are no conditional nodes.

use std::{ffi::c_uint, slice, sync::Arc};

use cubecl_hip_sys::{
    hipError_t, hipError_t_hipErrorIllegalState as ILLEGAL_STATE,
    hipError_t_hipErrorInvalidHandle as INVALID_HANDLE,
    hipError_t_hipErrorInvalidValue as INVALID_VALUE, hipKernelNodeParams, hipMemsetParams,
};

use crate::{
    graph::Graph,
    queues::{Device, Task},
    runtime::{calls, launch, require},
};

unsafe fn add(
    device: &mut Device,
    node: *mut usize,
    graph: usize,
    (after, count): (*const usize, usize),
    task: Option<Task>,
) -> Result<(), hipError_t> {
    let after = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(after, count) } };
    let handle = device.new_handle();
    unsafe { node.write(handle) };
    let graph = device.graphs.get_mut(&graph).ok_or(INVALID_VALUE)?;
    graph.add(handle, task, after).ok_or(INVALID_VALUE)
}

calls! {
    fn hipGraphCreate(device, graph: *mut usize, flags: c_uint) {
        require(flags == 0, INVALID_VALUE)?;
        graph.write(device.new_handle());
        device.graphs.insert(*graph, Graph::default());
        Ok(())
    }

    fn hipGraphDestroy(device, graph: usize) {
        device.graphs.remove(&graph).map(drop).ok_or(INVALID_VALUE)
    }

    fn hipGraphAddEmptyNode(device, node: *mut usize, graph: usize, after: *const usize, count: usize) {
        add(device, node, graph, (after, count), None)
    }

    fn hipGraphAddKernelNode(device, node: *mut usize, graph: usize, after: *const usize, count: usize, kernel: &hipKernelNodeParams) {
        let [blocks, threads] = [kernel.gridDim, kernel.blockDim].map(|extents| [extents.x, extents.y, extents.z]);
        let task = launch(kernel.func.cast(), blocks, threads, kernel.sharedMemBytes, kernel.kernelParams.cast(), kernel.extra.cast())?;
        add(device, node, graph, (after, count), Some(task))
    }

    fn hipGraphAddMemsetNode(device, node: *mut usize, graph: usize, after: *const usize, count: usize, set: &hipMemsetParams) {
        require(set.elementSize == 1 && set.height == 1 && set.width > 0 && device.holds(set.dst as usize, set.width), INVALID_VALUE)?;
        add(device, node, graph, (after, count), Some(Task::Set { to: set.dst as usize, value: set.value as u8, bytes: set.width }))
    }

    fn hipGraphAddChildGraphNode(device, node: *mut usize, graph: usize, after: *const usize, count: usize, child: usize) {
        let copy = device.graphs.get(&child).ok_or(INVALID_VALUE)?.clone();
        add(device, node, graph, (after, count), Some(Task::Graph(Arc::new(copy))))
    }

    fn hipGraphInstantiateWithFlags(device, executable: *mut usize, graph: usize, flags: u64) {
        let copy = device.graphs.get(&graph).filter(|_| flags == 0).ok_or(INVALID_VALUE)?.clone();
        executable.write(device.new_handle());
        device.executables.insert(*executable, Arc::new(copy));
        Ok(())
    }

    fn hipGraphExecDestroy(device, executable: usize) {
        device.executables.remove(&executable).map(drop).ok_or(INVALID_VALUE)
    }

    fn hipGraphLaunch(device, executable: usize, stream: usize) {
        let graph = device.executables.get(&executable).ok_or(INVALID_VALUE)?.clone();
        device.enqueue(stream, Task::Graph(graph)).ok_or(INVALID_HANDLE)
    }

    fn hipStreamBeginCapture(device, stream: usize, _mode: c_uint) {
        let captured = &mut device.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?.captured;
        require(captured.replace(Vec::new()).is_none(), ILLEGAL_STATE)
    }

    fn hipStreamEndCapture(device, stream: usize, graph: *mut usize) {
        let tasks = device.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?.captured.take().ok_or(ILLEGAL_STATE)?;
        graph.write(device.new_handle());
        device.graphs.insert(*graph, Graph::chain(tasks));
        Ok(())
    }
}
