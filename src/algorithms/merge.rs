//! Merges, and the sort that is made of them.
//!
//! A search finds where each tile of the output starts in both inputs, and a team then merges that tile.
//! A comparison that is no order can make those starts, or the threads' own within a tile, disagree.
//! What is affected is then copied and not merged, so no item is ever lost.

use super::checks::{fits, for_caller, new_view, view_of_items};
use crate::{Function, Result, prelude::*, team::gpu_teams};

const THREADS: usize = 256;
const SEARCHES: usize = 64;

/// Calls `$run` with the items of each thread. An odd number spares shared memory its conflicts.
macro_rules! by_size {
    ($item:ty, $run:ident $arguments:tt) => {
        if const { size_of::<$item>() <= 4 } {
            $run::<17, _, _> $arguments
        } else if const { size_of::<$item>() <= 8 } {
            $run::<11, _, _> $arguments
        } else if const { size_of::<$item>() <= 32 } {
            $run::<5, _, _> $arguments
        } else {
            $run::<1, _, _> $arguments
        }
    };
}

/// How an output is cut into pairs of runs, each a left run and then a right one.
#[derive(Clone, Copy, Value)]
struct Pairs {
    length: usize,
    of_pair: usize,
    of_left: usize,
    /// How much less an item's index in the right input is, than in both laid end to end.
    right_shift: usize,
}

#[kernel]
impl Pairs {
    /// The start, the middle and the end of the pair that has this position.
    fn around(self, position: usize) -> [usize; 3] {
        let start = position / self.of_pair * self.of_pair;
        [start, self.length.min(start + self.of_left), self.length.min(start + self.of_pair)]
    }

    /// What the tile at `first` has of the left run, if that is laid before the right one.
    fn unmerged(self, first: usize, size: usize) -> [usize; 2] {
        let [_, middle, _] = self.around(first);
        [first.min(middle), middle.min(first + size)]
    }

    /// Where the left run goes on, once its pair's output has reached `position`.
    fn split<T: Element, Order: Function<(T, T), bool>>(
        self,
        left: Reader<'_, T, 1>,
        right: Reader<'_, T, 1>,
        precedes: Order,
        position: usize,
    ) -> usize {
        let [start, middle, end] = self.around(position);
        // The two cursors add up to this.
        let sum = position + middle;
        let (mut least, mut most) = (sum.saturating_sub(end).max(start), position.min(middle));
        while least < most {
            let probe = least.midpoint(most);
            if precedes.apply((right[sum - 1 - probe - self.right_shift], left[probe])) {
                most = probe;
            } else {
                least = probe + 1;
            }
        }
        least
    }
}

/// `torn` has the number of the last round whose splits disagreed.
struct Splits {
    lefts: View<[usize; 2], 1>,
    torn: View<u32, 0>,
}

impl Splits {
    fn new(space: &Space, tiles: usize) -> Result<Self> {
        // One tile has nothing to disagree with.
        let torn =
            if tiles > 1 { View::zeros(space, "torn", []) } else { new_view(space, "torn", []) }?;
        Ok(Self { lefts: new_view(space, "splits", [tiles])?, torn })
    }

    #[allow(clippy::too_many_arguments, reason = "they are what the kernels read")]
    fn merge<const ITEMS: usize, T: Element, Order: Function<(T, T), bool>>(
        &mut self,
        space: &Space,
        out: ViewMut<'_, T, 1>,
        left: ViewRef<'_, T, 1>,
        right: ViewRef<'_, T, 1>,
        precedes: Order,
        pairs: Pairs,
        round: u32,
    ) -> Result<()> {
        let (size, tiles) = (THREADS * ITEMS, self.lefts.len());
        if tiles > 1 {
            // A tile ends where the next one starts, so a team's last thread only searches.
            parallel_for!(
                "split merge",
                space,
                gpu_teams::<SEARCHES, 1>(tiles.div_ceil(SEARCHES - 1)),
                chunks(&mut self.lefts, SEARCHES - 1),
                scatter(&mut self.torn),
                |(team, number), mut lefts, torn| {
                    let start = number * (SEARCHES - 1) * size;
                    // These stay if the comparison fails, since the merge runs all the same.
                    team.update(&mut lefts, |[tile], lefts| {
                        *lefts = pairs.unmerged(start + tile * size, size)
                    });
                    let froms: Tile<usize, SEARCHES, 1> = team.tile(|tile| {
                        let first = start + tile * size;
                        if first < pairs.length {
                            pairs.split(left, right, precedes, first)
                        } else {
                            0
                        }
                    });
                    let spans = froms.zip(&froms.rotated(1)).first(lefts.len());
                    let spans = spans.map(|tile, (from, next)| {
                        let first = start + tile * size;
                        let [_, middle, end] = pairs.around(first);
                        let to = if first + size < end { next } else { middle };
                        if to < from || to - from > size.min(end - first) {
                            torn.set([], round);
                        }
                        [from, to]
                    });
                    spans.store(&mut lefts, 0);
                }
            )?;
        }
        let Self { lefts, torn } = &*self;
        parallel_for!(
            "merge",
            space,
            gpu_teams::<THREADS, 4>(tiles),
            chunks(out, size),
            |(team, tile), mut out| {
                let (first, length) = (tile * size, out.len());
                let [_, middle, _] = pairs.around(first);
                let [mut from, mut to] = pairs.unmerged(first, size);
                if tiles > 1 {
                    // SAFETY: each tile has its split. With no check between them, the reads overlap.
                    let split = unsafe { lefts.read_unchecked(tile) };
                    [from, to] = if torn[[]] == round { [from, to] } else { split };
                }
                let of_left = (to - from) as u32;
                let right_from = (first + middle - pairs.right_shift).wrapping_sub(to);
                // SAFETY: the splits agree, so these lie within the two runs.
                let given: Tile<T, THREADS, ITEMS, Striped> = team.tile(|position| unsafe {
                    let position = (position as u32).min((length as u32).wrapping_sub(1));
                    let (run, start) =
                        if position < of_left { (left, from) } else { (right, right_from) };
                    run.read_unchecked(start.wrapping_add(position as usize))
                });
                given
                    .first(length)
                    .merged(of_left, |left, right| precedes.apply((left, right)))
                    .store(&mut out, 0);
            }
        )
    }
}

