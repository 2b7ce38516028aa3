//! NVIDIA's driver, through cudarc's bindings.

mod graphs;
mod nvrtc;

use std::{
    ffi::{CStr, c_void},
    ptr::null_mut,
    sync::LazyLock,
};

use cudarc::driver::{
    DriverError, result,
    sys::{
        self, CUdevice_attribute as Attribute, CUfunction_attribute as FunctionAttribute, CUresult,
    },
};

use super::{
    compiler::Compiler,
    driver::{Driver, Function, Grid, Handle, Memory, Properties, Vendor, launch_extra},
    select::unavailable,
};
use crate::error::{Error, ErrorKind, Result};

pub struct Cuda;

pub fn system(error: DriverError) -> Error {
    let text = error.error_string().map_or("".into(), CStr::to_string_lossy);
    Error::unplaced(ErrorKind::System, format!("CUDA reports {:?}: {text}", error.0))
}

impl Vendor for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn device_file(&self) -> &'static str {
        "/dev/nvidiactl"
    }

    fn device_count(&self) -> Result<usize> {
        // SAFETY: loading the driver's library runs only its own initialisers.
        static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });

        if !*IS_INSTALLED {
            return Err(unavailable(
                "libcuda was not found; install NVIDIA's driver, version 525 or later",
            ));
        }
        match result::init().and_then(|()| result::device::get_count()) {
            Ok(count) => Ok(count as usize),
            Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Ok(0),
            Err(error) => Err(unavailable(format!(
                "NVIDIA's driver did not start ({:?}); reinstall it or reboot",
                error.0
            ))),
        }
    }

    fn open(&self, index: usize) -> Result<(Box<dyn Driver>, Properties)> {
        let device = result::device::get(index as i32).map_err(system)?;
        // SAFETY: `device` came from the driver just now.
        let attribute =
            |which| unsafe { result::device::get_attribute(device, which) }.map_err(system);
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let properties = Properties {
            model: result::device::get_name(device).map_err(system)?,
            architecture: format!("sm_{major}{minor}"),
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                as usize,
            warp_width: attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)? as usize,
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )? as usize,
            max_blocks: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)? as usize,
        };
        // SAFETY: as above. The context is never released, so it stays valid.
        let context = unsafe { result::primary_ctx::retain(device) }.map_err(system)?;
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(system)?;
        Ok((
            Box::new(Context {
                handle: context as usize,
                can_start_early: major >= 9,
                has_edge_data: version >= 12_040,
                shared_bytes: properties.shared_bytes as i32,
            }),
            properties,
        ))
    }

    fn compiler(&self) -> &'static dyn Compiler {
        &nvrtc::Nvrtc
    }
}

/// A device's primary context, which other CUDA libraries in the process share.
struct Context {
    handle: usize,
    /// Programmatic dependent launch came with Hopper.
    can_start_early: bool,
    /// Graphs have programmatic edges and conditional nodes from CUDA 12.4.
    has_edge_data: bool,
    shared_bytes: i32,
}

impl Context {
    fn call<T>(&self, call: impl FnOnce() -> Result<T, DriverError>) -> Result<T> {
        let context = self.handle as sys::CUcontext;
        let enter = |current| match current {
            Some(current) if current == context => Ok(()),
            // SAFETY: the context lives as long as the process.
            _ => unsafe { result::ctx::set_current(context) },
        };
        result::ctx::get_current().and_then(enter).and_then(|()| call()).map_err(system)
    }
}

