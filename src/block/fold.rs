//! Reductions, scans and counts over a tile.

use super::{Arrangement, Tile, arrangement::WARP_THREADS};
use crate::{
    Prefix, Reducer, Value, Writer, kernel,
    team::{advance, fold_line},
};

impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// Combines all items.
    #[inline(always)]
    pub fn reduce<Fold: Reducer<T>>(&self, reducer: Fold) -> Fold::Output {
        let items = &self.items[..];
        fold_line(
            reducer,
            items.len(),
            #[inline(always)]
            |position| items[position],
        )
    }
}

impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// A [scan](Self::scan) that starts from `running`, and leaves the total there for the next tile.
    #[inline(always)]
    pub fn scan_from<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        running: &mut Fold::Output,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS> {
        Tile::tabulate(self.len(), |position| advance(reducer, running, self.items[position]))
    }

    #[inline(always)]
    fn scan_between<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        heads: &Tile<bool, THREADS, ITEMS>,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS> {
        let mut running = reducer.identity();
        Tile::tabulate(self.len(), |position| {
            if heads.items[position] {
                running = reducer.identity();
            }
            advance(reducer, &mut running, self.items[position])
        })
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// For each position, the items before it combined, without and with its own.
    pub fn scan<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS> {
        self.scan_from(reducer, &mut reducer.identity())
    }

    /// A [scan](Self::scan) that starts afresh wherever `heads` is set.
    pub fn scan_segments<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        heads: &Tile<bool, THREADS, ITEMS>,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS> {
        assert!(self.len() == heads.len(), "a tile and its flags differ in length");
        self.scan_between(reducer, heads)
    }

    /// The total of each segment, at its last position. A segment starts wherever `heads` is set.
    pub fn reduce_segments<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        heads: &Tile<bool, THREADS, ITEMS>,
    ) -> Tile<Option<Fold::Output>, THREADS, ITEMS> {
        self.scan_segments(reducer, heads).zip_map(&heads.shifted_down(true), |prefix, is_last| {
            is_last.then_some(prefix.inclusive)
        })
    }
}

impl Tile<bool, WARP_THREADS, 1> {
    /// The items as bits, with the first in the lowest.
    #[inline(always)]
    pub fn ballot(&self) -> u32 {
        self.items.iter().rfold(0, |bits, &vote| bits << 1 | u32::from(vote))
    }
}

impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Tile<u32, THREADS, ITEMS, A> {
    /// Gives whether every item had a bin.
    #[inline(always)]
    fn count_items(&self, bins: &mut Writer<'_, u32, 1>) -> bool {
        let (mut bins, mut has_strays) = (bins.reborrow(), false);
        for &item in &self.items {
            if (item as usize) < bins.len() {
                bins[item as usize] = bins[item as usize].wrapping_add(1);
            } else {
                has_strays = true;
            }
        }
        !has_strays
    }
}

#[kernel]
impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Tile<u32, THREADS, ITEMS, A> {
    /// Adds one to `bins[item]` for each item.
    pub fn histogram(&self, bins: &mut Writer<'_, u32, 1>) {
        assert!(self.count_items(bins), "an item is past the last bin of its histogram");
    }
}
