//! The lists of work that one kernel fills for later ones, so that the host need not wait.

use super::code::Scale;
use crate::{Atomic, UncheckedWriter, prelude::*};

/// Rows whose codes lie from `low` to `high`, and that belong between those around them.
#[derive(Clone, Copy, Element)]
pub struct Bucket {
    pub start: usize,
    pub end: usize,
    pub low: u64,
    pub high: u64,
}

/// A bucket that a level splits.
#[derive(Clone, Copy, Element)]
pub struct Job {
    pub bucket: Bucket,
    pub first_chunk: usize,
    pub chunks: usize,
    /// Whether `scale` gives the digits. Else a search does.
    pub is_even: bool,
    pub scale: Scale,
    /// Whether a [preview](super::preview) counts its keys.
    pub is_previewed: bool,
    /// In place of padding, which a GPU would load without ever having stored it.
    pub filler: [u16; 3],
}

/// Rows that one team sorts in its registers.
#[derive(Clone, Copy, Element)]
pub struct Batch {
    pub start: usize,
    pub length: u32,
    pub is_from_spare: bool,
    pub is_to_spare: bool,
    /// Bounds that its codes come close to, or the first above the second.
    pub low: u64,
    pub high: u64,
    /// The first and the last of the caller's segments in it, if those must be kept apart.
    pub segments: [usize; 2],
}

impl Batch {
    pub const UNBOUNDED: Self = Self { low: 1, ..Self::ZERO };
}

/// A few tiles of a job.
#[derive(Clone, Copy, Element)]
pub struct Chunk {
    pub start: usize,
    pub length: u32,
    pub job: u32,
}

/// What is left to do when all levels have run.
pub struct Lists {
    pub counters: View<u32, 1>,
    pub batches: View<Batch, 1>,
    /// For each batch of a run: the run's start and end, and its own start.
    pub merged: View<[usize; 3], 1>,
}

/// Where the lists' lengths are in the view of counters. Each level has its own from `JOBS` on.
pub const BATCHES: usize = 0;
pub const MERGED: usize = 1;
pub const JOBS: usize = 2;
pub const CHUNKS: usize = 3;
/// The jobs and chunks that were finished. A key of the user's may fail, and later kernels run all the same.
pub const PLANNED: usize = 4;
pub const COUNTED: usize = 5;
pub const PER_LEVEL: usize = 4;

/// A batch is a power of two of adjacent buckets, and at most this many.
pub const MOST_GROUPED: usize = 1 << 12;

/// What decides which list a bucket goes on.
#[derive(Clone, Copy, Value)]
pub struct Rules {
    /// The level that would split it. The rows are in the spare copy before an odd one.
    pub level: usize,
    /// The most rows of a batch, and of several buckets that are taken as one.
    pub capacity: usize,
    pub grouped: usize,
    /// More rows than this make a job.
    pub merged: usize,
    pub chunk: usize,
    /// Rows from here on may stay in any order.
    pub wanted: usize,
}

/// The first of `count` new places in a list of `room`.
#[kernel]
fn reserve(counters: Reader<'_, Atomic<u32>, 1>, list: usize, count: usize, room: usize) -> usize {
    let first = counters[list].fetch_add(count as u32) as usize;
    assert!(first + count <= room, "a sort's list is full");
    first
}

#[kernel]
impl Rules {
    /// The end of the group that bucket `own` leads, or `own` if it is in an earlier one's.
    pub fn group_end(self, offsets: Reader<'_, usize, 1>, own: usize) -> usize {
        let (count, mut size) = (offsets.len() - 1, 1);
        while size < MOST_GROUPED.min(count) {
            let first = own & !(2 * size - 1);
            if offsets[count.min(first + 2 * size)] - offsets[first] > self.grouped {
                break;
            }
            if first != own {
                return own;
            }
            size *= 2;
        }
        count.min(own + size)
    }

    /// Makes it a job, or batches like `model`. A run is a bucket whose batches are merged afterwards.
    pub fn enlist(
        self,
        bucket: Bucket,
        model: Batch,
        counters: Reader<'_, Atomic<u32>, 1>,
        jobs: UncheckedWriter<'_, Job, 1>,
        batches: UncheckedWriter<'_, Batch, 1>,
        merged: UncheckedWriter<'_, [usize; 3], 1>,
    ) {
        let (length, is_from_spare) = (bucket.end - bucket.start, self.level % 2 == 1);
        let is_sorted = bucket.low == bucket.high || length == 1;
        if length == 0 || bucket.start >= self.wanted || (is_sorted && !is_from_spare) {
            return;
        }
        // SAFETY: each place is reserved for one writer, within its list.
        unsafe {
            if length > self.merged && !is_sorted {
                let (level, chunks) = (PER_LEVEL * self.level, length.div_ceil(self.chunk));
                let first_chunk = reserve(counters, CHUNKS + level, chunks, usize::MAX);
                let job = Job { bucket, first_chunk, ..Job::ZERO };
                jobs.write_unchecked(reserve(counters, JOBS + level, 1, jobs.len()), job);
                return;
            }
            let (is_run, count) =
                (length > self.capacity && !is_sorted, length.div_ceil(self.capacity));
            assert!(!is_run || length < 1 << 31, "a sort's samples were all misleading");
            let first = reserve(counters, BATCHES, count, batches.len());
            let first_merged =
                if is_run { reserve(counters, MERGED, count, merged.len()) } else { 0 };
            for number in 0..count {
                let start = bucket.start + number * self.capacity;
                let length = self.capacity.min(bucket.end - start) as u32;
                let batch = Batch { start, length, is_from_spare, is_to_spare: is_run, ..model };
                batches.write_unchecked(first + number, batch);
                if is_run {
                    merged
                        .write_unchecked(first_merged + number, [bucket.start, bucket.end, start]);
                }
            }
        }
    }
}
