//! How indices map to memory.

use std::array;

use crate::error::{Error, ErrorKind, Result};

/// The most axes that a view or a range can have.
pub const MAX_RANK: usize = 8;

/// The extent of each axis, and the distance in elements between neighbours along it.
#[derive(Clone, Copy, Debug)]
pub struct Layout<const R: usize> {
    pub(crate) extents: [usize; R],
    pub(crate) strides: [usize; R],
    /// Settles the order of axes whose strides are equal, as happens when extents are 0 or 1.
    pub(super) first_is_fastest: bool,
}

/// An index into `R` axes: `[usize; R]`, or a plain `usize` for one axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no index into {R} axes; use `[usize; {R}]`",
    note = "cast other integers with `as usize`"
)]
pub trait Subscript<const R: usize>: sealed::Sealed<R> {}

mod sealed {
    pub trait Sealed<const R: usize>: Copy {
        fn into_axes(self) -> [usize; R];
    }
}

impl Subscript<1> for usize {}
impl<const R: usize> Subscript<R> for [usize; R] {}

impl sealed::Sealed<1> for usize {
    #[inline(always)]
    fn into_axes(self) -> [usize; 1] {
        [self]
    }
}

impl<const R: usize> sealed::Sealed<R> for [usize; R] {
    #[inline(always)]
    fn into_axes(self) -> Self {
        self
    }
}

impl<const R: usize> From<[usize; R]> for Layout<R> {
    fn from(extents: [usize; R]) -> Self {
        Self::row_major(extents)
    }
}

impl<const R: usize> Layout<R> {
    /// The last axis is contiguous, as in C.
    pub fn row_major(extents: [usize; R]) -> Self {
        Self::dense(extents, (0..R).rev(), false)
    }

    /// The first axis is contiguous, as in Fortran.
    pub fn column_major(extents: [usize; R]) -> Self {
        Self::dense(extents, 0..R, true)
    }

    /// Any strides under which the axes nest, so that no two indices share an element.
    pub fn strided(extents: [usize; R], strides: [usize; R]) -> Self {
        const { assert!(R <= MAX_RANK, "a view has at most 8 axes") };
        Self { extents, strides, first_is_fastest: false }
    }

    /// The length of each axis.
    pub fn extents(&self) -> [usize; R] {
        self.extents
    }

    /// The distance in elements between neighbours along each axis.
    pub fn strides(&self) -> [usize; R] {
        self.strides
    }

    fn dense(
        extents: [usize; R],
        fastest_first: impl IntoIterator<Item = usize>,
        first_is_fastest: bool,
    ) -> Self {
        let (mut strides, mut stride) = ([0; R], 1_usize);
        for axis in fastest_first {
            strides[axis] = stride;
            stride = stride.saturating_mul(extents[axis].max(1));
        }
        Self { first_is_fastest, ..Self::strided(extents, strides) }
    }

    /// A layout with no gaps, whose axes are in the same order as here.
    pub(crate) fn packed(&self, extents: [usize; R]) -> Self {
        Self::dense(extents, self.fastest_first(), self.first_is_fastest)
    }

    fn fastest_first(&self) -> [usize; R] {
        let mut axes =
            array::from_fn(|axis| if self.first_is_fastest { axis } else { R - 1 - axis });
        axes.sort_by_key(|&axis| (self.strides[axis], self.extents[axis] > 1));
        axes
    }

    pub(crate) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// The elements from the first to the last, gaps included.
    pub(crate) fn span(&self) -> usize {
        span(&self.extents, &self.strides).expect("a view's layout was checked when it was made")
    }

    /// Whether equal indices lie at equal offsets in both.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.extents == other.extents
            && (0..R)
                .all(|axis| self.extents[axis] <= 1 || self.strides[axis] == other.strides[axis])
    }

    #[inline(always)]
    pub(crate) fn offset(&self, index: [usize; R]) -> usize {
        let mut offset = 0_usize;
        for (position, stride) in index.iter().zip(&self.strides) {
            offset = offset.wrapping_add(position.wrapping_mul(*stride));
        }
        offset
    }

    /// Checks that a view of `T` can have this layout, and gives the bytes that it spans.
    #[track_caller]
    pub(crate) fn bytes<T>(&self, label: &str) -> Result<usize> {
        const { assert!(size_of::<T>() > 0, "a view's elements need at least one byte") };
        let Self { extents, strides, .. } = self;

        // Empty axes count as one, so that no partial product of the extents can overflow.
        let fits = |bytes: &usize| *bytes <= isize::MAX as usize / 2;
        let count = extents
            .iter()
            .try_fold(size_of::<T>(), |bytes, extent| bytes.checked_mul(*extent.max(&1)))
            .filter(fits);
        let reach = span(&extents.map(|extent| extent.max(1)), strides)
            .and_then(|span| span.checked_mul(size_of::<T>()))
            .filter(fits);
        if count.and(reach).is_none() {
            let message = format!(
                "view {label:?} of {extents:?} elements of {} bytes is larger than any memory",
                size_of::<T>()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }

        let mut covered = 1;
        for axis in
            self.fastest_first().into_iter().filter(|&axis| extents[axis] > 1 && self.len() > 0)
        {
            if strides[axis] < covered {
                let message = format!(
                    "the strides {strides:?} of view {label:?} make its {extents:?} elements overlap or interleave"
                );
                return Err(Error::new(ErrorKind::Shape, message));
            }
            covered += (extents[axis] - 1) * strides[axis];
        }
        Ok(self.span() * size_of::<T>())
    }
}

pub(super) fn span(extents: &[usize], strides: &[usize]) -> Option<usize> {
    if extents.contains(&0) {
        return Some(0);
    }
    extents.iter().zip(strides).try_fold(1_usize, |span, (extent, stride)| {
        span.checked_add((extent - 1).checked_mul(*stride)?)
    })
}