/// Merges two sorted views. Of items that tie, those of `left` come first.
#[track_caller]
pub fn merge<'o, 'l, 'r, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, T, 1>>,
    left: impl Into<ViewRef<'l, T, 1>>,
    right: impl Into<ViewRef<'r, T, 1>>,
    precedes: impl Function<(T, T), bool>,
) -> Result<()> {
    fn run<const ITEMS: usize, T: Element, Order: Function<(T, T), bool>>(
        space: &Space,
        out: ViewMut<'_, T, 1>,
        [left, right]: [ViewRef<'_, T, 1>; 2],
        precedes: Order,
    ) -> Result<()> {
        let length = out.len();
        let pairs = Pairs { length, of_pair: length, of_left: left.len(), right_shift: left.len() };
        Splits::new(space, length.div_ceil(THREADS * ITEMS))?
            .merge::<ITEMS, _, _>(space, out, left, right, precedes, pairs, 1)
    }

    let (out, left, right) = (out.into(), left.into(), right.into());
    for_caller("merge", || {
        fits(space, &out, left.len() + right.len())?;
        by_size!(T, run(space, out, [left.view(), right.view()], precedes))
    })
}

/// A stable sort by a comparison.
#[track_caller]
pub fn sort_by<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    precedes: impl Function<(T, T), bool>,
) -> Result<()> {
    fn run<const ITEMS: usize, T: Element, Order: Function<(T, T), bool>>(
        space: &Space,
        mut items: ViewMut<'_, T, 1>,
        precedes: Order,
    ) -> Result<()> {
        let (length, size) = (items.len(), THREADS * ITEMS);
        let (tiles, rounds) =
            (length.div_ceil(size), length.div_ceil(size).next_power_of_two().ilog2());
        let mut spare = view_of_items(space, "spare items", if rounds > 0 { length } else { 0 })?;
        let mut splits = Splits::new(space, tiles)?;

        // The last round must end at home.
        let is_to_spare = rounds % 2 == 1;
        parallel_for!(
            "sort tiles",
            space,
            gpu_teams::<THREADS, 3>(tiles),
            unchecked(&mut items),
            unchecked(&mut spare),
            |(team, tile), items, spare| {
                let (start, out) = (tile * size, if is_to_spare { spare } else { items });
                // SAFETY: each team has other items, and room for them.
                unsafe {
                    let given: Tile<T, THREADS, ITEMS, Striped> =
                        team.load_unchecked(items.reader(), start, size.min(length - start));
                    let blocked = given.arranged::<Blocked>();
                    let mut own = blocked
                        .merge_sorted_or_none(|left, right| precedes.apply((left, right)))
                        .arranged::<Striped>();
                    if own.is_empty() {
                        own = team.load_unchecked(items.reader(), start, given.len());
                    }
                    own.for_each(|position, item| {
                        out.write_unchecked(start.wrapping_add(position), item)
                    });
                }
            }
        )?;
        for round in 1..=rounds {
            let pairs = Pairs {
                length,
                of_pair: size << round,
                of_left: size << (round - 1),
                right_shift: 0,
            };
            let (out, runs) = match (rounds - round) % 2 {
                0 => (items.view_mut(), spare.view()),
                _ => (spare.view_mut(), items.view()),
            };
            splits.merge::<ITEMS, _, _>(space, out, runs, runs, precedes, pairs, round)?;
        }
        Ok(())
    }

    let items = items.into();
    for_caller("sort_by", || by_size!(T, run(space, items, precedes)))
}
