//! The ranges that a launch runs over.

use std::ops::{Range, RangeInclusive};

use crate::{kernel::KernelType, view::MAX_RANK};

/// A range with `R` axes: `a..b`, `a..=b`, an array of `a..b`, or an array of extents.
#[diagnostic::on_unimplemented(
    message = "a launch cannot run over `{Self}`",
    note = "use a range of `usize`, an array of such ranges, or an array of extents"
)]
pub trait Policy<const R: usize>: LibraryPolicy {
    /// What the kernel gets: `usize` for a plain range, `[usize; R]` for an array.
    type Index: LaunchIndex<R> + KernelType;

    /// The threads of each team, or zero to leave that to the launch, if teams run it.
    #[doc(hidden)]
    const TEAM_THREADS: Option<usize> = None;

    /// Not zero for teams that are tuned for a GPU: so many of them share a multiprocessor.
    #[doc(hidden)]
    const RESIDENT_TEAMS: usize = 0;

    #[doc(hidden)]
    const HAS_HOST_FORM: bool = true;

    /// The first index and the number of indices on each axis.
    #[doc(hidden)]
    fn axes(self) -> [(usize, usize); R];
}

/// Seals [`Policy`], whose index and teams must agree.
pub trait LibraryPolicy {}

impl LibraryPolicy for Range<usize> {}
impl LibraryPolicy for RangeInclusive<usize> {}
impl<T, const R: usize> LibraryPolicy for [T; R] {}

pub trait LaunchIndex<const R: usize> {
    fn at(axes: [usize; R]) -> Self;
}

impl LaunchIndex<1> for usize {
    #[inline(always)]
    fn at([index]: [usize; 1]) -> Self {
        index
    }
}

impl<const R: usize> LaunchIndex<R> for [usize; R] {
    #[inline(always)]
    fn at(axes: Self) -> Self {
        axes
    }
}

impl Policy<1> for Range<usize> {
    type Index = usize;

    #[inline(always)]
    fn axes(self) -> [(usize, usize); 1] {
        [self].axes()
    }
}

impl Policy<1> for RangeInclusive<usize> {
    type Index = usize;

    #[inline(always)]
    fn axes(self) -> [(usize, usize); 1] {
        [(
            *self.start(),
            if self.is_empty() { 0 } else { (self.end() - self.start()).saturating_add(1) },
        )]
    }
}

impl<const R: usize> Policy<R> for [Range<usize>; R] {
    type Index = [usize; R];

    #[inline(always)]
    fn axes(self) -> [(usize, usize); R] {
        self.map(|range| (range.start, range.len()))
    }
}

impl<const R: usize> Policy<R> for [usize; R] {
    type Index = [usize; R];

    #[inline(always)]
    fn axes(self) -> [(usize, usize); R] {
        self.map(|extent| (0, extent))
    }
}

/// A range of any rank. Unused axes have one index, so a range of no axes has one too.
#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    pub team_threads: Option<usize>,
    pub resident_teams: usize,
    pub rank: usize,
    pub start: [usize; MAX_RANK],
    pub extents: [usize; MAX_RANK],
}

impl Bounds {
    pub fn of<const R: usize, P: Policy<R>>(policy: P) -> Self {
        const { assert!(R <= MAX_RANK, "a range has at most 8 axes") };
        let mut bounds = Self {
            team_threads: P::TEAM_THREADS,
            resident_teams: P::RESIDENT_TEAMS,
            rank: R,
            start: [0; MAX_RANK],
            extents: [1; MAX_RANK],
        };
        for (axis, (start, extent)) in policy.axes().into_iter().enumerate() {
            (bounds.start[axis], bounds.extents[axis]) = (start, extent);
        }
        bounds
    }

    pub fn count(&self) -> usize {
        self.extents[..self.rank].iter().fold(1, |count, extent| count.saturating_mul(*extent))
    }

    /// The highest index on an axis that is not empty.
    pub fn last(&self, axis: usize) -> usize {
        self.start[axis].saturating_add(self.extents[axis] - 1)
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ranges: Vec<_> = (0..self.rank)
            .map(|axis| self.start[axis]..self.start[axis].saturating_add(self.extents[axis]))
            .collect();
        match &ranges[..] {
            [only] => write!(out, "{only:?}"),
            all => write!(out, "{all:?}"),
        }
    }
}
