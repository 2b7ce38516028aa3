//! Keeps the last large temporaries of the host, since fresh pages cost more than a pass over them.

use memmap2::MmapMut;
use parking_lot::Mutex;

struct Spares {
    /// The latest first. Together they never exceed the peak.
    kept: Vec<MmapMut>,
    lent_bytes: usize,
    peak_lent_bytes: usize,
}

static SPARES: Mutex<Spares> =
    Mutex::new(Spares { kept: Vec::new(), lent_bytes: 0, peak_lent_bytes: 0 });

/// One of at least this size and not twice as large, or else a `fresh` one.
pub fn take(bytes: usize, fresh: impl FnOnce(usize) -> Option<MmapMut>) -> Option<MmapMut> {
    let fits = |mapping: &mut MmapMut| (bytes..2 * bytes).contains(&mapping.len());
    let reused = SPARES.lock().kept.extract_if(.., fits).next();
    let mapping = reused.or_else(|| fresh(bytes))?;

    let mut spares = SPARES.lock();
    spares.lent_bytes += mapping.len();
    spares.peak_lent_bytes = spares.peak_lent_bytes.max(spares.lent_bytes);
    Some(mapping)
}

pub fn keep(mapping: MmapMut) {
    let Spares { kept, lent_bytes, peak_lent_bytes } = &mut *SPARES.lock();
    *lent_bytes -= mapping.len();
    kept.insert(0, mapping);
    let mut total = 0;
    kept.retain(|mapping| {
        total += mapping.len();
        total <= *peak_lent_bytes
    });
}

pub fn release() {
    let mut spares = SPARES.lock();
    spares.kept.clear();
    spares.peak_lent_bytes = spares.lent_bytes;
}
