//! The shape of the tiles that `kernels/for_each.hpp` walks.

use crate::{
    parallel::{
        launch::Launch,
        operand::{Mode, Operand},
        order::Order,
        policy::Bounds,
    },
    space::BLOCK_THREADS,
    view::MAX_RANK,
};

/// From this many indices a GPU is full even when each thread takes several.
const FILLS_DEVICE: usize = 1 << 21;
/// Tiles start at multiples of this on the fastest axis.
const ALIGNMENT: usize = 32;

/// With less than this in flight for each thread, memory is not kept busy.
const BYTES_PER_THREAD: usize = 16;

pub struct Tiling {
    bounds: Bounds,
    /// The fastest first.
    axes: [usize; MAX_RANK],
    /// Along each of `axes`.
    threads: [usize; MAX_RANK],
    repeat_axis: usize,
    repeats: usize,
    skipped: usize,
    /// Along each axis of the range.
    counts: [usize; MAX_RANK],
    pub total: usize,
}

impl Tiling {
    pub fn of(launch: &Launch<'_>) -> Self {
        let (bounds, Order { axes, is_crossed }) = (launch.bounds, Order::of(launch));
        let extent = |position: usize| bounds.extents[axes[position]];

        // In a transposition a warp covers whole sectors of both views: 8 across and 4 down.
        let (widest, repeats, repeat_positions): (_, _, &[usize]) = match bounds.rank {
            1 if writes_wide_elements(launch) => (BLOCK_THREADS, 1, &[0]),
            1 => (BLOCK_THREADS, (BYTES_PER_THREAD / widest_element(launch)).max(4), &[0]),
            _ if is_crossed => (8, 4, &[0, 1, 2]),
            _ => (64, 8, &[2, 3, 4, 5, 6, 7, 1, 0]),
        };
        let (mut threads, mut left) = ([1; MAX_RANK], BLOCK_THREADS);
        for (position, threads) in threads[..bounds.rank].iter_mut().enumerate() {
            *threads = extent(position)
                .clamp(1, if position == 0 { widest } else { left })
                .next_power_of_two();
            left /= *threads;
        }
        threads[0] *= left;

        let has_room = |&&position: &&usize| {
            launch.count >= FILLS_DEVICE && extent(position) >= repeats * threads[position]
        };
        let (repeat_axis, repeats) = repeat_positions
            .iter()
            .find(has_room)
            .map_or((0, 1), |&position| (axes[position], repeats));
        let skipped = if threads[0] >= ALIGNMENT && extent(0) >= 2 * ALIGNMENT {
            bounds.start[axes[0]] % ALIGNMENT
        } else {
            0
        };

        let mut counts = [1; MAX_RANK];
        for (position, &axis) in axes[..bounds.rank].iter().enumerate() {
            let width = threads[position] * if axis == repeat_axis { repeats } else { 1 };
            counts[axis] =
                (extent(position) + if position == 0 { skipped } else { 0 }).div_ceil(width);
        }
        let total = if launch.count == 0 { 0 } else { counts.iter().product() };
        Self { bounds, axes, threads, repeat_axis, repeats, skipped, counts, total }
    }

    /// All that [`Self::template_arguments`] depends on.
    pub fn choices(&self) -> impl Iterator<Item = usize> {
        let shape = self
            .axes
            .iter()
            .zip(&self.threads)
            .take(self.bounds.rank)
            .map(|(axis, threads)| threads * MAX_RANK + axis);
        shape.chain([self.repeats * MAX_RANK + self.repeat_axis])
    }

    pub fn template_arguments(&self) -> String {
        let list = |values: &[usize]| {
            values[..self.bounds.rank].iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
        };
        format!(
            "List<{}>, List<{}>, {}, {}",
            list(&self.axes),
            list(&self.threads),
            self.repeat_axis,
            self.repeats
        )
    }

    /// The words of a `Tiles`.
    pub fn pack(&self) -> impl Iterator<Item = usize> {
        let (bounds, axes) = (&self.bounds, 0..self.bounds.rank);
        let skipped = |axis| if axis == self.axes[0] { self.skipped } else { 0 };
        let origins = axes.clone().map(move |axis| bounds.start[axis] - skipped(axis));
        let limits = axes.clone().map(move |axis| bounds.extents[axis] + skipped(axis));
        origins
            .chain(limits)
            .chain(axes.map(|axis| self.counts[axis]))
            .chain([self.skipped, self.total])
    }
}

fn widest_element(launch: &Launch<'_>) -> usize {
    let views = launch.operands.iter().flat_map(Operand::views);
    views.map(|(view, _)| view.element_bytes).max().unwrap_or(BYTES_PER_THREAD)
}

/// The compiler would store one field of all repeats before the next, too far apart to be merged.
fn writes_wide_elements(launch: &Launch<'_>) -> bool {
    launch.operands.iter().any(|operand| {
        matches!(operand, Operand::View(view, Mode::Each | Mode::Overwrite) if view.element_bytes > 8)
    })
}
