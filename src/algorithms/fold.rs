//! Reductions and scans of a whole view.

use super::checks::{fits, for_caller, reduced};
use crate::{Result, prelude::*};

/// Whether each prefix of a scan includes the item at its own index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefixes {
    /// It does, so the last is the total.
    Inclusive,
    /// It does not, so the first is the reducer's identity.
    Exclusive,
}

/// All items, combined.
#[track_caller]
pub fn reduce<'i, T: Element, Fold: Reducer<T>>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    reducer: Fold,
) -> Result<View<Fold::Output, 0>> {
    let items = items.into();
    for_caller("reduce", || reduced!("reduce", space, 0..items.len(), reducer, |i| items[i]))
}

/// The least item, and the first index that has it.
#[track_caller]
pub fn arg_min<'i, T: Number>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
) -> Result<View<(T, usize), 0>> {
    let items = items.into();
    for_caller("arg_min", || reduced!("arg_min", space, 0..items.len(), MinLoc, |i| (items[i], i)))
}

/// The greatest item, and the first index that has it.
#[track_caller]
pub fn arg_max<'i, T: Number>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
) -> Result<View<(T, usize), 0>> {
    let items = items.into();
    for_caller("arg_max", || reduced!("arg_max", space, 0..items.len(), MaxLoc, |i| (items[i], i)))
}

/// For each index, the items up to it combined.
#[track_caller]
pub fn scan<'o, 'i, T: Element, Fold: Reducer<T>>(
    space: &Space,
    out: impl Into<ViewMut<'o, Fold::Output, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    reducer: Fold,
    prefixes: Prefixes,
) -> Result<()> {
    let (out, items, is_inclusive) = (out.into(), items.into(), prefixes == Prefixes::Inclusive);
    for_caller("scan", || {
        fits(space, &out, items.len())?;
        parallel_scan!(
            "scan",
            space,
            0..items.len(),
            each(out),
            reducer,
            |i| items[i],
            |_, out, prefix| {
                *out = if is_inclusive { prefix.inclusive } else { prefix.exclusive };
            }
        )
    })
}
