//! One array that lives on the host and on a device, and is never seen stale.
//!
//! Every accessor goes through a window on the array, the whole one if need be, and every window
//! through the one state machine in [`coherence`].

mod coherence;
mod window;

use std::{fmt, marker::PhantomData};

use parking_lot::Mutex;

use self::coherence::Coherence;
pub(crate) use self::coherence::{Side, Sides};
pub use self::{
    coherence::Transfers,
    window::{DualMut, DualRef},
};
use crate::{
    copy::deep_copy,
    error::Result,
    kernel::Element,
    space::{Allocation, Space},
    view::{
        HostMut, HostRef, HostView, Layout, OnHost, Rank, Slices, View, ViewMut, ViewRef, WriteOnly,
    },
};

/// A view on a space and its mirror on the host. Its accessors copy what is stale by themselves.
pub struct DualView<T, const R: usize> {
    device: View<T, R>,
    /// `None` where the space's memory is the host's. Copies to and from it may be outstanding.
    host: Option<HostView<T, R>>,
    coherence: Mutex<Coherence>,
}

impl<T: Element> DualView<T, 1> {
    /// A dual view with a copy of `elements`. It reaches the device when it is first needed there.
    #[track_caller]
    pub fn from_slice(space: &Space, label: &str, elements: &[T]) -> Result<Self> {
        let mut dual = Self::zeros(space, label, [elements.len()])?;
        deep_copy(dual.view_host_write_only()?, HostRef::over(label, elements, [elements.len()])?)?;
        Ok(dual)
    }
}

impl<T: Element, const R: usize> DualView<T, R> {
    /// Zeros on both sides. Plain extents give a row-major layout.
    #[track_caller]
    pub fn zeros(space: &Space, label: &str, layout: impl Into<Layout<R>>) -> Result<Self> {
        space.refuse_recording(|| {
            format!("dual view {label:?} must be made on a space, and then bound to the graph")
        })?;
        let device = View::zeros(space, label, layout)?;
        let host = match space.is_gpu() {
            true => Some(HostView::owning(
                Allocation::mirror(space, label, device.layout().bytes::<T>(label)?, true)?,
                device.layout(),
            )),
            false => None,
        };
        Ok(Self { device, host, coherence: Mutex::default() })
    }

    /// The name that errors call it by.
    pub fn label(&self) -> &str {
        self.device.label()
    }

    /// The length of each axis.
    pub fn extents(&self) -> [usize; R] {
        self.device.extents()
    }

    /// What has been copied between the two sides so far.
    pub fn transfers(&self) -> Transfers {
        self.coherence.lock().transfers
    }

    /// The host's side, up to date.
    pub fn view_host(&self) -> Result<HostRef<'_, T, R>> {
        self.whole().view_host()
    }

    /// The device's side, up to date for the kernels launched from now on.
    pub fn view_device(&self) -> Result<ViewRef<'_, T, R>> {
        self.whole().view_device()
    }

    /// The host's side, up to date and marked as modified.
    pub fn view_host_mut(&mut self) -> Result<HostMut<'_, T, R>> {
        self.whole_mut().view_host_mut()
    }

    /// The device's side, up to date and marked as modified.
    pub fn view_device_mut(&mut self) -> Result<ViewMut<'_, T, R>> {
        self.whole_mut().view_device_mut()
    }

    /// The host's side, to be replaced whole. Nothing is copied first.
    pub fn view_host_write_only(&mut self) -> Result<WriteOnly<'_, T, R, OnHost>> {
        self.whole_mut().view_host_write_only()
    }

    /// The device's side, to be replaced whole. Nothing is copied first.
    pub fn view_device_write_only(&mut self) -> Result<WriteOnly<'_, T, R>> {
        self.whole_mut().view_device_write_only()
    }

    /// Starts bringing the host's side up to date, and does not wait.
    pub fn sync_host(&self) -> Result<()> {
        self.whole().sync_host()
    }

    /// Starts bringing the device's side up to date, and does not wait.
    pub fn sync_device(&self) -> Result<()> {
        self.whole().sync_device()
    }

    /// Whether the host's side would have to be copied to.
    pub fn need_sync_host(&self) -> bool {
        self.whole().need_sync_host()
    }

    /// Whether the device's side would have to be copied to.
    pub fn need_sync_device(&self) -> bool {
        self.whole().need_sync_device()
    }

    /// A window for reading, whose accessors copy only what it spans.
    #[track_caller]
    pub fn subview<const K: usize>(
        &self,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<DualRef<'_, T, K>> {
        let (offset, layout) = self.device.layout().slice(self.label(), slices)?;
        Ok(DualRef { sides: self.sides(), offset, layout, elements: PhantomData })
    }

    /// A window for writing, whose accessors mark only what it spans.
    #[track_caller]
    pub fn subview_mut<const K: usize>(
        &mut self,
        slices: impl Slices<R, Kept = Rank<K>>,
    ) -> Result<DualMut<'_, T, K>> {
        self.subview(slices).map(DualMut)
    }

    /// Copies all of `source`, on the side where that is up to date.
    #[track_caller]
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        match source.current_side() {
            Side::Host => deep_copy(self.view_host_write_only()?, source.view_host()?),
            Side::Device => deep_copy(self.view_device_write_only()?, source.view_device()?),
        }
    }

    /// Changes the extents. Elements whose index still exists are kept, and new ones are zero.
    #[track_caller]
    pub fn resize(&mut self, extents: [usize; R]) -> Result<()> {
        let mut resized = self.zeros_like(extents)?;
        // Each side that is up to date copies for itself, so nothing crosses between them.
        let (host_is_stale, device_is_stale) = (self.need_sync_host(), self.need_sync_device());
        if !device_is_stale {
            self.device.copy_overlap_to(&mut resized.device)?;
        }
        if let Some(host) = resized.host.as_mut().filter(|_| !host_is_stale) {
            self.view_host()?.copy_overlap_to(host)?;
        }
        if host_is_stale || device_is_stale {
            let span = 0..resized.device.layout().span();
            resized.coherence.get_mut().mark(self.current_side(), span);
        }
        *self = resized;
        Ok(())
    }

    /// Changes the extents, and sets every element to zero on both sides.
    #[track_caller]
    pub fn realloc(&mut self, extents: [usize; R]) -> Result<()> {
        *self = self.zeros_like(extents)?;
        Ok(())
    }

    #[track_caller]
    fn zeros_like(&self, extents: [usize; R]) -> Result<Self> {
        let mut zeros = Self::zeros(
            self.device.allocation().space(),
            self.label(),
            self.device.layout().packed(extents),
        )?;
        zeros.coherence.get_mut().transfers = self.transfers();
        Ok(zeros)
    }

    fn current_side(&self) -> Side {
        if self.need_sync_device() { Side::Host } else { Side::Device }
    }

    pub(crate) fn sides(&self) -> Sides<'_> {
        let host = self.host.as_ref().map(HostView::allocation);
        Sides {
            device: self.device.allocation(),
            host,
            coherence: &self.coherence,
            element_bytes: size_of::<T>(),
        }
    }

    pub(crate) fn layout(&self) -> Layout<R> {
        self.device.layout()
    }

    fn whole(&self) -> DualRef<'_, T, R> {
        DualRef {
            sides: self.sides(),
            offset: 0,
            layout: self.device.layout(),
            elements: PhantomData,
        }
    }

    fn whole_mut(&mut self) -> DualMut<'_, T, R> {
        DualMut(self.whole())
    }
}

impl<T: Element, const R: usize> fmt::Debug for DualView<T, R> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "dual {:?}", self.device)
    }
}
