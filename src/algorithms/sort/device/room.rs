//! How much work the lengths of a sort allow at each level, and so how large its tables must be.

use super::{
    DIGIT_BITS, DIGITS,
    lists::{MOST_GROUPED, Rules},
};
use crate::{Space, algorithms::sort::Request};

/// The most that one level may have.
#[derive(Clone, Copy)]
pub struct Load {
    pub jobs: usize,
    pub chunks: usize,
    /// The cursors for each digit of a job. Only plain keys have any.
    pub lanes: usize,
}

#[derive(Clone, Copy)]
pub struct Room {
    pub levels: usize,
    /// The mean length of the last buckets. Buckets vary, so it is well below what a team can hold.
    aim: usize,
    is_plain: bool,
    length: usize,
    tile: usize,
    segments: Option<usize>,
    first_rules: Rules,
}

impl Room {
    pub fn new(
        space: &Space,
        request: &Request<'_>,
        is_plain: bool,
        length: usize,
        [tile, capacity]: [usize; 2],
    ) -> Self {
        let (aim, width) = (capacity * 2 / 3, request.bits.end - request.bits.start);
        let levels = match request.segments.map_or(length, |segments| segments.longest()) {
            longest if longest <= capacity => 0,
            _ if width <= DIGIT_BITS => 1,
            longest => ((longest - 1) / aim).ilog(DIGITS) as usize + 1,
        };
        let units = space.multiprocessors();
        let first_rules = Rules {
            level: 0,
            capacity,
            grouped: (length / units).clamp(capacity / 8, capacity),
            merged: capacity,
            chunk: (length / tile / (4 * units)).clamp(1, usize::from(u16::MAX) / tile) * tile,
            // Only the last word of a longer key decides which rows are wanted.
            wanted: if width > 64 { usize::MAX } else { request.wanted },
        };
        let segments = request.segments.map(|segments| segments.count());
        Self { levels, aim, is_plain, length, tile, segments, first_rules }
    }

    /// For the buckets that this level would split.
    pub fn rules(&self, level: usize) -> Rules {
        let rules = Rules { level, ..self.first_rules };
        match (level, self.segments) {
            _ if level == self.levels => Rules { merged: usize::MAX, ..rules },
            // Many jobs that are barely too large for a team would need too much room for their tables.
            (0, Some(_)) => Rules { merged: 2 * rules.capacity, ..rules },
            (_, None) if self.levels <= 2 => rules,
            // So where there could be many, neighbours are joined into what the levels left can split.
            (1.., _) => Rules { grouped: self.most_split_by(self.levels - level) / 2, ..rules },
            (0, None) => rules,
        }
    }

    /// The longest job that so many levels split well.
    pub fn most_split_by(&self, levels: usize) -> usize {
        self.aim * DIGITS.pow(levels as u32)
    }

    /// The most groups that the buckets of so many jobs form, under the rules of `level`.
    fn groups(&self, jobs: usize, level: usize) -> usize {
        // A group is halved only if it is too long.
        let halved = DIGIT_BITS as usize * (self.length / self.rules(level).grouped);
        (jobs * DIGITS).min(jobs + halved)
    }

    pub fn loads(&self) -> impl Iterator<Item = Load> {
        (0..self.levels).scan(self.segments.unwrap_or(1), |buckets, level| {
            let Rules { merged, chunk, .. } = self.rules(level);
            let jobs = (self.length / merged).min(*buckets).max(1);
            *buckets = self.groups(jobs, level + 1);
            let lanes =
                usize::from(self.is_plain) * if level == 0 && chunk > self.tile { 4 } else { 1 };
            Some(Load { jobs, chunks: self.length / chunk + jobs, lanes })
        })
    }

    /// The chunks and the tiles that need a note of each digit's place.
    pub fn noted(&self) -> [usize; 2] {
        let chunks = self.loads().map(|load| load.chunks).max().filter(|_| !self.is_plain);
        chunks.map_or([0; 2], |chunks| [chunks, self.length / self.tile + 1])
    }

    pub fn batches(&self) -> usize {
        let crowded = self.length / self.first_rules.grouped;
        let of_segments = self.segments.map_or(0, |count| {
            count.min(count.div_ceil(MOST_GROUPED) + MOST_GROUPED.ilog2() as usize * crowded)
        });
        let of_levels = self.loads().zip(1..).map(|(load, next)| self.groups(load.jobs, next));
        of_segments + of_levels.sum::<usize>() + self.length / self.first_rules.capacity
    }

    pub fn batches_in_runs(&self) -> usize {
        if self.levels == 0 { 0 } else { 2 * (self.length / self.first_rules.capacity) }
    }
}
