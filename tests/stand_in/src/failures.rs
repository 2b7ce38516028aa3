//! Lets a test make a call fail.

use std::ffi::{CStr, c_char};

use parking_lot::Mutex;

/// The function's name, and how many more calls of it succeed.
static PLANNED: Mutex<Option<(String, usize)>> = Mutex::new(None);

/// Makes every call of `function` fail after the next `successes`. An empty name ends that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stand_in_fail(function: *const c_char, successes: usize) {
    *PLANNED.lock() =
        Some((unsafe { CStr::from_ptr(function) }.to_string_lossy().into_owned(), successes));
}

pub fn is_due(function: &str) -> bool {
    match &mut *PLANNED.lock() {
        Some((planned, successes)) if planned == function => {
            std::mem::replace(successes, successes.saturating_sub(1)) == 0
        }
        _ => false,
    }
}
