//! Picks the order in which a launch walks its axes, from the layouts of its views.

use std::array;

use super::{
    launch::Launch,
    operand::{Mode, Operand},
};
use crate::view::MAX_RANK;

/// How far one step along each axis of the range moves in one view; zero where it does not.
type Strides = [usize; MAX_RANK];

pub struct Order {
    /// The fastest first.
    pub axes: [usize; MAX_RANK],
    /// Whether another view is contiguous along the second axis, as in a transposition.
    pub is_crossed: bool,
}

impl Order {
    pub fn of(launch: &Launch<'_>) -> Self {
        let (rank, extents) = (launch.bounds.rank, &launch.bounds.extents);
        let mut axes =
            array::from_fn(|position| if position < rank { rank - 1 - position } else { position });
        if rank == 1 {
            return Self { axes, is_crossed: false };
        }

        let mut known = Self::known_strides(launch);
        let leader = known.next().or_else(|| Self::guessed_strides(launch)).unwrap_or_default();
        axes[..rank].sort_by_key(|&axis| (extents[axis] <= 1, leader[axis] == 0, leader[axis]));

        let crossing = known.filter(|strides| strides[axes[0]] > 1).find_map(|strides| {
            (1..rank).find(|&position| strides[axes[position]] == 1 && extents[axes[position]] > 1)
        });
        if let Some(position) = crossing {
            axes[1..=position].rotate_right(1);
        }
        Self { axes, is_crossed: crossing.is_some() }
    }

    /// Those of the views that are written come first.
    fn known_strides(launch: &Launch<'_>) -> impl Iterator<Item = Strides> {
        let written = launch.operands.iter().filter_map(|operand| match operand {
            Operand::View(view, Mode::Each | Mode::Overwrite | Mode::Tiles(_)) => {
                Some(padded(view.strides))
            }
            _ => None,
        });
        let read = launch.site.hoisted.iter().filter_map(|read| {
            let Operand::View(view, _) = &launch.operands[read.operand] else { return None };
            let strides = read.strides(view);
            strides[..launch.bounds.rank].iter().all(|stride| *stride != 0).then_some(strides)
        });
        written.chain(read)
    }

    /// A view of the range's rank is most likely indexed in the range's order.
    fn guessed_strides(launch: &Launch<'_>) -> Option<Strides> {
        let mut views = launch.operands.iter().flat_map(Operand::views);
        views
            .find(|(view, _)| view.strides.len() == launch.bounds.rank)
            .map(|(view, _)| padded(view.strides))
    }
}

pub(super) fn padded(strides: &[usize]) -> Strides {
    array::from_fn(|axis| strides.get(axis).copied().unwrap_or(0))
}
