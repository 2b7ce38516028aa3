//! Parts of a view, and other orders of its axes. None of them copies.

use std::{
    array,
    marker::PhantomData,
    ops::{
        Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
    },
};

use sealed::{Count, Cut};

use super::{Layout, Shared, Storage, StorageMut, Unique, ViewBase};
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::{Element, for_each_tuple},
};

/// A number of axes, as a type.
pub struct Rank<const N: usize>;

/// Every `step`-th index of a range; see [`step`].
#[derive(Clone, Debug)]
pub struct Step<Indices>(Indices, usize);

/// Every `step`-th index of `range`, for a subview.
pub fn step<Indices: RangeBounds<usize>>(range: Indices, step: usize) -> Step<Indices> {
    Step(range, step)
}

/// What a subview takes of one axis: any range, a [`step`], or an index, which drops the axis.
pub trait AxisSlice: sealed::Axis {}

/// An [`AxisSlice`] for each of `R` axes: a tuple, an array of ranges, or one slice alone.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give a range or an index for each of {R} axes"
)]
pub trait Slices<const R: usize>: sealed::Axes<R> {
    /// The [`Rank`] of the subview.
    type Kept;
}

mod sealed {
    use std::ops::Bound;

    pub trait Count {
        type Next: Count;
    }

    pub struct Cut {
        pub start: Bound<usize>,
        pub end: Bound<usize>,
        /// `None` drops the axis.
        pub step: Option<usize>,
    }

    pub trait Axis {
        /// How many axes remain, given how many of the later ones do.
        type Kept<Later: Count>: Count;

        fn cut(self) -> Cut;
    }

    pub trait Axes<const R: usize> {
        fn cuts(self) -> [Cut; R];
    }
}

macro_rules! counts {
    ($($count:literal $next:literal)*) => {$(
        impl Count for Rank<$count> {
            type Next = Rank<$next>;
        }
    )*};
}

counts!(0 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 8);

impl<A: sealed::Axis> AxisSlice for A {}

impl sealed::Axis for usize {
    type Kept<Later: Count> = Later;

    fn cut(self) -> Cut {
        Cut { start: Bound::Included(self), end: Bound::Included(self), step: None }
    }
}

impl<Indices: RangeBounds<usize>> sealed::Axis for Step<Indices> {
    type Kept<Later: Count> = Later::Next;

    fn cut(self) -> Cut {
        Cut {
            start: self.0.start_bound().cloned(),
            end: self.0.end_bound().cloned(),
            step: Some(self.1),
        }
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl sealed::Axis for $range {
            type Kept<Later: Count> = Later::Next;

            fn cut(self) -> Cut {
                step(self, 1).cut()
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

impl<A: AxisSlice> Slices<1> for A {
    type Kept = A::Kept<Rank<0>>;
}

impl<A: AxisSlice> sealed::Axes<1> for A {
    fn cuts(self) -> [Cut; 1] {
        [self.cut()]
    }
}

impl<const R: usize> Slices<R> for [Range<usize>; R] {
    type Kept = Rank<R>;
}

impl<const R: usize> sealed::Axes<R> for [Range<usize>; R] {
    fn cuts(self) -> [Cut; R] {
        self.map(sealed::Axis::cut)
    }
}

macro_rules! kept {
    () => { Rank<0> };
    ($first:ident $($later:ident)*) => { $first::Kept<kept!($($later)*)> };
}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        impl<$($part: AxisSlice),*> Slices<{ [$($position),*].len() }> for ($($part,)*) {
            type Kept = kept!($($part)*);
        }

        impl<$($part: AxisSlice),*> sealed::Axes<{ [$($position),*].len() }> for ($($part,)*) {
            fn cuts(self) -> [Cut; [$($position),*].len()] {
                [$(self.$position.cut()),*]
            }
        }
    };
}

for_each_tuple!(tuple);

impl Cut {
    /// The first index and the count of indices, on an axis of this extent.
    #[track_caller]
    fn resolve(&self, label: &str, axis: usize, extent: usize) -> Result<(usize, usize)> {
        let start = match self.start {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match self.end {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(end) => end,
            Bound::Unbounded => extent,
        };
        if self.step == Some(0) {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("a subview of {label:?} has a step of zero on axis {axis}"),
            ));
        }
        if start > end || end > extent {
            let taken = if self.step.is_some() {
                format!("range {start}..{end}")
            } else {
                format!("index {start}")
            };
            let message = format!(
                "{taken} is out of bounds for view {label:?}, whose axis {axis} has extent {extent}"
            );
            return Err(Error::new(ErrorKind::OutOfBounds, message));
        }
        Ok((start, (end - start).div_ceil(self.step.unwrap_or(1))))
    }
}

impl<const R: usize> Layout<R> {
    /// The offset and layout of a subview.
    #[track_caller]
    pub(crate) fn slice<const K: usize>(
        &self,
        label: &str,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<(usize, Layout<K>)> {
        let mut part =
            Layout { extents: [0; K], strides: [0; K], first_is_fastest: self.first_is_fastest };
        let (mut first, mut kept) = ([0; R], 0);
        for (axis, cut) in slices.cuts().iter().enumerate() {
            let (start, count) = cut.resolve(label, axis, self.extents[axis])?;
            first[axis] = start;
            if let Some(step) = cut.step {
                part.extents[kept] = count;
                part.strides[kept] = self.strides[axis] * if count > 1 { step } else { 1 };
                kept += 1;
            }
        }
        // An empty part may start past the end of the memory.
        Ok((if part.len() == 0 { 0 } else { self.offset(first) }, part))
    }
}

impl<S: Storage, T: Element, const R: usize, M> ViewBase<S, T, R, M> {
    /// Borrows a part of it.
    #[track_caller]
    pub fn subview<const K: usize>(
        &self,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<ViewBase<Shared<'_>, T, K, M>> {
        self.view().into_subview(slices)
    }

