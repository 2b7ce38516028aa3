//! The handles that a host callback or captured work names, and what each is given for them.

use super::buffers::{Buffers, Window};
use crate::{
    Element, deep_copy,
    error::Result,
    kernel::for_each_tuple,
    space::{Access, Residence, Space},
    view::{
        HostMut, HostRef, HostView, InSpace, Shared, Storage, StorageMut, Unique, ViewBase,
        ViewMut, ViewRef,
    },
};

/// Handles of a graph: `&handle` to read, `&mut handle` to write, a tuple of these, or `()`.
pub trait Handles {
    /// What the graph keeps of them.
    type Lent: Lent;

    #[doc(hidden)]
    fn hold(self, graph: &Space, uses: &mut Vec<(usize, Access)>) -> Result<Self::Lent>;
}

/// The forms in which a graph lends the elements behind [`Handles`].
pub trait Lent: Copy + Send + 'static {
    /// A `HostRef` or `HostMut` for each.
    type OnHost<'v>;
    /// A `*const T` or `*mut T` to the first element of each.
    type Pointers;

    /// What stands in on the host for a GPU's memory.
    #[doc(hidden)]
    type Copies;

    #[doc(hidden)]
    fn pointers(self) -> Self::Pointers;

    /// # Safety
    /// For this and the next two: `buffers` is their graph's, and no other node uses them meanwhile.
    #[doc(hidden)]
    unsafe fn fetch(self, buffers: &Buffers<'_>) -> Result<Self::Copies>;
    #[doc(hidden)]
    #[allow(clippy::missing_safety_doc)]
    unsafe fn lend<'v>(
        self,
        buffers: &'v Buffers<'_>,
        copies: &'v mut Self::Copies,
    ) -> Self::OnHost<'v>;
    #[doc(hidden)]
    #[allow(clippy::missing_safety_doc)]
    unsafe fn put_back(self, buffers: &Buffers<'_>, copies: Self::Copies) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Reading<T, const R: usize>(Window<T, R>);

#[derive(Clone, Copy)]
pub struct Writing<T, const R: usize>(Window<T, R>);

macro_rules! one_handle {
    ($($reference:ty where S: $storage:ident => $lent:ident, $access:ident;)*) => {$(
        impl<S: $storage, T: Element, const R: usize> Handles for $reference {
            type Lent = $lent<T, R>;

            #[track_caller]
            fn hold(self, graph: &Space, uses: &mut Vec<(usize, Access)>) -> Result<Self::Lent> {
                let window = Window::of(self, graph, Access::$access)?;
                uses.push((window.slot, Access::$access));
                Ok($lent(window))
            }
        }
    )*};
}

one_handle! {
    &ViewBase<S, T, R, InSpace> where S: Storage => Reading, Read;
    &mut ViewBase<S, T, R, InSpace> where S: StorageMut => Writing, Write;
}

// Each `unsafe` block below rests on the contract of `Lent::fetch`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl<T: Element, const R: usize> Lent for Reading<T, R> {
    type OnHost<'v> = HostRef<'v, T, R>;
    type Pointers = *const T;
    type Copies = Option<HostView<T, R>>;

    fn pointers(self) -> *const T {
        self.0.data
    }

    unsafe fn fetch(self, buffers: &Buffers<'_>) -> Result<Self::Copies> {
        let view: ViewRef<'_, T, R> = unsafe { buffers.open(self.0, Shared) };
        (view.origin().residence() != Residence::Host).then(|| view.to_host()).transpose()
    }

    unsafe fn lend<'v>(
        self,
        buffers: &'v Buffers<'_>,
        copy: &'v mut Self::Copies,
    ) -> HostRef<'v, T, R> {
        copy.as_ref().map_or_else(|| unsafe { buffers.open(self.0, Shared) }, HostView::view)
    }

    unsafe fn put_back(self, _: &Buffers<'_>, _: Self::Copies) -> Result<()> {
        Ok(())
    }
}

#[allow(clippy::undocumented_unsafe_blocks)]
impl<T: Element, const R: usize> Lent for Writing<T, R> {
    type OnHost<'v> = HostMut<'v, T, R>;
    type Pointers = *mut T;
    type Copies = Option<HostView<T, R>>;

    fn pointers(self) -> *mut T {
        self.0.data
    }

    unsafe fn fetch(self, buffers: &Buffers<'_>) -> Result<Self::Copies> {
        unsafe { Reading(self.0).fetch(buffers) }
    }

    unsafe fn lend<'v>(
        self,
        buffers: &'v Buffers<'_>,
        copy: &'v mut Self::Copies,
    ) -> HostMut<'v, T, R> {
        copy.as_mut().map_or_else(|| unsafe { buffers.open(self.0, Unique) }, HostView::view_mut)
    }

    unsafe fn put_back(self, buffers: &Buffers<'_>, copy: Self::Copies) -> Result<()> {
        let view: ViewMut<'_, T, R> = unsafe { buffers.open(self.0, Unique) };
        copy.map_or(Ok(()), |copy| deep_copy(view, &copy))
    }
}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        #[allow(unused_variables, reason = "the empty tuple has no parts")]
        impl<$($part: Handles),*> Handles for ($($part,)*) {
            type Lent = ($($part::Lent,)*);

            #[track_caller]
            fn hold(self, graph: &Space, uses: &mut Vec<(usize, Access)>) -> Result<Self::Lent> {
                Ok(($(self.$position.hold(graph, uses)?,)*))
            }
        }

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no parts")]
        #[allow(clippy::undocumented_unsafe_blocks, reason = "the caller's promise covers each part")]
        impl<$($part: Lent),*> Lent for ($($part,)*) {
            type OnHost<'v> = ($($part::OnHost<'v>,)*);
            type Pointers = ($($part::Pointers,)*);
            type Copies = ($($part::Copies,)*);

            fn pointers(self) -> Self::Pointers {
                ($(self.$position.pointers(),)*)
            }

            unsafe fn fetch(self, buffers: &Buffers<'_>) -> Result<Self::Copies> {
                Ok(($(unsafe { self.$position.fetch(buffers) }?,)*))
            }

            unsafe fn lend<'v>(self, buffers: &'v Buffers<'_>, copies: &'v mut Self::Copies) -> Self::OnHost<'v> {
                ($(unsafe { self.$position.lend(buffers, &mut copies.$position) },)*)
            }

            unsafe fn put_back(self, buffers: &Buffers<'_>, copies: Self::Copies) -> Result<()> {
                $(unsafe { self.$position.put_back(buffers, copies.$position) }?;)*
                Ok(())
            }
        }
    };
}

tuple!();
for_each_tuple!(tuple);
