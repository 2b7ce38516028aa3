//! Deals a launch's units out to its threads.
//!
//! Each thread starts on a part of its own, the same at every launch, which its cache may still
//! hold. In a long launch it then helps with the parts of the others.

use std::{
    iter,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::worker::STRIP;

/// Enough for a slow thread to be evened out by the others.
const SHARES_PER_PART: usize = 16;

/// How many shares of one part have been taken.
#[derive(Default)]
#[repr(align(128))]
struct Taken(AtomicUsize);

pub struct Shares {
    units: Range<usize>,
    length: usize,
    per_part: usize,
    /// Empty if each part is one share, for its own thread.
    parts: Vec<Taken>,
}

impl Shares {
    /// Chained units are all in one part, and taken one by one.
    pub fn new(units: Range<usize>, threads: usize, is_chained: bool, may_steal: bool) -> Self {
        let (length, parts) = match (is_chained, may_steal) {
            (true, _) => (1, 1),
            (false, true) => (share_length(units.len(), threads * SHARES_PER_PART), threads),
            (false, false) => (share_length(units.len(), threads), 0),
        };
        let per_part = units.len().div_ceil(length).div_ceil(parts.max(1));
        Self {
            units,
            length,
            per_part,
            parts: iter::repeat_with(Taken::default).take(parts).collect(),
        }
    }

    pub fn of(&self, thread: usize) -> impl Iterator<Item = Range<usize>> {
        let parts = (0..self.parts.len()).map(move |step| (thread + step) % self.parts.len());
        let taken = parts.flat_map(move |part| {
            let Taken(taken) = &self.parts[part];
            // Reading first spares the owner's cache line when nothing is left.
            let take =
                move || (taken.load(Relaxed) < self.per_part).then(|| taken.fetch_add(1, Relaxed));
            iter::from_fn(take)
                .filter(|share| *share < self.per_part)
                .map(move |share| part * self.per_part + share)
        });
        let numbers = self.parts.is_empty().then_some(thread).into_iter().chain(taken);
        let starts = numbers
            .map(|number| self.units.start + number * self.length)
            .filter(|start| *start < self.units.end);
        starts.map(|start| start..self.units.end.min(start + self.length))
    }
}

/// One of at most `count` equal shares. Long ones are whole strips, so none splits a cache line.
pub fn share_length(units: usize, count: usize) -> usize {
    let length = units.div_ceil(count);
    if length > STRIP { length.next_multiple_of(STRIP) } else { length }
}
