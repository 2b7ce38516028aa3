//! Stores that bypass the cache.
//!
//! An ordinary store first reads its cache line from memory. For an output that is larger than the
//! cache and wholly replaced, that read is a third of all traffic or more, and wasted.

const CACHE_LINE: usize = 64;

/// Whether to stream `count` elements that are written in lines of `line_length`.
pub fn pays(element_bytes: usize, count: usize, line_length: usize) -> bool {
    const LARGER_THAN_CACHE: usize = 64 << 20;
    const WIDEST_ELEMENT: usize = 32;

    cfg!(target_arch = "x86_64")
        && element_bytes <= WIDEST_ELEMENT
        && count * element_bytes >= LARGER_THAN_CACHE
        && line_length * element_bytes >= 8 * CACHE_LINE
}

/// Copies bytes, streaming the cache lines that they cover whole.
///
/// # Safety
/// As for `copy_nonoverlapping`. The thread calls [`fence`] before anything else uses `to`.
#[inline(never)] // A call also ends the caller's AVX state, which would slow these SSE stores.
pub unsafe fn stream_out(to: *mut u8, from: *const u8, bytes: usize) {
    let head = to.align_offset(CACHE_LINE).min(bytes);
    let tail = head + (bytes - head) / CACHE_LINE * CACHE_LINE;
    // SAFETY: the three parts make up the range that the caller vouches for.
    unsafe {
        if head != 0 {
            to.copy_from_nonoverlapping(from, head);
        }
        (head..tail)
            .step_by(CACHE_LINE)
            .for_each(|offset| stream_line(to.add(offset), from.add(offset)));
        if tail != bytes {
            to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
        }
    }
}

/// Assembly, because the intrinsics may not load an element's padding.
#[inline(always)]
unsafe fn stream_line(to: *mut u8, from: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: `to` starts a cache line, and both have that many bytes.
    unsafe {
        std::arch::asm!(
            ".irp offset, 0, 16, 32, 48",
            "movdqu {part}, [{from} + \\offset]",
            "movntdq [{to} + \\offset], {part}",
            ".endr",
            to = in(reg) to, from = in(reg) from, part = out(xmm_reg) _, options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: both have that many bytes.
    unsafe {
        to.copy_from_nonoverlapping(from, CACHE_LINE);
    }
}

/// Orders this thread's streamed stores before whatever it does next.
pub fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
