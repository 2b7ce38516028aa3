//! Views between the ranks of an MPI job.

mod grid;
mod message;
mod request;

use std::{
    cell::RefCell,
    ffi::c_int,
    fmt,
    rc::{Rc, Weak},
};

use ::mpi::{
    Threading,
    environment::{Universe, threading_support},
    ffi,
    raw::AsRaw,
    topology::{Communicator as _, SimpleCommunicator},
    traits::Equivalence,
};

pub use self::{grid::Grid, request::Request};
use self::{
    message::{Message, Pace},
    request::check,
};
use crate::{
    Element, Error, ErrorKind, HostMut, Max, Min, Product, Result, Space, Sum, ViewMut, ViewRef,
};

/// The ranks of a job, or some of them. It stays on the thread that made it.
pub struct Communicator {
    ranks: SimpleCommunicator,
    /// Dropped after the ranks.
    _universe: Option<Rc<Universe>>,
}

thread_local! {
    /// If `world` started MPI here. It ends with the last communicator.
    static UNIVERSE: RefCell<Weak<Universe>> = const { RefCell::new(Weak::new()) };
}

/// A reducer that MPI has: [`Sum`], [`Product`], [`Min`] or [`Max`].
pub trait Operation: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn raw(&self) -> super::ffi::MPI_Op;
    }
}

macro_rules! operations {
    ($($reducer:ident $raw:ident)*) => {$(
        impl Operation for $reducer {}

        impl sealed::Sealed for $reducer {
            fn raw(&self) -> ffi::MPI_Op {
                // SAFETY: it is a constant.
                unsafe { ffi::$raw }
            }
        }
    )*};
}

operations!(Sum RSMPI_SUM Product RSMPI_PROD Min RSMPI_MIN Max RSMPI_MAX);

/// Defines a call that waits and one that does not, from a private one that takes the [`Pace`].
macro_rules! paced {
    ($(
        $(#[$doc:meta])*
        fn $now:ident, $later:ident = $start:ident [$($generics:tt)*] ($($parameter:ident: $ty:ty),*);
    )*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $now<'a, $($generics)*>(&'a self, $($parameter: $ty),*) -> Result<()> {
            self.$start(Pace::AtOnce, $($parameter),*).and_then(Request::wait).map_err(Error::at_caller())
        }

        #[doc = concat!("Starts a [`", stringify!($now), "`](Self::", stringify!($now), ").")]
        #[track_caller]
        pub fn $later<'a, $($generics)*>(&'a self, $($parameter: $ty),*) -> Result<Request<'a>> {
            self.$start(Pace::Later, $($parameter),*).map_err(Error::at_caller())
        }
    )*};
}

