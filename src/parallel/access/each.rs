//! The modes that give every index one element of its own.

use super::{Permutation, handle::Cells};
use crate::{
    kernel::Element,
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::{ViewMut, WriteOnly},
};

/// The mode of [`each`].
pub struct Each<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// The mode of [`overwrite`].
pub struct Overwrite<'a, T, const R: usize>(WriteOnly<'a, T, R>);

/// The mode of [`permuted`].
pub struct Permuted<'a, T>(ViewMut<'a, T, 1>, Permutation);

/// Gives each index a `&mut` to the element at that index.
pub fn each<'a, T: Element, const R: usize>(view: impl Into<ViewMut<'a, T, R>>) -> Each<'a, T, R> {
    Each(view.into())
}

/// Like [`each`], but the element starts as zero and the range must cover the whole view.
pub fn overwrite<'a, T: Element, const R: usize>(
    view: impl Into<WriteOnly<'a, T, R>>,
) -> Overwrite<'a, T, R> {
    Overwrite(view.into())
}

/// Gives index `i` a `&mut` to the element at `permutation[i]`.
pub fn permuted<'a, T: Element>(
    view: impl Into<ViewMut<'a, T, 1>>,
    permutation: &'a Permutation,
) -> Permuted<'a, T> {
    Permuted(view.into(), permutation.clone())
}

/// With a staging buffer, each strip is written there first and then streamed to the view.
pub struct Staged<'a, T, const R: usize> {
    cells: Cells<'a, T, R>,
    /// Where offsets count from at present: the view's start, or as far before the buffer as the
    /// strip's first element lies after that start.
    base: *mut T,
    staging: Option<*mut T>,
}

impl<'a, T: Element, const R: usize> Staged<'a, T, R> {
    #[inline(always)]
    fn new<const UNIT: u8>(view: &ViewMut<'a, T, R>, worker: &Worker) -> Self {
        let cells = Cells::writing::<UNIT>(view);
        Self { cells, base: cells.data, staging: worker.buffer_for(cells.data) }
    }
}

macro_rules! one_element {
    ($mode:ident, |$this:ident| $view:expr, $accept:expr) => {
        // SAFETY: the launch has checked that the range lies within the view, and different
        // indices lead to different elements.
        unsafe impl<'v, T: Element, const R: usize> Argument<R> for $mode<'v, T, R> {
            type Item = &'v mut T;
            type Cursor = Staged<'v, T, R>;

            fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
                let $this = self;
                operands.push(Operand::View($view.raw(), Mode::$mode));
            }

            fn accept(&self) {
                $accept(self);
            }

            #[inline(always)]
            fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
                let $this = self;
                Staged::new::<UNIT>(&$view, worker)
            }

            #[inline(always)]
            unsafe fn item(cursor: &Self::Cursor, index: [usize; R]) -> &'v mut T {
                let place = cursor.base.wrapping_add(cursor.cells.layout.offset(index));
                // SAFETY: this is the index's own element, or its own place in the buffer.
                let element = unsafe { &mut *place };
                if matches!(Mode::$mode, Mode::Overwrite) {
                    *element = T::ZERO;
                }
                element
            }

            #[inline(always)]
            fn open_strip(cursor: &mut Self::Cursor, first: [usize; R]) {
                if let Some(staging) = cursor.staging {
                    cursor.base = staging.wrapping_sub(cursor.cells.layout.offset(first));
                }
            }
        }
    };
}

one_element!(Each, |this| this.0, |_| ());
one_element!(Overwrite, |this| this.0.view, |this: &Self| this.0.announce());

// SAFETY: the targets are distinct, and the launch has checked that they fit the view and the range.
unsafe impl<'v, T: Element> Argument<1> for Permuted<'v, T> {
    type Item = &'v mut T;
    type Cursor = (Cells<'v, T, 1>, Cells<'v, usize, 1>);

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Permuted(self.1.targets())));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        // SAFETY: no cursor outlives its launch's arguments.
        (Cells::writing::<UNIT>(&self.0), unsafe { Cells::of_table::<UNIT>(self.1.targets()) })
    }

    #[inline(always)]
    unsafe fn item((cells, targets): &Self::Cursor, index: [usize; 1]) -> &'v mut T {
        // SAFETY: as for the impl.
        unsafe { &mut *cells.unchecked(*targets.unchecked(index)) }
    }
}
