//! Memory that MPI can use in place of a view: row-major, with no gaps, idle, and where MPI can reach it.

use std::{
    ffi::{c_int, c_void},
    sync::LazyLock,
};

use ::mpi::{datatype::UserDatatype, ffi, raw::AsRaw, traits::Equivalence};

use super::request::check;
use crate::{
    Element, Error, ErrorKind, Layout, Result, Space, View, ViewMut, ViewRef,
    copy::{unspecified, unspecified_mirror},
    deep_copy,
    kernel::Ty,
    space::{Access, Residence},
};

/// A request can be forgotten, so only a call that waits lends MPI the view's own memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    AtOnce,
    Later,
}

pub struct Message<'a, T: Element, const R: usize> {
    data: *mut T,
    count: c_int,
    ty: UserDatatype,
    staging: Option<View<T, R>>,
    target: Option<ViewMut<'a, T, R>>,
}

/// What the MPI in this process says of itself, if it has the call to ask.
fn reaches(space: &Space) -> bool {
    fn ask(question: &str) -> bool {
        let process = libloading::os::unix::Library::this();
        // SAFETY: these calls take nothing and give an `int`, in Open MPI and in MPICH.
        unsafe {
            process.get::<unsafe extern "C" fn() -> c_int>(question).is_ok_and(|call| call() == 1)
        }
    }
    static CUDA: LazyLock<bool> = LazyLock::new(|| ask("MPIX_Query_cuda_support"));
    static HIP: LazyLock<bool> =
        LazyLock::new(|| ask("MPIX_Query_rocm_support") || ask("MPIX_Query_hip_support"));

    space.is_gpu() && if space.to_string().starts_with("cuda") { *CUDA } else { *HIP }
}

fn holds_bool(ty: &Ty) -> bool {
    match ty {
        Ty::Array(item, _) => holds_bool(item),
        Ty::Record(record) => record.fields.iter().any(|field| holds_bool(&field.ty)),
        other => other.scalar().is_some_and(|scalar| scalar.name == "bool"),
    }
}

/// `is_between_two` tells a send or a receive, for which alone MPI's support of GPUs is used. Open MPI's
/// leaves out the collectives that do not wait.
impl<'a, T: Element, const R: usize> Message<'a, T, R> {
    pub fn outgoing(view: ViewRef<'a, T, R>, pace: Pace, is_between_two: bool) -> Result<Self> {
        if Self::can_lend(view, pace, is_between_two) {
            Self::at(view, Access::Read)
        } else {
            Self::staged(view, is_between_two)
        }
    }

    /// A copy of the elements as they are now.
    pub fn staged(view: ViewRef<'_, T, R>, is_between_two: bool) -> Result<Self> {
        let mut staging = Self::staging_for(view, is_between_two)?;
        deep_copy(&mut staging, view)?;
        Ok(Self::at(staging.view(), Access::Read)?.with(Some(staging), None))
    }

    pub fn incoming(view: ViewMut<'a, T, R>, pace: Pace, is_between_two: bool) -> Result<Self> {
        // A message of the wrong length must leave the view as it was, which only a receive can tell.
        let may_lend = !is_between_two && Self::can_lend(view.view(), pace, false);
        let staging =
            (!may_lend).then(|| Self::staging_for(view.view(), is_between_two)).transpose()?;
        let memory = staging.as_ref().map_or(view.view(), View::view);
        Ok(Self::at(memory, Access::Write)?.with(staging, Some(view)))
    }

    fn with(self, staging: Option<View<T, R>>, target: Option<ViewMut<'a, T, R>>) -> Self {
        Self { staging, target, ..self }
    }

    fn can_lend(view: ViewRef<'_, T, R>, pace: Pace, is_between_two: bool) -> bool {
        let is_reached = match view.origin().residence() {
            Residence::Host => true,
            Residence::Device(_) => is_between_two && reaches(&view.origin().space()),
            Residence::Graph(_) => false,
        };
        pace == Pace::AtOnce
            && is_reached
            && view.layout().matches(&Layout::row_major(view.extents()))
    }

    fn staging_for(view: ViewRef<'_, T, R>, is_between_two: bool) -> Result<View<T, R>> {
        let (space, label, layout) =
            (view.origin().space(), view.label(), Layout::row_major(view.extents()));
        space.refuse_recording(|| {
            format!("view {label:?} is a graph's handle, which MPI cannot take")
        })?;
        if is_between_two && reaches(&space) {
            unspecified(&space, label, layout)
        } else {
            unspecified_mirror(&space, label, layout).map(View::from)
        }
    }

    fn at(memory: ViewRef<'_, T, R>, access: Access) -> Result<Self> {
        let label = memory.label();
        if holds_bool(&T::ty()) {
            let message = format!(
                "view {label:?} holds `bool`, which another rank could make invalid; use `u8`"
            );
            return Err(Error::unplaced(ErrorKind::Shape, message));
        }
        let Ok(count) = c_int::try_from(memory.len()) else {
            let message = format!(
                "view {label:?} has {} elements, and MPI takes {}; send it in parts",
                memory.len(),
                c_int::MAX
            );
            return Err(Error::unplaced(ErrorKind::TooLarge, message));
        };
        memory.origin().touch(access).map_or(Ok(()), |touch| touch.lease.history().wait(access))?;
        // An MPI that takes a GPU's memory works in the current context.
        memory.origin().space().stream().map(|stream| stream.enter()).transpose()?;
        let ty = UserDatatype::contiguous(size_of::<T>() as c_int, &u8::equivalent_datatype());
        Ok(Self { data: memory.data(), count, ty, staging: None, target: None })
    }

    pub fn parts(&self) -> (*mut c_void, c_int, ffi::MPI_Datatype) {
        (self.data.cast(), self.count, self.ty.as_raw())
    }

    pub fn check_length(&self, status: &ffi::MPI_Status) -> Result<()> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        check(unsafe { ffi::MPI_Get_count(status, self.ty.as_raw(), &mut count) })?;
        match &self.target {
            Some(target) if count != self.count => {
                let message = format!(
                    "the message is too short for view {:?} of {:?}",
                    target.label(),
                    target.extents()
                );
                Err(Error::unplaced(ErrorKind::Shape, message))
            }
            _ => Ok(()),
        }
    }

    /// Once MPI has finished with it.
    pub fn deliver(self) -> Result<()> {
        self.target
            .zip(self.staging)
            .map_or(Ok(()), |(target, staging)| deep_copy(target, &staging))
    }
}
