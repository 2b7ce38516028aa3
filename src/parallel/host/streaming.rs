//! Stores that bypass the cache.
//!
//! An ordinary store first reads its cache line from memory. For an output that is larger than the
//! cache and wholly replaced, that read is a third of all traffic or more, and wasted. Such
//! an output is staged strip by strip and streamed out, while the next inputs are fetched.

use smallvec::SmallVec;

use super::Plan;
use crate::{
    parallel::{operand::Operand, order::padded},
    view::{MAX_RANK, Raw},
};

const CACHE_LINE: usize = 64;
/// How far ahead of the kernel its inputs are fetched.
const LEAD_BYTES: isize = 6 << 10;

/// Whether to stream `count` elements that are written in lines of `line_length`.
pub fn pays(element_bytes: usize, count: usize, line_length: usize) -> bool {
    const LARGER_THAN_CACHE: usize = 64 << 20;
    const WIDEST_ELEMENT: usize = 32;

    cfg!(target_arch = "x86_64")
        && element_bytes <= WIDEST_ELEMENT
        && count * element_bytes >= LARGER_THAN_CACHE
        && line_length * element_bytes >= 8 * CACHE_LINE
}

/// An address that moves with the index.
struct Track {
    start: *mut u8,
    strides: [usize; MAX_RANK],
    element_bytes: usize,
}

impl Track {
    fn at(&self, index: &[usize]) -> *mut u8 {
        let offset = index.iter().zip(self.strides).fold(0_usize, |offset, (position, stride)| {
            offset.wrapping_add(position.wrapping_mul(stride))
        });
        self.start.wrapping_add(offset.wrapping_mul(self.element_bytes))
    }
}

/// One thread's streamed outputs, each with its staging buffer, and the inputs to fetch meanwhile.
pub struct Streams {
    outputs: Vec<(Track, *const u8)>,
    inputs: Vec<Track>,
}

impl Streams {
    pub fn new(plan: &Plan<'_>, mut stage: impl FnMut(&Raw<'_>) -> *mut u8) -> Self {
        let track = |view: &Raw<'_>, shift, strides| Track {
            start: view.data.wrapping_offset(shift),
            strides,
            element_bytes: view.element_bytes,
        };
        let outputs = plan
            .streamable()
            .map(|view| (track(view, 0, padded(view.strides)), stage(view).cast_const()));

        // Of a stencil's reads, only the one furthest ahead comes from memory.
        let inputs =
            plan.launch.operands.iter().enumerate().filter_map(|(number, operand)| {
                let Operand::View(view, _) = operand else { return None };
                let reads =
                    plan.launch.site.hoisted.iter().filter(|read| {
                        read.operand == number && read.strides(view)[plan.axes[0]] == 1
                    });
                let leader = reads.max_by_key(|read| read.offset(view))?;
                Some(track(
                    view,
                    leader
                        .offset(view)
                        .wrapping_mul(view.element_bytes as isize)
                        .wrapping_add(LEAD_BYTES),
                    leader.strides(view),
                ))
            });
        Self { outputs: outputs.collect(), inputs: inputs.collect() }
    }

    /// # Safety
    /// The strip's elements are the caller's, and the staging buffers hold their values.
    #[inline(never)] // A call also ends the caller's AVX state, which would slow these SSE stores.
    pub unsafe fn flush(&self, first: &[usize], length: usize) {
        for input in self.inputs.iter().filter(|_| self.outputs.is_empty()) {
            let start = input.at(first);
            (0..length * input.element_bytes)
                .step_by(CACHE_LINE)
                .for_each(|offset| processor::prefetch(start.wrapping_add(offset)));
        }
        for (number, (output, staged)) in self.outputs.iter().enumerate() {
            let (to, bytes) = (output.at(first), length * output.element_bytes);
            let inputs = self.inputs.iter().filter(|_| number == 0);
            let mut ahead: SmallVec<_, 4> = inputs
                .map(|input| {
                    (input.at(first), CACHE_LINE * input.element_bytes / output.element_bytes)
                })
                .collect();

            let (mut done, mut piece) = (0, CACHE_LINE - to as usize % CACHE_LINE);
            while done < bytes {
                for (address, step) in &mut ahead {
                    processor::prefetch(*address);
                    *address = address.wrapping_add(*step);
                }
                piece = piece.min(bytes - done);
                // SAFETY: the piece lies within the strip, and within one cache line.
                unsafe { processor::stream(to.add(done), staged.add(done), piece) };
                (done, piece) = (done + piece, CACHE_LINE);
            }
        }
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        processor::fence();
    }
}

#[cfg(target_arch = "x86_64")]
pub mod processor {
    use std::arch::{asm, x86_64};

    #[inline(always)]
    pub fn prefetch(address: *const u8) {
        // SAFETY: a prefetch may name any address.
        unsafe { x86_64::_mm_prefetch::<{ x86_64::_MM_HINT_T1 }>(address.cast()) };
    }

    /// Assembly, because the intrinsics may not load an element's padding.
    ///
    /// # Safety
    /// As for `copy_nonoverlapping`, with `to` staying in one cache line. [`fence`] comes before any
    /// other use of `to`.
    #[inline(always)]
    pub unsafe fn stream(to: *mut u8, from: *const u8, bytes: usize) {
        // SAFETY: each branch copies exactly these bytes, and a whole line is aligned.
        unsafe {
            if bytes == super::CACHE_LINE {
                asm!(
                    ".irp offset, 0, 16, 32, 48",
                    "movdqu {part}, [{from} + \\offset]",
                    "movntdq [{to} + \\offset], {part}",
                    ".endr",
                    to = in(reg) to, from = in(reg) from, part = out(xmm_reg) _, options(nostack, preserves_flags),
                );
            } else if (to as usize | bytes).is_multiple_of(4) {
                for offset in (0..bytes).step_by(4) {
                    asm!(
                        "mov {word:e}, [{from}]",
                        "movnti [{to}], {word:e}",
                        to = in(reg) to.add(offset), from = in(reg) from.add(offset), word = out(reg) _, options(nostack, preserves_flags),
                    );
                }
            } else {
                to.copy_from_nonoverlapping(from, bytes);
            }
        }
    }

    /// Orders this thread's streamed stores before whatever it does next.
    pub fn fence() {
        // SAFETY: every x86-64 processor has SSE.
        unsafe { x86_64::_mm_sfence() };
    }
}

/// Never used, since `pays` says no.
#[cfg(not(target_arch = "x86_64"))]
pub mod processor {
    pub fn prefetch(_: *const u8) {}

    pub unsafe fn stream(to: *mut u8, from: *const u8, bytes: usize) {
        // SAFETY: the caller vouches for both.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
    }

    pub fn fence() {}
}