impl Communicator {
    /// Starts MPI, which ends when the last communicator is dropped, and gives all ranks.
    #[track_caller]
    pub fn world() -> Result<Self> {
        let Some((universe, _)) = ::mpi::initialize_with_threading(Threading::Funneled) else {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "MPI was started before; use `Communicator::of`",
            ));
        };
        let universe = Rc::new(universe);
        UNIVERSE.set(Rc::downgrade(&universe));
        Self::of(&universe.world())
    }

    /// The ranks of one of the `mpi` crate's, which all make this call. Their messages never mix.
    #[track_caller]
    pub fn of(ranks: &impl ::mpi::topology::Communicator) -> Result<Self> {
        let mut is_main = 0;
        // SAFETY: any thread may ask this.
        check(unsafe { ffi::MPI_Is_thread_main(&mut is_main) })?;
        if is_main == 0 && threading_support() != Threading::Multiple {
            let message = "only the thread that started MPI may use it, unless it was started with `Threading::Multiple`";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let ranks = ranks.duplicate();
        // SAFETY: the handle is alive.
        check(unsafe { ffi::MPI_Comm_set_errhandler(ranks.as_raw(), ffi::RSMPI_ERRORS_RETURN) })?;
        Ok(Self { ranks, _universe: UNIVERSE.with_borrow(Weak::upgrade) })
    }

    /// This process's number, from zero.
    pub fn rank(&self) -> usize {
        self.ranks.rank() as usize
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.ranks.size() as usize
    }

    /// As [`Space::best`], but the ranks of one machine take its GPUs in turn. All ranks make this call.
    pub fn space(&self) -> Result<Space> {
        Space::best_for(self.ranks.split_shared(0).rank() as usize)
    }

    /// Ends the whole job, which a rank that fails alone must do, or the others would wait for it.
    pub fn abort(&self, status: i32) -> ! {
        self.ranks.abort(status)
    }

    /// The value that all ranks' values combine to.
    #[track_caller]
    pub fn all_reduce_value<T: Element + Equivalence>(
        &self,
        value: T,
        operation: impl Operation,
    ) -> Result<T> {
        let mut values = [value];
        self.all_reduce(HostMut::over("a value", &mut values, [1])?, operation)?;
        Ok(values[0])
    }

    paced! {
        /// Sends the elements in row-major order.
        fn send, start_send = sending [T: Element, const R: usize] (view: impl Into<ViewRef<'a, T, R>>, to: usize, tag: u16);
        /// Receives exactly as many elements as the view has.
        fn receive, start_receive = receiving [T: Element, const R: usize] (view: impl Into<ViewMut<'a, T, R>>, from: usize, tag: u16);
        /// Gives every rank the elements of the rank `from`.
        fn broadcast, start_broadcast = broadcasting [T: Element, const R: usize] (view: impl Into<ViewMut<'a, T, R>>, from: usize);
        /// Combines each element with those of all other ranks.
        fn all_reduce, start_all_reduce = reducing [T: Element + Equivalence, const R: usize] (view: impl Into<ViewMut<'a, T, R>>, operation: impl Operation);
        /// Cuts both views into a piece for each rank, along their first axis. Piece `j` of rank `i` becomes piece `i` of rank `j`.
        fn all_to_all, start_all_to_all = swapping [T: Element, const R: usize] (target: impl Into<ViewMut<'a, T, R>>, source: impl Into<ViewRef<'a, T, R>>);
    }

    fn peer(&self, rank: usize) -> Result<c_int> {
        if rank >= self.size() {
            let message = format!("there is no rank {rank} among {}", self.size());
            return Err(Error::unplaced(ErrorKind::OutOfBounds, message));
        }
        Ok(rank as c_int)
    }
}

// In each call below, the request keeps the messages, whose memory has their count of their type.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Communicator {
    fn sending<'a, T: Element, const R: usize>(
        &'a self,
        pace: Pace,
        view: impl Into<ViewRef<'a, T, R>>,
        to: usize,
        tag: u16,
    ) -> Result<Request<'a>> {
        let (to, message) = (self.peer(to)?, Message::outgoing(view.into(), pace, true)?);
        let (data, count, ty) = message.parts();
        let start = |request| unsafe {
            ffi::MPI_Isend(data, count, ty, to, tag.into(), self.ranks.as_raw(), request)
        };
        Request::start(start, move |_| message.deliver())
    }

    fn receiving<'a, T: Element, const R: usize>(
        &'a self,
        pace: Pace,
        view: impl Into<ViewMut<'a, T, R>>,
        from: usize,
        tag: u16,
    ) -> Result<Request<'a>> {
        let (from, message) = (self.peer(from)?, Message::incoming(view.into(), pace, true)?);
        let (data, count, ty) = message.parts();
        let start = |request| unsafe {
            ffi::MPI_Irecv(data, count, ty, from, tag.into(), self.ranks.as_raw(), request)
        };
        Request::start(start, move |status| {
            message.check_length(status).and_then(|()| message.deliver())
        })
    }

    fn broadcasting<'a, T: Element, const R: usize>(
        &'a self,
        pace: Pace,
        view: impl Into<ViewMut<'a, T, R>>,
        from: usize,
    ) -> Result<Request<'a>> {
        let (view, root) = (view.into(), self.peer(from)?);
        let message = if from == self.rank() {
            Message::outgoing(view.into_shared(), pace, false)
        } else {
            Message::incoming(view, pace, false)
        }?;
        let (data, count, ty) = message.parts();
        let start = |request| unsafe {
            ffi::MPI_Ibcast(data, count, ty, root, self.ranks.as_raw(), request)
        };
        Request::start(start, move |_| message.deliver())
    }

    fn reducing<'a, T: Element + Equivalence, const R: usize>(
        &'a self,
        pace: Pace,
        view: impl Into<ViewMut<'a, T, R>>,
        operation: impl Operation,
    ) -> Result<Request<'a>> {
        let view = view.into();
        let own = Message::staged(view.view(), false)?;
        let combined = Message::incoming(view, pace, false)?;
        let ((from, count, _), (to, ..), ty) =
            (own.parts(), combined.parts(), T::equivalent_datatype());
        let start = |request| unsafe {
            ffi::MPI_Iallreduce(
                from,
                to,
                count,
                ty.as_raw(),
                operation.raw(),
                self.ranks.as_raw(),
                request,
            )
        };
        Request::start(start, move |_| own.deliver().and(combined.deliver()))
    }

    fn swapping<'a, T: Element, const R: usize>(
        &'a self,
        pace: Pace,
        target: impl Into<ViewMut<'a, T, R>>,
        source: impl Into<ViewRef<'a, T, R>>,
    ) -> Result<Request<'a>> {
        let (target, source, size) = (target.into(), source.into(), self.size());
        let is_cut_evenly =
            |extents: [usize; R]| extents.first().unwrap_or(&1).is_multiple_of(size);
        if target.len() != source.len()
            || !is_cut_evenly(target.extents())
            || !is_cut_evenly(source.extents())
        {
            let message = format!(
                "{target:?} and {source:?} need as many elements, and a first extent that {size} ranks divide"
            );
            return Err(Error::unplaced(ErrorKind::Shape, message));
        }
        let (own, other) =
            (Message::outgoing(source, pace, false)?, Message::incoming(target, pace, false)?);
        let ((from, count, ty), (to, ..)) = (own.parts(), other.parts());
        let piece = count / size as c_int;
        let start = |request| unsafe {
            ffi::MPI_Ialltoall(from, piece, ty, to, piece, ty, self.ranks.as_raw(), request)
        };
        Request::start(start, move |_| own.deliver().and(other.deliver()))
    }
}

impl Drop for Communicator {
    /// Ending MPI would wait for the other ranks, while they wait for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abort(101);
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Communicator(rank {} of {})", self.rank(), self.size())
    }
}
