//! What only views in host memory can do.

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
    slice,
};

use super::{
    HostMut, HostRef, HostView, Layout, OnHost, Origin, Shared, Storage, StorageMut, Subscript,
    Unique, ViewBase,
};
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::{Element, panic::raise},
    space::{Allocation, Space},
};

impl<T: Element, const R: usize> HostView<T, R> {
    /// A view of zeros in ordinary host memory.
    #[track_caller]
    pub fn zeros(label: &str, layout: impl Into<Layout<R>>) -> Result<Self> {
        let layout = layout.into();
        Ok(Self::owning(
            Allocation::zeroed(&Space::threads(), label, layout.bytes::<T>(label)?)?,
            layout,
        ))
    }
}

impl<'a, T: Element, const R: usize> HostRef<'a, T, R> {
    /// A view over the caller's own elements, with no copy.
    #[track_caller]
    pub fn over(label: &'a str, elements: &'a [T], layout: impl Into<Layout<R>>) -> Result<Self> {
        let layout = fitted::<T, R>(label, elements.len(), layout.into())?;
        Ok(Self {
            storage: Shared(Origin::Slice(label)),
            data: elements.as_ptr().cast_mut(),
            layout,
            reach: PhantomData,
        })
    }
}

impl<'a, T: Element, const R: usize> HostMut<'a, T, R> {
    /// A writable view over the caller's own elements, with no copy.
    #[track_caller]
    pub fn over(
        label: &'a str,
        elements: &'a mut [T],
        layout: impl Into<Layout<R>>,
    ) -> Result<Self> {
        let layout = fitted::<T, R>(label, elements.len(), layout.into())?;
        Ok(Self {
            storage: Unique(Origin::Slice(label)),
            data: elements.as_mut_ptr(),
            layout,
            reach: PhantomData,
        })
    }
}

#[track_caller]
pub fn fitted<T, const R: usize>(
    label: &str,
    given: usize,
    layout: Layout<R>,
) -> Result<Layout<R>> {
    let needed = layout.bytes::<T>(label)? / size_of::<T>();
    // Only a layout with gaps has a reason to leave elements over.
    if given < needed || (given > needed && needed == layout.len()) {
        let message = format!(
            "view {label:?} of {:?} spans {needed} elements, but its slice has {given}",
            layout.extents
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(layout)
}

impl<S: Storage, T: Element, const R: usize> ViewBase<S, T, R, OnHost> {
    /// The elements as a slice, if they are contiguous and row-major.
    pub fn as_slice(&self) -> Option<&[T]> {
        // SAFETY: such a layout covers exactly this stretch of elements.
        self.is_row_major().then(|| unsafe { slice::from_raw_parts(self.data, self.len()) })
    }

    /// The elements as a writable slice, if they are contiguous and row-major.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]>
    where
        S: StorageMut,
    {
        // SAFETY: as in `as_slice`, and they are borrowed uniquely.
        self.is_row_major().then(|| unsafe { slice::from_raw_parts_mut(self.data, self.len()) })
    }

    /// The elements in row-major order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        // SAFETY: each index is within the extents.
        indices(self.extents()).map(|index| unsafe { &*self.data.add(self.layout.offset(index)) })
    }

    /// Sets each element to `value(index)`, in row-major order on the calling thread.
    pub fn fill_with(&mut self, mut value: impl FnMut([usize; R]) -> T)
    where
        S: StorageMut,
    {
        // SAFETY: each index is within the extents, and the elements are borrowed uniquely.
        indices(self.extents())
            .for_each(|index| unsafe { *self.data.add(self.layout.offset(index)) = value(index) });
    }

    fn is_row_major(&self) -> bool {
        self.is_empty() || self.layout.matches(&Layout::row_major(self.extents()))
    }
}

fn indices<const R: usize>(extents: [usize; R]) -> impl ExactSizeIterator<Item = [usize; R]> {
    let mut next = [0; R];
    (0..extents.iter().product()).map(move |_: usize| {
        let index = next;
        for axis in (0..R).rev() {
            next[axis] += 1;
            if next[axis] < extents[axis] || axis == 0 {
                break;
            }
            next[axis] = 0;
        }
        index
    })
}

impl<const R: usize> Layout<R> {
    /// Panics, or leaves the kernel, if the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn checked_offset(&self, index: [usize; R], label: &str) -> usize {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn fail(label: &str, axis: usize, index: usize, extent: usize) -> ! {
            raise(Error::out_of_bounds(label, axis, index, extent))
        }

        #[allow(
            clippy::needless_range_loop,
            reason = "this form unrolls before the kernel is vectorised"
        )]
        for axis in 0..R {
            if index[axis] >= self.extents[axis] {
                fail(label, axis, index[axis], self.extents[axis]);
            }
        }
        self.offset(index)
    }
}

impl<S: Storage, T: Element, const R: usize, I: Subscript<R>> Index<I>
    for ViewBase<S, T, R, OnHost>
{
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        let offset = self.layout.checked_offset(index.into_axes(), self.label());
        // SAFETY: the index is within the extents.
        unsafe { &*self.data.add(offset) }
    }
}

impl<S: StorageMut, T: Element, const R: usize, I: Subscript<R>> IndexMut<I>
    for ViewBase<S, T, R, OnHost>
{
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        let offset = self.layout.checked_offset(index.into_axes(), self.label());
        // SAFETY: the index is within the extents, and the elements are borrowed uniquely.
        unsafe { &mut *self.data.add(offset) }
    }
}
