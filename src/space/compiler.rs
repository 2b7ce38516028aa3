//! From generated source to a binary, by way of the disk cache.

use std::ffi::{CString, c_char};

use super::{KernelSource, cache};
use crate::error::{Error, ErrorKind, Result};

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../kernels/", $name)))),*]
    };
}

const HEADERS: &[(&str, &str)] = headers!(
    "access.hpp" "atomic.hpp" "exchange.hpp" "fault.hpp" "for_each.hpp" "group.hpp" "integer.hpp" "loop.hpp" "methods.hpp"
    "print.hpp" "real.hpp" "reduce.hpp" "scan.hpp" "team.hpp" "tile.hpp" "tile_exchange.hpp" "tile_fold.hpp" "tile_memory.hpp"
    "tile_merge_sort.hpp" "tile_rank.hpp" "tile_spread.hpp" "types.hpp"
);

/// A vendor's run-time compiler, which needs no GPU.
pub trait Compiler: Sync {
    /// Whether an architecture's name is of this vendor's kind.
    fn targets(&self, architecture: &str) -> bool;

    /// Fails if the compiler is not installed.
    fn version(&self) -> Result<String>;

    /// The header that the others know as `vendor.hpp`.
    fn prelude(&self) -> &'static str;

    fn options(&self, architecture: &str, fast_math: bool) -> Result<Vec<String>>;

    /// Fails with the compiler's log.
    fn compile(&self, job: &Job<'_>) -> Result<Vec<u8>, String>;
}

/// Source, headers and options as C strings.
pub struct Job<'a> {
    pub code: *const c_char,
    pub header_names: &'a [*const c_char],
    pub headers: &'a [*const c_char],
    pub options: &'a [*const c_char],
}

pub struct Built {
    pub binary: Vec<u8>,
    pub was_cached: bool,
}

pub fn build(compiler: &dyn Compiler, source: &KernelSource, architecture: &str) -> Result<Built> {
    let (version, options) =
        (compiler.version()?, compiler.options(architecture, source.fast_math)?);
    let (names, headers): (Vec<_>, Vec<_>) =
        HEADERS.iter().copied().chain([("vendor.hpp", compiler.prelude())]).unzip();
    let texts: Vec<&str> = [&source.code]
        .into_iter()
        .chain(&options)
        .map(String::as_str)
        .chain(names)
        .chain(headers)
        .collect();

    let entry = cache::Entry::of([version.as_str()].into_iter().chain(texts.iter().copied()));
    if let Some(binary) = entry.read() {
        return Ok(Built { binary, was_cached: true });
    }

    let texts: Vec<_> =
        texts.into_iter().map(|text| CString::new(text).expect("source holds no NUL")).collect();
    let pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
    let (options, rest) = pointers[1..].split_at(options.len());
    let (header_names, headers) = rest.split_at(rest.len() / 2);
    let binary = compiler
        .compile(&Job { code: pointers[0], header_names, headers, options })
        .map_err(|log| {
            Error::unplaced(
                ErrorKind::Compile,
                format!("{version} did not compile the kernel for {architecture}: {log}"),
            )
        })?;
    entry.write(&binary);
    Ok(Built { binary, was_cached: false })
}
