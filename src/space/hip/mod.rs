//! AMD's runtime, through cubecl-hip-sys's bindings.

mod graphs;
mod hiprtc;

use std::{
    ffi::{CStr, c_void},
    mem::MaybeUninit,
    ptr::null_mut,
};

use cubecl_hip_sys as sys;

use super::{
    compiler::Compiler,
    driver::{
        BLOCK_THREADS, Driver, Function, Grid, Handle, Memory, Properties, Vendor, launch_extra,
    },
    select::unavailable,
};
use crate::error::{Error, ErrorKind, Result};

/// `HIP_LAUNCH_PARAM_END`, which unlike CUDA's is not null.
const LAUNCH_PARAM_END: usize = 3;

pub struct Hip;

fn require_libraries() -> Result<()> {
    const MISSING: &str = "libamdhip64 and libhiprtc were not found; install ROCm 6 or later and set ROCM_PATH to its folder";
    if sys::is_available() { Ok(()) } else { Err(unavailable(MISSING)) }
}

fn check(status: sys::hipError_t) -> Result<()> {
    if status == sys::hipError_t_hipSuccess {
        return Ok(());
    }
    // SAFETY: HIP returns a static string for every number.
    let name = unsafe { CStr::from_ptr(sys::hipGetErrorName(status)) }.to_string_lossy();
    Err(Error::unplaced(ErrorKind::System, format!("HIP reports {name}")))
}

impl Vendor for Hip {
    fn name(&self) -> &'static str {
        "hip"
    }

    fn device_file(&self) -> &'static str {
        "/dev/kfd"
    }

    fn device_count(&self) -> Result<usize> {
        require_libraries()?;
        let mut count = 0;
        // SAFETY: it writes one integer.
        match unsafe { sys::hipGetDeviceCount(&mut count) } {
            sys::hipError_t_hipErrorNoDevice => Ok(0),
            status => check(status)
                .map(|()| count as usize)
                .map_err(|error| unavailable(format!("ROCm did not start: {error}"))),
        }
    }

    fn open(&self, index: usize) -> Result<(Box<dyn Driver>, Properties)> {
        let mut found = MaybeUninit::<sys::hipDeviceProp_tR0600>::zeroed();
        // SAFETY: the struct is plain data, whose layout the suffix of the call fixes.
        let found = unsafe {
            check(sys::hipGetDevicePropertiesR0600(found.as_mut_ptr(), index as i32))
                .map(|()| found.assume_init())
        }?;
        let text = |letters: &[_]| {
            letters
                .iter()
                .map(|&letter| char::from(letter as u8))
                .take_while(|&letter| letter != '\0')
                .collect::<String>()
        };

        let properties = Properties {
            model: text(&found.name),
            // Code that is built without the features after the colon runs with any setting of them.
            architecture: text(&found.gcnArchName).split(':').next().unwrap_or_default().to_owned(),
            multiprocessors: found.multiProcessorCount as usize,
            warp_width: found.warpSize as usize,
            shared_bytes: found.sharedMemPerBlock,
            // HIP counts the threads of a grid in 32 bits.
            max_blocks: u32::MAX as usize / BLOCK_THREADS,
        };
        Ok((Box::new(Ordinal(index as i32)), properties))
    }

    fn compiler(&self) -> &'static dyn Compiler {
        &hiprtc::Hiprtc
    }
}

struct Ordinal(i32);

impl Ordinal {
    fn status(&self, call: impl FnOnce() -> sys::hipError_t) -> Result<sys::hipError_t> {
        // SAFETY: the ordinal is that of a device.
        check(unsafe { sys::hipSetDevice(self.0) }).map(|()| call())
    }

    fn call(&self, call: impl FnOnce() -> sys::hipError_t) -> Result<()> {
        self.status(call).and_then(check)
    }

    fn make<T>(&self, call: impl FnOnce(*mut *mut T) -> sys::hipError_t) -> Result<Handle> {
        let mut made = null_mut();
        self.call(|| call(&raw mut made)).map(|()| Handle(made as usize))
    }
}

