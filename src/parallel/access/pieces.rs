//! The modes that give every index a subview of its own.

use std::{array, marker::PhantomData};

use super::{Segments, Writer, handle::Cells};
use crate::{
    kernel::Element,
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::{Layout, ViewMut},
};

/// The mode of [`rows`].
pub struct Rows<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// The mode of [`tiles`] and [`chunks`].
pub struct Tiles<'a, T, const R: usize>(ViewMut<'a, T, R>, [usize; R]);

/// The mode of [`segments`].
pub struct Segmented<'a, T>(ViewMut<'a, T, 1>, Segments);

/// Gives index `i` the subview whose first index is `i`.
pub fn rows<'a, T: Element, const R: usize>(view: impl Into<ViewMut<'a, T, R>>) -> Rows<'a, T, R> {
    Rows(view.into())
}

/// Cuts a view into tiles, and gives each index the tile at that index. Those at an edge may be smaller.
pub fn tiles<'a, T: Element, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
    extents: [usize; R],
) -> Tiles<'a, T, R> {
    Tiles(view.into(), extents)
}

/// Gives index `i` the `i`-th run of `length` elements. The last may be shorter.
pub fn chunks<'a, T: Element>(
    view: impl Into<ViewMut<'a, T, 1>>,
    length: usize,
) -> Tiles<'a, T, 1> {
    tiles(view, [length])
}

/// Gives index `i` the elements from `offsets[i]` up to `offsets[i + 1]`.
pub fn segments<'a, T: Element>(
    view: impl Into<ViewMut<'a, T, 1>>,
    offsets: &'a Segments,
) -> Segmented<'a, T> {
    Segmented(view.into(), offsets.clone())
}

#[inline(always)]
pub(super) fn piece<'a, T, const R: usize, const K: usize>(
    whole: &Cells<'a, T, R>,
    first: [usize; R],
    layout: Layout<K>,
) -> Writer<'a, T, K> {
    Writer(Cells { data: whole.unchecked(first), layout, label: whole.label }, PhantomData)
}

macro_rules! rows_of_rank {
    ($($rank:literal)*) => {$(
        // SAFETY: the launch has checked that the range lies within the rows, which are disjoint.
        unsafe impl<'v, T: Element> Argument<1> for Rows<'v, T, $rank> {
            type Item = Writer<'v, T, { $rank - 1 }>;
            type Cursor = Cells<'v, T, $rank>;

            fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
                operands.push(Operand::View(self.0.raw(), Mode::Rows));
            }

            #[inline(always)]
            fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
                Cells::writing::<UNIT>(&self.0)
            }

            #[inline(always)]
            unsafe fn item(cells: &Self::Cursor, [row]: [usize; 1]) -> Self::Item {
                let ([_, extents @ ..], [_, strides @ ..]) = (cells.layout.extents, cells.layout.strides);
                piece(cells, array::from_fn(|axis| if axis == 0 { row } else { 0 }), Layout::strided(extents, strides))
            }
        }
    )*};
}

rows_of_rank!(2 3 4 5 6 7 8);

// SAFETY: the launch has checked that the range lies within the tiles, which are disjoint.
unsafe impl<'v, T: Element, const R: usize> Argument<R> for Tiles<'v, T, R> {
    type Item = Writer<'v, T, R>;
    type Cursor = (Cells<'v, T, R>, [usize; R]);

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Tiles(&self.1)));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        (Cells::writing::<UNIT>(&self.0), self.1)
    }

    #[inline(always)]
    unsafe fn item((cells, tile): &Self::Cursor, index: [usize; R]) -> Self::Item {
        let first: [usize; R] = array::from_fn(|axis| index[axis] * tile[axis]);
        let extents =
            array::from_fn(|axis| tile[axis].min(cells.layout.extents[axis] - first[axis]));
        piece(cells, first, Layout::strided(extents, cells.layout.strides))
    }
}

// SAFETY: the offsets never decrease, and the launch has checked that they fit the view and the range.
unsafe impl<'v, T: Element> Argument<1> for Segmented<'v, T> {
    type Item = Writer<'v, T, 1>;
    type Cursor = (Cells<'v, T, 1>, Cells<'v, usize, 1>);

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands
            .push(Operand::View(self.0.raw(), Mode::Segments(self.1.offsets(), self.1.span().end)));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        // SAFETY: no cursor outlives its launch's arguments.
        (Cells::writing::<UNIT>(&self.0), unsafe { Cells::of_table::<UNIT>(self.1.offsets()) })
    }

    #[inline(always)]
    unsafe fn item((cells, offsets): &Self::Cursor, [segment]: [usize; 1]) -> Self::Item {
        // SAFETY: as for the impl.
        let (start, end) =
            unsafe { (*offsets.unchecked(segment), *offsets.unchecked(segment + 1)) };
        piece(cells, [start], Layout::strided([end - start], cells.layout.strides))
    }
}
