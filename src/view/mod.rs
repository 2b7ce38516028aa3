//! Labelled arrays of up to eight axes.
//!
//! One struct, [`ViewBase`], serves every kind of view. Its storage says whether it owns or borrows
//! its elements, and its reach says whether the host may index it.

mod host;
mod layout;
mod raw;
mod storage;
mod subview;
mod write_only;

use std::{fmt, marker::PhantomData, sync::Arc};

#[cfg(feature = "cudarc")]
pub(crate) use host::fitted;
pub use layout::{Layout, MAX_RANK, Subscript};
pub(crate) use raw::{Origin, Raw};
pub use storage::{InSpace, OnHost, Owned, Shared, Storage, StorageMut, Unique};
pub use subview::{AxisSlice, Rank, Slices, Step, step};
pub use write_only::WriteOnly;

use crate::{kernel::Element, space::Allocation};

/// A labelled array with `R` axes. Name it through one of its six aliases, such as [`View`].
pub struct ViewBase<S, T, const R: usize, M> {
    storage: S,
    /// Every index of `layout` leads from here to an element of its own in `storage`.
    data: *mut T,
    layout: Layout<R>,
    reach: PhantomData<M>,
}

/// Owns its elements, in the memory of a space.
pub type View<T, const R: usize> = ViewBase<Owned, T, R, InSpace>;
/// Borrows elements that may be on any space.
pub type ViewRef<'a, T, const R: usize> = ViewBase<Shared<'a>, T, R, InSpace>;
/// Borrows, for writing, elements that may be on any space.
pub type ViewMut<'a, T, const R: usize> = ViewBase<Unique<'a>, T, R, InSpace>;
/// Owns its elements, in host memory.
pub type HostView<T, const R: usize> = ViewBase<Owned, T, R, OnHost>;
/// Borrows elements in host memory.
pub type HostRef<'a, T, const R: usize> = ViewBase<Shared<'a>, T, R, OnHost>;
/// Borrows, for writing, elements in host memory.
pub type HostMut<'a, T, const R: usize> = ViewBase<Unique<'a>, T, R, OnHost>;

// SAFETY: a view is a `Vec`, a `&[T]` or a `&mut [T]` as its storage says, and elements are `Sync`.
unsafe impl<S: Storage, T: Element, const R: usize, M> Send for ViewBase<S, T, R, M> {}
// SAFETY: as for `Send`.
unsafe impl<S: Storage, T: Element, const R: usize, M> Sync for ViewBase<S, T, R, M> {}

impl<T, const R: usize, M> Copy for ViewBase<Shared<'_>, T, R, M> {}

impl<T, const R: usize, M> Clone for ViewBase<Shared<'_>, T, R, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, T, const R: usize, M> ViewBase<S, T, R, M> {
    /// # Safety
    /// From `data`, `layout` reaches distinct elements of `storage`, and the caller has the rights
    /// over them that the storage and the reach claim.
    pub(crate) unsafe fn from_parts(storage: S, data: *mut T, layout: Layout<R>) -> Self {
        Self { storage, data, layout, reach: PhantomData }
    }
}

impl<T: Element, const R: usize, M> ViewBase<Owned, T, R, M> {
    /// `allocation` has the bytes that `layout` asks for.
    pub(crate) fn owning(allocation: Arc<Allocation>, layout: Layout<R>) -> Self {
        const {
            assert!(
                align_of::<T>() <= Allocation::ALIGNMENT,
                "an element's alignment is at most 128"
            )
        };
        Self {
            data: allocation.address().cast(),
            storage: Owned(allocation),
            layout,
            reach: PhantomData,
        }
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.storage.0
    }

    pub(crate) fn share_allocation(&self) -> Arc<Allocation> {
        self.storage.0.clone()
    }
}

impl<S: Storage, T: Element, const R: usize, M> ViewBase<S, T, R, M> {
    /// The name that errors call it by.
    pub fn label(&self) -> &str {
        self.storage.origin().label()
    }

    /// Its extents and strides.
    pub fn layout(&self) -> Layout<R> {
        self.layout
    }

    /// The length of each axis.
    pub fn extents(&self) -> [usize; R] {
        self.layout.extents()
    }

    /// The length of one axis.
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        self.extents()[axis]
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Borrows all of it.
    pub fn view(&self) -> ViewBase<Shared<'_>, T, R, M> {
        // SAFETY: the elements are borrowed from `self` for as long.
        unsafe { ViewBase::from_parts(Shared(self.storage.origin()), self.data, self.layout) }
    }

    /// Borrows all of it for writing.
    pub fn view_mut(&mut self) -> ViewBase<Unique<'_>, T, R, M>
    where
        S: StorageMut,
    {
        // SAFETY: the elements are borrowed uniquely from `self` for as long.
        unsafe { ViewBase::from_parts(Unique(self.storage.origin()), self.data, self.layout) }
    }

    pub(crate) fn data(&self) -> *mut T {
        self.data
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        self.storage.origin()
    }

    fn in_space(self) -> ViewBase<S, T, R, InSpace> {
        ViewBase { storage: self.storage, data: self.data, layout: self.layout, reach: PhantomData }
    }
}

impl<'a, T: Element, const R: usize, M> ViewBase<Shared<'a>, T, R, M> {
    /// The label, for as long as the elements are borrowed.
    pub(crate) fn lasting_label(&self) -> &'a str {
        self.storage.0.label()
    }
}

impl<'a, T: Element, const R: usize, M> ViewBase<Unique<'a>, T, R, M> {
    #[cfg(feature = "mpi")]
    pub(crate) fn into_shared(self) -> ViewBase<Shared<'a>, T, R, M> {
        ViewBase {
            storage: Shared(self.storage.0),
            data: self.data,
            layout: self.layout,
            reach: PhantomData,
        }
    }

    /// The label, for as long as the elements are borrowed.
    pub(crate) fn lasting_label(&self) -> &'a str {
        self.storage.0.label()
    }
}

impl<'a, S: Storage, T: Element, const R: usize, M> From<&'a ViewBase<S, T, R, M>>
    for ViewRef<'a, T, R>
{
    fn from(view: &'a ViewBase<S, T, R, M>) -> Self {
        view.view().in_space()
    }
}

impl<'a, S: StorageMut, T: Element, const R: usize, M> From<&'a mut ViewBase<S, T, R, M>>
    for ViewMut<'a, T, R>
{
    fn from(view: &'a mut ViewBase<S, T, R, M>) -> Self {
        view.view_mut().in_space()
    }
}

impl<S: Storage, T: Element, const R: usize> From<ViewBase<S, T, R, OnHost>>
    for ViewBase<S, T, R, InSpace>
{
    fn from(view: ViewBase<S, T, R, OnHost>) -> Self {
        view.in_space()
    }
}

impl<S: Storage, T: Element, const R: usize, M> fmt::Debug for ViewBase<S, T, R, M> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "view {:?} of {:?} in {}",
            self.label(),
            self.extents(),
            self.storage.origin().residence()
        )
    }
}