// Each call below is sound under the contract of `Driver`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Driver for Ordinal {
    fn enter(&self) -> Result<()> {
        self.call(|| sys::hipError_t_hipSuccess)
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<*mut u8>> {
        // Only coherent memory shows the host a store while its kernel is still running.
        const PINNED: u32 =
            sys::hipHostMallocPortable | sys::hipHostMallocMapped | sys::hipHostMallocCoherent;

        let mut address: *mut c_void = null_mut();
        let status = self.status(|| match memory {
            Memory::Device => unsafe { sys::hipMalloc(&mut address, bytes) },
            Memory::Pinned => unsafe { sys::hipHostMalloc(&mut address, bytes, PINNED) },
        })?;
        if status == sys::hipError_t_hipErrorOutOfMemory {
            Ok(None)
        } else {
            check(status).map(|()| Some(address.cast()))
        }
    }

    unsafe fn free(&self, memory: Memory, address: *mut u8) -> Result<()> {
        self.call(|| match memory {
            Memory::Device => unsafe { sys::hipFree(address.cast()) },
            Memory::Pinned => unsafe { sys::hipHostFree(address.cast()) },
        })
    }

    fn create_stream(&self) -> Result<Handle> {
        self.make(|stream| unsafe {
            sys::hipStreamCreateWithFlags(stream, sys::hipStreamNonBlocking)
        })
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipStreamDestroy(stream.0 as _) })
    }

    unsafe fn synchronise(&self, stream: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipStreamSynchronize(stream.0 as _) })
    }

    unsafe fn is_idle(&self, stream: Handle) -> Result<bool> {
        match self.status(|| unsafe { sys::hipStreamQuery(stream.0 as _) })? {
            sys::hipError_t_hipErrorNotReady => Ok(false),
            status => check(status).map(|()| true),
        }
    }

    fn create_event(&self) -> Result<Handle> {
        self.make(|event| unsafe {
            sys::hipEventCreateWithFlags(event, sys::hipEventDisableTiming)
        })
    }

    unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipEventDestroy(event.0 as _) })
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipEventRecord(event.0 as _, stream.0 as _) })
    }

    unsafe fn wait_on_stream(&self, stream: Handle, event: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipStreamWaitEvent(stream.0 as _, event.0 as _, 0) })
    }

    unsafe fn wait_on_host(&self, event: Handle) -> Result<()> {
        self.call(|| unsafe { sys::hipEventSynchronize(event.0 as _) })
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        self.call(|| unsafe {
            sys::hipMemcpyAsync(
                to.cast(),
                from.cast(),
                bytes,
                sys::hipMemcpyKind_hipMemcpyDefault,
                stream.0 as _,
            )
        })
    }

    unsafe fn zero(&self, stream: Handle, to: *mut u8, bytes: usize) -> Result<()> {
        self.call(|| unsafe { sys::hipMemsetAsync(to.cast(), 0, bytes, stream.0 as _) })
    }

    unsafe fn load(&self, binary: &[u8], entry: &CStr) -> Result<Handle> {
        let module =
            self.make(|module| unsafe { sys::hipModuleLoadData(module, binary.as_ptr().cast()) })?;
        self.make(|function| unsafe {
            sys::hipModuleGetFunction(function, module.0 as _, entry.as_ptr())
        })
        .inspect_err(|_| {
            unsafe { sys::hipModuleUnload(module.0 as _) };
        })
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Function,
        grid: Grid,
        parameters: &[u8],
    ) -> Result<()> {
        let (Grid { blocks, threads, shared_bytes }, bytes) = (grid, parameters.len());
        let mut extra = launch_extra(parameters, &bytes, LAUNCH_PARAM_END);
        self.call(|| unsafe {
            sys::hipModuleLaunchKernel(
                function.handle.0 as _,
                blocks[0],
                blocks[1],
                blocks[2],
                threads[0],
                threads[1],
                threads[2],
                shared_bytes,
                stream.0 as _,
                null_mut(),
                extra.as_mut_ptr(),
            )
        })
    }
}
