//! cudarc's streams and slices, in both directions.

use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtrMut, DeviceRepr,
};
use parking_lot::Mutex;

use super::raw::{Exposed, Exposure};
use crate::{
    Element, Error, ErrorKind, InSpace, Layout, Result, Space, Storage, StorageMut, View, ViewBase,
    kernel::{for_each_tuple, panic::catch},
    space::{Stream, cuda_error},
};

/// Views for cudarc: `&view` to read, `&mut view` to write, or a tuple of these.
pub trait CudaViews: Exposed {
    /// A `CudaView` or `CudaViewMut` for each.
    type Lent<'s>;

    #[doc(hidden)]
    type Slices;
    /// # Safety
    /// The views are dense and on the stream's GPU, and stay borrowed for as long as the slices live.
    #[doc(hidden)]
    unsafe fn slices(&self, stream: &Arc<CudaStream>) -> Self::Slices;
    /// # Safety
    /// The slices came from views of this type.
    #[doc(hidden)]
    unsafe fn lend(slices: &mut Self::Slices) -> Self::Lent<'_>;
}

/// A slice that cudarc must not free.
pub struct Borrowed<T>(Option<CudaSlice<T>>);

impl<T> Drop for Borrowed<T> {
    /// This also makes the slice's stream wait for any other that has used it.
    fn drop(&mut self) {
        self.0.take().map(CudaSlice::leak);
    }
}

macro_rules! views {
    ($($reference:ty where S: $storage:ident => $lent:ident by $lend:ident;)*) => {$(
        impl<S: $storage, T: Element + DeviceRepr, const R: usize> CudaViews for $reference {
            type Lent<'s> = $lent<'s, T>;
            type Slices = Borrowed<T>;

            unsafe fn slices(&self, stream: &Arc<CudaStream>) -> Borrowed<T> {
                // SAFETY: the caller vouches for it.
                let mut slice = unsafe { stream.upgrade_device_ptr(self.data() as _, self.len()) };
                // To other streams, all that was queued so far counts as a write.
                drop(slice.device_ptr_mut(stream));
                Borrowed(Some(slice))
            }

            unsafe fn lend(slice: &mut Borrowed<T>) -> $lent<'_, T> {
                slice.0.as_mut().expect("it is not dropped").$lend()
            }
        }
    )*};
}

views! {
    &ViewBase<S, T, R, InSpace> where S: Storage => CudaView by as_view;
    &mut ViewBase<S, T, R, InSpace> where S: StorageMut => CudaViewMut by as_view_mut;
}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        impl<$($part: CudaViews),*> CudaViews for ($($part,)*) {
            type Lent<'s> = ($($part::Lent<'s>,)*);
            type Slices = ($($part::Slices,)*);

            unsafe fn slices(&self, stream: &Arc<CudaStream>) -> Self::Slices {
                // SAFETY: the caller's promise covers each part.
                unsafe { ($(self.$position.slices(stream),)*) }
            }

            unsafe fn lend(slices: &mut Self::Slices) -> Self::Lent<'_> {
                // SAFETY: as above.
                unsafe { ($($part::lend(&mut slices.$position),)*) }
            }
        }
    };
}

for_each_tuple!(tuple);

struct Loan {
    theirs: Arc<CudaStream>,
    ours: Arc<Stream>,
    /// cudarc orders the uses of a slice only while its context has a stream that it made.
    _second: Arc<CudaStream>,
}

impl Space {
    /// A space that runs on cudarc's stream.
    #[track_caller]
    pub fn on_cuda_stream(stream: &Arc<CudaStream>) -> Result<Self> {
        /// `CU_STREAM_PER_THREAD`, which is another stream on each thread.
        const PER_THREAD: usize = 2;

        let (context, handle) = (stream.context(), stream.cu_stream() as usize);
        if !context.is_primary() || handle == PER_THREAD {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "a space needs a stream of a primary context, and not the per-thread one",
            ));
        }
        // SAFETY: the stream is kept.
        unsafe { Self::on_lent_stream(context.ordinal(), handle, Box::new(stream.clone())) }
    }

    /// This space's stream, as cudarc's. It stays valid for as long as it is held.
    #[track_caller]
    pub fn cuda_stream(&self) -> Result<Arc<CudaStream>> {
        static LENT: Mutex<Vec<Loan>> = Mutex::new(Vec::new());

        let (own, name) = (self.foreign_stream("cudarc")?, self.to_string());
        let Some(index) = name.strip_prefix("cuda:").and_then(|index| index.parse().ok()) else {
            return Err(Error::new(ErrorKind::SpaceMismatch, format!("cudarc cannot use {name}")));
        };
        let mut lent = LENT.lock();
        lent.retain_mut(|loan| {
            Arc::strong_count(&loan.ours) > 1 || Arc::get_mut(&mut loan.theirs).is_none()
        });
        if let Some(loan) = lent.iter().find(|loan| Arc::ptr_eq(&loan.ours, own)) {
            return Ok(loan.theirs.clone());
        }
        let context = CudaContext::new(index).map_err(cuda_error)?;
        let _second = context.new_stream().map_err(cuda_error)?;
        // SAFETY: the list keeps the stream for as long as anyone else has its wrapper.
        let theirs = unsafe { context.wrap_borrowed_stream(own.enter()?.cast()) };
        lent.push(Loan { theirs: theirs.clone(), ours: own.clone(), _second });
        Ok(theirs)
    }

    /// Lends views to cudarc, with their elements in the order of memory.
    #[track_caller]
    pub fn with_cudarc<V: CudaViews, T>(
        &self,
        label: &str,
        views: V,
        work: impl FnOnce(V::Lent<'_>) -> T,
    ) -> Result<T> {
        let stream = self.cuda_stream()?;
        if let Some((view, _)) =
            Exposure::of(&views).views.iter().find(|(view, _)| !view.is_dense())
        {
            let message = format!("view {:?} has gaps, and a slice cannot", view.origin.label());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        // Work on the default stream of a context that has no other leaves no events.
        let default = stream.context().default_stream();
        // SAFETY: cudarc's types keep to the access of each view, and events bring all work back to this stream.
        unsafe {
            self.enqueue_for(label, &views, |_| {
                default.join(&stream).map_err(cuda_error)?;
                let outcome = catch(|| work(V::lend(&mut views.slices(&stream))));
                stream.join(&default).map_err(cuda_error).and(outcome)
            })
        }
    }
}

impl<T: Element + DeviceRepr, const R: usize> View<T, R> {
    /// Takes the slice over, with no copy. Work that cudarc has queued on it is waited for.
    #[track_caller]
    pub fn from_cuda_slice(
        space: &Space,
        label: &str,
        mut slice: CudaSlice<T>,
        layout: impl Into<Layout<R>>,
    ) -> Result<Self> {
        let (layout, stream) = (layout.into(), slice.stream().clone());
        if !slice.context().is_primary() || space.to_string() != format!("cuda:{}", slice.ordinal())
        {
            let message =
                format!("the slice for view {label:?} is not of the primary context of {space}");
            return Err(Error::new(ErrorKind::SpaceMismatch, message));
        }
        let layout = crate::view::fitted::<T, R>(label, slice.len(), layout)?;
        let (address, _) = slice.device_ptr_mut(&stream);
        stream.synchronize().map_err(cuda_error)?;
        // SAFETY: the slice has these elements, is idle, and is no one else's from now on.
        unsafe { Self::from_raw(space, label, address as _, layout, slice) }
    }
}
