//! The accumulate mode.

use std::slice;

use sokko_macros::intrinsics;

use super::{
    Atomic, AtomicNumber,
    handle::{Cells, handle},
};
use crate::{
    kernel::methods::built_in,
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::{Subscript, ViewMut},
};

/// The mode of [`accumulate`].
pub struct Accumulate<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// Lets every index add to any element, but not read it.
pub fn accumulate<'a, T: AtomicNumber, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
) -> Accumulate<'a, T, R> {
    Accumulate(view.into())
}

/// A view that a kernel can only add to.
pub struct Accumulator<'a, T, const R: usize>(Cells<'a, T, R>, Sharing);

#[derive(Clone, Copy)]
enum Sharing {
    /// The cells are a private copy, or no other thread is at work.
    Alone,
    Contended,
}

handle!(Accumulator);

impl<T: AtomicNumber, const R: usize> Accumulator<'_, T, R> {
    /// Adds `value` to the element at `index`. Integers wrap.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, index: impl Subscript<R>, value: T) {
        let cell = self.0.checked(index);
        // SAFETY: the index is checked, and an accumulator cannot leave its thread.
        unsafe {
            match self.1 {
                Sharing::Alone => *cell = (*cell).plus(value),
                Sharing::Contended => _ = (*cell.cast::<Atomic<T>>()).fetch_add(value),
            }
        }
    }
}

#[intrinsics]
pub trait AccumulatorMethods<T, const R: usize> {
    fn add(&self, index: impl Subscript<R>, value: T);
}
built_in!(['a, T, const R: usize] AccumulatorMethods<T, R> => Accumulator<'a, T, R>);

/// # Safety
/// Both are `length` elements of `T` that no one else is using.
unsafe fn merge<T: AtomicNumber>(totals: *mut u8, private: *const u8, length: usize) {
    // SAFETY: the caller vouches for both.
    let (totals, private) = unsafe {
        (
            slice::from_raw_parts_mut(totals.cast::<T>(), length),
            slice::from_raw_parts(private.cast(), length),
        )
    };
    totals.iter_mut().zip(private).for_each(|(total, part)| *total = total.plus(*part));
}

// SAFETY: either every worker has a private copy, or every addition to the view is atomic.
unsafe impl<'v, const R: usize, T: AtomicNumber, const K: usize> Argument<R>
    for Accumulate<'v, T, K>
{
    type Item = Accumulator<'v, T, K>;
    type Cursor = Self::Item;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Accumulate(merge::<T>)));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
        let cells = Cells::writing::<UNIT>(&self.0);
        match worker.buffer_for(cells.data) {
            Some(data) => Accumulator(Cells { data, ..cells }, Sharing::Alone),
            None => Accumulator(
                cells,
                if worker.is_alone() { Sharing::Alone } else { Sharing::Contended },
            ),
        }
    }

    #[inline(always)]
    unsafe fn item(cursor: &Self::Cursor, _: [usize; R]) -> Self::Item {
        Accumulator(cursor.0, cursor.1)
    }
}
