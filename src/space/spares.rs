//! Keeps the last large temporaries of the host, since fresh pages cost more than a sort's pass over them.

use memmap2::MmapMut;
use parking_lot::Mutex;

/// As many as one algorithm holds at a time.
const MOST_KEPT: usize = 2;

static KEPT: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

/// One of at least this size, and not twice as large.
pub fn take(bytes: usize) -> Option<MmapMut> {
    let mut kept = KEPT.lock();
    let position = kept.iter().position(|mapping| (bytes..2 * bytes).contains(&mapping.len()))?;
    Some(kept.remove(position))
}

pub fn keep(mapping: MmapMut) {
    let mut kept = KEPT.lock();
    kept.insert(0, mapping);
    kept.truncate(MOST_KEPT);
}

pub fn release() {
    KEPT.lock().clear();
}
