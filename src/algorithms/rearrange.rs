//! Algorithms that change or move items, and keep their number.

use std::ops::Range;

use super::checks::{fits, for_caller, new_view};
use crate::{Error, ErrorKind, Function, Primitive, Result, ops, prelude::*};

/// `out[i] = change(items[i])`.
#[track_caller]
pub fn map<'o, 'i, T: Element, U: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, U, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    change: impl Function<T, U>,
) -> Result<()> {
    let (out, items) = (out.into(), items.into());
    for_caller("map", || {
        fits(space, &out, items.len())?;
        parallel_for!("map", space, 0..items.len(), each(out), |i, out| *out =
            change.apply(items[i]))
    })
}

/// `out[i] = join(left[i], right[i])`.
#[track_caller]
pub fn zip_map<'o, 'l, 'r, T: Element, U: Element, V: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, V, 1>>,
    left: impl Into<ViewRef<'l, T, 1>>,
    right: impl Into<ViewRef<'r, U, 1>>,
    join: impl Function<(T, U), V>,
) -> Result<()> {
    let (out, left, right) = (out.into(), left.into(), right.into());
    for_caller("zip_map", || {
        fits(space, &right, left.len()).and_then(|()| fits(space, &out, left.len()))?;
        parallel_for!("zip_map", space, 0..left.len(), each(out), |i, out| {
            *out = join.apply((left[i], right[i]));
        })
    })
}

/// Each item less the one before it, and the first as it is.
#[track_caller]
pub fn differences<'o, 'i, T: Element + ops::Sub<Output = T>>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
) -> Result<()> {
    let (out, items) = (out.into(), items.into());
    for_caller("differences", || {
        fits(space, &out, items.len())?;
        parallel_for!("differences", space, 0..items.len(), each(out), |i, out| {
            // SAFETY: it is at most `i`.
            let (earlier, item) = (unsafe { items.read_unchecked(i.saturating_sub(1)) }, items[i]);
            *out = if i == 0 { item } else { item - earlier };
        })
    })
}

/// Puts `value` in place of each item for which the predicate holds.
#[track_caller]
pub fn replace<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    holds: impl Function<T, bool>,
    value: T,
) -> Result<()> {
    let items = items.into();
    for_caller("replace", || {
        parallel_for!("replace", space, 0..items.len(), each(items), |_, item| {
            if holds.apply(*item) {
                *item = value;
            }
        })
    })
}

/// `out[i] = items[indices[i]]`.
#[track_caller]
pub fn gather<'o, 'i, 'n, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    indices: impl Into<ViewRef<'n, usize, 1>>,
) -> Result<()> {
    let (out, items, indices) = (out.into(), items.into(), indices.into());
    for_caller("gather", || {
        fits(space, &out, indices.len())?;
        parallel_for!("gather", space, 0..indices.len(), each(out), |i, out| *out =
            items[indices[i]])
    })
}

/// `out[indices[i]] = items[i]`. Of several items with one index, one wins.
#[track_caller]
pub fn scatter_to<'o, 'i, 'n, T: Primitive>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    indices: impl Into<ViewRef<'n, usize, 1>>,
) -> Result<()> {
    let (out, items, indices) = (out.into(), items.into(), indices.into());
    for_caller("scatter_to", || {
        fits(space, &indices, items.len())?;
        parallel_for!("scatter_to", space, 0..items.len(), scatter(out), |i, out| {
            out.set(indices[i], items[i]);
        })
    })
}

/// Reverses the order of the items.
#[track_caller]
pub fn reverse<'i, T: Element>(space: &Space, items: impl Into<ViewMut<'i, T, 1>>) -> Result<()> {
    let items = items.into();
    let length = items.len();
    for_caller("reverse", || {
        parallel_for!("reverse", space, 0..length / 2, unchecked(items), |i, items| {
            // SAFETY: each index has one element of each half to itself.
            unsafe {
                let (front, back) = (items.read_unchecked(i), items.read_unchecked(length - 1 - i));
                items.write_unchecked(i, back);
                items.write_unchecked(length - 1 - i, front);
            }
        })
    })
}

/// Moves the first `distance` items to the end.
#[track_caller]
pub fn rotate_left<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    distance: usize,
) -> Result<()> {
    let mut items = items.into();
    for_caller("rotate_left", || {
        let before = copied(space, items.view(), distance..items.len())?;
        let front = copied(space, items.view(), 0..distance)?;
        copy(space, items.view_mut(), 0..before.len(), before.view(), 0)?;
        copy(space, items.view_mut(), before.len()..before.len() + distance, front.view(), 0)
    })
}

/// Copies the items in `source` to the place that starts at `start`. The two may overlap.
#[track_caller]
pub fn copy_within<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    source: Range<usize>,
    start: usize,
) -> Result<()> {
    let items = items.into();
    for_caller("copy_within", || {
        let target = start..start.saturating_add(source.len());
        check_range(items.view(), &target)?;
        let moved = copied(space, items.view(), source)?;
        copy(space, items, target, moved.view(), 0)
    })
}

fn check_range<T: Element>(items: ViewRef<'_, T, 1>, range: &Range<usize>) -> Result<()> {
    if range.start <= range.end && range.end <= items.len() {
        return Ok(());
    }
    let message =
        format!("view {:?} of {:?} has no range {range:?}", items.label(), items.extents());
    Err(Error::unplaced(ErrorKind::OutOfBounds, message))
}

pub(super) fn copied<T: Element>(
    space: &Space,
    items: ViewRef<'_, T, 1>,
    range: Range<usize>,
) -> Result<View<T, 1>> {
    check_range(items, &range)?;
    let mut kept = new_view(space, items.label(), [range.len()])?;
    copy(space, kept.view_mut(), 0..range.len(), items, range.start).map(|()| kept)
}

/// Unlike `deep_copy`, this runs on the given space.
pub(super) fn copy<T: Element>(
    space: &Space,
    out: ViewMut<'_, T, 1>,
    target: Range<usize>,
    items: ViewRef<'_, T, 1>,
    start: usize,
) -> Result<()> {
    let (out, items) = (out.into_subview(target)?, items.into_subview(start..)?);
    parallel_for!("copy", space, 0..out.len(), each(out), |i, out| *out = items[i])
}
