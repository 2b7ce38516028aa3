//! Copies a stretch of host memory.

use std::ptr;

use crate::{
    error::Result,
    kernel::Element,
    parallel::{patterns::for_each_natively, processor, site::Site, streaming_pays},
    view::{ViewMut, ViewRef},
};

/// One thread is done with this much before a launch could share it out.
const PIECE_BYTES: usize = 32 << 10;
const LINE_BYTES: usize = 64;

/// Both are dense, on the host, and laid out alike.
pub fn copy<T: Element, const R: usize>(
    target: ViewMut<'_, T, R>,
    source: ViewRef<'_, T, R>,
) -> Result<()> {
    static SITE: Site = Site::of_library("deep_copy", file!(), line!());

    let (to, from) = (target.data().cast::<u8>(), source.data().cast::<u8>());
    let bytes = source.len() * size_of::<T>();
    if bytes <= PIECE_BYTES {
        // SAFETY: the views are exactly these bytes, and their borrows keep them apart.
        unsafe { ptr::copy_nonoverlapping(from, to, bytes) };
        return Ok(());
    }

    // Pieces meet at the target's cache lines.
    let (to, from) = (to.expose_provenance(), from.expose_provenance());
    let edge = |piece: usize| (piece * PIECE_BYTES).saturating_sub(to % LINE_BYTES).min(bytes);
    let streams = streaming_pays(1, bytes, bytes);
    for_each_natively(&SITE, &target.origin().space(), bytes / PIECE_BYTES + 2, |piece| {
        let (start, length) = (edge(piece), edge(piece + 1) - edge(piece));
        let to = ptr::with_exposed_provenance_mut::<u8>(to + start);
        let from = ptr::with_exposed_provenance::<u8>(from + start);
        // SAFETY: as above, and each piece comes once. A whole one starts on a line.
        unsafe {
            if streams && length == PIECE_BYTES {
                for line in (0..length).step_by(LINE_BYTES) {
                    processor::stream(to.add(line), from.add(line), LINE_BYTES);
                }
                processor::fence();
            } else {
                ptr::copy_nonoverlapping(from, to, length);
            }
        }
    })
}
