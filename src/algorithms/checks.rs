//! What every algorithm does before and after its launches.

use std::panic::Location;

use crate::{
    Element, Error, ErrorKind, Layout, Result, Space, Storage, View, ViewBase, copy::unspecified,
    kernel::is_library, space::Allocation,
};

/// Runs an algorithm as a region, and blames its caller for what is not the fault of the caller's own functions.
#[track_caller]
pub fn for_caller<T>(name: &str, algorithm: impl FnOnce() -> Result<T>) -> Result<T> {
    let (caller, _region) = (Location::caller(), crate::region(name));
    algorithm().map_err(|error| match error.location() {
        Some((file, _)) if !is_library(file) => error,
        _ => error.at(caller.file(), caller.line()),
    })
}

/// Checks that `view` has `length` elements, and can be used on `space`.
pub fn fits<S: Storage, T: Element, M>(
    space: &Space,
    view: &ViewBase<S, T, 1, M>,
    length: usize,
) -> Result<()> {
    if view.len() != length {
        let message =
            format!("view {:?} has {} elements, and needs {length}", view.label(), view.len());
        return Err(Error::unplaced(ErrorKind::Shape, message));
    }
    view.origin().check_residence(space.residence(), space)
}

/// The algorithm writes each element before it is read.
pub fn new_view<T: Element, const R: usize>(
    space: &Space,
    label: &str,
    extents: [usize; R],
) -> Result<View<T, R>> {
    unspecified(space, label, Layout::row_major(extents))
}

/// The same, unless a function of the caller's fails. What it held before may then be used, and
/// not every byte is a `bool`.
pub fn view_of_items<T: Element>(space: &Space, label: &str, length: usize) -> Result<View<T, 1>> {
    let mut has_bytes = false;
    T::leaves(None, &mut |_, bytes| has_bytes |= bytes == 1);
    if has_bytes && space.is_gpu() && space.recording().is_none() {
        return View::zeros(space, label, [length]);
    }
    new_view(space, label, [length])
}

/// As [`new_view`], for a large one, which may have what an earlier one left in it.
pub fn spare_view<T: Element>(space: &Space, label: &str, length: usize) -> Result<View<T, 1>> {
    let layout = Layout::row_major([length]);
    Ok(View::owning(Allocation::spare(space, label, layout.bytes::<T>(label)?)?, layout))
}

/// For the last of `length` indices to write.
pub fn new_count(space: &Space, length: usize) -> Result<View<usize, 0>> {
    if length == 0 { View::zeros(space, "count", []) } else { new_view(space, "count", []) }
}

/// The view that a reduction leaves its result in.
macro_rules! reduced {
    ($label:literal, $space:expr, $range:expr, $reducer:expr, $($body:tt)*) => {
        $crate::algorithms::checks::new_view($space, $label, []).and_then(|mut result| {
            $crate::parallel_reduce!($label, $space, $range, $reducer => &mut result, $($body)*)?;
            Ok(result)
        })
    };
}
pub(super) use reduced;
