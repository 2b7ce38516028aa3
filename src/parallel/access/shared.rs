//! The modes in which any index may store to any element.

use std::{
    mem::transmute_copy,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use sokko_macros::intrinsics;

use super::handle::{Cells, Reader, handle};
use crate::{
    kernel::{Element, Primitive, methods::built_in},
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::{Subscript, ViewMut},
};

/// The mode of [`scatter`].
pub struct Scatter<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// The mode of [`unchecked`].
pub struct Unchecked<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// Lets every index store to any element, but not read it. Of several stores to one element, one wins.
pub fn scatter<'a, T: Primitive, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
) -> Scatter<'a, T, R> {
    const {
        assert!(
            matches!(size_of::<T>(), 1 | 2 | 4 | 8),
            "no GPU stores 128 bits in one piece; use `permuted`"
        )
    };
    Scatter(view.into())
}

/// Gives every index the whole view, through `unsafe` methods.
pub fn unchecked<'a, T: Element, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
) -> Unchecked<'a, T, R> {
    Unchecked(view.into())
}

/// A view that a kernel can only store to.
pub struct Scatterer<'a, T, const R: usize>(Cells<'a, T, R>);

/// A view with no checks at all.
#[derive(Clone, Copy)]
pub struct UncheckedWriter<'a, T, const R: usize>(Cells<'a, T, R>);

impl<T: Primitive, const R: usize> Scatterer<'_, T, R> {
    /// Stores `value` at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: impl Subscript<R>, value: T) {
        let cell = self.0.checked(index);
        // SAFETY: the index is checked, `scatter` has checked the size, a primitive is aligned to
        // its size, and every store of this launch is atomic.
        unsafe {
            match size_of::<T>() {
                1 => AtomicU8::from_ptr(cell.cast()).store(transmute_copy(&value), Relaxed),
                2 => AtomicU16::from_ptr(cell.cast()).store(transmute_copy(&value), Relaxed),
                4 => AtomicU32::from_ptr(cell.cast()).store(transmute_copy(&value), Relaxed),
                _ => AtomicU64::from_ptr(cell.cast()).store(transmute_copy(&value), Relaxed),
            }
        }
    }
}

impl<T: Element, const R: usize> UncheckedWriter<'_, T, R> {
    /// # Safety
    /// No index of the launch writes an element while it is read.
    #[inline(always)]
    pub(crate) unsafe fn reader(&self) -> Reader<'_, T, R> {
        Reader(self.0)
    }

    /// Reads the element at `index`.
    ///
    /// # Safety
    /// The index is within the extents, and no other index of the launch writes that element.
    #[inline(always)]
    pub unsafe fn read_unchecked(&self, index: impl Subscript<R>) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.0.unchecked(index) }
    }

    /// Writes the element at `index`.
    ///
    /// # Safety
    /// The index is within the extents, and no other index of the launch uses that element.
    #[inline(always)]
    pub unsafe fn write_unchecked(&self, index: impl Subscript<R>, value: T) {
        // SAFETY: the caller vouches for it.
        unsafe { *self.0.unchecked(index) = value };
    }
}

#[intrinsics]
pub trait ScattererMethods<T, const R: usize> {
    fn set(&self, index: impl Subscript<R>, value: T);
}
built_in!(['a, T, const R: usize] ScattererMethods<T, R> => Scatterer<'a, T, R>);

#[intrinsics]
pub trait UncheckedMethods<T, const R: usize> {
    fn reader(&self) -> Reader<'_, T, R>;
    fn read_unchecked(&self, index: impl Subscript<R>) -> T;
    fn write_unchecked(&self, index: impl Subscript<R>, value: T);
}
built_in!(['a, T, const R: usize] UncheckedMethods<T, R> => UncheckedWriter<'a, T, R>);

macro_rules! whole_view {
    ($($mode:ident => $item:ident),*) => {$(
        handle!($item);

        // SAFETY: the item's own methods say why each access is sound.
        unsafe impl<'v, const R: usize, T: Element, const K: usize> Argument<R> for $mode<'v, T, K> {
            type Item = $item<'v, T, K>;
            type Cursor = Cells<'v, T, K>;

            fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
                operands.push(Operand::View(self.0.raw(), Mode::Shared));
            }

            #[inline(always)]
            fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
                Cells::writing::<UNIT>(&self.0)
            }

            #[inline(always)]
            unsafe fn item(cells: &Self::Cursor, _: [usize; R]) -> Self::Item {
                $item(*cells)
            }
        }
    )*};
}

whole_view!(Scatter => Scatterer, Unchecked => UncheckedWriter);
