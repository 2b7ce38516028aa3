//! Views whose indices start anywhere, as those of ghost cells do.

use std::{
    array,
    ops::{Index, Range},
};

use crate::{
    Error, ErrorKind, Result,
    kernel::{panic::raise, witness::Indexable},
    parallel::access::{
        AsView, Assembly, Capture, Copied, Proven, Read, assembled, capture, nested,
    },
    prelude::*,
};

/// A view with a range of signed indices on each axis.
#[derive(Debug)]
pub struct OffsetView<T: Element, const R: usize> {
    view: View<T, R>,
    starts: [isize; R],
}

/// An index into an [`OffsetView`]: `[isize; R]`, or a plain `isize` for one axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no index into an `OffsetView` of {R} axes; use `[isize; {R}]`, as `signed` gives"
)]
pub trait SignedSubscript<const R: usize>: sealed::Sealed<R> {}

mod sealed {
    pub trait Sealed<const R: usize> {
        fn into_axes(self) -> [isize; R];
    }
}

impl SignedSubscript<1> for isize {}
impl<const R: usize> SignedSubscript<R> for [isize; R] {}

impl sealed::Sealed<1> for isize {
    #[inline(always)]
    fn into_axes(self) -> [isize; 1] {
        [self]
    }
}

impl<const R: usize> sealed::Sealed<R> for [isize; R] {
    #[inline(always)]
    fn into_axes(self) -> Self {
        self
    }
}

/// A launch's index as signed numbers.
#[kernel]
pub fn signed<const R: usize>(index: [usize; R]) -> [isize; R] {
    let mut result = [0; R];
    for axis in 0..R {
        result[axis] = index[axis] as isize;
    }
    result
}

impl<T: Element, const R: usize> OffsetView<T, R> {
    /// Zeros, row-major.
    #[track_caller]
    pub fn zeros(space: &Space, label: &str, ranges: [Range<isize>; R]) -> Result<Self> {
        let extents = ranges.each_ref().map(ExactSizeIterator::len);
        Self::new(View::zeros(space, label, extents)?, ranges.map(|range| range.start))
    }

    /// Gives the first element of a view the index `starts`.
    #[track_caller]
    pub fn new(view: View<T, R>, starts: [isize; R]) -> Result<Self> {
        if (0..R).any(|axis| starts[axis].checked_add_unsigned(view.extent(axis)).is_none()) {
            let message = format!(
                "from {starts:?}, the indices of view {:?} would pass `isize::MAX`",
                view.label()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(Self { view, starts })
    }

    /// The indices of each axis.
    pub fn ranges(&self) -> [Range<isize>; R] {
        array::from_fn(|axis| {
            self.starts[axis]..self.starts[axis] + self.view.extent(axis) as isize
        })
    }

    /// Borrows all of it, with indices from zero.
    pub fn view(&self) -> ViewRef<'_, T, R> {
        self.view.view()
    }

    /// The same, for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, R> {
        self.view.view_mut()
    }

    /// Borrows a part of it, with indices from zero.
    #[track_caller]
    pub fn subview(&self, ranges: [Range<isize>; R]) -> Result<ViewRef<'_, T, R>> {
        self.view.subview(self.positions(ranges)?)
    }

    /// The same, for writing.
    #[track_caller]
    pub fn subview_mut(&mut self, ranges: [Range<isize>; R]) -> Result<ViewMut<'_, T, R>> {
        let positions = self.positions(ranges)?;
        self.view.subview_mut(positions)
    }

    #[track_caller]
    fn positions(&self, ranges: [Range<isize>; R]) -> Result<[Range<usize>; R]> {
        let own = self.ranges();
        if ranges
            .iter()
            .zip(&own)
            .any(|(part, own)| ![own.start, part.start, part.end, own.end].is_sorted())
        {
            let message =
                format!("{ranges:?} is out of bounds for view {:?} of {own:?}", self.view.label());
            return Err(Error::new(ErrorKind::OutOfBounds, message));
        }
        Ok(array::from_fn(|axis| {
            let Range { start, end } = ranges[axis];
            start.abs_diff(self.starts[axis])..end.abs_diff(self.starts[axis])
        }))
    }
}

assembled! {
    /// What a kernel gets of an [`OffsetView`] that it names. It is indexed with `[]`.
    pub struct OffsetReader['a, T, R] for ['a, T: Element, const R: usize] {
        view: Reader<'a, T, R>,
        starts: [isize; R],
    }
}

impl<T: Element, const R: usize> Indexable for OffsetReader<'_, T, R> {}

impl<T: Element, const R: usize, I: SignedSubscript<R>> Index<I> for OffsetReader<'_, T, R> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn fail(label: &str, axis: usize, index: isize, start: isize, extent: usize) -> ! {
            let passed = if index < start { start } else { start + extent as isize };
            raise(Error::out_of_range(label, axis, index, passed))
        }

        let (index, extents, mut position) = (index.into_axes(), self.view.extents(), [0; R]);
        for axis in 0..R {
            position[axis] = index[axis].wrapping_sub(self.starts[axis]) as usize;
            if position[axis] >= extents[axis] {
                fail(self.view.label(), axis, index[axis], self.starts[axis], extents[axis]);
            }
        }
        // SAFETY: the position is checked.
        unsafe { self.view.proven(position) }
    }
}

/// No launch checks these for the kernel.
impl<T: Element, const R: usize, I: SignedSubscript<R>> Proven<I> for OffsetReader<'_, T, R> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    unsafe fn proven(&self, index: I) -> &T {
        &self[index]
    }
}

impl<'a, T: Element, const R: usize> Capture<'a, AsView> for OffsetView<T, R> {
    type Captured =
        Assembly<nested!(type Read<'a, T, R>, Copied<[isize; R]>), OffsetReader<'a, T, R>>;

    fn capture(&'a self) -> Self::Captured {
        Assembly::captured(nested!(capture(&self.view), capture(&self.starts)))
    }
}
