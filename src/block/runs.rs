//! Run-length decoding.

use super::Tile;
use crate::{Max, Reducer, Value, kernel};

#[derive(Clone, Copy, Value)]
struct SaturatingSum;

#[kernel]
impl Reducer<u32> for SaturatingSum {
    type Output = u32;

    fn identity(&self) -> u32 {
        0
    }

    fn single(&self, value: u32) -> u32 {
        value
    }

    fn combine(&self, left: u32, right: u32) -> u32 {
        left.wrapping_add(right.min(!left))
    }
}

impl<const THREADS: usize, const ITEMS: usize> Tile<u32, THREADS, ITEMS> {
    /// At each place below `length` the position of the one item that names it, or else zero.
    #[inline(always)]
    fn inverse<const OTHER: usize>(&self, length: u32) -> Tile<u32, THREADS, OTHER> {
        let mut inverse = Tile::tabulate(length as usize, |_| 0);
        for (&place, position) in self.items.iter().zip(0..).filter(|(place, _)| **place < length) {
            inverse.items[place as usize] = position;
        }
        inverse
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// Repeats each item as often as `lengths` says, and gives the result from `start` on, until it
    /// ends or the new tile is full.
    pub fn run_length_decode<const DECODED: usize>(
        &self,
        lengths: &Tile<u32, THREADS, ITEMS>,
        start: usize,
    ) -> Tile<T, THREADS, DECODED> {
        assert!(self.len() == lengths.len(), "a tile and its run lengths differ in length");
        let mut total = 0;
        let runs = lengths.scan_from(SaturatingSum, &mut total);
        assert!(total < u32::MAX, "a tile's run lengths must add up to less than `u32::MAX`");

        // Each run marks its first position in the new tile, and a scan carries the marks on.
        let start = start.min(total as usize) as u32;
        let firsts = runs.map(|_, run| {
            let first = run.exclusive.max(start);
            if first < run.inclusive { first.wrapping_sub(start) } else { u32::MAX }
        });
        let length = total.wrapping_sub(start).min(const { (THREADS * DECODED) as u32 });
        self.gather_items(&firsts.inverse::<DECODED>(length).scan(Max).map(|_, run| run.inclusive))
    }
}
