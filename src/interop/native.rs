//! Kernels in the user's own CUDA or HIP.

use std::fmt;

use xxhash_rust::xxh3::xxh3_128;

use super::raw::{Exposed, Exposure};
use crate::{
    Error, ErrorKind, KernelSource, Result, Space,
    space::{Generated, Grid, Kernel, KernelKey, Task},
};

/// A compiled `extern "C" __global__` function.
#[derive(Clone)]
pub struct NativeKernel {
    space: Space,
    entry: String,
    kernel: Kernel,
    shared_bytes: u32,
}

impl NativeKernel {
    /// Compiles `source` for the GPU of `space`, or takes it from the cache.
    #[track_caller]
    pub fn compile(space: &Space, source: &str, entry: &str) -> Result<Self> {
        let stream = space.foreign_stream(entry)?;
        if source.contains('\0') || entry.contains('\0') {
            return Err(Error::new(
                ErrorKind::Compile,
                format!("the source or the name of {entry:?} holds a NUL"),
            ));
        }
        // No launch of sokko's own has a key that starts with zero.
        let hash = xxh3_128(format!("{entry}\0{source}").as_bytes());
        let key = KernelKey::from(&[0, hash as usize, (hash >> 64) as usize]);
        let source =
            KernelSource { entry: entry.to_owned(), code: source.to_owned(), fast_math: false };
        let kernel = stream.kernel(&key, || Ok(Generated::plain(source)));
        let kernel =
            kernel.map_err(|error| error.in_kernel(Some(entry))).map_err(Error::at_caller())?;
        Ok(Self { space: space.clone(), entry: entry.to_owned(), kernel, shared_bytes: 0 })
    }

    /// With this much dynamic shared memory for each block.
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Queues it on its space, with blocks and threads of up to three axes.
    ///
    /// # Safety
    /// The arguments are of the types of its parameters. It stays within the views, writes only those that
    /// are `&mut`, and leaves valid elements in them.
    #[track_caller]
    pub unsafe fn launch<const N: usize>(
        &self,
        blocks: [u32; N],
        threads: [u32; N],
        arguments: impl Exposed,
    ) -> Result<()> {
        const { assert!(N <= 3, "a grid has at most three axes") };
        let [blocks, threads] = [blocks, threads]
            .map(|axes| std::array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1)));
        let (stream, exposure) =
            (self.space.foreign_stream(&self.entry)?, Exposure::of(&arguments));
        let grid = Grid { blocks, threads, shared_bytes: self.shared_bytes };
        let submit = || {
            let (task, touches) = (
                Task::Native { kernel: self.kernel, grid, parameters: &exposure.parameters },
                exposure.touches(&self.space)?,
            );
            // SAFETY: the caller vouches for it.
            if blocks.contains(&0) { Ok(()) } else { unsafe { stream.submit(task, &touches) } }
        };
        let outcome = stream.profiled(|| self.entry.clone(), submit);
        outcome.map_err(|error| error.in_kernel(Some(&self.entry))).map_err(Error::at_caller())
    }
}

impl fmt::Debug for NativeKernel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "NativeKernel({:?} on {})", self.entry, self.space)
    }
}
