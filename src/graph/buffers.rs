//! The memory behind a graph's handles.

use std::sync::Arc;

use crate::{
    DualRef, DualView, Element,
    dual_view::{Side, Sides},
    error::{Error, ErrorKind, Result},
    space::{Access, Allocation, Space, Touch},
    view::{Layout, Origin, Owned, Shared, Storage, StorageMut, Unique, ViewBase},
};

pub(super) mod sealed {
    use super::*;

    /// What keeps a buffer alive and unshared while its graph exists.
    pub trait Source: Send + Sync {
        fn origin(&self) -> Origin<'_>;

        fn sides(&self) -> Option<Sides<'_>> {
            None
        }
    }

    pub trait Bindable<T, const R: usize>: Source {
        const IS_WRITABLE: bool;

        fn place(&self) -> (*mut T, Layout<R>);
    }
}
use sealed::{Bindable, Source};

/// What a graph can bind: a view or a `DualView`, owned or borrowed.
pub trait Bind<T, const R: usize>: Bindable<T, R> {}

impl<T, const R: usize, B: Bindable<T, R>> Bind<T, R> for B {}

impl Source for Arc<Allocation> {
    fn origin(&self) -> Origin<'_> {
        Origin::Allocation(self)
    }
}

macro_rules! views {
    ($([$($generics:tt)*] $view:ty, $is_writable:literal;)*) => {$(
        impl<T: Element, const R: usize, M, $($generics)*> Source for $view {
            fn origin(&self) -> Origin<'_> {
                ViewBase::origin(self)
            }
        }

        impl<T: Element, const R: usize, M, $($generics)*> Bindable<T, R> for $view {
            const IS_WRITABLE: bool = $is_writable;

            fn place(&self) -> (*mut T, Layout<R>) {
                (self.data(), self.layout())
            }
        }
    )*};
}

views! {
    [] ViewBase<Owned, T, R, M>, true;
    [] ViewBase<Unique<'_>, T, R, M>, true;
    [] ViewBase<Shared<'_>, T, R, M>, false;
    [S: StorageMut] &mut ViewBase<S, T, R, M>, true;
    [S: Storage] &ViewBase<S, T, R, M>, false;
}

macro_rules! dual_views {
    ($($dual:ty, $is_writable:literal;)*) => {$(
        impl<T: Element, const R: usize> Source for $dual {
            fn origin(&self) -> Origin<'_> {
                Origin::Allocation(DualView::sides(self).device)
            }

            fn sides(&self) -> Option<Sides<'_>> {
                Some(DualView::sides(self))
            }
        }

        impl<T: Element, const R: usize> Bindable<T, R> for $dual {
            const IS_WRITABLE: bool = $is_writable;

            fn place(&self) -> (*mut T, Layout<R>) {
                (DualView::sides(self).device.address().cast(), self.layout())
            }
        }
    )*};
}

dual_views! {
    DualView<T, R>, true;
    &mut DualView<T, R>, true;
    &DualView<T, R>, false;
}

/// What a handle, or a subview of one, covers of its buffer.
#[derive(Clone, Copy)]
pub struct Window<T, const R: usize> {
    pub(super) slot: usize,
    pub(super) data: *mut T,
    layout: Layout<R>,
}

// SAFETY: it is a place, and only a graph's replays go there.
unsafe impl<T, const R: usize> Send for Window<T, R> {}
// SAFETY: as for `Send`.
unsafe impl<T, const R: usize> Sync for Window<T, R> {}

impl<T: Element, const R: usize> Window<T, R> {
    /// `graph` is the space that records, or that did.
    #[track_caller]
    pub(super) fn of<S: Storage, M>(
        handle: &ViewBase<S, T, R, M>,
        graph: &Space,
        access: Access,
    ) -> Result<Self> {
        let origin = handle.origin();
        origin
            .check_residence(graph.residence(), graph)
            .and_then(|()| origin.check_access(access))
            .map_err(Error::at_caller())?;
        let binding = origin.binding().expect("only a handle resides in a graph");
        Ok(Self { slot: binding.slot, data: handle.data(), layout: handle.layout() })
    }
}

pub(super) struct Buffer<'a> {
    pub handle: Arc<Allocation>,
    pub source: Box<dyn Source + 'a>,
    /// The number of elements from the first to the last.
    pub span: usize,
    /// Whether a node makes it afresh at each replay.
    pub is_temporary: bool,
}

/// By slot.
pub struct Buffers<'a>(pub(super) Vec<Buffer<'a>>);

impl Buffers<'_> {
    /// # Safety
    /// The window is of this graph, and the caller has the rights that the storage and reach claim.
    pub(super) unsafe fn open<'s, S, T: Element, const R: usize, M>(
        &'s self,
        window: Window<T, R>,
        storage: fn(Origin<'s>) -> S,
    ) -> ViewBase<S, T, R, M> {
        // SAFETY: a window lies within its buffer.
        unsafe {
            ViewBase::from_parts(
                storage(self.0[window.slot].source.origin()),
                window.data,
                window.layout,
            )
        }
    }

    /// `None` if the buffer is a plain view.
    pub(super) fn dual<T: Element, const R: usize>(
        &self,
        window: Window<T, R>,
    ) -> Option<DualRef<'_, T, R>> {
        let sides = self.0[window.slot].source.sides()?;
        let offset = (window.data as usize - sides.device.address() as usize) / size_of::<T>();
        // SAFETY: a window lies within its buffer, which is borrowed through `self`.
        Some(unsafe { DualRef::new(sides, offset, window.layout) })
    }

    /// What the host wrote to a temporary would be lost.
    #[track_caller]
    pub(super) fn refuse_temporary(&self, slot: usize) -> Result<()> {
        let Buffer { handle, is_temporary, .. } = &self.0[slot];
        if !is_temporary {
            return Ok(());
        }
        let message = format!(
            "view {:?} is made afresh by each replay; make an input with `buffer` or `bind`",
            handle.label()
        );
        Err(Error::new(ErrorKind::Graph, message))
    }

    #[track_caller]
    pub(super) fn not_dual(&self, slot: usize) -> Error {
        Error::new(
            ErrorKind::Graph,
            format!("view {:?} was not bound as a `DualView`", self.0[slot].handle.label()),
        )
    }

    /// Brings the device's side of each dual view up to date, and marks it if it will be written.
    pub(super) fn sync(&self, uses: &[(usize, Access)]) -> Result<()> {
        for &(slot, access) in uses {
            let Buffer { source, span, .. } = &self.0[slot];
            let Some(sides) = source.sides() else { continue };
            sides.sync(Side::Device, 0..*span)?;
            if access == Access::Write {
                sides.mark(Side::Device, 0..*span);
            }
        }
        Ok(())
    }

    /// The kernels know each buffer by its handle's label.
    pub(super) fn touch(&self, (slot, access): (usize, Access)) -> Option<Touch<'_>> {
        let Buffer { handle, source, .. } = &self.0[slot];
        source
            .origin()
            .touch(access)
            .map(|touch| Touch { label: Some(handle.shared_label()), ..touch })
    }
}
