//! The read mode: whatever a kernel names but does not declare.

use std::marker::PhantomData;

use super::{Reader, Writer, handle::Cells};
use crate::{
    kernel::{Element, Value},
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::{Storage, Subscript, ViewBase, ViewRef},
};

/// `How` only keeps the impls apart; rustc infers it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture `{Self}`",
    note = "it captures views, and values: numbers, arrays, tuples and structs that derive `Value` or `Element`",
    note = "for a `Vec` or slice make a `View` or a `HostRef`; for a `DualView` call `view_device()` first, and for `Segments` `offsets()`"
)]
pub trait Capture<'a, How> {
    type Captured;

    fn capture(&'a self) -> Self::Captured;
}

pub fn capture<'a, How, C: Capture<'a, How>>(place: &'a C) -> C::Captured {
    place.capture()
}

pub struct Copied<T>(T);
pub struct Borrowed<'a, T>(T, PhantomData<&'a T>);
pub struct Read<'a, T, const R: usize>(ViewRef<'a, T, R>);

pub enum AsValue {}
pub enum AsReference {}
pub enum AsView {}

impl<T: Value> Capture<'_, AsValue> for T {
    type Captured = Copied<T>;

    fn capture(&self) -> Copied<T> {
        Copied(*self)
    }
}

impl<'a, S: Storage, T: Element, const R: usize, M> Capture<'a, AsView> for ViewBase<S, T, R, M> {
    type Captured = Read<'a, T, R>;

    fn capture(&'a self) -> Read<'a, T, R> {
        Read(self.into())
    }
}

macro_rules! through {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Value> Capture<'a, AsReference> for $reference {
            type Captured = Borrowed<'a, T>;

            fn capture(&'a self) -> Borrowed<'a, T> {
                Borrowed(**self, PhantomData)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Capture<'a, AsView>> Capture<'a, AsView> for $reference {
            type Captured = T::Captured;

            fn capture(&'a self) -> T::Captured {
                (**self).capture()
            }
        }
    )*};
}

through!(&T, &mut T);

// SAFETY: each index gets a copy.
unsafe impl<const R: usize, T: Value> Argument<R> for Copied<T> {
    type Item = T;
    type Cursor = T;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::Value { value: &self.0, by_reference: false });
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> T {
        self.0
    }

    #[inline(always)]
    unsafe fn item(value: &T, _: [usize; R]) -> T {
        *value
    }
}

// SAFETY: each index gets a shared reference.
unsafe impl<'v, const R: usize, T: Value> Argument<R> for Borrowed<'v, T> {
    type Item = &'v T;
    type Cursor = &'v T;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::Value { value: &self.0, by_reference: true });
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> &'v T {
        // SAFETY: no item outlives its launch's arguments.
        unsafe { &*std::ptr::from_ref(&self.0) }
    }

    #[inline(always)]
    unsafe fn item(value: &&'v T, _: [usize; R]) -> &'v T {
        value
    }
}

// SAFETY: no one writes a view that is borrowed for reading.
unsafe impl<'v, const R: usize, T: Element, const K: usize> Argument<R> for Read<'v, T, K> {
    type Item = Reader<'v, T, K>;
    type Cursor = Reader<'v, T, K>;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Read));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        Reader(Cells::reading::<UNIT>(&self.0))
    }

    #[inline(always)]
    unsafe fn item(reader: &Self::Cursor, _: [usize; R]) -> Self::Item {
        *reader
    }
}

/// Indexing whose bounds the launch, or a group, has checked.
#[diagnostic::on_unimplemented(message = "a kernel cannot index `{Self}` by `{I}`")]
pub trait Proven<I> {
    type Output;

    /// # Safety
    /// The index is in bounds.
    unsafe fn proven(&self, index: I) -> &Self::Output;
}

macro_rules! proven {
    ($([$($generics:tt)*] $base:ty => $output:ty, |$this:ident, $index:ident| $element:expr;)*) => {$(
        impl<$($generics)*> Proven<I> for $base {
            type Output = $output;

            #[inline(always)]
            unsafe fn proven(&self, $index: I) -> &$output {
                let $this = self;
                // SAFETY: the caller vouches for the index.
                unsafe { $element }
            }
        }
    )*};
}

proven! {
    [T, const R: usize, I: Subscript<R>] Reader<'_, T, R> => T, |view, index| view.0.within(index);
    [T, const R: usize, I: Subscript<R>] Writer<'_, T, R> => T, |view, index| view.0.within(index);
    [T, const N: usize, I: Subscript<1>] [T; N] => T, |array, index| array.get_unchecked(index.into_axes()[0]);
    [B: Proven<I>, I] &B => B::Output, |base, index| (**base).proven(index);
    [B: Proven<I>, I] &mut B => B::Output, |base, index| (**base).proven(index);
}
