//! Lets an index read several items before it counts any, so that on a GPU the reads overlap.

use std::ops::Range;

use crate::prelude::*;

pub const BATCH: usize = 8;

/// Each of the first indices has a full batch, and each later one has one of the items left over.
#[derive(Clone, Copy, Value)]
pub struct Batches {
    full: usize,
    left_over: usize,
    /// From one index's first item to the next one's, and between the items of one index.
    spacing: [usize; 2],
}

impl Batches {
    /// A GPU's neighbouring threads get neighbouring items, and whole warps start on whole sectors.
    pub fn of(space: &Space, length: usize) -> Self {
        let full = length / (32 * BATCH) * 32;
        Self {
            full,
            left_over: length - full * BATCH,
            spacing: if space.is_gpu() { [1, full] } else { [BATCH, 1] },
        }
    }

    pub fn indices(self) -> Range<usize> {
        0..self.full + self.left_over
    }
}

#[kernel]
impl Batches {
    /// The batch of an index, and how many of its items are to be used.
    ///
    /// # Safety
    /// `i` is one of the indices, and `items` has the length that these were made for.
    pub unsafe fn read<T: Element>(self, items: Reader<'_, T, 1>, i: usize) -> ([T; BATCH], u32) {
        let (mut position, stride, used) = if i < self.full {
            (i * self.spacing[0], self.spacing[1], BATCH as u32)
        } else {
            (i + self.full * (BATCH - 1), 0, 1)
        };
        let mut batch = [T::ZERO; BATCH];
        for step in 0..BATCH {
            // SAFETY: the caller vouches for it.
            batch[step] = unsafe { items.read_unchecked(position) };
            position = position.wrapping_add(stride);
        }
        (batch, used)
    }
}
