//! Questions about a view, each answered by one reduction.

use super::checks::{fits, for_caller, reduced};
use crate::{Function, Location, Result, ops, prelude::*};

const NOWHERE: usize = <usize as Location>::NOWHERE;

/// How many items the predicate holds for.
#[track_caller]
pub fn count<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    holds: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let items = items.into();
    for_caller("count", || {
        reduced!("count", space, 0..items.len(), Sum, |i| usize::from(holds.apply(items[i])))
    })
}

/// Whether it holds for some item.
#[track_caller]
pub fn any<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    holds: impl Function<T, bool>,
) -> Result<View<bool, 0>> {
    let items = items.into();
    for_caller("any", || reduced!("any", space, 0..items.len(), Any, |i| holds.apply(items[i])))
}

/// Whether it holds for every item.
#[track_caller]
pub fn all<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    holds: impl Function<T, bool>,
) -> Result<View<bool, 0>> {
    let items = items.into();
    for_caller("all", || reduced!("all", space, 0..items.len(), All, |i| holds.apply(items[i])))
}

/// The first index at which it holds, or `usize::MAX`.
#[track_caller]
pub fn position<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    holds: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let items = items.into();
    for_caller("position", || {
        reduced!("position", space, 0..items.len(), Min, |i| if holds.apply(items[i]) {
            i
        } else {
            NOWHERE
        })
    })
}

/// Whether the items for which it holds all come before the others.
#[track_caller]
pub fn is_partitioned<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    holds: impl Function<T, bool>,
) -> Result<View<bool, 0>> {
    let items = items.into();
    for_caller("is_partitioned", || {
        reduced!("is_partitioned", space, 1..items.len(), All, |i| {
            holds.apply(items[i - 1]) | !holds.apply(items[i])
        })
    })
}

/// Whether two views have the same length and the same items.
#[track_caller]
pub fn equal<'l, 'r, T: Element + ops::PartialEq>(
    space: &Space,
    left: impl Into<ViewRef<'l, T, 1>>,
    right: impl Into<ViewRef<'r, T, 1>>,
) -> Result<View<bool, 0>> {
    let (left, right) = (left.into(), right.into());
    for_caller("equal", || {
        if left.len() == right.len() {
            reduced!("equal", space, 0..left.len(), All, |i| left[i] == right[i])
        } else {
            fits(space, &left, left.len()).and_then(|()| fits(space, &right, right.len()))?;
            reduced!("equal", space, 0..1, All, |_| false)
        }
    })
}

/// The first index that both views have and at which they differ, or `usize::MAX`.
#[track_caller]
pub fn mismatch<'l, 'r, T: Element + ops::PartialEq>(
    space: &Space,
    left: impl Into<ViewRef<'l, T, 1>>,
    right: impl Into<ViewRef<'r, T, 1>>,
) -> Result<View<usize, 0>> {
    let (left, right) = (left.into(), right.into());
    for_caller("mismatch", || {
        reduced!("mismatch", space, 0..left.len().min(right.len()), Min, |i| {
            if left[i] == right[i] { NOWHERE } else { i }
        })
    })
}

/// The first index from which `items` goes on as `needle` does, or `usize::MAX`.
#[track_caller]
pub fn find<'i, 'n, T: Element + ops::PartialEq>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    needle: impl Into<ViewRef<'n, T, 1>>,
) -> Result<View<usize, 0>> {
    let (items, needle) = (items.into(), needle.into());
    for_caller("find", || {
        reduced!("find", space, 0..(items.len() + 1).saturating_sub(needle.len()), Min, |start| {
            for step in 0..needle.len() {
                if items[start + step] != needle[step] {
                    return NOWHERE;
                }
            }
            start
        })
    })
}
