//! The order in which the CPU walks a range.
//!
//! The range is cut into slabs along one axis, so that what neighbouring lines share stays in
//! cache. Within a slab, lines along the fastest axis follow each other along the second axis.

use std::{array, ops::Range};

use super::{Pace, schedule::Job, streaming, worker::STRIP};
use crate::{
    error::Result,
    kernel::panic::catch,
    parallel::{
        launch::Launch,
        operand::{Mode, Operand, unit},
        order::Order,
    },
    space::Host,
    view::{MAX_RANK, Raw},
};

/// A transposition reads this many rows at once, each from a cache line of its own.
const CROSSED_SLAB: usize = 32;
/// Lines this short cost more to start than to run, so the walk goes across them instead.
const THIN: usize = 8;
/// So many of them at a time, which stay in the first level of cache.
const THIN_SLAB: usize = 256;
/// Elements in one plane of a slab. A stencil keeps three such planes in the second-level cache.
const SLAB_PLANE: usize = 24 << 10;

type Taker<'a> = &'a dyn Fn(&Job<'_>) -> Result<()>;

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) threads: &'a Host,
    pub(super) pace: &'a Pace,
    /// Gets the job in place of the scheduler.
    pub(super) taker: Option<Taker<'a>>,
    pub(super) unit: u8,
    /// Whether its loop stages no output.
    only_reads: bool,
    /// Known here, so that helpers need not fetch the operands to find out.
    pub(super) has_private_memory: bool,
    /// Whether inputs are fetched ahead, and any streamable view is written past the cache.
    pub(super) streams: bool,
    pub(super) axes: [usize; MAX_RANK],
    /// One for the fastest axis, and else zero. As numbers, they let a loop step its addresses.
    direction: [usize; MAX_RANK],
    /// Where in `axes` the slabs are cut, and how thick they are.
    slab: (usize, usize),
}

// SAFETY: workers use the operands' pointers only as their access modes allow.
unsafe impl Sync for Plan<'_> {}

/// Lines of equal length, one after another along the second axis.
struct Sheet {
    first: [usize; MAX_RANK],
    length: usize,
    lines: usize,
}

