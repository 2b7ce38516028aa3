//! Scans and reductions that start afresh with each run of equal keys.

use super::{
    Prefixes,
    carrying::{Carrying, With, carrying},
    checks::{fits, for_caller, new_count},
};
use crate::{Primitive, Result, ops, prelude::*};

/// Folds `(head, value)` pairs, and forgets all values before one whose head is not zero.
#[derive(Clone, Copy, Value)]
pub struct Runs<Heads, Fold>(pub Heads, pub Fold);

#[kernel]
impl<H: Primitive, T: Value, Heads: Reducer<H, Output = H>, Fold: Reducer<T>> Reducer<(H, T)>
    for Runs<Heads, Fold>
{
    type Output = (H, Fold::Output);

    fn identity(&self) -> Self::Output {
        (H::ZERO, self.1.identity())
    }

    fn single(&self, (head, value): (H, T)) -> Self::Output {
        (head, self.1.single(value))
    }

    fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output {
        let value = if right.0 == H::ZERO { self.1.combine(left.1, right.1) } else { right.1 };
        (self.0.combine(left.0, right.0), value)
    }
}

/// With no checks between them, the reads of several indices overlap.
///
/// # Safety
/// `i` is in bounds.
#[kernel]
pub unsafe fn is_head<K: Element + ops::PartialEq>(keys: Reader<'_, K, 1>, i: usize) -> bool {
    // SAFETY: the caller vouches for it.
    unsafe { (i == 0) | (keys.read_unchecked(i.saturating_sub(1)) != keys.read_unchecked(i)) }
}

/// A [scan](super::scan) that starts afresh at each index for which `$is_head` holds.
macro_rules! scan_runs {
    ($label:literal, $space:ident, $out:ident, $items:ident, $reducer:ident, $prefixes:ident, |$i:ident| $is_head:expr) => {{
        let is_inclusive = $prefixes == Prefixes::Inclusive;
        parallel_scan!(
            $label,
            $space,
            0..$items.len(),
            each($out),
            Carrying(Runs(Any, $reducer)),
            |$i| {
                let starts = $is_head;
                With((starts, $items[$i]), [starts])
            },
            |_, out, prefix| {
                let With((_, inclusive), [is_head]) = prefix.inclusive;
                let exclusive = if is_head { $reducer.identity() } else { prefix.exclusive.0.1 };
                *out = if is_inclusive { inclusive } else { exclusive };
            }
        )
    }};
}
pub(super) use scan_runs;

/// A [scan](super::scan) of each run of items whose keys are equal.
#[track_caller]
pub fn scan_by_key<'o, 'k, 'i, K: Element + ops::PartialEq, T: Element, Fold: Reducer<T>>(
    space: &Space,
    out: impl Into<ViewMut<'o, Fold::Output, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    reducer: Fold,
    prefixes: Prefixes,
) -> Result<()> {
    let (out, keys, items) = (out.into(), keys.into(), items.into());
    for_caller("scan_by_key", || {
        fits(space, &items, keys.len()).and_then(|()| fits(space, &out, keys.len()))?;
        // SAFETY: the indices are those of the keys.
        scan_runs!("scan_by_key", space, out, items, reducer, prefixes, |i| unsafe {
            is_head(keys, i)
        })
    })
}

/// Writes the key of each run and the fold of its values, and gives the number of runs.
macro_rules! reduce_runs {
    ($label:literal, $space:ident, $run_keys:ident, $totals:ident, $keys:ident, $reducer:expr, |$i:ident| $value:expr $(, as $total:ty)?) => {{
        fits($space, &$run_keys, $keys.len()).and_then(|()| fits($space, &$totals, $keys.len()))?;
        let (mut count, last) = (new_count($space, $keys.len())?, $keys.len().wrapping_sub(1));
        carrying!($space, $keys: K, |Count, HELD| parallel_scan!(
            $label,
            $space,
            0..$keys.len(),
            unchecked($run_keys),
            unchecked($totals),
            scatter(&mut count),
            Carrying(Runs(Sum, $reducer)),
            // SAFETY: the indices are those of the keys.
            |$i| With((unsafe { is_head($keys, $i) } as Count, $value), [$keys[$i]; HELD]),
            |$i, run_keys, totals, count, prefix| {
                let ((before, earlier), (through, total)) = (prefix.exclusive.0, prefix.inclusive.0);
                let (before, through) = (before as usize, through as usize);
                // SAFETY: a run's key is written at its head, and its total at the next head or the end.
                unsafe {
                    if through != before {
                        run_keys.write_unchecked(before, prefix.inclusive.item($keys, $i));
                        if before > 0 {
                            totals.write_unchecked(before - 1, earlier $(as $total)?);
                        }
                    }
                    if $i == last && through > 0 {
                        totals.write_unchecked(through - 1, total $(as $total)?);
                        count.set([], through);
                    }
                }
            }
        ))
        .map(|()| count)
    }};
}

/// For each run of equal keys, writes its key and its items combined. Gives the number of runs.
#[track_caller]
pub fn reduce_by_key<'r, 't, 'k, 'i, K: Element + ops::PartialEq, T: Element, Fold: Reducer<T>>(
    space: &Space,
    run_keys: impl Into<ViewMut<'r, K, 1>>,
    totals: impl Into<ViewMut<'t, Fold::Output, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    reducer: Fold,
) -> Result<View<usize, 0>> {
    let (run_keys, totals, keys, items) =
        (run_keys.into(), totals.into(), keys.into(), items.into());
    for_caller("reduce_by_key", || {
        fits(space, &items, keys.len())?;
        reduce_runs!("reduce_by_key", space, run_keys, totals, keys, reducer, |i| items[i])
    })
}

/// For each run of equal keys, writes its key and its length. Gives the number of runs.
#[track_caller]
pub fn run_lengths<'r, 'l, 'k, K: Element + ops::PartialEq>(
    space: &Space,
    run_keys: impl Into<ViewMut<'r, K, 1>>,
    lengths: impl Into<ViewMut<'l, usize, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
) -> Result<View<usize, 0>> {
    let (run_keys, lengths, keys) = (run_keys.into(), lengths.into(), keys.into());
    for_caller(
        "run_lengths",
        || reduce_runs!("run_lengths", space, run_keys, lengths, keys, Sum, |i| true as Count, as usize),
    )
}
