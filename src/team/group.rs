//! What a group does, as the host does it.
//!
//! Closures must be `Fn`, so that they write no variable of the team, and `Sync`, so that they use
//! no group from outside: a group is not `Sync`.

use std::{array, marker::PhantomData, ops::Range};

use super::{Level, OfLanes, OfThreads, OfWarps, ThreadLevel};
use crate::{
    kernel::{Element, KernelType, Ty, Value},
    parallel::{
        LaunchIndex, Policy,
        access::Writer,
        fold_range, moved,
        reducers::{Prefix, Reducer},
    },
};

/// Bounded by the shared memory through which the warps of a team pass their results.
const MOST_REDUCED_BYTES: usize = 128;

/// Members that share loops out among themselves: a [`Team`], its [`Warps`], or a [`Warp`].
pub struct Group<L>(PhantomData<*const L>);

/// The threads of a team. `THREADS` is zero where the launch has picked their number.
pub type Team<const THREADS: usize = 0> = Group<OfThreads<THREADS>>;
/// The warps of a team.
pub type Warps = Group<OfWarps>;
/// The lanes of a warp.
pub type Warp = Group<OfLanes>;

impl<L> Copy for Group<L> {}

impl<L> Clone for Group<L> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: a group has no bytes on either side.
unsafe impl<L: Level> KernelType for Group<L> {
    fn ty() -> Ty {
        Ty::Group(L::KIND)
    }
}

impl<const THREADS: usize> Group<OfThreads<THREADS>> {
    /// The same team, with whole warps as its members.
    #[inline(always)]
    pub fn warps(self) -> Warps {
        Group::new()
    }
}

/// Calls `visit` with the first index and the length of each line along the last axis.
#[inline(always)]
fn lines<const R: usize, P: Policy<R>>(range: P, mut visit: impl FnMut([usize; R], usize)) {
    const {
        assert!(
            R > 0 && P::TEAM_THREADS.is_none(),
            "a nested range is a plain range with at least one axis"
        )
    };
    let axes = range.axes();
    let mut index = axes.map(|(start, _)| start);
    if axes.iter().any(|(_, extent)| *extent == 0) {
        return;
    }
    loop {
        visit(index, axes[R - 1].1);
        let Some(axis) =
            (0..R - 1).rev().find(|&axis| index[axis] - axes[axis].0 + 1 < axes[axis].1)
        else {
            return;
        };
        index = array::from_fn(|other| {
            if other > axis { axes[other].0 } else { index[other] + usize::from(other == axis) }
        });
    }
}

/// The indices that a loop of a group runs over.
pub trait Indices<const R: usize> {
    type Index: LaunchIndex<R>;

    fn axes(&self) -> [(usize, usize); R];
}

macro_rules! plain_indices {
    ($([$($generics:tt)*] $range:ty, $rank:tt;)*) => {$(
        impl<$($generics)*> Indices<$rank> for $range {
            type Index = <Self as Policy<$rank>>::Index;

            #[inline(always)]
            fn axes(&self) -> [(usize, usize); $rank] {
                Policy::axes(self.clone())
            }
        }
    )*};
}

plain_indices! {
    [] Range<usize>, 1;
    [const R: usize] [Range<usize>; R], R;
    [const R: usize] [usize; R], R;
}

impl<T, const R: usize> Indices<R> for &mut Writer<'_, T, R> {
    type Index = [usize; R];

    #[inline(always)]
    fn axes(&self) -> [(usize, usize); R] {
        Policy::axes(self.extents())
    }
}

