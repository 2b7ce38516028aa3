//! Scans and reductions of each of a view's [`Segments`].
//!
//! A reduction sees the items and the segments' ends as one sequence, and gives each team an equal
//! share of that. So neither one long segment nor many empty ones can load a team more than others.
//! What a team has of a segment that ends later is its carry, and a scan of those completes the totals.
//! Only many long segments of like lengths get a team each, which takes one launch and not three.

use super::{
    Prefixes,
    carrying::{Carrying, With},
    checks::{fits, for_caller, new_view, view_of_items},
    runs::{Runs, scan_runs},
};
use crate::{Result, prelude::*, team::gpu_teams};

const THREADS: usize = 256;

/// Combines what `Fold` has already made of values of type `T`.
#[derive(Clone, Copy, Value)]
struct Again<Fold, T>(Fold, [T; 0]);

#[kernel]
impl<T: Value, Fold: Reducer<T>> Reducer<Fold::Output> for Again<Fold, T> {
    type Output = Fold::Output;

    fn identity(&self) -> Fold::Output {
        self.0.identity()
    }

    fn single(&self, value: Fold::Output) -> Fold::Output {
        value
    }

    fn combine(&self, left: Fold::Output, right: Fold::Output) -> Fold::Output {
        self.0.combine(left, right)
    }
}

/// A [scan](super::scan) of each segment. Items before the first and after the last make two more.
#[track_caller]
pub fn scan_segments<'o, 'i, T: Element, Fold: Reducer<T>>(
    space: &Space,
    out: impl Into<ViewMut<'o, Fold::Output, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    segments: &Segments,
    reducer: Fold,
    prefixes: Prefixes,
) -> Result<()> {
    let (out, items) = (out.into(), items.into());
    for_caller("scan_segments", || {
        fits(space, &out, items.len())?;
        let offsets = segments.offsets_into(space, items)?;
        // Each replay of a graph sets the same flags.
        let mut heads = View::<bool, 1>::zeros(space, "heads", [items.len() + 1])?;
        parallel_for!(
            "mark segments",
            space,
            0..offsets.len(),
            scatter(&mut heads),
            |segment, heads| {
                heads.set(offsets[segment], true);
            }
        )?;
        scan_runs!("scan_segments", space, out, items, reducer, prefixes, |i| heads[i])
    })
}

/// The items of each segment, combined.
#[track_caller]
pub fn reduce_segments<'o, 'i, T: Element, Fold: Reducer<T>>(
    space: &Space,
    totals: impl Into<ViewMut<'o, Fold::Output, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    segments: &Segments,
    reducer: Fold,
) -> Result<()> {
    let (totals, items) = (totals.into(), items.into());
    for_caller("reduce_segments", || {
        fits(space, &totals, segments.count())?;
        let offsets = segments.offsets_into(space, items)?;
        let reduction = Reduction { space, totals, items: items.view(), offsets, reducer };
        let steps = segments.count() + segments.span().len();
        if !space.wants_gpu_kernels() {
            reduction.run(steps, 1 << 14, Reduction::by_loops)
        } else if are_long_and_even(segments) {
            reduction.by_segments()
        } else if const { size_of::<Fold::Output>() <= 8 } {
            reduction.run(steps, 15 * THREADS, Reduction::by_tiles::<15>)
        } else {
            reduction.run(steps, 3 * THREADS, Reduction::by_tiles::<3>)
        }
    })
}

/// Whether a team for each segment would keep a GPU busy.
fn are_long_and_even(segments: &Segments) -> bool {
    const FEWEST_TEAMS: usize = 512;

    let items = segments.span().len();
    items / segments.count().max(1) >= 8 * THREADS && segments.longest() <= items / FEWEST_TEAMS
}

/// Where a team's share starts.
#[derive(Clone, Copy, Element)]
struct Split {
    segment: usize,
    item: usize,
}

struct Reduction<'o, 'i, T, Fold: Reducer<T>>
where
    T: Element,
{
    space: &'i Space,
    totals: ViewMut<'o, Fold::Output, 1>,
    items: ViewRef<'i, T, 1>,
    offsets: View<usize, 1>,
    reducer: Fold,
}

impl<T: Element, Fold: Reducer<T>> Reduction<'_, '_, T, Fold> {
    /// `fold` writes the totals that end in each share, less any earlier carries, and its own carry.
    fn run(
        mut self,
        steps: usize,
        share: usize,
        fold: impl FnOnce(&mut Self, &View<Split, 1>, &mut View<Fold::Output, 1>) -> Result<()>,
    ) -> Result<()> {
        let (space, shares) = (self.space, steps.div_ceil(share));
        let mut splits = new_view(space, "splits", [shares + 1])?;
        let mut carries = view_of_items(space, "carries", shares)?;

        let offsets = &self.offsets;
        parallel_for!(
            "split segments",
            space,
            0..shares + 1,
            each(&mut splits),
            |number, split| {
                let reach = offsets[0] + steps.min(number * share);
                let (mut segment, mut candidates) = (0, offsets.len());
                while candidates > 1 {
                    let half = candidates / 2;
                    segment +=
                        if offsets[segment + half] + segment + half <= reach { half } else { 0 };
                    candidates -= half;
                }
                *split = Split { segment, item: reach - segment };
            }
        )?;
        fold(&mut self, &splits, &mut carries)?;

        let again = Again(self.reducer, []);
        parallel_scan!(
            "carry segments",
            space,
            0..shares,
            unchecked(self.totals),
            Runs(Any, again),
            |number| (splits[number].segment != splits[number + 1].segment, carries[number]),
            |number, totals, prefix| {
                let first = splits[number].segment;
                if first != splits[number + 1].segment {
                    // SAFETY: this segment ends in this share and no other.
                    unsafe {
                        let total = again.combine(prefix.exclusive.1, totals.read_unchecked(first));
                        totals.write_unchecked(first, total);
                    }
                }
            }
        )
    }

