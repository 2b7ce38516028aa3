//! The methods of views that copy or fill.

use std::{alloc, ptr::NonNull};

use super::{deep_copy, fill, unspecified, unspecified_mirror};
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::Element,
    space::{Allocation, Space},
    view::{
        HostMut, HostRef, HostView, InSpace, Layout, OnHost, Owned, Storage, StorageMut, View,
        ViewBase, ViewRef, WriteOnly,
    },
};

impl<T: Element, const R: usize> View<T, R> {
    /// A view of zeros. Plain extents give a row-major layout. In a graph, a node zeroes it at each replay.
    #[track_caller]
    pub fn zeros(space: &Space, label: &str, layout: impl Into<Layout<R>>) -> Result<Self> {
        let layout = layout.into();
        let mut view =
            Self::owning(Allocation::zeroed(space, label, layout.bytes::<T>(label)?)?, layout);
        if space.recording().is_some() {
            view.fill(T::ZERO)?;
        }
        Ok(view)
    }
}

impl<T: Element> View<T, 1> {
    /// A view with a copy of `elements`.
    #[track_caller]
    pub fn from_slice(space: &Space, label: &str, elements: &[T]) -> Result<Self> {
        space.refuse_recording(|| {
            format!("view {label:?} must be made on a space, and then bound to the graph")
        })?;
        HostRef::over(label, elements, [elements.len()])?.to_space(space)
    }
}

impl<S: Storage, T: Element, const R: usize, M> ViewBase<S, T, R, M> {
    /// A host view of zeros with the same extents and order of axes. For a view on a GPU it is
    /// pinned, so copies between the two run at full speed.
    #[track_caller]
    pub fn mirror(&self) -> Result<HostView<T, R>> {
        let (label, layout) = (self.label(), self.packed_layout());
        Ok(HostView::owning(
            Allocation::mirror(&self.origin().space(), label, layout.bytes::<T>(label)?, true)?,
            layout,
        ))
    }

    /// A [mirror](Self::mirror) with a copy of the elements.
    #[track_caller]
    pub fn to_host(&self) -> Result<HostView<T, R>> {
        let mut copy =
            unspecified_mirror(&self.origin().space(), self.label(), self.packed_layout())?;
        deep_copy(&mut copy, self).map(|()| copy)
    }

    /// A copy on `space`, with the same label and order of axes.
    #[track_caller]
    pub fn to_space(&self, space: &Space) -> Result<View<T, R>> {
        let mut copy = unspecified(space, self.label(), self.packed_layout())?;
        deep_copy(&mut copy, self).map(|()| copy)
    }

    /// A copy of the elements in row-major order.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let Some(mut elements) = zeroed_vec(self.len()) else {
            let message = format!("no room on the host for a copy of view {:?}", self.label());
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        };
        deep_copy(HostMut::over(self.label(), &mut elements, self.extents())?, self)?;
        Ok(elements)
    }

    fn packed_layout(&self) -> Layout<R> {
        self.layout().packed(self.extents())
    }

    /// Copies the elements whose indices both views have.
    pub(crate) fn copy_overlap_to<Other: StorageMut, Reach>(
        &self,
        target: &mut ViewBase<Other, T, R, Reach>,
    ) -> Result<()> {
        let (own, other) = (self.extents(), target.extents());
        let overlap: [_; R] = std::array::from_fn(|axis| 0..own[axis].min(other[axis]));
        deep_copy(target.subview_mut(overlap.clone())?, ViewRef::from(self).into_subview(overlap)?)
    }
}

impl<S: Storage, T: Element, M> ViewBase<S, T, 0, M> {
    /// A copy of the one element of a view with no axes.
    #[track_caller]
    pub fn value(&self) -> Result<T> {
        Ok(self.to_host()?[[]])
    }
}

impl<S: StorageMut, T: Element, const R: usize> ViewBase<S, T, R, InSpace> {
    /// Sets every element to `value`.
    #[track_caller]
    pub fn fill(&mut self, value: T) -> Result<()> {
        fill(self.into(), value).map_err(Error::at_caller())
    }
}

impl<S: StorageMut, T: Element, const R: usize> ViewBase<S, T, R, OnHost> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) {
        fill(self.into(), value).expect("the host can write its own memory");
    }
}

impl<T: Element, const R: usize, M> WriteOnly<'_, T, R, M> {
    /// Sets every element to `value`.
    #[track_caller]
    pub fn fill(self, value: T) -> Result<()> {
        self.write(|target| fill(target, value)).map_err(Error::at_caller())
    }
}

impl<T: Element, const R: usize, M> ViewBase<Owned, T, R, M> {
    /// Changes the extents. Elements whose index still exists are kept, and new ones are zero.
    #[track_caller]
    pub fn resize(&mut self, extents: [usize; R]) -> Result<()> {
        let mut resized = self.zeros_like(extents)?;
        self.copy_overlap_to(&mut resized)?;
        *self = resized;
        Ok(())
    }

    /// Changes the extents, and sets every element to zero.
    #[track_caller]
    pub fn realloc(&mut self, extents: [usize; R]) -> Result<()> {
        *self = self.zeros_like(extents)?;
        Ok(())
    }

    #[track_caller]
    pub(crate) fn zeros_like(&self, extents: [usize; R]) -> Result<Self> {
        let layout = self.layout().packed(extents);
        Ok(Self::owning(self.allocation().zeroed_like(layout.bytes::<T>(self.label())?)?, layout))
    }
}

/// Touches none of its pages, so the threads that fill it share the cost of mapping them.
fn zeroed_vec<T: Element>(length: usize) -> Option<Vec<T>> {
    if length == 0 {
        return Some(Vec::new());
    }
    let layout = alloc::Layout::array::<T>(length).ok()?;
    // SAFETY: a view's elements have a size, and zero bytes are a valid element.
    unsafe {
        NonNull::new(alloc::alloc_zeroed(layout))
            .map(|data| Vec::from_raw_parts(data.as_ptr().cast(), length, length))
    }
}