impl<L: Level> Group<L> {
    /// Runs `check` at the first and the last index, if there are any.
    #[doc(hidden)]
    #[inline(always)]
    pub fn check_corners<const R: usize, Over: Indices<R>>(
        self,
        over: &Over,
        check: impl Fn(L::Member<Over::Index>),
    ) {
        /// No view is this long, and a longer step could wrap around to an index that is in bounds.
        const FURTHEST: usize = 1 << 62;

        let axes = over.axes();
        if axes.iter().all(|(_, extent)| *extent > 0) {
            check(L::member(Over::Index::at(axes.map(|(start, _)| start))));
            check(L::member(Over::Index::at(
                axes.map(|(start, extent)| start + (extent - 1).min(FURTHEST)),
            )));
        }
    }

    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(PhantomData)
    }

    /// Runs `body` once for each index of `range`.
    #[inline(always)]
    pub fn for_each<const R: usize, P: Policy<R>>(
        self,
        range: P,
        body: impl Fn(L::Member<P::Index>) + Sync,
    ) {
        lines(
            range,
            #[inline(always)]
            |first, length| {
                for step in 0..length {
                    body(L::member(P::Index::at(moved(first, R - 1, step))));
                }
            },
        );
    }

    /// Runs `body` once for each element of `target`.
    #[inline(always)]
    pub fn update<T: Element, const R: usize>(
        self,
        target: &mut Writer<'_, T, R>,
        body: impl Fn(L::Member<[usize; R]>, &mut T) + Sync,
    ) {
        let mut target = target.reborrow();
        lines(
            target.extents(),
            #[inline(always)]
            |first, length| {
                for step in 0..length {
                    let index = moved(first, R - 1, step);
                    // SAFETY: the index lies within the extents.
                    body(L::member(index), unsafe { target.element(index) });
                }
            },
        );
    }

    /// Runs `body` once for each row of `target`.
    #[inline(always)]
    pub fn update_rows<T: Element>(
        self,
        target: &mut Writer<'_, T, 2>,
        body: impl Fn(L::Member<usize>, Writer<'_, T, 1>) + Sync,
    ) {
        for row in 0..target.extent(0) {
            // SAFETY: the row lies within the extents.
            body(L::member(row), unsafe { target.row(row) });
        }
    }

    /// Runs `body` once for each run of `length` elements of `target`. The last may be shorter.
    #[inline(always)]
    #[track_caller]
    pub fn update_chunks<T: Element>(
        self,
        target: &mut Writer<'_, T, 1>,
        length: usize,
        body: impl Fn(L::Member<usize>, Writer<'_, T, 1>) + Sync,
    ) {
        assert!(length != 0, "a chunk has at least one element");
        for (chunk, start) in (0..target.len()).step_by(length).enumerate() {
            // SAFETY: the chunk lies within the extents.
            body(L::member(chunk), unsafe { target.part(start, length.min(target.len() - start)) });
        }
    }

    /// Combines what `body` returns for each index of `range`.
    #[inline(always)]
    pub fn reduce<const R: usize, P: Policy<R>, T: Value, Fold: Reducer<T>>(
        self,
        range: P,
        reducer: Fold,
        body: impl Fn(L::Member<P::Index>) -> T + Sync,
    ) -> Fold::Output {
        let mut total = reducer.identity();
        lines(
            range,
            #[inline(always)]
            |first, length| {
                let line = fold_line(
                    reducer,
                    length,
                    #[inline(always)]
                    |step| body(L::member(P::Index::at(moved(first, R - 1, step)))),
                );
                total = reducer.combine(total, line);
            },
        );
        total
    }

    /// Runs `body` on one member, and gives its result to all.
    #[inline(always)]
    pub fn single<T: Value>(self, body: impl Fn() -> T + Sync) -> T
    where
        L: ThreadLevel,
    {
        body()
    }

    /// Hands each index of `range` what `body` returned before it, combined. Gives the total.
    #[inline(always)]
    pub fn scan<P: Policy<1>, T: Value, Fold: Reducer<T>>(
        self,
        range: P,
        reducer: Fold,
        body: impl Fn(P::Index) -> T + Sync,
        consume: impl Fn(P::Index, Prefix<Fold::Output>) + Sync,
    ) -> Fold::Output
    where
        L: ThreadLevel,
    {
        let mut total = reducer.identity();
        lines(
            range,
            #[inline(always)]
            |first, length| {
                for index in (0..length).map(|step| moved(first, 0, step)) {
                    consume(
                        P::Index::at(index),
                        advance(reducer, &mut total, body(P::Index::at(index))),
                    );
                }
            },
        );
        total
    }

    /// A [scan](Self::scan) over the elements of `target`.
    #[inline(always)]
    pub fn scan_into<E: Element, T: Value, Fold: Reducer<T>>(
        self,
        target: &mut Writer<'_, E, 1>,
        reducer: Fold,
        body: impl Fn(usize, &mut E) -> T + Sync,
        consume: impl Fn(usize, &mut E, Prefix<Fold::Output>) + Sync,
    ) -> Fold::Output
    where
        L: ThreadLevel,
    {
        let mut total = reducer.identity();
        for index in 0..target.len() {
            // SAFETY: the index lies within the extents.
            let element = unsafe { target.element([index]) };
            let prefix = advance(reducer, &mut total, body(index, element));
            consume(index, element, prefix);
        }
        total
    }
}

const fn check_size<Output>() {
    assert!(
        matches!(size_of::<Output>(), 1..=MOST_REDUCED_BYTES) && align_of::<Output>() <= 16,
        "a group's result has 1 to 128 bytes, and an alignment of at most 16"
    );
}

/// Combines what `value` returns for each number below `length`.
#[inline(always)]
pub fn fold_line<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    length: usize,
    value: impl Fn(usize) -> T + Sync,
) -> Fold::Output {
    const { check_size::<Fold::Output>() };
    fold_range(
        reducer,
        length,
        #[inline(always)]
        |step| reducer.single(value(step)),
    )
}

/// One step of a scan.
#[inline(always)]
pub fn advance<T: Value, Fold: Reducer<T>>(
    reducer: Fold,
    total: &mut Fold::Output,
    value: T,
) -> Prefix<Fold::Output> {
    const { check_size::<Fold::Output>() };
    let exclusive = std::mem::replace(total, reducer.combine(*total, reducer.single(value)));
    Prefix { exclusive, inclusive: *total }
}