    fn by_segments(self) -> Result<()> {
        const READS: usize = 8;

        let Self { space, totals, items, offsets, reducer } = self;
        let (again, league) = (Again(reducer, []), gpu_teams::<THREADS, 1>(totals.len()));
        parallel_for!("reduce_segments", space, league, each(totals), |(team, segment), total| {
            let (start, end) = (offsets[segment], offsets[segment + 1]);
            // SAFETY: the segments lie within the view. With no checks between them, the reads overlap.
            *total = team.reduce(0..THREADS, again, |thread| unsafe {
                let (mut own, mut next) = (reducer.identity(), start + thread);
                while next + (READS - 1) * THREADS < end {
                    for read in 0..READS {
                        let item = items.read_unchecked(next + read * THREADS);
                        own = reducer.combine(own, reducer.single(item));
                    }
                    next += READS * THREADS;
                }
                for i in (next..end).step_by(THREADS) {
                    own = reducer.combine(own, reducer.single(items.read_unchecked(i)));
                }
                own
            });
        })
    }

    fn by_loops(
        &mut self,
        splits: &View<Split, 1>,
        carries: &mut View<Fold::Output, 1>,
    ) -> Result<()> {
        let Self { space, totals, items, offsets, reducer } = self;
        let reducer = *reducer;
        parallel_for!(
            "reduce_segments",
            *space,
            teams(0..carries.len()),
            each(carries),
            unchecked(totals),
            |(team, number), carry, totals| {
                let (from, to) = (splits[number], splits[number + 1]);
                let mut start = from.item;
                for segment in from.segment..to.segment {
                    let end = offsets[segment + 1];
                    let total = team.reduce(start..end, reducer, |i| items[i]);
                    // SAFETY: this segment ends in this share and no other.
                    unsafe { totals.write_unchecked(segment, total) };
                    start = end;
                }
                *carry = team.reduce(start..to.item, reducer, |i| items[i]);
            }
        )
    }

    /// One segmented scan of the share, whatever the lengths. `ITEMS` is odd, which spares shared memory
    /// its conflicts, and one less than a power of two, which fixes the extents of the scratch.
    fn by_tiles<const ITEMS: usize>(
        &mut self,
        splits: &View<Split, 1>,
        carries: &mut View<Fold::Output, 1>,
    ) -> Result<()> {
        let Self { space, totals, items, offsets, reducer } = self;
        let (reducer, room) = (*reducer, [(ITEMS + 1) * THREADS]);
        let again = Again(reducer, []);
        parallel_for!(
            "reduce_segments",
            *space,
            teams(0..carries.len()).of::<THREADS>(),
            each(carries),
            unchecked(totals),
            scratch::<Fold::Output, 1>(room),
            scratch::<u32, 1>(room),
            |(team, number), carry, totals, mut values, mut ends| {
                let (from, to) = (splits[number], splits[number + 1]);
                let length = (to.item - from.item) as u32;
                let loaded: Tile<Fold::Output, THREADS, ITEMS, Striped> = team.tile(|position| {
                    if (position as u32) < length {
                        // SAFETY: a share's items lie within the segments, and so within the view.
                        reducer.single(unsafe { items.read_unchecked(from.item + position) })
                    } else {
                        reducer.identity()
                    }
                });
                if from.segment == to.segment {
                    *carry = loaded.reduce(again);
                    return;
                }
                loaded.store(&mut values, 0);
                for first in (from.segment..to.segment).step_by(THREADS) {
                    // A thread with no segment counts in the spare room.
                    let places: Tile<u32, THREADS, 1> = team.tile(|thread| {
                        let has_segment = first + thread < to.segment;
                        (if has_segment {
                            offsets[first + thread + 1] - from.item
                        } else {
                            ITEMS * THREADS + thread
                        }) as u32
                    });
                    places.histogram(&mut ends);
                }

                let own: Tile<Fold::Output, THREADS, ITEMS> = team.load_full(values.reader(), 0);
                let ends: Tile<u32, THREADS, ITEMS> = team.load_full(ends.reader(), 0);
                let heads = ends.map(|_, count| count != 0);
                own.scan_segments(again, &heads)
                    .map(|_, prefix| prefix.inclusive)
                    .store(&mut values, 0);

                team.for_each(from.segment..to.segment, |segment| {
                    let (start, end) = (offsets[segment].max(from.item), offsets[segment + 1]);
                    let total =
                        if start < end { values[end - 1 - from.item] } else { reducer.identity() };
                    // SAFETY: this segment ends in this share and no other.
                    unsafe { totals.write_unchecked(segment, total) };
                });
                // Past the share's items there are identities, which start afresh if a segment ends there.
                *carry = values[ITEMS * THREADS - 1];
            }
        )
    }
}
