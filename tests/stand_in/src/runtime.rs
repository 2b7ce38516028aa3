//! The calls of libamdhip64 that sokko makes, with the checks that ROCm's source makes.

use std::{
    env,
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    slice,
};

use cubecl_hip_sys::{
    hipDeviceProp_tR0600, hipError_t,
    hipError_t_hipErrorInvalidConfiguration as INVALID_CONFIGURATION,
    hipError_t_hipErrorInvalidDevice as INVALID_DEVICE,
    hipError_t_hipErrorInvalidHandle as INVALID_HANDLE,
    hipError_t_hipErrorInvalidImage as INVALID_IMAGE,
    hipError_t_hipErrorInvalidValue as INVALID_VALUE,
    hipError_t_hipErrorLaunchFailure as LAUNCH_FAILURE, hipError_t_hipErrorNotFound as NOT_FOUND,
    hipError_t_hipErrorNotReady as NOT_READY, hipError_t_hipErrorOutOfMemory as OUT_OF_MEMORY,
    hipHostMallocCoherent, hipMemcpyKind_hipMemcpyDefault,
};
use parking_lot::Mutex;

use crate::{
    block::Entry,
    compiler,
    queues::{Device, Memory, Stream, Task},
};

/// As in device.hpp.
const SHARED_BYTES: u32 = 64 << 10;

pub static DEVICE: Mutex<Device> = Mutex::new(Device::new());

/// Defines calls whose body has the device, and fails with `Err(status)`.
macro_rules! calls {
    ($(fn $name:ident($device:pat $(, $parameter:ident: $ty:ty)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::redundant_closure_call)]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> hipError_t {
            use cubecl_hip_sys::{hipError_t_hipErrorLaunchFailure, hipError_t_hipErrorOutOfMemory};

            if crate::failures::is_due(stringify!($name)) {
                return if stringify!($name).ends_with("Malloc") { hipError_t_hipErrorOutOfMemory } else { hipError_t_hipErrorLaunchFailure };
            }
            let outcome: Result<(), hipError_t> = (|$device: &mut Device| unsafe { $body })(&mut crate::runtime::DEVICE.lock());
            outcome.err().unwrap_or(0)
        }
    )*};
}
pub(crate) use calls;

pub fn require(condition: bool, otherwise: hipError_t) -> Result<(), hipError_t> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The task keeps a copy of the parameters.
pub unsafe fn launch(
    entry: *const Entry,
    blocks: [u32; 3],
    threads: [u32; 3],
    shared_bytes: u32,
    parameter_list: *const c_void,
    extra: *const [usize; 5],
) -> Result<Task, hipError_t> {
    let ([blocks @ 1..=u32::MAX, 1, 1], [threads, 1, 1], ..=SHARED_BYTES) =
        (blocks, threads, shared_bytes)
    else {
        return Err(INVALID_VALUE);
    };
    require(
        (1..=1024).contains(&threads) && blocks.checked_mul(threads).is_some(),
        INVALID_CONFIGURATION,
    )?;
    let (Some(&entry), true, Some(&[1, buffer, 2, bytes, 3])) =
        (unsafe { (entry.as_ref(), parameter_list.is_null(), extra.as_ref()) })
    else {
        return Err(INVALID_VALUE);
    };
    let parameters =
        unsafe { slice::from_raw_parts(buffer as *const u8, *(bytes as *const usize)) };
    require(parameters.len() == entry.parameter_bytes, INVALID_VALUE)?;
    Ok(Task::Launch { entry, blocks, threads, parameters: parameters.to_vec() })
}

