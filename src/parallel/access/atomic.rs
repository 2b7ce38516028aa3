//! The atomic mode.

use std::{
    cell::UnsafeCell,
    ops::{BitAnd, BitOr, BitXor},
    sync::atomic::{self as cells, Ordering::Relaxed},
};

use sokko_macros::intrinsics;

use super::{Reader, handle::Cells};
use crate::{
    kernel::{KernelType, Number, Ty, methods::built_in},
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::ViewMut,
};

/// The mode of [`atomic`].
pub struct Atomically<'a, T, const R: usize>(ViewMut<'a, T, R>);

/// Gives every index the whole view, with [`Atomic`] elements.
pub fn atomic<'a, T: AtomicNumber, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
) -> Atomically<'a, T, R> {
    Atomically(view.into())
}

// SAFETY: every access is atomic, and the view is borrowed uniquely.
unsafe impl<'v, const R: usize, T: AtomicNumber, const K: usize> Argument<R>
    for Atomically<'v, T, K>
{
    type Item = Reader<'v, Atomic<T>, K>;
    type Cursor = Self::Item;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Atomic));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        let Cells { data, layout, label } = Cells::writing::<UNIT>(&self.0);
        Reader(Cells { data: data.cast(), layout, label })
    }

    #[inline(always)]
    unsafe fn item(reader: &Self::Cursor, _: [usize; R]) -> Self::Item {
        *reader
    }
}

/// An integer or float of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`atomic` and `accumulate` need an integer or float of 32 or 64 bits, not `{Self}`",
    note = "give each field a view of its own, or make the fields a last axis, as in `View<f64, 2>` of `[n, 3]`"
)]
pub trait AtomicNumber: Number + sealed::Sealed {}

pub(super) mod sealed {
    use super::Atomic;

    pub trait Sealed: Sized {
        fn load(cell: &Atomic<Self>) -> Self;
        fn store(cell: &Atomic<Self>, value: Self);
        fn swap(cell: &Atomic<Self>, value: Self) -> Self;
        fn compare_exchange(cell: &Atomic<Self>, expected: Self, value: Self)
        -> Result<Self, Self>;
        fn fetch_add(cell: &Atomic<Self>, value: Self) -> Self;
        /// Wraps, as an atomic addition does.
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
    }
}