    /// Borrows a part of it for writing.
    #[track_caller]
    pub fn subview_mut<const K: usize>(
        &mut self,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<ViewBase<Unique<'_>, T, K, M>>
    where
        S: StorageMut,
    {
        self.view_mut().into_subview(slices)
    }

    /// Narrows it to a part.
    #[track_caller]
    pub fn into_subview<const K: usize>(
        self,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<ViewBase<S, T, K, M>> {
        let (offset, layout) = self.layout.slice(self.label(), slices)?;
        // SAFETY: a slice of a layout keeps some of its elements, each once.
        Ok(unsafe { self.reshape(offset, layout) })
    }

    /// The same elements with the axes in reverse order.
    pub fn transposed(self) -> Self {
        let Layout { extents, strides, first_is_fastest } = self.layout;
        let reversed = |axes: [usize; R]| array::from_fn(|axis| axes[R - 1 - axis]);
        let layout = Layout {
            extents: reversed(extents),
            strides: reversed(strides),
            first_is_fastest: !first_is_fastest,
        };
        Self { layout, ..self }
    }

    /// # Safety
    /// From `offset` on, `layout` reaches only this view's elements, and each at most once.
    pub(crate) unsafe fn reshape<const K: usize>(
        self,
        offset: usize,
        layout: Layout<K>,
    ) -> ViewBase<S, T, K, M> {
        ViewBase {
            storage: self.storage,
            data: self.data.wrapping_add(offset),
            layout,
            reach: PhantomData,
        }
    }
}

impl<T: Element, const R: usize, M> ViewBase<Unique<'_>, T, R, M> {
    /// The parts before `index` and from it on, along one axis. Both can be written at once.
    #[track_caller]
    pub fn split_at(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        if axis >= R {
            return Err(Error::new(
                ErrorKind::OutOfBounds,
                format!("view {:?} has no axis {axis}", self.label()),
            ));
        }
        let part = |range: Range<usize>| {
            let mut ranges = self.extents().map(|extent| 0..extent);
            ranges[axis] = range;
            ranges
        };
        let (before, after) = (part(0..index), part(index..self.layout.extents[axis]));
        // SAFETY: the twin is at once narrowed to elements that `self` gives up.
        let twin = unsafe { Self::from_parts(Unique(self.storage.0), self.data, self.layout) };
        Ok((twin.into_subview(before)?, self.into_subview(after)?))
    }
}
