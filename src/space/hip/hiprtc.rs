//! AMD's run-time compiler.

use std::{
    ffi::{CStr, c_char, c_int},
    ptr::{null, null_mut},
};

use cubecl_hip_sys as sys;
use libloading::Library;

use crate::{
    error::Result,
    space::{
        compiler::{Compiler, Job},
        select::unavailable,
    },
};

const SUCCESS: sys::hiprtcResult = sys::hiprtcResult_HIPRTC_SUCCESS;

pub struct Hiprtc;

struct Program(sys::hiprtcProgram);

impl Program {
    /// # Safety
    /// Every pointer is to a string that ends in NUL, and the two lists have one length.
    unsafe fn new(
        code: *const c_char,
        headers: &[*const c_char],
        names: &[*const c_char],
    ) -> Result<Self, String> {
        let mut program = null_mut();
        // SAFETY: the caller vouches for the strings, which hipRTC only reads.
        check(unsafe {
            sys::hiprtcCreateProgram(
                &mut program,
                code,
                c"kernel.hip".as_ptr(),
                headers.len() as c_int,
                headers.as_ptr().cast_mut(),
                names.as_ptr().cast_mut(),
            )
        })
        .map(|()| Self(program))
    }

    /// Its code or its log, through that pair of calls.
    fn output(
        &self,
        size: unsafe extern "C" fn(sys::hiprtcProgram, *mut usize) -> sys::hiprtcResult,
        fetch: unsafe extern "C" fn(sys::hiprtcProgram, *mut c_char) -> sys::hiprtcResult,
    ) -> Result<Vec<u8>, String> {
        let mut bytes = 0;
        // SAFETY: the program is alive, and the buffer has the size that it asks for.
        unsafe {
            check(size(self.0, &mut bytes))?;
            let mut output = vec![0; bytes];
            check(fetch(self.0, output.as_mut_ptr().cast())).map(|()| output)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the program's only owner.
        unsafe { sys::hiprtcDestroyProgram(&mut self.0) };
    }
}

fn check(status: sys::hiprtcResult) -> Result<(), String> {
    if status == SUCCESS {
        return Ok(());
    }
    // SAFETY: hipRTC returns a static string for every number that it gives out.
    let text = unsafe { CStr::from_ptr(sys::hiprtcGetErrorString(status)) };
    Err(text.to_string_lossy().into_owned())
}

/// hipRTC crashes on an architecture that it does not know, and has no call that lists the ones
/// it does. Its back end, comgr, has. That library is loaded once a program has been made.
fn known_architectures() -> Result<Vec<String>, String> {
    const COMGR_OF_ROCM_6_AND_7: [&str; 2] = ["libamd_comgr.so.2", "libamd_comgr.so.3"];

    // SAFETY: the signatures are those of amd_comgr.h, and the names that it gives are static.
    unsafe {
        let _program = Program::new(c"// An empty source is refused.".as_ptr(), &[], &[])?;
        let comgr = COMGR_OF_ROCM_6_AND_7
            .into_iter()
            .find_map(|name| Library::new(name).ok())
            .ok_or("libamd_comgr was not found")?;
        let count_of = comgr
            .get::<unsafe extern "C" fn(*mut usize) -> c_int>(b"amd_comgr_get_isa_count")
            .map_err(|error| error.to_string())?;
        let name_of = comgr
            .get::<unsafe extern "C" fn(usize, *mut *const c_char) -> c_int>(
                b"amd_comgr_get_isa_name",
            )
            .map_err(|error| error.to_string())?;

        let mut count = 0;
        count_of(&mut count);
        let name = |position| {
            let mut name = null();
            (name_of(position, &mut name) == 0)
                .then(|| CStr::from_ptr(name).to_string_lossy().replace("amdgcn-amd-amdhsa--", ""))
        };
        Ok((0..count).filter_map(name).collect())
    }
}

impl Compiler for Hiprtc {
    fn targets(&self, architecture: &str) -> bool {
        architecture.starts_with("gfx")
    }

    fn version(&self) -> Result<String> {
        super::require_libraries()?;
        // hipRTC's own version is the same in every release.
        let mut version = 0;
        // SAFETY: it writes one integer.
        super::check(unsafe { sys::hipRuntimeGetVersion(&mut version) })?;
        Ok(format!("hipRTC of HIP {version}"))
    }

    fn prelude(&self) -> &'static str {
        include_str!("../../../kernels/hip.hpp")
    }

    fn options(&self, architecture: &str, fast_math: bool) -> Result<Vec<String>> {
        let known = known_architectures().map_err(|problem| {
            unavailable(format!("hipRTC did not start: {problem}; reinstall ROCm"))
        })?;
        if !known.iter().any(|known| known == architecture) {
            return Err(unavailable(format!(
                "this ROCm cannot compile for {architecture:?}; it knows {}",
                known.join(", ")
            )));
        }
        // Not -ffast-math, which would make infinities and NaN undefined behaviour.
        let floats: &[_] = if fast_math {
            &["-ffp-contract=fast", "-fgpu-flush-denormals-to-zero"]
        } else {
            &["-ffp-contract=off"]
        };
        let fixed = ["-std=c++17", "-O3", "-w", "-fno-strict-aliasing"]
            .iter()
            .chain(floats)
            .map(ToString::to_string);
        Ok(fixed.chain([format!("--offload-arch={architecture}")]).collect())
    }

    fn compile(&self, job: &Job<'_>) -> Result<Vec<u8>, String> {
        // SAFETY: a job holds strings that end in NUL, and a name for each header.
        let program = unsafe { Program::new(job.code, job.headers, job.header_names) }?;
        // SAFETY: as above; hipRTC only reads the options.
        match check(unsafe {
            sys::hiprtcCompileProgram(
                program.0,
                job.options.len() as c_int,
                job.options.as_ptr().cast_mut(),
            )
        }) {
            Ok(()) => program.output(sys::hiprtcGetCodeSize, sys::hiprtcGetCode),
            Err(problem) => {
                let log = program
                    .output(sys::hiprtcGetProgramLogSize, sys::hiprtcGetProgramLog)
                    .unwrap_or_default();
                Err(format!("{problem}\n{}", String::from_utf8_lossy(&log)))
            }
        }
    }
}
