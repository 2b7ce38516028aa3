//! The host's side of `kernels/print.hpp`: prints what a stream's kernels have left.

use std::sync::atomic::Ordering;

use super::{Stream, driver::Memory};
use crate::{error::Result, kernel::Failure};

const WORDS: usize = 1 << 20;

impl Stream {
    /// Comes before the first launch of a kernel that prints.
    pub(super) fn make_printout(&self) -> Result<()> {
        let mut printout = self.printout.lock();
        if printout.is_none() {
            let lease = self.lease(Memory::Pinned, WORDS * size_of::<u64>(), &|| {
                "what kernels print".to_owned()
            })?;
            // SAFETY: the lease is this large, and no one else has it.
            unsafe { lease.address().cast::<u64>().write_bytes(0, WORDS) };
            self.faults.record().printout.store(lease.address() as u64, Ordering::Release);
            *printout = Some(lease);
        }
        Ok(())
    }

    pub(super) fn print(&self) -> Result<()> {
        let record = self.faults.record();
        if record.has_printed.load(Ordering::Acquire) == 0 {
            return Ok(());
        }
        // A user's `Debug` could launch a kernel, so nothing is formatted under the lock.
        let (mut printers, mut entries) = (Vec::new(), Vec::new());
        let has_overflowed = self.while_idle(|| {
            let printout = self.printout.lock();
            let address = printout.as_ref().expect("a kernel has printed").address();
            // SAFETY: the words are initialised, and nothing runs.
            let words = unsafe { std::slice::from_raw_parts_mut(address.cast::<u64>(), WORDS) };
            let mut end = 0;
            while let Some(&name @ 1..) = words.get(end) {
                let (_, check) =
                    self.device().check((name >> 32) as usize, name as u32 as usize - 1);
                let Failure::Print(printer) = check.failure else {
                    unreachable!("only a print leaves an entry")
                };
                printers.push((printer, end + 1));
                end += 1 + printer.words;
            }
            entries.extend_from_slice(&words[..end]);
            words[..end].fill(0);
            record.has_printed.store(0, Ordering::Release);
            self.clear_counter(self.faults.printed_words())?;
            Ok(record.has_overflowed.swap(0, Ordering::AcqRel) != 0)
        })?;
        for (printer, start) in printers {
            // SAFETY: the kernel stored this printer's arguments there.
            unsafe { (printer.print)(entries[start..].as_ptr().cast()) };
        }
        if has_overflowed {
            eprintln!(
                "sokko: kernels printed more than 8 MiB of arguments between two waits, and the rest is lost"
            );
        }
        Ok(())
    }
}
