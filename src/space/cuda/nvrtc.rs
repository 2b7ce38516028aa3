//! NVIDIA's run-time compiler.

use std::{
    ffi::{CStr, c_char},
    ptr::null_mut,
    sync::LazyLock,
};

use cudarc::nvrtc::{result, sys};

use crate::{
    error::Result,
    space::{
        compiler::{Compiler, Job},
        select::unavailable,
    },
};

pub struct Nvrtc;

impl Compiler for Nvrtc {
    fn targets(&self, architecture: &str) -> bool {
        architecture.starts_with("sm_")
    }

    fn version(&self) -> Result<String> {
        static VERSION: LazyLock<Option<String>> = LazyLock::new(|| {
            let (mut major, mut minor) = (0, 0);
            // SAFETY: the library is loaded before it is called, and writes two integers.
            unsafe {
                sys::is_culib_present()
                    && sys::nvrtcVersion(&mut major, &mut minor).result().is_ok()
            }
            .then(|| format!("NVRTC {major}.{minor}"))
        });

        VERSION.clone().ok_or_else(|| {
            unavailable(
                "libnvrtc was not found; install the CUDA toolkit, version 12 or later, or PyPI's \
                 nvidia-cuda-nvrtc, and put its lib folder on LD_LIBRARY_PATH",
            )
        })
    }

    fn prelude(&self) -> &'static str {
        include_str!("../../../kernels/cuda.hpp")
    }

    fn options(&self, architecture: &str, fast_math: bool) -> Result<Vec<String>> {
        let floats = if fast_math { "--use_fast_math" } else { "--fmad=false" };
        Ok(vec![
            format!("--gpu-architecture={architecture}"),
            "--std=c++17".into(),
            "--device-int128".into(),
            // Without this, NVRTC takes a generic lambda for host code.
            "--device-as-default-execution-space".into(),
            floats.into(),
            "--disable-warnings".into(),
        ])
    }

    fn compile(&self, job: &Job<'_>) -> Result<Vec<u8>, String> {
        let mut program = null_mut();
        // SAFETY: the job holds strings that end in NUL and lists of the lengths given; buffers
        // have the sizes that NVRTC asks for; the program is destroyed once, after its last use.
        unsafe {
            let headers = job.headers.len() as i32;
            sys::nvrtcCreateProgram(
                &mut program,
                job.code,
                c"kernel.cu".as_ptr(),
                headers,
                job.headers.as_ptr(),
                job.header_names.as_ptr(),
            )
            .result()
            .map_err(|error| error.to_string())?;

            let (mut binary, mut bytes) = (Vec::new(), 0);
            let outcome =
                sys::nvrtcCompileProgram(program, job.options.len() as i32, job.options.as_ptr())
                    .result()
                    .and_then(|()| sys::nvrtcGetCUBINSize(program, &mut bytes).result())
                    .and_then(|()| {
                        binary.resize(bytes, 0);
                        sys::nvrtcGetCUBIN(program, binary.as_mut_ptr().cast::<c_char>()).result()
                    })
                    .map_err(|error| match result::get_program_log(program) {
                        Ok(log) => {
                            format!("{error}\n{}", CStr::from_ptr(log.as_ptr()).to_string_lossy())
                        }
                        Err(_) => error.to_string(),
                    });
            sys::nvrtcDestroyProgram(&mut program);
            outcome.map(|()| binary)
        }
    }
}
