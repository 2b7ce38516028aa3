//! Brings one small value to the host with no copy and no fence.
//!
//! The kernel writes a `Tagged` of `kernels/exchange.hpp` to pinned memory, and the host watches it.

use std::{
    hint,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use super::{Stream, driver::Memory, pool::Lease};
use crate::error::{Error, ErrorKind, Result};

const WORD_BYTES: usize = 4;

pub struct Mailbox<'a> {
    stream: &'a Stream,
    lease: Lease,
    bytes: usize,
}

impl<'a> Mailbox<'a> {
    /// The size of a `Tagged` value that has this many bytes.
    pub fn tagged_bytes(bytes: usize) -> usize {
        bytes.max(1).div_ceil(WORD_BYTES) * size_of::<u64>()
    }

    pub fn new(stream: &'a Stream, bytes: usize) -> Result<Self> {
        let lease = stream.lease(Memory::Pinned, Self::tagged_bytes(bytes), &|| {
            "a reduction's result".to_owned()
        })?;
        // SAFETY: the lease is this large, and no queued work uses it.
        unsafe { lease.address().write_bytes(0, Self::tagged_bytes(bytes)) };
        Ok(Self { stream, lease, bytes })
    }

    pub fn address(&self) -> *mut u8 {
        self.lease.address()
    }

    /// Waits for the value, and copies it to `out`.
    ///
    /// # Safety
    /// `out` has room for the bytes that the mailbox was made for.
    pub unsafe fn receive(self, out: *mut u8) -> Result<()> {
        /// How often the stream is asked, so that a dead context does not leave this spinning.
        const PATIENCE: Duration = Duration::from_micros(200);

        let words = Self::tagged_bytes(self.bytes) / size_of::<u64>();
        // SAFETY: `new` initialised these cells.
        let cells: &[AtomicU64] =
            unsafe { std::slice::from_raw_parts(self.address().cast(), words) };
        let has_arrived = || cells.iter().all(|cell| cell.load(Ordering::Acquire) >> 32 != 0);

        let mut asked = Instant::now();
        while !has_arrived() {
            hint::spin_loop();
            if asked.elapsed() > PATIENCE {
                if self.stream.is_idle()? && !has_arrived() {
                    return Err(Error::unplaced(
                        ErrorKind::System,
                        "a reduction finished without a result",
                    ));
                }
                asked = Instant::now();
            }
        }

        let value: smallvec::SmallVec<[u8; 64]> = cells
            .iter()
            .flat_map(|cell| (cell.load(Ordering::Relaxed) as u32).to_ne_bytes())
            .collect();
        // SAFETY: `value` has at least this many bytes, and the caller vouches for `out`.
        unsafe { out.copy_from_nonoverlapping(value.as_ptr(), self.bytes) };
        self.stream.take_fault()
    }
}