macro_rules! atomic_numbers {
    ($($number:ident in $cell:ident, $to_bits:expr, $from_bits:expr, $plus:expr, $minus:expr, $fetch_add:expr;)*) => {$(
        impl AtomicNumber for $number {}

        impl Atomic<$number> {
            #[inline(always)]
            fn cell(&self) -> &cells::$cell {
                // SAFETY: the sizes and alignments agree, and all access during a launch is atomic.
                unsafe { cells::$cell::from_ptr(self.0.get().cast()) }
            }
        }

        impl sealed::Sealed for $number {
            #[inline(always)]
            fn load(atomic: &Atomic<Self>) -> Self {
                $from_bits(atomic.cell().load(Relaxed))
            }

            #[inline(always)]
            fn store(atomic: &Atomic<Self>, value: Self) {
                atomic.cell().store($to_bits(value), Relaxed);
            }

            #[inline(always)]
            fn swap(atomic: &Atomic<Self>, value: Self) -> Self {
                $from_bits(atomic.cell().swap($to_bits(value), Relaxed))
            }

            #[inline(always)]
            fn compare_exchange(atomic: &Atomic<Self>, expected: Self, value: Self) -> Result<Self, Self> {
                atomic.cell().compare_exchange($to_bits(expected), $to_bits(value), Relaxed, Relaxed).map($from_bits).map_err($from_bits)
            }

            #[inline(always)]
            fn fetch_add(atomic: &Atomic<Self>, value: Self) -> Self {
                $fetch_add(atomic, value)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
        }
    )*};
    (integers $($number:ident in $cell:ident),*) => {
        atomic_numbers! {$(
            $number in $cell, Self::from, Self::from, Self::wrapping_add, Self::wrapping_sub,
            |atomic: &Atomic<Self>, value| atomic.cell().fetch_add(value, Relaxed);
        )*}
    };
    (floats $($number:ident in $cell:ident),*) => {
        atomic_numbers! {$(
            $number in $cell, Self::to_bits, Self::from_bits, std::ops::Add::add, std::ops::Sub::sub,
            |atomic: &Atomic<Self>, value| atomic.update(|seen| Some(seen + value));
        )*}
    };
}

atomic_numbers!(integers u32 in AtomicU32, i32 in AtomicI32, u64 in AtomicU64, i64 in AtomicI64, usize in AtomicUsize, isize in AtomicIsize);
atomic_numbers!(floats f32 in AtomicU32, f64 in AtomicU64);

/// An element that all indices share. Operations are relaxed, wrap, and return the earlier value.
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

// SAFETY: the prelude's `Atomic` is one number too.
unsafe impl<T: KernelType> KernelType for Atomic<T> {
    fn ty() -> Ty {
        Ty::Atomic(Box::new(T::ty()))
    }
}

impl<T: AtomicNumber> Atomic<T> {
    /// Reads it.
    #[inline(always)]
    pub fn load(&self) -> T {
        T::load(self)
    }

    /// Writes it.
    #[inline(always)]
    pub fn store(&self, value: T) {
        T::store(self, value);
    }

    /// Replaces it.
    #[inline(always)]
    pub fn swap(&self, value: T) -> T {
        T::swap(self, value)
    }

    /// Replaces it if it has the bits of `expected`.
    #[inline(always)]
    pub fn compare_and_swap(&self, expected: T, value: T) -> T {
        T::compare_exchange(self, expected, value).unwrap_or_else(|seen| seen)
    }

    /// Adds to it.
    #[inline(always)]
    pub fn fetch_add(&self, value: T) -> T {
        T::fetch_add(self, value)
    }

    /// Subtracts from it.
    #[inline(always)]
    pub fn fetch_sub(&self, value: T) -> T {
        self.update(|seen| Some(seen.minus(value)))
    }

    /// Replaces it if `value` is less.
    #[inline(always)]
    pub fn fetch_min(&self, value: T) -> T {
        self.update(|seen| (value < seen).then_some(value))
    }

    /// Replaces it if `value` is greater.
    #[inline(always)]
    pub fn fetch_max(&self, value: T) -> T {
        self.update(|seen| (value > seen).then_some(value))
    }

    /// Keeps only these bits.
    #[inline(always)]
    pub fn fetch_and(&self, bits: T) -> T
    where
        T: BitAnd<Output = T>,
    {
        self.update(|seen| Some(seen & bits))
    }

    /// Sets these bits.
    #[inline(always)]
    pub fn fetch_or(&self, bits: T) -> T
    where
        T: BitOr<Output = T>,
    {
        self.update(|seen| Some(seen | bits))
    }

    /// Flips these bits.
    #[inline(always)]
    pub fn fetch_xor(&self, bits: T) -> T
    where
        T: BitXor<Output = T>,
    {
        self.update(|seen| Some(seen ^ bits))
    }

    #[inline(always)]
    fn update(&self, change: impl Fn(T) -> Option<T>) -> T {
        let mut seen = self.load();
        while let Some(Err(newer)) =
            change(seen).map(|changed| T::compare_exchange(self, seen, changed))
        {
            seen = newer;
        }
        seen
    }
}

#[intrinsics]
pub trait AtomicMethods<T> {
    fn load(&self) -> T;
    fn store(&self, value: T);
    fn swap(&self, value: T) -> T;
    fn compare_and_swap(&self, expected: T, value: T) -> T;
    fn fetch_add(&self, value: T) -> T;
    fn fetch_sub(&self, value: T) -> T;
    fn fetch_min(&self, value: T) -> T;
    fn fetch_max(&self, value: T) -> T;
    fn fetch_and(&self, bits: T) -> T;
    fn fetch_or(&self, bits: T) -> T;
    fn fetch_xor(&self, bits: T) -> T;
}
built_in!([T] AtomicMethods<T> => Atomic<T>);
