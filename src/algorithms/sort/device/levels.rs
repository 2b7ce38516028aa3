//! Makes room for the most work that the lengths allow, and launches each level.

use super::{
    DIGIT_BITS, DIGITS, Shape,
    code::Coding,
    lists::{Batch, Bucket, Chunk, JOBS, Job, Lists, MOST_GROUPED, PER_LEVEL, Rules},
    preview,
};
use crate::{
    Result,
    algorithms::{
        checks::new_view,
        sort::{Columns, Request},
    },
    prelude::*,
};

/// The tables of one level.
pub struct Level {
    pub number: usize,
    pub chunk_length: usize,
    pub jobs: View<Job, 1>,
    /// For each job and digit, the greatest code.
    pub lasts: View<u64, 2>,
    /// For each job, lane and digit of plain keys: first the count, and then the next free place. A chunk's
    /// number picks its lane, since all teams at one cursor would have to queue.
    pub cursors: View<usize, 3>,
    pub chunks: View<Chunk, 1>,
    /// Unless the keys are plain, those of each digit: in each chunk, before it, and within it before each tile.
    pub in_chunks: View<u16, 1>,
    pub before_chunks: View<usize, 1>,
    pub before_tiles: View<u16, 2>,
}

impl Level {
    pub fn league_of_jobs(&self, space: &Space) -> usize {
        self.jobs.len().min(4 * space.multiprocessors())
    }
}

pub fn sort<
    const IS_PLAIN: bool,
    const HAS_VALUES: bool,
    const HAS_SEGMENTS: bool,
    const THREADS: usize,
    const ITEMS: usize,
    const RESIDENT: usize,
    const LAST_THREADS: usize,
    const LAST_ITEMS: usize,
    const LAST_RESIDENT: usize,
    K: Element + RadixKey,
    V: Element,