calls! {
    fn hipGetDeviceCount(_, count: *mut c_int) {
        count.write(2);
        Ok(())
    }

    fn hipSetDevice(_, index: c_int) {
        require((0..2).contains(&index), INVALID_DEVICE)
    }

    // The version keys sokko's cache, so it changes with what this compiles kernels with.
    fn hipRuntimeGetVersion(_, version: *mut c_int) {
        let mut hasher = DefaultHasher::new();
        (compiler::DEVICE_HEADER, compiler::FLAGS).hash(&mut hasher);
        version.write(-c_int::from(hasher.finish() as u16));
        Ok(())
    }

    fn hipGetDevicePropertiesR0600(_, properties: *mut hipDeviceProp_tR0600, index: c_int) {
        let architecture = env::var("STAND_IN_ARCHITECTURE").map_err(|_| INVALID_DEVICE)? + ":sramecc+:xnack-";
        properties.write_bytes(0, 1);
        for (field, text) in [(&mut (*properties).name, "HIP stand-in"), (&mut (*properties).gcnArchName, &architecture)] {
            field.iter_mut().zip(text.bytes()).for_each(|(letter, byte)| *letter = byte as c_char);
        }
        (*properties).multiProcessorCount = 2;
        (*properties).warpSize = if architecture.starts_with("gfx9") { 64 } else { 32 };
        (*properties).sharedMemPerBlock = SHARED_BYTES as usize;
        require((0..2).contains(&index), INVALID_DEVICE)
    }

    fn hipMalloc(device, address: *mut *mut u8, bytes: usize) {
        device.allocate(Memory::Device, bytes).map(|made| address.write(made)).ok_or(OUT_OF_MEMORY)
    }

    fn hipHostMalloc(device, address: *mut *mut u8, bytes: usize, flags: c_uint) {
        require(flags & hipHostMallocCoherent != 0, INVALID_VALUE)?;
        device.allocate(Memory::Pinned, bytes).map(|made| address.write(made)).ok_or(OUT_OF_MEMORY)
    }

    fn hipFree(device, address: usize) {
        device.free(Memory::Device, address).ok_or(INVALID_VALUE)
    }

    fn hipHostFree(device, address: usize) {
        device.free(Memory::Pinned, address).ok_or(INVALID_VALUE)
    }

    fn hipStreamCreateWithFlags(device, stream: *mut usize, _flags: c_uint) {
        stream.write(device.new_handle());
        device.streams.insert(*stream, Stream::default());
        Ok(())
    }

    fn hipStreamDestroy(device, stream: usize) {
        device.run((stream, usize::MAX));
        device.streams.remove(&stream).map(drop).ok_or(INVALID_HANDLE)
    }

    fn hipStreamSynchronize(device, stream: usize) {
        device.end_of(stream).map(|end| device.run(end)).ok_or(INVALID_HANDLE)
    }

    // Polling counts as waiting, but is always told "not yet" first.
    fn hipStreamQuery(device, stream: usize) {
        let was_idle = device.is_idle(stream).ok_or(INVALID_HANDLE)?;
        device.run((stream, usize::MAX));
        require(was_idle, NOT_READY)
    }

    fn hipEventCreateWithFlags(device, event: *mut usize, _flags: c_uint) {
        event.write(device.new_handle());
        device.events.insert(*event, None);
        Ok(())
    }

    fn hipEventDestroy(device, event: usize) {
        device.events.remove(&event).map(drop).ok_or(INVALID_HANDLE)
    }

    fn hipEventRecord(device, event: usize, stream: usize) {
        let end = device.end_of(stream).ok_or(INVALID_HANDLE)?;
        device.events.get_mut(&event).map(|mark| *mark = Some(end)).ok_or(INVALID_HANDLE)
    }

    fn hipEventSynchronize(device, event: usize) {
        let mark = *device.events.get(&event).ok_or(INVALID_HANDLE)?;
        mark.into_iter().for_each(|mark| device.run(mark));
        Ok(())
    }

    fn hipStreamWaitEvent(device, stream: usize, event: usize, flags: c_uint) {
        require(flags == 0, INVALID_VALUE)?;
        let mark = *device.events.get(&event).ok_or(INVALID_HANDLE)?;
        mark.map_or(Some(()), |mark| device.enqueue(stream, Task::Wait(mark))).ok_or(INVALID_HANDLE)
    }

    // HIP would take pageable memory too, which sokko must never hand to a queued copy.
    fn hipMemcpyAsync(device, to: usize, from: usize, bytes: usize, kind: c_uint, stream: usize) {
        require(kind == hipMemcpyKind_hipMemcpyDefault && device.holds(to, bytes) && device.holds(from, bytes), INVALID_VALUE)?;
        device.enqueue(stream, Task::Copy { to, from, bytes }).ok_or(INVALID_HANDLE)
    }

    fn hipMemsetAsync(device, to: usize, value: c_int, bytes: usize, stream: usize) {
        require(device.holds(to, bytes), INVALID_VALUE)?;
        device.enqueue(stream, Task::Set { to, value: value as u8, bytes }).ok_or(INVALID_HANDLE)
    }

    fn hipModuleLoadData(device, module: *mut usize, image: *const u8) {
        let mut file = tempfile::NamedTempFile::new().map_err(|_| INVALID_IMAGE)?;
        file.write_all(compiler::shared_object(image)).map_err(|_| INVALID_IMAGE)?;
        let library = libloading::Library::new(file.path()).map_err(|_| INVALID_IMAGE)?;
        module.write(device.new_handle());
        device.modules.insert(*module, library);
        Ok(())
    }

    fn hipModuleUnload(device, module: usize) {
        device.modules.remove(&module).map(drop).ok_or(INVALID_HANDLE)
    }

    fn hipModuleGetFunction(device, function: *mut *const Entry, module: usize, name: *const c_char) {
        let symbol = format!("{}_entry", CStr::from_ptr(name).to_string_lossy());
        let entry = device.modules.get(&module).ok_or(INVALID_HANDLE)?.get(&symbol).map_err(|_| NOT_FOUND)?;
        function.write(*entry);
        Ok(())
    }

    fn hipModuleLaunchKernel(
        device, entry: *const Entry, blocks: u32, blocks_y: u32, blocks_z: u32, threads: u32, threads_y: u32, threads_z: u32,
        shared_bytes: u32, stream: usize, parameter_list: *const c_void, extra: *const [usize; 5]
    ) {
        let task = launch(entry, [blocks, blocks_y, blocks_z], [threads, threads_y, threads_z], shared_bytes, parameter_list, extra)?;
        device.enqueue(stream, task).ok_or(INVALID_HANDLE)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorName(status: hipError_t) -> *const c_char {
    match status {
        LAUNCH_FAILURE => c"hipErrorLaunchFailure",
        INVALID_VALUE => c"hipErrorInvalidValue",
        INVALID_HANDLE => c"hipErrorInvalidHandle",
        _ => c"hipErrorUnknown",
    }
    .as_ptr()
}

/// The allocations, streams, events and graphs that exist.
#[unsafe(no_mangle)]
pub extern "C" fn stand_in_live_objects() -> usize {
    DEVICE.lock().live_objects()
}
