//! Run-length decoding.

use super::Tile;
use crate::{Reducer, Value, kernel};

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

impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    #[inline(always)]
    fn expand_runs<const DECODED: usize>(
        &self,
        ends: &Tile<u32, THREADS, ITEMS>,
        start: u32,
        length: u32,
    ) -> Tile<T, THREADS, DECODED> {
        let mut run = ends.items.partition_point(|&end| end <= start);
        Tile::tabulate(length as usize, |position| {
            while ends.items[run] <= start + position as u32 {
                run += 1;
            }
            self.items[run]
        })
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
        let ends = lengths.scan_from(SaturatingSum, &mut total).map(|_, prefix| prefix.inclusive);
        assert!(total < u32::MAX, "a tile's run lengths must add up to less than `u32::MAX`");

        let start = start.min(total as usize) as u32;
        self.expand_runs(
            &ends,
            start,
            total.wrapping_sub(start).min(const { (THREADS * DECODED) as u32 }),
        )
    }
}
