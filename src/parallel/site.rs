//! What a macro knows of its launch.

use super::Pace;
use crate::{
    space::Blame,
    view::{MAX_RANK, Raw},
};

pub struct Site {
    pub label: Option<&'static str>,
    pub file: &'static str,
    pub line: u32,
    pub hoisted: &'static [Hoisted],
    /// The captures that each index reads at that very index, and nowhere else.
    pub elementwise: &'static [usize],
    /// The operands whose item every index stores to and none reads.
    pub overwritten: &'static [usize],
    /// Whether the kernel uses its index for anything but the reads in `hoisted`.
    pub sees_index: bool,
    pub fast_math: bool,
    pub pace: Pace,
}

impl Site {
    /// For work that has no closure of the kernel language.
    pub(crate) const fn of_library(label: &'static str, file: &'static str, line: u32) -> Self {
        Self {
            label: Some(label),
            file,
            line,
            hoisted: &[],
            elementwise: &[],
            overwritten: &[],
            sees_index: true,
            fast_math: false,
            pace: Pace::unknown(),
        }
    }

    /// Its label, or else its place.
    pub(crate) fn name(&self) -> String {
        self.label.map_or_else(|| format!("{}:{}", self.file, self.line), str::to_owned)
    }

    pub(super) fn blame(&self) -> Blame {
        Blame { label: self.label, file: self.file, line: self.line }
    }
}

/// A read that every index makes, and that the kernel leaves to the launch to check.
pub struct Hoisted {
    pub operand: usize,
    /// `None` where the subscript is the whole index.
    pub terms: Option<&'static [Term]>,
    pub line: u32,
}

/// One component of a subscript: an axis of the index, if any, plus a constant.
#[derive(Clone, Copy)]
pub struct Term {
    pub axis: Option<usize>,
    pub offset: i64,
}

impl Hoisted {
    /// How many elements one step along each axis of the range moves this read.
    pub(super) fn strides(&self, view: &Raw<'_>) -> [usize; MAX_RANK] {
        let mut strides = [0_usize; MAX_RANK];
        for (view_axis, stride) in view.strides.iter().enumerate() {
            if let Some(axis) = self.term(view_axis).axis {
                strides[axis] = strides[axis].saturating_add(*stride);
            }
        }
        strides
    }

    /// The element that it would read at an index of zeros.
    pub(super) fn offset(&self, view: &Raw<'_>) -> isize {
        let steps =
            view.strides.iter().enumerate().map(|(axis, stride)| {
                (self.term(axis).offset as isize).wrapping_mul(*stride as isize)
            });
        steps.fold(0, isize::wrapping_add)
    }

    pub(super) fn term(&self, view_axis: usize) -> Term {
        self.terms.map_or(Term { axis: Some(view_axis), offset: 0 }, |terms| terms[view_axis])
    }
}

/// A site that is known to tell the truth about the closures it comes with.
pub struct Trusted(pub(super) &'static Site);

impl Trusted {
    /// # Safety
    /// Only sokko's macros call this. Each closure keeps its items to itself, skips no bounds check
    /// but those in `hoisted`, and means what its description says.
    pub unsafe fn new(site: &'static Site) -> Self {
        Self(site)
    }
}