impl<'a> Plan<'a> {
    pub fn new(launch: &'a Launch<'a>, threads: &'a Host, only_reads: bool) -> Self {
        let (bounds, Order { mut axes, is_crossed }) = (&launch.bounds, Order::of(launch));
        let [first, second] = [0, 1].map(|position| bounds.extents[axes[position]]);
        let is_thin = bounds.rank > 1 && first <= THIN && second > 2 * first;
        if is_thin {
            axes.swap(0, 1);
        }
        let all_views = |holds: fn(&Raw<'_>) -> bool| {
            launch
                .operands
                .iter()
                .flat_map(Operand::views)
                .all(|(view, _)| view.extents.is_empty() || holds(&view))
        };
        let unit = if axes[0] == bounds.rank - 1
            && all_views(|view| view.is_unit(view.extents.len() - 1))
        {
            unit::LAST
        } else if axes[0] == 0 && bounds.rank > 1 && all_views(|view| view.is_unit(0)) {
            unit::FIRST
        } else {
            unit::NONE
        };

        let slab = match bounds.rank {
            _ if is_thin || (is_crossed && second <= THIN) => (0, THIN_SLAB),
            _ if is_crossed => (0, CROSSED_SLAB),
            3.. => (1, (SLAB_PLANE / bounds.extents[axes[0]].max(1)).max(8)),
            _ => (0, usize::MAX),
        };
        let mut plan = Self {
            launch,
            threads,
            pace: &launch.site.pace,
            taker: None,
            unit,
            only_reads,
            has_private_memory: false,
            streams: false,
            axes,
            direction: array::from_fn(|axis| usize::from(axis == axes[0])),
            slab: (slab.0, slab.1.min(bounds.extents[axes[slab.0]])),
        };
        plan.streams = if plan.only_reads {
            streaming::pays(size_of::<f64>(), launch.count, bounds.extents[axes[0]])
        } else {
            plan.streamable().next().is_some()
        };
        let has_private_memory = |operand: &Operand<'_>| {
            matches!(operand, Operand::Scratch(_) | Operand::View(_, Mode::Accumulate(_)))
        };
        plan.has_private_memory = launch.operands.iter().any(has_private_memory);
        plan
    }

    pub fn run_natively(&self, work: impl FnOnce(&Host, &[Raw<'_>])) -> Result<()> {
        let views = self.launch.operands.iter().flat_map(Operand::views);
        let views = Vec::from_iter(views.map(|(view, _)| view));
        catch(|| work(self.threads, &views)).map_err(|error| self.launch.blame(error))
    }

    pub fn paced_by(self, pace: &'a Pace) -> Self {
        Self { pace, ..self }
    }

    pub(super) fn taken_by(self, taker: Taker<'a>) -> Self {
        Self { taker: Some(taker), ..self }
    }

    pub(super) fn unstreamed(self) -> Self {
        Self { streams: false, ..self }
    }

    /// Whether each position of the walk is the same index in both.
    pub(super) fn walks_like(&self, other: &Plan<'_>) -> bool {
        (self.axes, self.slab, self.launch.bounds) == (other.axes, other.slab, other.launch.bounds)
    }

    /// The views that are too large for the cache, written in long lines, and never read.
    pub(super) fn streamable(&self) -> impl Iterator<Item = &Raw<'a>> {
        let (launch, fastest) = (self.launch, self.axes[0]);
        launch.site.overwritten.iter().filter(|_| !self.only_reads).filter_map(move |&operand| {
            match &launch.operands[operand] {
                Operand::View(view, Mode::Each | Mode::Overwrite) if view.strides[fastest] == 1 => {
                    streaming::pays(
                        view.element_bytes,
                        launch.count,
                        launch.bounds.extents[fastest],
                    )
                    .then_some(view)
                }
                _ => None,
            }
        })
    }

    /// Gives the index so many steps along the line from `first`.
    #[inline(always)]
    pub(super) fn line_from<const R: usize, const UNIT: u8>(
        &self,
        first: [usize; R],
    ) -> impl Fn(usize) -> [usize; R] + use<R, UNIT> {
        let direction: [usize; R] = array::from_fn(|axis| match UNIT {
            _ if R == 1 => 1,
            unit::LAST => usize::from(axis + 1 == R),
            unit::FIRST => usize::from(axis == 0),
            _ => self.direction[axis],
        });
        #[inline(always)]
        move |steps| {
            array::from_fn(|axis| first[axis].wrapping_add(steps.wrapping_mul(direction[axis])))
        }
    }

    /// Calls `visit` with the first index and the length of each line, or part of one, in `span`.
    #[inline(always)]
    pub(super) fn lines<const R: usize>(
        &self,
        span: Range<usize>,
        mut visit: impl FnMut([usize; R], usize),
    ) {
        if const { R == 1 } {
            return visit([self.launch.bounds.start[0].wrapping_add(span.start); R], span.len());
        }
        let mut position = span.start;
        while position < span.end {
            let Sheet { first, length, lines } = self.sheet(position, span.end - position);
            for line in 0..lines {
                visit(moved(array::from_fn(|axis| first[axis]), self.axes[1], line), length);
            }
            position += length * lines;
        }
    }

    /// Like [`Self::lines`], but short enough for a staging buffer if there is one.
    #[inline(always)]
    pub(super) fn strips<const R: usize, const UNIT: u8>(
        &self,
        span: Range<usize>,
        mut visit: impl FnMut([usize; R], usize),
    ) {
        let longest = if self.streams { STRIP } else { usize::MAX };
        self.lines(
            span,
            #[inline(always)]
            |first, length| {
                let mut done = 0;
                while done < length {
                    let strip = longest.min(length - done);
                    visit(self.line_from::<R, UNIT>(first)(done), strip);
                    done += strip;
                }
            },
        );
    }

    /// The largest sheet that starts at `position` and has at most `most` indices.
    fn sheet(&self, position: usize, most: usize) -> Sheet {
        let (bounds, (slab_position, thickness)) = (&self.launch.bounds, self.slab);
        let slab_axis = self.axes[slab_position];
        let slab_size = self.launch.count / bounds.extents[slab_axis] * thickness;
        let (skipped, mut rest) = (position / slab_size * thickness, position % slab_size);

        let (mut first, mut extents) = (bounds.start, bounds.extents);
        first[slab_axis] += skipped;
        extents[slab_axis] = thickness.min(extents[slab_axis] - skipped);
        let mut left = [0; MAX_RANK];
        for &axis in &self.axes[..bounds.rank] {
            first[axis] += rest % extents[axis];
            left[axis] = extents[axis] - rest % extents[axis];
            rest /= extents[axis];
        }

        let length = left[self.axes[0]].min(most);
        let lines =
            if length == extents[self.axes[0]] { left[self.axes[1]].min(most / length) } else { 1 };
        Sheet { first, length, lines }
    }
}

/// Touches every axis, so that the index can stay in registers when `axis` is not a constant.
#[inline(always)]
pub fn moved<const R: usize>(mut index: [usize; R], axis: usize, steps: usize) -> [usize; R] {
    for (other, position) in index.iter_mut().enumerate() {
        *position = position.wrapping_add(steps.wrapping_mul(usize::from(other == axis)));
    }
    index
}
