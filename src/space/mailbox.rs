//! Brings a few small values to the host with no copy and no fence.
//!
//! The kernel writes each as a `Tagged` of `kernels/exchange.hpp` to pinned memory, and the host watches it.

use std::{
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
    count: usize,
}

impl<'a> Mailbox<'a> {
    /// The size of a `Tagged` value that has this many bytes.
    pub fn tagged_bytes(bytes: usize) -> usize {
        bytes.div_ceil(WORD_BYTES) * size_of::<u64>()
    }

    /// For `count` values of `bytes` bytes each.
    pub fn new(stream: &'a Stream, bytes: usize, count: usize) -> Result<Self> {
        let size = count * Self::tagged_bytes(bytes);
        let lease = stream.lease(Memory::Pinned, size, &|| "a reduction's result".to_owned())?;
        // SAFETY: the lease is this large, and no queued work uses it.
        unsafe { lease.address().write_bytes(0, size) };
        Ok(Self { stream, lease, bytes, count })
    }

    pub fn address(&self) -> *mut u8 {
        self.lease.address()
    }

    /// Waits for the values, and gives their bytes one after another.
    pub fn receive(self) -> Result<Vec<u8>> {
        let words = self.bytes.div_ceil(WORD_BYTES);
        // SAFETY: `new` initialised these cells.
        let cells: &[AtomicU64] =
            unsafe { std::slice::from_raw_parts(self.address().cast(), self.count * words) };

        let mut values = Vec::with_capacity(self.count * self.bytes + WORD_BYTES);
        for (number, value) in cells.chunks(words).enumerate() {
            for cell in value {
                values.extend(self.wait_for(cell)?.to_ne_bytes());
            }
            values.truncate((number + 1) * self.bytes);
        }
        self.stream.take_fault().map(|()| values)
    }

    fn wait_for(&self, cell: &AtomicU64) -> Result<u32> {
        /// How often the stream is asked, so that a dead context does not leave this spinning.
        const PATIENCE: Duration = Duration::from_micros(200);

        let arrived = || {
            Some(cell.load(Ordering::Acquire))
                .filter(|tagged| tagged >> 32 != 0)
                .map(|tagged| tagged as u32)
        };
        let mut asked = None;
        loop {
            if let Some(word) = arrived() {
                return Ok(word);
            }
            if asked.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                if self.stream.is_idle()? {
                    return arrived().ok_or_else(|| {
                        Error::unplaced(ErrorKind::System, "a reduction finished without a result")
                    });
                }
                asked = None;
            }
        }
    }
}
