//! Sorts and merges a tile by a comparison.

use super::{Arrangement, Tile};
use crate::Value;

/// Merges the two parts of `runs`, and keeps every item whatever the comparison says.
#[inline(always)]
fn merge<T: Copy>(out: &mut [T], runs: &[T], middle: usize, precedes: &impl Fn(T, T) -> bool) {
    let (mut left, mut right, mut place) = (0, middle, 0);
    while left < middle && right < runs.len() {
        let takes_right = precedes(runs[right], runs[left]);
        out[place] = runs[std::hint::select_unpredictable(takes_right, right, left)];
        (left, right, place) =
            (left + usize::from(!takes_right), right + usize::from(takes_right), place + 1);
    }
    let rest = if left < middle { &runs[left..middle] } else { &runs[right..] };
    out[place..].iter_mut().zip(rest).for_each(|(out, item)| *out = *item);
}

impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// A stable sort, in which `precedes` tells whether its first argument must come before its second.
    #[inline(always)]
    pub fn merge_sorted(&self, precedes: impl Fn(T, T) -> bool + Sync) -> Self {
        let (mut sorted, mut spare, mut run): (Self, Self, _) =
            (self.arranged(), self.arranged(), 1);
        while run < self.len() {
            for (out, runs) in spare.items.chunks_mut(2 * run).zip(sorted.items.chunks(2 * run)) {
                merge(out, runs, run.min(runs.len()), &precedes);
            }
            (sorted, spare, run) = (spare, sorted, 2 * run);
        }
        sorted
    }

    /// The same, but with no items where a GPU would lose some to a comparison that is no order.
    #[inline(always)]
    pub(crate) fn merge_sorted_or_none(&self, precedes: impl Fn(T, T) -> bool + Sync) -> Self {
        self.merge_sorted(precedes)
    }
}

impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// Of a tile that has items, and is sorted before `middle` and from there on. No comparison loses one.
    #[inline(always)]
    pub(crate) fn merged(&self, middle: u32, precedes: impl Fn(T, T) -> bool + Sync) -> Self {
        let mut merged: Self = self.arranged();
        merge(&mut merged.items, &self.items, middle as usize, &precedes);
        merged
    }
}
