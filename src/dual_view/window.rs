//! Parts of a dual view. A window syncs and marks the stretch of memory from its first element to
//! its last.

use std::{marker::PhantomData, ops::Range};

use super::coherence::{Side, Sides};
use crate::{
    error::Result,
    kernel::Element,
    space::Access,
    view::{
        HostMut, HostRef, Layout, OnHost, Origin, Shared, Unique, ViewBase, ViewMut, ViewRef,
        WriteOnly,
    },
};

/// A part of a [`DualView`](super::DualView), borrowed for reading.
#[derive(Clone, Copy)]
pub struct DualRef<'a, T, const R: usize> {
    pub(super) sides: Sides<'a>,
    pub(super) offset: usize,
    pub(super) layout: Layout<R>,
    pub(super) elements: PhantomData<&'a T>,
}

/// A part of a [`DualView`](super::DualView), borrowed for writing to one side.
pub struct DualMut<'a, T, const R: usize>(pub(super) DualRef<'a, T, R>);

impl<'a, T: Element, const R: usize> DualRef<'a, T, R> {
    /// The host's side of the window, up to date.
    pub fn view_host(self) -> Result<HostRef<'a, T, R>> {
        self.read(Side::Host)
    }

    /// The device's side of the window, up to date for the kernels launched from now on.
    pub fn view_device(self) -> Result<ViewRef<'a, T, R>> {
        self.read(Side::Device)
    }

    /// Starts bringing the host's side of the window up to date, and does not wait.
    pub fn sync_host(self) -> Result<()> {
        self.sides.sync(Side::Host, self.span())
    }

    /// Starts bringing the device's side of the window up to date, and does not wait.
    pub fn sync_device(self) -> Result<()> {
        self.sides.sync(Side::Device, self.span())
    }

    /// Whether the host's side of the window would have to be copied to.
    pub fn need_sync_host(self) -> bool {
        self.sides.is_stale(Side::Host, self.span())
    }

    /// Whether the device's side of the window would have to be copied to.
    pub fn need_sync_device(self) -> bool {
        self.sides.is_stale(Side::Device, self.span())
    }

    /// # Safety
    /// From `offset`, `layout` reaches distinct elements of both sides, which the caller may read.
    pub(crate) unsafe fn new(sides: Sides<'a>, offset: usize, layout: Layout<R>) -> Self {
        Self { sides, offset, layout, elements: PhantomData }
    }

    /// # Safety
    /// The caller has borrowed the dual view uniquely.
    pub(crate) unsafe fn into_mut(self) -> DualMut<'a, T, R> {
        DualMut(self)
    }

    fn span(self) -> Range<usize> {
        self.offset..self.offset + self.layout.span()
    }

    fn read<M>(self, side: Side) -> Result<ViewBase<Shared<'a>, T, R, M>> {
        self.sides.sync(side, self.span())?;
        self.sides.wait(side, Access::Read)?;
        // SAFETY: the window is up to date, and stays so while the dual view is borrowed.
        Ok(unsafe { self.open(side, Shared) })
    }

    /// # Safety
    /// The caller has the rights that the storage and the reach claim.
    unsafe fn open<S, M>(self, side: Side, storage: fn(Origin<'a>) -> S) -> ViewBase<S, T, R, M> {
        let allocation = self.sides.allocation(side);
        let data = allocation.address().cast::<T>().wrapping_add(self.offset);
        // SAFETY: the window is a slice of the layout that both sides have.
        unsafe { ViewBase::from_parts(storage(Origin::Allocation(allocation)), data, self.layout) }
    }
}

impl<'a, T: Element, const R: usize> DualMut<'a, T, R> {
    /// The host's side of the window, up to date and marked as modified.
    pub fn view_host_mut(self) -> Result<HostMut<'a, T, R>> {
        self.modify(Side::Host)
    }

    /// The device's side of the window, up to date and marked as modified.
    pub fn view_device_mut(self) -> Result<ViewMut<'a, T, R>> {
        self.modify(Side::Device)
    }

    /// The host's side of the window, to be replaced whole.
    pub fn view_host_write_only(self) -> Result<WriteOnly<'a, T, R, OnHost>> {
        self.replace(Side::Host)
    }

    /// The device's side of the window, to be replaced whole.
    pub fn view_device_write_only(self) -> Result<WriteOnly<'a, T, R>> {
        self.replace(Side::Device)
    }

    fn modify<M>(self, side: Side) -> Result<ViewBase<Unique<'a>, T, R, M>> {
        let (sides, span, view) = (self.0.sides, self.0.span(), self.open(side, 0..0)?);
        sides.mark(side, span);
        Ok(view)
    }

    fn replace<M>(self, side: Side) -> Result<WriteOnly<'a, T, R, M>> {
        let (sides, span) = (self.0.sides, self.0.span());
        // The gaps of a window are not replaced, so they need their present values.
        let replaced = if span.len() == self.0.layout.len() { span.clone() } else { 0..0 };
        Ok(WriteOnly::new(self.open(side, replaced)?, move || sides.mark(side, span.clone())))
    }

    fn open<M>(self, side: Side, replaced: Range<usize>) -> Result<ViewBase<Unique<'a>, T, R, M>> {
        if self.0.layout.len() > 0 {
            self.0.sides.prepare_write(side, replaced)?;
        }
        // SAFETY: the dual view is borrowed uniquely, and no copy on the host's side is outstanding.
        Ok(unsafe { self.0.open(side, Unique) })
    }
}
