//! Views of indices that were checked once and cannot change, so launches can trust them.

use std::{ops::Range, sync::Arc};

use super::atomic;
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::Element,
    parallel::reducers::{Max, Min, MinMax},
    parallel_reduce,
    space::Space,
    view::{View, ViewRef},
};

const NONE: usize = usize::MAX;

/// Offsets that never decrease. Segment `i` runs from offset `i` up to offset `i + 1`.
#[derive(Clone, Debug)]
pub struct Segments {
    offsets: Arc<View<usize, 1>>,
    span: Range<usize>,
    longest: usize,
}

/// The numbers below some length, each once.
#[derive(Clone, Debug)]
pub struct Permutation(Arc<View<usize, 1>>);

#[track_caller]
fn refuse_handle(table: &View<usize, 1>) -> Result<()> {
    table.allocation().space().refuse_recording(|| {
        format!(
            "view {:?} is a graph's handle, so it cannot be checked now; make it on a space",
            table.label()
        )
    })
}

impl Segments {
    /// Checks the offsets on their own space, and waits for the answer.
    #[track_caller]
    pub fn new(offsets: View<usize, 1>) -> Result<Self> {
        let label = offsets.label();
        refuse_handle(&offsets)?;
        if offsets.is_empty() {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("the offsets {label:?} need at least one element"),
            ));
        }
        let (first_fall, (start, end), longest) = parallel_reduce!(
            "check segments",
            offsets.allocation().space(),
            0..offsets.len(),
            (Min, MinMax, Max),
            |i| {
                let (before, offset) = (offsets[i.saturating_sub(1)], offsets[i]);
                (if offset < before { i } else { NONE }, offset, offset.saturating_sub(before))
            }
        )?;
        if first_fall != NONE {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("the offsets {label:?} decrease at index {first_fall}"),
            ));
        }
        Ok(Self { offsets: Arc::new(offsets), span: start..end, longest })
    }

    /// The number of segments.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The offsets, for a kernel to read.
    pub fn offsets(&self) -> &View<usize, 1> {
        &self.offsets
    }

    pub(crate) fn longest(&self) -> usize {
        self.longest
    }

    /// From the first offset to the last.
    pub(crate) fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The offsets for the library's own kernels on `space` to read, if `items` has all segments.
    pub(crate) fn offsets_into<T: Element>(
        &self,
        space: &Space,
        items: ViewRef<'_, T, 1>,
    ) -> Result<View<usize, 1>> {
        let (offsets, label) = (self.offsets.share_allocation(), self.offsets.label());
        if self.span.end > items.len() {
            let message = format!(
                "the offsets {label:?} end at {}, past view {:?} of {:?}",
                self.span.end,
                items.label(),
                items.extents()
            );
            return Err(Error::unplaced(ErrorKind::Shape, message));
        }
        self.offsets.origin().check_residence(space.memory(), space)?;
        let skipped =
            (self.offsets.raw().data.addr() - offsets.address().addr()) / size_of::<usize>();
        let allocation = match space.recording() {
            Some(_) => space.handle(label, offsets.address(), false, Some(offsets))?,
            None => offsets,
        };
        let layout = self.offsets.layout();
        // SAFETY: these are the offsets, which may be a subview of their allocation.
        Ok(unsafe { View::owning(allocation, layout).reshape(skipped, layout) })
    }
}

impl Permutation {
    /// Checks the targets on their own space, and waits for the answer.
    #[track_caller]
    pub fn new(targets: View<usize, 1>) -> Result<Self> {
        refuse_handle(&targets)?;
        let (space, length) = (targets.allocation().space(), targets.len());
        let mut seen = View::<u32, 1>::zeros(space, "seen targets", [length.div_ceil(32)])?;
        let bad = parallel_reduce!(
            "check permutation",
            space,
            0..length,
            atomic(&mut seen),
            (Max, Max),
            |i, seen| {
                let (target, bit) = (targets[i], 1 << (targets[i] % 32));
                let is_repeat = target < length && seen[target / 32].fetch_or(bit) & bit != 0;
                (target, if is_repeat { target + 1 } else { 0 })
            }
        )?;

        let problem = match bad {
            (highest, _) if length > 0 && highest >= length => {
                format!("holds {highest}, but has only {length} elements")
            }
            (_, after_repeat @ 1..) => format!("holds {} more than once", after_repeat - 1),
            _ => return Ok(Self(Arc::new(targets))),
        };
        Err(Error::new(
            ErrorKind::Shape,
            format!("the permutation {:?} {problem}", targets.label()),
        ))
    }

    /// The targets, for a kernel to read.
    pub fn targets(&self) -> &View<usize, 1> {
        &self.0
    }
}