// Each call below is sound under the contract of `Driver`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Driver for Context {
    fn enter(&self) -> Result<()> {
        self.call(|| Ok(()))
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<*mut u8>> {
        const PINNED: u32 = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;

        self.call(|| {
            let address = match memory {
                Memory::Device => {
                    unsafe { result::malloc_sync(bytes) }.map(|address| address as *mut u8)
                }
                Memory::Pinned => {
                    unsafe { result::malloc_host(bytes, PINNED) }.map(<*mut c_void>::cast)
                }
            };
            match address {
                Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
                other => other.map(Some),
            }
        })
    }

    unsafe fn free(&self, memory: Memory, address: *mut u8) -> Result<()> {
        self.call(|| match memory {
            Memory::Device => unsafe { result::free_sync(address as sys::CUdeviceptr) },
            Memory::Pinned => unsafe { result::free_host(address.cast()) },
        })
    }

    fn create_stream(&self) -> Result<Handle> {
        self.call(|| result::stream::create(result::stream::StreamKind::NonBlocking))
            .map(|stream| Handle(stream as usize))
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        self.call(|| unsafe { result::stream::destroy(stream.0 as _) })
    }

    unsafe fn synchronise(&self, stream: Handle) -> Result<()> {
        self.call(|| unsafe { result::stream::synchronize(stream.0 as _) })
    }

    unsafe fn is_idle(&self, stream: Handle) -> Result<bool> {
        self.call(|| match unsafe { sys::cuStreamQuery(stream.0 as _) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            other => other.result().map(|()| true),
        })
    }

    fn create_event(&self) -> Result<Handle> {
        self.call(|| result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING))
            .map(|event| Handle(event as usize))
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        self.call(|| unsafe { result::event::destroy(event.0 as _) })
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()> {
        self.call(|| unsafe { result::event::record(event.0 as _, stream.0 as _) })
    }

    unsafe fn wait_on_stream(&self, stream: Handle, event: Handle) -> Result<()> {
        let flags = sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
        self.call(|| unsafe { result::stream::wait_event(stream.0 as _, event.0 as _, flags) })
    }

    unsafe fn wait_on_host(&self, event: Handle) -> Result<()> {
        self.call(|| unsafe { result::event::synchronize(event.0 as _) })
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        self.call(|| {
            unsafe { sys::cuMemcpyAsync(to as _, from as _, bytes, stream.0 as _) }.result()
        })
    }

    unsafe fn zero(&self, stream: Handle, to: *mut u8, bytes: usize) -> Result<()> {
        self.call(|| unsafe { result::memset_d8_async(to as _, 0, bytes, stream.0 as _) })
    }

    unsafe fn load(&self, binary: &[u8], entry: &CStr) -> Result<Handle> {
        self.call(|| unsafe {
            let module = result::module::load_data(binary.as_ptr().cast())?;
            // Beyond 48 KiB, a function has only as much shared memory as it has asked for.
            let allow_all_shared = |function| {
                let declared = result::function::get_function_attribute(
                    function,
                    FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                )?;
                let most = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                result::function::set_function_attribute(
                    function,
                    most,
                    self.shared_bytes - declared,
                )
                .map(|()| function)
            };
            result::module::get_function(module, entry.to_owned())
                .and_then(allow_all_shared)
                .inspect_err(|_| _ = result::module::unload(module))
        })
        .map(|function| Handle(function as usize))
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Function,
        grid: Grid,
        parameters: &[u8],
    ) -> Result<()> {
        let bytes = parameters.len();
        let mut extra = launch_extra(parameters, &bytes, 0);
        let mut early: sys::CUlaunchAttribute = unsafe { std::mem::zeroed() };
        early.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        early.value.programmaticStreamSerializationAllowed = 1;

        let configuration = sys::CUlaunchConfig {
            gridDimX: grid.blocks[0],
            gridDimY: grid.blocks[1],
            gridDimZ: grid.blocks[2],
            blockDimX: grid.threads[0],
            blockDimY: grid.threads[1],
            blockDimZ: grid.threads[2],
            sharedMemBytes: grid.shared_bytes,
            hStream: stream.0 as _,
            attrs: &raw mut early,
            numAttrs: u32::from(function.may_start_early && self.can_start_early),
        };
        self.call(|| unsafe {
            sys::cuLaunchKernelEx(
                &configuration,
                function.handle.0 as _,
                null_mut(),
                extra.as_mut_ptr(),
            )
            .result()
        })
    }
}
