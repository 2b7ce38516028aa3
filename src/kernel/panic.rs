//! Turns a panic on the host into the error that a GPU would report.
//!
//! Only a panic hook learns the line of a panic. The one installed here keeps quiet and notes the
//! line while a thread is inside [`catch`], and hands every other panic to the hook before it.

use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use super::is_library;
use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<(String, u32)>> = const { RefCell::new(None) };
}

fn install_hook() {
    static INSTALLED: Once = Once::new();
    // Hooks cannot change while a thread unwinds, and an aborting panic must still be printed.
    if INSTALLED.is_completed() || std::thread::panicking() || cfg!(panic = "abort") {
        return;
    }
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if CATCHING.get() {
                // A line inside the standard library tells less than that of the launch.
                let location = panic
                    .location()
                    .filter(|at| !at.file().contains("library/core/src") && !is_library(at.file()));
                LOCATION.set(location.map(|at| (at.file().to_owned(), at.line())));
            } else {
                previous(panic);
            }
        }));
    });
}

pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
    install_hook();
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);

    outcome.map_err(|payload| {
        let error = match payload.downcast::<Error>() {
            Ok(error) => *error,
            Err(payload) => {
                let text = payload.downcast_ref::<&str>().copied();
                let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
                Error::unplaced(ErrorKind::Panic, text.unwrap_or("explicit panic"))
            }
        };
        match LOCATION.take() {
            Some((file, line)) => error.at(&file, line),
            None => error,
        }
    })
}

/// Leaves a kernel with `error`, placed at the caller's line.
#[cold]
#[track_caller]
pub fn raise(error: Error) -> ! {
    if cfg!(panic = "abort") || !CATCHING.get() {
        panic!("{error}");
    }
    panic::panic_any(error)
}

/// Stable Rust has no `cfg(overflow_checks)`, so this tries an addition of the body's own crate.
pub fn checks_overflow(function: &super::tree::Function) -> bool {
    if cfg!(panic = "abort") {
        return function.debug_assertions;
    }
    catch(|| (function.increment)(u8::MAX)).is_err()
}
