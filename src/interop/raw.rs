//! Pointers into a GPU's memory, in both directions.

use std::{ffi::c_void, sync::Arc};

use crate::{
    Element, Error, ErrorKind, InSpace, Layout, Result, Space, Storage, StorageMut, View, ViewBase,
    kernel::{for_each_tuple, panic::catch},
    space::{Access, Allocation, Stream, Task, Touch},
    view::{Origin, Raw},
};

/// What foreign code gets: `&view` to read, `&mut view` to write, a number, a tuple of these, or `()`.
pub trait Exposed: sealed::Sealed {
    /// A `*const T` or `*mut T` to the first element of each view, and the numbers as they are.
    type Pointers;

    #[doc(hidden)]
    fn pointers(&self) -> Self::Pointers;
}

pub(super) mod sealed {
    pub trait Sealed {
        fn expose<'a>(&'a self, exposure: &mut super::Exposure<'a>);
    }
}

#[derive(Default)]
pub struct Exposure<'a> {
    pub(super) views: Vec<(Raw<'a>, Access)>,
    /// As a C struct of them all.
    pub(super) parameters: Vec<u8>,
}

impl<'a> Exposure<'a> {
    pub(super) fn of(exposed: &'a impl Exposed) -> Self {
        let mut exposure = Self::default();
        exposed.expose(&mut exposure);
        exposure
    }

    fn push(&mut self, bytes: &[u8]) {
        self.parameters.resize(self.parameters.len().next_multiple_of(bytes.len()), 0);
        self.parameters.extend(bytes);
    }

    pub(super) fn touches(&self, space: &Space) -> Result<Vec<Touch<'a>>> {
        let touch = |&(Raw { origin, .. }, access): &(Raw<'a>, Access)| {
            Origin::check_residence(origin, space.residence(), space)?;
            Ok(origin.touch(access).expect("it is on this GPU"))
        };
        self.views.iter().map(touch).collect()
    }
}

macro_rules! views {
    ($($reference:ty where S: $storage:ident => $pointer:ty, $access:ident;)*) => {$(
        impl<S: $storage, T: Element, const R: usize> Exposed for $reference {
            type Pointers = $pointer;

            fn pointers(&self) -> $pointer {
                self.data()
            }
        }

        impl<S: $storage, T: Element, const R: usize> sealed::Sealed for $reference {
            fn expose<'a>(&'a self, exposure: &mut Exposure<'a>) {
                exposure.views.push((self.raw(), Access::$access));
                exposure.push(&(self.data() as usize).to_le_bytes());
            }
        }
    )*};
}

views! {
    &ViewBase<S, T, R, InSpace> where S: Storage => *const T, Read;
    &mut ViewBase<S, T, R, InSpace> where S: StorageMut => *mut T, Write;
}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        impl Exposed for $number {
            type Pointers = Self;

            fn pointers(&self) -> Self {
                *self
            }
        }

        impl sealed::Sealed for $number {
            fn expose<'a>(&'a self, exposure: &mut Exposure<'a>) {
                exposure.push(&self.to_le_bytes());
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        #[allow(clippy::unused_unit, reason = "the empty tuple has no parts")]
        impl<$($part: Exposed),*> Exposed for ($($part,)*) {
            type Pointers = ($($part::Pointers,)*);

            fn pointers(&self) -> Self::Pointers {
                ($(self.$position.pointers(),)*)
            }
        }

        #[allow(unused_variables, reason = "the empty tuple has no parts")]
        impl<$($part: Exposed),*> sealed::Sealed for ($($part,)*) {
            fn expose<'a>(&'a self, exposure: &mut Exposure<'a>) {
                $(self.$position.expose(exposure);)*
            }
        }
    };
}

tuple!();
for_each_tuple!(tuple);

impl Space {
    #[track_caller]
    pub(super) fn foreign_stream(&self, label: &str) -> Result<&Arc<Stream>> {
        self.refuse_recording(|| {
            format!("a graph takes foreign work such as {label:?} through `capture`")
        })?;
        let message = || format!("{label:?} needs a GPU, and {self} is none");
        self.stream()
            .ok_or_else(|| Error::unplaced(ErrorKind::SpaceMismatch, message()))
            .map_err(Error::at_caller())
    }

    /// Lets another library queue work on this space's `CUstream` or `hipStream_t`.
    ///
    /// # Safety
    /// That work runs on this stream, uses the views only as `exposed` says, and leaves valid elements in them.
    #[track_caller]
    pub unsafe fn enqueue<E: Exposed, T>(
        &self,
        label: &str,
        exposed: E,
        enqueue: impl FnOnce(*mut c_void, E::Pointers) -> T,
    ) -> Result<T> {
        // SAFETY: the caller vouches for it.
        unsafe {
            self.enqueue_for(label, &exposed, |stream| Ok(enqueue(stream, exposed.pointers())))
        }
    }

    /// # Safety
    /// As for [`Self::enqueue`].
    #[track_caller]
    pub(super) unsafe fn enqueue_for<T>(
        &self,
        label: &str,
        exposed: &impl Exposed,
        enqueue: impl FnOnce(*mut c_void) -> Result<T>,
    ) -> Result<T> {
        let stream = self.foreign_stream(label)?;
        let touches = Exposure::of(exposed).touches(self).map_err(Error::at_caller())?;
        // SAFETY: the first mark waits for other streams, and the second makes them wait for this work.
        let mark = || unsafe { stream.submit(Task::Mark, &touches) };
        let submit = || {
            let handle = mark().and_then(|()| stream.enter())?;
            let outcome = catch(|| enqueue(handle)).map_err(|error| error.in_callback(label));
            mark().and(outcome.flatten())
        };
        stream.profiled(|| label.to_owned(), submit)
    }
}

impl<T: Element, const R: usize> View<T, R> {
    /// A view of GPU memory that `owner` keeps alive. That is dropped once all work on the view has finished.
    ///
    /// # Safety
    /// From `data`, the layout spans valid elements on the GPU of `space`, and nothing else uses them meanwhile.
    #[track_caller]
    pub unsafe fn from_raw(
        space: &Space,
        label: &str,
        data: *mut T,
        layout: impl Into<Layout<R>>,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let layout = layout.into();
        space.foreign_stream(label)?;
        if layout.bytes::<T>(label)? > 0 && (data.is_null() || !data.is_aligned()) {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("the address {data:?} of view {label:?} is null or not aligned"),
            ));
        }
        Ok(Self::owning(Allocation::adopted(space, label, data.cast(), Box::new(owner)), layout))
    }
}