>(
    space: &Space,
    mut home: Columns<'_, '_, K, V>,
    offsets: ViewRef<'_, usize, 1>,
    request: &Request<'_>,
) -> Result<()> {
    let (shape, last_shape) =
        (Shape::<THREADS, ITEMS, RESIDENT>, Shape::<LAST_THREADS, LAST_ITEMS, LAST_RESIDENT>);
    let (tile, capacity, length) = (THREADS * ITEMS, LAST_THREADS * LAST_ITEMS, home.keys.len());
    let (longest, segments) =
        request.segments.map_or((length, 0), |segments| (segments.longest(), segments.count()));

    // Buckets vary, so their mean stays well below what a team can hold.
    let aim = capacity * 2 / 3;
    let levels = if longest <= capacity {
        0
    } else if request.bits.end - request.bits.start <= DIGIT_BITS {
        1
    } else {
        ((longest - 1) / aim).ilog(DIGITS) as usize + 1
    };
    let (units, full) = (space.multiprocessors(), length / capacity);
    let tiles_of_chunk = (length / tile / (4 * units)).clamp(1, usize::from(u16::MAX) / tile);
    let rules = |level: usize| Rules {
        level,
        capacity,
        grouped: (length / units).clamp(capacity / 8, capacity),
        // Many jobs that are barely too large for a team would need too much room for their tables.
        merged: if level == levels {
            usize::MAX
        } else if level < 2 && !HAS_SEGMENTS {
            capacity
        } else {
            2 * capacity
        },
        chunk: tiles_of_chunk * tile,
        // Only the last word of a longer key decides which rows are wanted.
        wanted: if request.bits.end - request.bits.start > 64 {
            usize::MAX
        } else {
            request.wanted
        },
    };

    let (mut spare_keys, mut spare_values) =
        home.spare(space, if levels > 0 { length } else { 0 })?;
    let mut spare = Columns { keys: spare_keys.view_mut(), values: spare_values.view_mut() };
    let mut tables = Vec::with_capacity(levels);
    let crowded = length / rules(0).grouped;
    let mut buckets = segments.max(1);
    let mut groups =
        segments.min(segments.div_ceil(MOST_GROUPED) + MOST_GROUPED.ilog2() as usize * crowded);
    for number in 0..levels {
        let jobs = buckets.min(length / rules(number).merged).max(1);
        let chunks = length / rules(number).chunk + jobs;
        let noted = if IS_PLAIN { 0 } else { chunks };
        let lanes = if !IS_PLAIN {
            0
        } else if number == 0 && tiles_of_chunk > 1 {
            4
        } else {
            1
        };
        buckets = jobs * DIGITS;
        groups += buckets.min(jobs + DIGIT_BITS as usize * crowded);
        tables.push(Level {
            number,
            chunk_length: rules(number).chunk,
            jobs: new_view(space, "a sort's jobs", [jobs])?,
            lasts: new_view(space, "a sort's digits", [jobs, DIGITS])?,
            cursors: new_view(space, "a sort's cursors", [jobs, lanes, DIGITS])?,
            chunks: new_view(space, "a sort's chunks", [chunks])?,
            in_chunks: new_view(space, "a sort's counts", [noted * DIGITS])?,
            before_chunks: new_view(space, "a sort's places", [noted * DIGITS])?,
            before_tiles: new_view(space, "a sort's tiles", [noted * tiles_of_chunk, DIGITS])?,
        });
    }
    let mut lists = Lists {
        counters: new_view(space, "a sort's counters", [JOBS + PER_LEVEL * levels])?,
        batches: new_view(space, "a sort's batches", [groups + full])?,
        merged: new_view(space, "a sort's runs", [if levels == 0 { 0 } else { 2 * full }])?,
    };
    // Below this length, counting twice takes less time than the preview's launch and table.
    let is_previewed = IS_PLAIN && levels == 2 && length >= units * (64 << 10);
    let parts = if is_previewed { preview::parts(space, length, capacity) } else { 0 };
    let mut previewed = View::zeros(space, "a sort's preview", [DIGITS, parts])?;
    let mut no_jobs = new_view(space, "no jobs", [0])?;

    for coding in Coding::each_of(request.bits) {
        let root = Bucket { start: 0, end: length, low: 0, high: coding.greatest };
        if const { HAS_SEGMENTS } {
            let jobs = tables.first_mut().map_or(&mut no_jobs, |level| &mut level.jobs);
            let rules = rules(0);
            parallel_for!(
                "clear lists",
                space,
                0..lists.counters.len(),
                each(&mut lists.counters),
                |_, count| *count = 0
            )?;
            parallel_for!(
                "list segments",
                space,
                0..segments,
                atomic(&mut lists.counters),
                unchecked(jobs),
                unchecked(&mut lists.batches),
                unchecked(&mut lists.merged),
                |own, counters, jobs, batches, merged| {
                    let end = rules.group_end(offsets, own);
                    if end > own {
                        let bucket = Bucket { start: offsets[own], end: offsets[end], ..root };
                        let model = Batch { segments: [own, end - 1], ..Batch::UNBOUNDED };
                        rules.enlist(bucket, model, counters, jobs, batches, merged);
                    }
                }
            )?;
        }
        for number in 0..levels {
            let (earlier, rest) = tables.split_at_mut(number);
            let (level, later) = rest.split_first_mut().expect("it has this level");
            let parents = earlier.last().map_or(&no_jobs, |level| &level.jobs);
            let (source, mut target) = if number % 2 == 0 {
                (home.reborrow(), spare.reborrow())
            } else {
                (spare.reborrow(), home.reborrow())
            };
            let root = (number == 0 && !HAS_SEGMENTS).then_some(root);
            let harmless = aim * DIGITS.pow((levels - 1 - number) as u32);
            level.plan(
                space,
                source.keys.view(),
                coding,
                &mut lists.counters,
                root,
                (parents, &previewed),
                [capacity, harmless],
            )?;
            if const { IS_PLAIN } && number == 0 && parts > 0 {
                let (keys, counters) = (source.keys.view(), &lists.counters);
                if const { size_of::<K>() <= 4 } {
                    level.preview::<16, _>(space, keys, coding, counters, &mut previewed)?;
                } else {
                    level.preview::<12, _>(space, keys, coding, counters, &mut previewed)?;
                }
            }
            level.count::<IS_PLAIN, _, _, _, _>(
                space,
                shape,
                source.keys.view(),
                coding,
                &mut lists.counters,
            )?;
            let next_jobs = later.first_mut().map_or(&mut no_jobs, |level| &mut level.jobs);
            level.arrange(space, &mut lists, next_jobs, rules(number + 1))?;
            level.distribute::<IS_PLAIN, HAS_VALUES, _, _, _, _, _>(
                space,
                shape,
                &source,
                &mut target,
                coding,
                &lists.counters,
            )?;
        }
        lists.finish::<IS_PLAIN, HAS_VALUES, HAS_SEGMENTS, _, _, _, _, _>(
            space,
            last_shape,
            [&mut home.reborrow(), &mut spare.reborrow()],
            coding,
            offsets,
        )?;
        if levels > 0 {
            lists.merge::<HAS_VALUES, _, _>(
                space,
                [&mut home.reborrow(), &mut spare.reborrow()],
                coding,
                capacity,
            )?;
        }
    }
    Ok(())
}
