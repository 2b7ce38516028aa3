//! hipRTC and comgr, on top of the system's C++ compiler. A code object is the length of a shared
//! library, then that library.

use std::{
    ffi::{CStr, c_char, c_int},
    fs, io,
    process::Command,
    slice,
};

use cubecl_hip_sys::{
    hiprtcResult, hiprtcResult_HIPRTC_ERROR_COMPILATION as COMPILATION_FAILED,
    hiprtcResult_HIPRTC_ERROR_INVALID_INPUT as INVALID_INPUT,
};

use crate::failures;

pub const DEVICE_HEADER: &str = include_str!("device.hpp");
pub const FLAGS: &str =
    "-O1 -shared -fPIC -nostdlib -fvisibility=hidden -fno-exceptions -include device.hpp";

/// Each with the macro that clang defines for its family.
const ARCHITECTURES: [(&CStr, &str); 2] =
    [(c"amdgcn-amd-amdhsa--gfx90a", "-D__GFX9__"), (c"amdgcn-amd-amdhsa--gfx1100", "-D__GFX11__")];

#[derive(Default)]
pub struct Program {
    source: String,
    headers: Vec<(String, String)>,
    code: Vec<u8>,
    log: Vec<u8>,
}

unsafe fn texts(list: *const *const c_char, count: c_int) -> Vec<String> {
    (0..count as usize)
        .map(|position| {
            unsafe { CStr::from_ptr(*list.add(position)) }.to_string_lossy().into_owned()
        })
        .collect()
}

pub unsafe fn shared_object<'a>(image: *const u8) -> &'a [u8] {
    unsafe {
        slice::from_raw_parts(image.add(size_of::<usize>()), image.cast::<usize>().read_unaligned())
    }
}

impl Program {
    fn compile(&mut self, options: &[String]) -> io::Result<()> {
        let architecture = options
            .iter()
            .find_map(|option| option.strip_prefix("--offload-arch="))
            .unwrap_or_default();
        let Some((_, family)) = ARCHITECTURES
            .iter()
            .find(|(name, _)| name.to_bytes().ends_with(format!("--{architecture}").as_bytes()))
        else {
            // As hipRTC does.
            std::process::abort();
        };
        let (_, kernel) =
            self.source.split_once("__global__").ok_or(io::ErrorKind::InvalidInput)?;
        let name = kernel
            .split('(')
            .filter_map(|head| head.split_whitespace().last())
            .find(|word| !["__launch_bounds__", "SOKKO_RESIDENT"].contains(word))
            .ok_or(io::ErrorKind::InvalidInput)?;

        let folder = tempfile::tempdir()?;
        let own = [
            ("device.hpp".to_owned(), DEVICE_HEADER.to_owned()),
            ("kernel.cpp".to_owned(), format!("{}\nSTAND_IN_ENTRY({name})\n", self.source)),
        ];
        self.headers.iter().chain(&own).try_for_each(|(name, text)| {
            fs::write(
                folder.path().join(name),
                text.replace("extern __shared__", "__shared__")
                    .replace("shared[]", "shared[STAND_IN_SHARED_WORDS]"),
            )
        })?;

        let shared_options =
            options.iter().filter(|option| !option.contains("offload") && !option.contains("gpu"));
        let mut compiler = Command::new("c++");
        compiler.current_dir(&folder).args(shared_options).args(FLAGS.split(' ')).args([
            family,
            "kernel.cpp",
            "-o",
            "kernel.so",
            "-lm",
            "-lc",
            "-lgcc",
        ]);
        self.log = compiler.output()?.stderr;

        let library = fs::read(folder.path().join("kernel.so"))?;
        self.code = [&library.len().to_ne_bytes()[..], &library].concat();
        Ok(())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hiprtcCreateProgram(
    program: *mut *mut Program,
    source: *const c_char,
    _name: *const c_char,
    count: c_int,
    headers: *const *const c_char,
    names: *const *const c_char,
) -> hiprtcResult {
    unsafe {
        if *source == 0 {
            return INVALID_INPUT;
        }
        let (source, headers) = (
            texts(&source, 1).concat(),
            texts(names, count).into_iter().zip(texts(headers, count)).collect(),
        );
        program.write(Box::into_raw(Box::new(Program { source, headers, ..Program::default() })));
    }
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hiprtcCompileProgram(
    program: &mut Program,
    count: c_int,
    options: *const *const c_char,
) -> hiprtcResult {
    let has_failed = failures::is_due("hiprtcCompileProgram")
        || program.compile(&unsafe { texts(options, count) }).is_err();
    if has_failed { COMPILATION_FAILED } else { 0 }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hiprtcDestroyProgram(program: *mut *mut Program) -> hiprtcResult {
    drop(unsafe { Box::from_raw(*program) });
    0
}

macro_rules! outputs {
    ($($field:ident: $size:ident, $fetch:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $size(program: &Program, bytes: &mut usize) -> hiprtcResult {
            *bytes = program.$field.len();
            0
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $fetch(program: &Program, out: *mut u8) -> hiprtcResult {
            unsafe { out.copy_from_nonoverlapping(program.$field.as_ptr(), program.$field.len()) };
            0
        }
    )*};
}

outputs! {
    code: hiprtcGetCodeSize, hiprtcGetCode;
    log: hiprtcGetProgramLogSize, hiprtcGetProgramLog;
}

#[unsafe(no_mangle)]
pub extern "C" fn hiprtcGetErrorString(_status: hiprtcResult) -> *const c_char {
    c"HIPRTC_ERROR_COMPILATION".as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn amd_comgr_get_isa_count(count: &mut usize) -> c_int {
    *count = ARCHITECTURES.len();
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn amd_comgr_get_isa_name(position: usize, name: &mut *const c_char) -> c_int {
    *name = ARCHITECTURES[position].0.as_ptr();
    0
}
