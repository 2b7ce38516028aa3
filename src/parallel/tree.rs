//! The order in which a reduction combines its values. It depends on their number alone, and
//! `kernels/reduce.hpp` follows it too.
//!
//! The values are cut into at most 4096 blocks. A block is eight runs, and a run is some rows of
//! 32 lanes. Each lane of a run is folded down its rows, the runs are folded lane by lane, and the
//! lanes are halved down to one. The blocks' results are then folded as one more block.

use std::ops::Range;

use crate::space::BLOCK_THREADS;

pub const LANES: usize = 32;
pub const MOST_BLOCKS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Tree {
    pub count: usize,
    pub rows: usize,
}

impl Tree {
    pub fn over(count: usize) -> Self {
        /// Once there are blocks enough for a GPU, more rows cost less than more blocks.
        const ENOUGH_BLOCKS: usize = 256;
        const ENOUGH_ROWS: usize = 8;

        let rows = (count / (ENOUGH_BLOCKS * BLOCK_THREADS)).min(ENOUGH_ROWS);
        Self { count, rows: Self::with_blocks(count, MOST_BLOCKS).rows.max(rows) }
    }

    pub fn with_blocks(count: usize, most_blocks: usize) -> Self {
        Self { count, rows: count.div_ceil(BLOCK_THREADS * most_blocks).max(1) }
    }

    pub fn block_length(self) -> usize {
        self.rows * BLOCK_THREADS
    }

    pub fn blocks(self) -> usize {
        self.count.div_ceil(self.block_length()).max(1)
    }

    #[inline(always)]
    pub fn block(self, number: usize) -> Range<usize> {
        number * self.block_length()..self.count.min((number + 1) * self.block_length())
    }

    /// Folding eight runs of one row is folding one run of eight rows, which takes half the work.
    #[inline(always)]
    pub fn run_length(self) -> usize {
        if self.rows == 1 { BLOCK_THREADS } else { self.rows * LANES }
    }
}
