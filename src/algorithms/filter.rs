//! Keeps some items, in their order. A scan of ones and zeros gives each its place.

use super::{
    carrying::{Carrying, With, carrying},
    checks::{fits, for_caller, new_count, view_of_items},
    runs::is_head,
};
use crate::{Function, Result, ops, prelude::*};

/// Copies the items for which `$keeps` holds to the front of `$out`, and gives their number. The others
/// go to `$rest`, if there is one.
macro_rules! compact {
    ($label:literal, $space:ident, $out:ident $(and $rest:ident)?, $items:ident, |$i:ident| $keeps:expr) => {{
        fits($space, &$out, $items.len())?;
        $(fits($space, &$rest, $items.len())?;)?
        let (mut count, last) = (new_count($space, $items.len())?, $items.len().wrapping_sub(1));
        carrying!($space, $items: T, |Count, HELD| parallel_scan!(
            $label,
            $space,
            0..$items.len(),
            unchecked($out),
            $(unchecked($rest),)?
            scatter(&mut count),
            Carrying(Sum),
            |$i| {
                let item = $items[$i];
                With($keeps as Count, [item; HELD])
            },
            |$i, out, $($rest,)? count, prefix| {
                let (before, through) = (prefix.exclusive.0 as usize, prefix.inclusive.0 as usize);
                let item = prefix.inclusive.item($items, $i);
                // SAFETY: each item has another number of its own kind before it.
                unsafe {
                    if through != before {
                        out.write_unchecked(before, item);
                    } $(else {
                        $rest.write_unchecked($i - before, item);
                    })?
                }
                if $i == last {
                    count.set([], through);
                }
            }
        ))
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
    for_caller("filter", || compact!("filter", space, out, items, |i| keeps.apply(items[i])))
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
    for_caller("select", || {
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
    // SAFETY: the indices are those of the items.
    for_caller("dedup", || compact!("dedup", space, out, items, |i| unsafe { is_head(items, i) }))
}

/// A [`filter`] in place. The items past the count stay as they were.
#[track_caller]
pub fn retain<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    keeps: impl Function<T, bool>,
) -> Result<View<usize, 0>> {
    let items = items.into();
    for_caller("retain", || {
        let mut kept = view_of_items(space, items.label(), items.len())?;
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
    for_caller(
        "partition",
        || compact!("partition", space, accepted and rejected, items, |i| accepts.apply(items[i])),
    )
}
