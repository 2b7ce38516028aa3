//! The modes in which every index contributes to any element.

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
        operand::{Argument, Contribution, Mode, Operand, Operands},
    },
    view::{Subscript, ViewMut},
};

#[derive(Clone, Copy)]
enum Sharing {
    /// The cells are a private copy, or no other thread is at work.
    Alone,
    Contended,
}

macro_rules! modes {
    ($(
        $(#[$mode_doc:meta])* fn $function:ident -> $mode:ident;
        $(#[$item_doc:meta])* struct $item:ident: $methods:ident;
        $(#[$method_doc:meta])* fn $method:ident = $fetch:ident from $identity:ident, |$held:ident, $new:ident| $combined:expr;
    )*) => {$(
        #[doc = concat!("The mode of [`", stringify!($function), "`].")]
        pub struct $mode<'a, T, const R: usize>(ViewMut<'a, T, R>);

        $(#[$mode_doc])*
        pub fn $function<'a, T: AtomicNumber, const R: usize>(view: impl Into<ViewMut<'a, T, R>>) -> $mode<'a, T, R> {
            $mode(view.into())
        }

        $(#[$item_doc])*
        pub struct $item<'a, T, const R: usize>(Cells<'a, T, R>, Sharing);

        handle!($item);

        impl<T: AtomicNumber, const R: usize> $item<'_, T, R> {
            #[inline(always)]
            fn combine($held: T, $new: T) -> T {
                $combined
            }

            $(#[$method_doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $method(&self, index: impl Subscript<R>, value: T) {
                let cell = self.0.checked(index);
                // SAFETY: the index is checked, and the item cannot leave its thread.
                unsafe {
                    match self.1 {
                        Sharing::Alone => *cell = Self::combine(*cell, value),
                        Sharing::Contended => _ = (*cell.cast::<Atomic<T>>()).$fetch(value),
                    }
                }
            }
        }

        #[intrinsics]
        pub trait $methods<T, const R: usize> {
            fn $method(&self, index: impl Subscript<R>, value: T);
        }
        built_in!(['a, T, const R: usize] $methods<T, R> => $item<'a, T, R>);

        // SAFETY: either every worker has a private copy, or every contribution to the view is atomic.
        unsafe impl<'v, const R: usize, T: AtomicNumber, const K: usize> Argument<R> for $mode<'v, T, K> {
            type Item = $item<'v, T, K>;
            type Cursor = Self::Item;

            fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
                let contribution = &const {
                    Contribution {
                        method: stringify!($method),
                        // SAFETY: the caller vouches for the elements.
                        clear: |private, length| unsafe { slice::from_raw_parts_mut(private.cast(), length) }.fill(T::$identity),
                        // SAFETY: as above.
                        merge: |totals, private, length| unsafe { merge(totals, private, length, $item::<T, K>::combine) },
                    }
                };
                operands.push(Operand::View(self.0.raw(), Mode::Accumulate(contribution)));
            }

            #[inline(always)]
            fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
                let cells = Cells::writing::<UNIT>(&self.0);
                match worker.buffer_for(cells.data) {
                    Some(data) => $item(Cells { data, ..cells }, Sharing::Alone),
                    None => $item(cells, if worker.is_alone() { Sharing::Alone } else { Sharing::Contended }),
                }
            }

            #[inline(always)]
            unsafe fn item(cursor: &Self::Cursor, _: [usize; R]) -> Self::Item {
                $item(cursor.0, cursor.1)
            }
        }
    )*};
}

modes! {
    /// Lets every index add to any element, but not read it.
    fn accumulate -> Accumulate;
    /// A view that a kernel can only add to.
    struct Accumulator: AccumulatorMethods;
    /// Adds `value` to the element at `index`. Integers wrap.
    fn add = fetch_add from ZERO, |held, new| held.plus(new);

    /// Lets every index lower any element, but not read it.
    fn accumulate_min -> AccumulateMin;
    /// A view whose elements a kernel can only lower.
    struct Minimiser: MinimiserMethods;
    /// Replaces the element at `index` if `value` is less.
    fn lower = fetch_min from HIGHEST, |held, new| if new < held { new } else { held };

    /// Lets every index raise any element, but not read it.
    fn accumulate_max -> AccumulateMax;
    /// A view whose elements a kernel can only raise.
    struct Maximiser: MaximiserMethods;
    /// Replaces the element at `index` if `value` is greater.
    fn raise = fetch_max from LOWEST, |held, new| if new > held { new } else { held };
}

/// # Safety
/// Both are `length` elements of `T` that no one else is using.
unsafe fn merge<T: AtomicNumber>(
    totals: *mut u8,
    private: *const u8,
    length: usize,
    combine: impl Fn(T, T) -> T,
) {
    // SAFETY: the caller vouches for both.
    let (totals, private) = unsafe {
        (
            slice::from_raw_parts_mut(totals.cast::<T>(), length),
            slice::from_raw_parts(private.cast(), length),
        )
    };
    totals.iter_mut().zip(private).for_each(|(total, part)| *total = combine(*total, *part));
}
