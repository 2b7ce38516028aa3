//! A call that MPI has not finished yet.

use std::{
    ffi::{CStr, c_int},
    fmt,
    marker::PhantomData,
    mem::{self, MaybeUninit},
};

use ::mpi::ffi;

use crate::{Error, ErrorKind, Result};

type Finish<'a> = Box<dyn FnOnce(&ffi::MPI_Status) -> Result<()> + 'a>;

/// A call that has started. What it receives is in its view after [`Request::wait`].
#[must_use = "dropping a request waits for it"]
pub struct Request<'a> {
    handle: ffi::MPI_Request,
    /// Owns the memory that MPI uses, and is `None` once it has run.
    finish: Option<Finish<'a>>,
    _thread: PhantomData<*const ()>,
}

pub fn check(code: c_int) -> Result<()> {
    if code == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut length, mut class) = ([0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1], 0, 0);
    // SAFETY: the buffer has the length that MPI asks for.
    unsafe {
        ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut length);
        ffi::MPI_Error_class(code, &mut class);
    }
    if class == ffi::MPI_ERR_TRUNCATE as c_int {
        return Err(Error::unplaced(
            ErrorKind::Shape,
            "the message is too long for the view that receives it",
        ));
    }
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    Err(Error::unplaced(ErrorKind::System, format!("MPI reports {text}")))
}

impl<'a> Request<'a> {
    pub(super) fn start(
        start: impl FnOnce(*mut ffi::MPI_Request) -> c_int,
        finish: impl FnOnce(&ffi::MPI_Status) -> Result<()> + 'a,
    ) -> Result<Self> {
        // SAFETY: it is a constant.
        let mut handle = unsafe { ffi::RSMPI_REQUEST_NULL };
        check(start(&mut handle))?;
        Ok(Self { handle, finish: Some(Box::new(finish)), _thread: PhantomData })
    }

    /// Whether MPI has finished, so that `wait` will not have to. Asking also lets MPI make progress.
    pub fn is_ready(&self) -> Result<bool> {
        let mut is_ready = 0;
        // SAFETY: the handle is alive, and this call leaves it so.
        check(unsafe {
            ffi::MPI_Request_get_status(self.handle, &mut is_ready, ffi::RSMPI_STATUS_IGNORE)
        })?;
        Ok(is_ready != 0)
    }

    /// Waits for the end of the call.
    #[track_caller]
    pub fn wait(mut self) -> Result<()> {
        self.complete().map_err(Error::at_caller())
    }

    fn complete(&mut self) -> Result<()> {
        let Some(finish) = self.finish.take() else { return Ok(()) };
        let mut status = MaybeUninit::zeroed();
        // SAFETY: the handle is alive, and a status is plain data.
        unsafe {
            check(ffi::MPI_Wait(&mut self.handle, status.as_mut_ptr()))
                .and_then(|()| finish(status.assume_init_ref()))
        }
    }
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        // The other rank may never answer one that has panicked.
        if std::thread::panicking() {
            mem::forget(self.finish.take());
        } else if let Err(error) = self.complete() {
            eprintln!(
                "sokko: a request was dropped before any call had returned this error: {error}"
            );
        }
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Request")
    }
}
