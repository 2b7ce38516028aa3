//! What a kernel holds in place of a view.

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
};

use sokko_macros::intrinsics;

use crate::{
    kernel::{Element, methods::built_in, witness::Indexable},
    view::{Layout, Subscript, View, ViewMut, ViewRef},
};

/// Elements in host memory, with no promise about who may touch them.
pub struct Cells<'a, T, const R: usize> {
    pub(super) data: *mut T,
    pub(super) layout: Layout<R>,
    pub(super) label: &'a str,
}

// SAFETY: no kernel can start a thread. This only lets a team's closures take handles.
unsafe impl<T, const R: usize> Sync for Cells<'_, T, R> {}

impl<T, const R: usize> Copy for Cells<'_, T, R> {}

impl<T, const R: usize> Clone for Cells<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Element, const R: usize> Cells<'a, T, R> {
    #[inline(always)]
    pub(super) fn reading<const UNIT: u8>(view: &ViewRef<'a, T, R>) -> Self {
        Self {
            data: view.data(),
            layout: view.layout().with_unit::<UNIT>(),
            label: view.lasting_label(),
        }
    }

    /// # Safety
    /// The table outlives the cells.
    #[inline(always)]
    pub(super) unsafe fn of_table<const UNIT: u8>(table: &View<T, R>) -> Self {
        // SAFETY: the caller vouches for it.
        Self::reading::<UNIT>(&unsafe { &*std::ptr::from_ref(table) }.view())
    }

    #[inline(always)]
    pub(super) fn writing<const UNIT: u8>(view: &ViewMut<'a, T, R>) -> Self {
        Self {
            data: view.data(),
            layout: view.layout().with_unit::<UNIT>(),
            label: view.lasting_label(),
        }
    }
}

impl<T, const R: usize> Cells<'_, T, R> {
    /// Leaves the kernel if the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub(super) fn checked(&self, index: impl Subscript<R>) -> *mut T {
        let offset = self.layout.checked_offset(index.into_axes(), self.label);
        // SAFETY: an index within the extents leads to an element.
        unsafe { self.data.add(offset) }
    }

    /// # Safety
    /// The index is within the extents, and nothing writes that element plainly meanwhile.
    #[inline(always)]
    pub(super) unsafe fn within(&self, index: impl Subscript<R>) -> &T {
        // SAFETY: the caller vouches for it.
        unsafe { &*self.data.add(self.layout.offset(index.into_axes())) }
    }

    #[inline(always)]
    pub(super) fn unchecked(&self, index: impl Subscript<R>) -> *mut T {
        self.data.wrapping_add(self.layout.offset(index.into_axes()))
    }
}

#[intrinsics]
pub trait ShapeMethods<const R: usize> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn extents(&self) -> [usize; R];
    fn extent(&self, axis: usize) -> usize;
}

/// Makes a struct whose first field is its `Cells` a view of the kernel language.
macro_rules! handle {
    ($name:ident) => {
        handle!($name, false);
    };
    ($name:ident, $is_assignable:literal) => {
        impl<T, const R: usize> $name<'_, T, R> {
            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.layout.len()
            }

            /// Whether it has no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The length of each axis.
            #[inline(always)]
            pub fn extents(&self) -> [usize; R] {
                self.0.layout.extents
            }

            /// The length of one axis.
            #[inline(always)]
            #[track_caller]
            pub fn extent(&self, axis: usize) -> usize {
                self.0.layout.extents[axis]
            }
        }

        // SAFETY: on a GPU a launch builds a `View` from the same pointer and layout.
        unsafe impl<T: $crate::kernel::KernelType, const R: usize> $crate::kernel::KernelType for $name<'_, T, R> {
            fn ty() -> $crate::kernel::Ty {
                $crate::kernel::Ty::View(Box::new(T::ty()), R, $is_assignable)
            }
        }

        $crate::kernel::methods::built_in!(['a, T, const R: usize] $crate::parallel::access::methods::ShapeMethods<R> => $name<'a, T, R>);
    };
}
pub(super) use handle;

/// A view that a kernel may read at any index.
pub struct Reader<'a, T, const R: usize>(pub(super) Cells<'a, T, R>);

/// A part of a view that belongs to one index of a launch.
pub struct Writer<'a, T, const R: usize>(
    pub(super) Cells<'a, T, R>,
    pub(super) PhantomData<&'a mut T>,
);

handle!(Reader);
handle!(Writer, true);

impl<T, const R: usize> Writer<'_, T, R> {
    /// The same elements, for reading.
    #[inline(always)]
    pub fn reader(&self) -> Reader<'_, T, R> {
        Reader(self.0)
    }

    /// A copy that the compiler can keep in registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Writer<'_, T, R> {
        Writer(self.0, PhantomData)
    }

    /// # Safety
    /// The index is within the extents.
    #[inline(always)]
    pub(crate) unsafe fn element(&mut self, index: [usize; R]) -> &mut T {
        // SAFETY: the caller vouches for the index.
        unsafe { &mut *self.0.data.add(self.0.layout.offset(index)) }
    }
}

impl<T> Writer<'_, T, 1> {
    /// # Safety
    /// The part is within the extents.
    #[inline(always)]
    pub(crate) unsafe fn part(&mut self, start: usize, length: usize) -> Writer<'_, T, 1> {
        super::pieces::piece(&self.0, [start], Layout::strided([length], self.0.layout.strides))
    }
}

impl<T> Writer<'_, T, 2> {
    /// # Safety
    /// The row is within the extents.
    #[inline(always)]
    pub(crate) unsafe fn row(&mut self, row: usize) -> Writer<'_, T, 1> {
        let Layout { extents: [_, extent], strides: [_, stride], .. } = self.0.layout;
        super::pieces::piece(&self.0, [row, 0], Layout::strided([extent], [stride]))
    }
}

impl<T, const R: usize> Copy for Reader<'_, T, R> {}

impl<T, const R: usize> Clone for Reader<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element, const R: usize> Reader<'_, T, R> {
    pub(crate) fn label(&self) -> &str {
        self.0.label
    }

    /// Reads an element with no bounds check.
    ///
    /// # Safety
    /// The index is within the extents.
    #[inline(always)]
    pub unsafe fn read_unchecked(&self, index: impl Subscript<R>) -> T {
        // SAFETY: the caller vouches for the index.
        unsafe { *self.0.unchecked(index) }
    }
}

#[intrinsics]
pub trait ReaderMethods<T, const R: usize> {
    fn read_unchecked(&self, index: impl Subscript<R>) -> T;
}
built_in!(['a, T, const R: usize] ReaderMethods<T, R> => Reader<'a, T, R>);

#[intrinsics]
pub trait WriterMethods<T, const R: usize> {
    fn reader(&self) -> Reader<'_, T, R>;
}
built_in!(['a, T, const R: usize] WriterMethods<T, R> => Writer<'a, T, R>);

macro_rules! indexed {
    ($($name:ident)*) => {$(
        impl<T, const R: usize> Indexable for $name<'_, T, R> {}

        impl<T, const R: usize, I: Subscript<R>> Index<I> for $name<'_, T, R> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: I) -> &T {
                // SAFETY: the index is checked, and no other index writes this element plainly.
                unsafe { &*self.0.checked(index) }
            }
        }
    )*};
}

indexed!(Reader Writer);

impl<T, const R: usize, I: Subscript<R>> IndexMut<I> for Writer<'_, T, R> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: the index is checked, and these elements are this writer's alone.
        unsafe { &mut *self.0.checked(index) }
    }
}
