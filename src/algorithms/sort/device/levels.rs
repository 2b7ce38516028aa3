//! Makes the tables, and launches each level.

use super::{
    DIGITS, Shape,
    code::Coding,
    lists::{Batch, Bucket, Chunk, JOBS, Job, Lists, PER_LEVEL},
    preview,
    room::{Load, Room},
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
}

/// The keys of each digit, unless they are plain. One level uses these at a time.
pub struct Notes {
    pub in_chunks: View<u16, 1>,
    pub before_chunks: View<usize, 1>,
    /// Within its chunk. The first tile of a chunk has no row, so the others' starts give each its own.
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
    let room = Room::new(space, request, IS_PLAIN, length, [tile, capacity]);
    let levels = room.levels;

    let (mut spare_keys, mut spare_values) =
        home.spare(space, if levels > 0 { length } else { 0 })?;
    let mut spare = Columns { keys: spare_keys.view_mut(), values: spare_values.view_mut() };
    let tables = room.loads().enumerate().map(|(number, Load { jobs, chunks, lanes })| {
        Ok(Level {
            number,
            chunk_length: room.rules(number).chunk,
            jobs: new_view(space, "a sort's jobs", [jobs])?,
            lasts: new_view(space, "a sort's digits", [jobs, DIGITS])?,
            cursors: new_view(space, "a sort's cursors", [jobs, lanes, DIGITS])?,
            chunks: new_view(space, "a sort's chunks", [chunks])?,
        })
    });
    let (mut tables, [chunks, tiles]) = (tables.collect::<Result<Vec<_>>>()?, room.noted());
    let mut notes = Notes {
        in_chunks: new_view(space, "a sort's counts", [chunks * DIGITS])?,
        before_chunks: new_view(space, "a sort's places", [chunks * DIGITS])?,
        before_tiles: new_view(space, "a sort's tiles", [tiles, DIGITS])?,
    };
    let mut lists = Lists {
        counters: new_view(space, "a sort's counters", [JOBS + PER_LEVEL * levels])?,
        batches: new_view(space, "a sort's batches", [room.batches()])?,
        merged: new_view(space, "a sort's runs", [room.batches_in_runs()])?,
    };
    // Below this length, counting twice takes less time than the preview's launch and table.
    let is_previewed = IS_PLAIN && levels == 2 && length >= space.multiprocessors() * (64 << 10);
    let parts = if is_previewed { preview::parts(space, length, capacity) } else { 0 };
    let mut previewed = View::zeros(space, "a sort's preview", [DIGITS, parts])?;
    let mut no_jobs = new_view(space, "no jobs", [0])?;

    for coding in Coding::each_of(request.bits) {
        let root = Bucket { start: 0, end: length, low: 0, high: coding.greatest };
        if const { HAS_SEGMENTS } {
            let jobs = tables.first_mut().map_or(&mut no_jobs, |level| &mut level.jobs);
            let rules = room.rules(0);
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
                0..offsets.len() - 1,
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
            let harmless = room.most_split_by(levels - 1 - number);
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
                &mut notes,
            )?;
            let next_jobs = later.first_mut().map_or(&mut no_jobs, |level| &mut level.jobs);
            level.arrange(space, &mut lists, &notes, next_jobs, room.rules(number + 1))?;
            level.distribute::<IS_PLAIN, HAS_VALUES, _, _, _, _, _>(
                space,
                shape,
                &source,
                &mut target,
                coding,
                (&lists.counters, &notes),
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
