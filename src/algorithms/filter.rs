//! Keeps some items, in their order. A scan of ones and zeros gives each its place.

use super::checks::{counting, fits, for_caller, new_count, new_view};
use crate::{Function, Result, ops, prelude::*};

/// Copies the items at whose index `$keeps` holds to the front of `$out`, and gives their number.
macro_rules! compact {
    ($label:literal, $space:ident, $out:ident, $items:ident, |$i:ident| $keeps:expr) => {{
        fits($space, &$out, $items.len())?;
        let (mut count, last) = (new_count($space, $items.len())?, $items.len().wrapping_sub(1));
        counting!(
            $items.len(),
            Count,
            parallel_scan!(
                $label,
                $space,
                0..$items.len(),
                unchecked($out),
                scatter(&mut count),
                Sum,
                |$i| $keeps as Count,
                |$i, out, count, prefix| {
                    let item = $items[$i];
                    if prefix.inclusive != prefix.exclusive {
                        // SAFETY: each item that is kept has another number of those before it.
                        unsafe { out.write_unchecked(prefix.exclusive as usize, item) };
                    }
                    if $i == last {
                        count.set([], prefix.inclusive as usize);
                    }
                }
            )
        )
        .map(|()| count)
    }};
}

/// Copies the items for which the predicate holds to the front of `out`, and gives their number.
#[track_caller]
pub fn filter<'o, 'i, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    keeps: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let (out, items) = (out.into(), items.into());
    for_caller(|| compact!("filter", space, out, items, |i| keeps.apply(items[i])))
}

/// The same for the items whose flag is set.
#[track_caller]
pub fn select<'o, 'i, 'f, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    flags: impl Into<ViewRef<'f, bool, 1>>,
) -> Result<View<usize, 0>> {
    let (out, items, flags) = (out.into(), items.into(), flags.into());
    for_caller(|| {
        fits(space, &flags, items.len())?;
        compact!("select", space, out, items, |i| flags[i])
    })
}

/// The same for the first of each run of equal items.
#[track_caller]
pub fn dedup<'o, 'i, T: Element + ops::PartialEq>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
) -> Result<View<usize, 0>> {
    let (out, items) = (out.into(), items.into());
    for_caller(|| compact!("dedup", space, out, items, |i| super::runs::is_head(items, i)))
}

/// A [`filter`] in place. The items past the count stay as they were.
#[track_caller]
pub fn retain<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    keeps: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let items = items.into();
    for_caller(|| {
        let mut kept = new_view(space, items.label(), items.extents())?;
        let count = filter(space, &mut kept, &items, keeps)?;
        parallel_for!("retain", space, 0..items.len(), each(items), |i, item| {
            if i < count[[]] {
                *item = kept[i];
            }
        })
        .map(|()| count)
    })
}

/// Copies each item to the front of `accepted` or of `rejected`, and gives the number accepted.
#[track_caller]
pub fn partition<'a, 'r, 'i, T: Element>(
    space: &Space,
    accepted: impl Into<ViewMut<'a, T, 1>>,
    rejected: impl Into<ViewMut<'r, T, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    accepts: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let (accepted, rejected, items) = (accepted.into(), rejected.into(), items.into());
    for_caller(|| {
        fits(space, &accepted, items.len()).and_then(|()| fits(space, &rejected, items.len()))?;
        let (mut count, last) = (new_count(space, items.len())?, items.len().wrapping_sub(1));
        counting!(
            items.len(),
            Count,
            parallel_scan!(
                "partition",
                space,
                0..items.len(),
                unchecked(accepted),
                unchecked(rejected),
                scatter(&mut count),
                Sum,
                |i| accepts.apply(items[i]) as Count,
                |i, accepted, rejected, count, prefix| {
                    let (item, before) = (items[i], prefix.exclusive as usize);
                    // SAFETY: each item has another number of its own kind before it.
                    unsafe {
                        if prefix.inclusive != prefix.exclusive {
                            accepted.write_unchecked(before, item);
                        } else {
                            rejected.write_unchecked(i - before, item);
                        }
                    }
                    if i == last {
                        count.set([], prefix.inclusive as usize);
                    }
                }
            )
        )
        .map(|()| count)
    })
}
