//! Keeps some items, in their order. A scan of ones and zeros gives each its place.

use super::checks::{fits, for_caller, new_count, new_view};
use crate::{Function, Result, ops, prelude::*};

/// A count, and an item or none.
#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Counted<Count, T, const HELD: usize>(Count, [T; HELD]);

/// Adds up the counts, and brings each item along to where its place is known.
#[derive(Clone, Copy, Value)]
struct Carrying;

#[kernel]
impl<Count: Number, T: Element, const HELD: usize> Reducer<Counted<Count, T, HELD>> for Carrying {
    type Output = Counted<Count, T, HELD>;

    const COMBINED_BYTES: Option<usize> = Some(size_of::<Count>());

    fn identity(&self) -> Self::Output {
        Counted::ZERO
    }

    fn single(&self, value: Self::Output) -> Self::Output {
        value
    }

    fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output {
        Counted(left.0 + right.0, right.1)
    }
}

/// Copies the items for which `$keeps` holds to the front of `$out`, and gives their number. The others
/// go to `$rest`, if there is one.
macro_rules! compact {
    ($label:literal, $space:ident, $out:ident $(and $rest:ident)?, $items:ident, |$i:ident| $keeps:expr) => {{
        fits($space, &$out, $items.len())?;
        $(fits($space, &$rest, $items.len())?;)?
        let mut count = new_count($space, $items.len())?;
        // Only a GPU gains by holding an item, and only a narrow one.
        if const { size_of::<T>() <= 16 } {
            if $space.wants_gpu_kernels() && $items.len() <= u32::MAX as usize {
                return compact!(@ u32, 1, count, $label, $space, $out $(and $rest)?, $items, |$i| $keeps).map(|()| count);
            }
        }
        compact!(@ u64, 0, count, $label, $space, $out $(and $rest)?, $items, |$i| $keeps).map(|()| count)
    }};
    (@ $count:ty, $held:literal, $total:ident, $label:literal, $space:ident, $out:ident $(and $rest:ident)?, $items:ident, |$i:ident| $keeps:expr) => {{
        let last = $items.len().wrapping_sub(1);
        parallel_scan!(
            $label,
            $space,
            0..$items.len(),
            unchecked($out),
            $(unchecked($rest),)?
            scatter(&mut $total),
            Carrying,
            |$i| {
                Counted::<$count, T, $held>($keeps as $count, [$items[$i]; $held])
            },
            |$i, out, $($rest,)? count, prefix| {
                let (before, through) = (prefix.exclusive.0 as usize, prefix.inclusive.0 as usize);
                let mut item = T::ZERO;
                if $held == 0 {
                    item = $items[$i];
                }
                for held in prefix.inclusive.1 {
                    item = held;
                }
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
        )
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
    for_caller(
        || compact!("partition", space, accepted and rejected, items, |i| accepts.apply(items[i])),
    )
}
