//! Steps and the edges between them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use rustc_hash::FxHashMap;

use super::buffers::{Buffers, Window};
use crate::{
    error::{Error, ErrorKind, Result},
    parallel::recorded::Recorded,
    space::{Access, NativeGraph},
};

pub type Callback<'a> = Box<dyn FnMut(&Buffers<'_>) -> Result<()> + Send + 'a>;
/// Slots, and what is done to each.
pub type Uses = Vec<(usize, Access)>;

#[derive(Clone, Copy)]
pub enum Rounds {
    Times(usize),
    Until(Window<bool, 0>),
}

pub enum Action<'a> {
    /// Several once they are fused.
    Launches(Vec<Recorded>),
    Join,
    OnHost(Callback<'a>),
    Captured(NativeGraph),
    Repeat(Rounds, Block<'a>),
}

pub struct Step<'a> {
    pub name: String,
    pub action: Action<'a>,
    pub uses: Uses,
    /// The positions of the steps that it waits for.
    pub after: Vec<usize>,
}

/// The last step that wrote a buffer, and those that have read it since.
#[derive(Default)]
struct Users {
    writer: Option<usize>,
    readers: Vec<usize>,
}

#[derive(Default)]
pub struct Block<'a> {
    pub steps: Vec<Step<'a>>,
    users: FxHashMap<usize, Users>,
}

/// Each slot once, as written if any use writes it.
pub fn merged(uses: impl IntoIterator<Item = (usize, Access)>) -> Uses {
    let mut by_slot = BTreeMap::new();
    for (slot, access) in uses {
        let known = by_slot.entry(slot).or_insert(access);
        *known = access.max(*known);
    }
    by_slot.into_iter().collect()
}

impl<'a> Block<'a> {
    pub fn of(steps: Vec<Step<'a>>) -> Self {
        Self { steps, ..Self::default() }
    }

    /// Adds a step after those that it conflicts with, and gives its position.
    pub fn push(&mut self, name: String, action: Action<'a>, uses: Uses) -> usize {
        let (position, uses, mut after) = (self.steps.len(), merged(uses), Vec::new());
        for &(slot, access) in &uses {
            let Users { writer, readers } = self.users.entry(slot).or_default();
            // The readers wait for the writer already.
            if access == Access::Read || readers.is_empty() {
                after.extend(*writer);
            }
            if access == Access::Read {
                readers.push(position);
            } else {
                after.append(readers);
                *writer = Some(position);
            }
        }
        self.steps.push(Step { name, action, uses, after });
        position
    }

    pub fn uses(&self) -> Uses {
        merged(self.steps.iter().flat_map(|step| step.uses.iter().copied()))
    }

    /// The same steps, each after all that it waits for and otherwise in their order.
    pub fn sorted(self) -> Result<Vec<Step<'a>>> {
        let mut waiting: Vec<_> = self.steps.iter().map(|step| step.after.len()).collect();
        let mut followers = vec![Vec::new(); self.steps.len()];
        for (position, step) in self.steps.iter().enumerate() {
            step.after.iter().for_each(|&earlier| followers[earlier].push(position));
        }

        let mut ready: BinaryHeap<_> =
            (0..waiting.len()).filter(|&step| waiting[step] == 0).map(Reverse).collect();
        let (mut places, mut placed) = (vec![None; waiting.len()], 0..);
        while let Some(Reverse(step)) = ready.pop() {
            places[step] = placed.next();
            for &follower in &followers[step] {
                waiting[follower] -= 1;
                ready.extend((waiting[follower] == 0).then_some(Reverse(follower)));
            }
        }

        if let Some(stuck) = places.iter().position(Option::is_none) {
            // Going back for as many steps as there are ends on the cycle itself.
            let back = |step: usize, _| {
                self.steps[step]
                    .after
                    .iter()
                    .copied()
                    .find(|&earlier| places[earlier].is_none())
                    .unwrap_or(step)
            };
            let name = &self.steps[(0..places.len()).fold(stuck, back)].name;
            return Err(Error::unplaced(
                ErrorKind::Graph,
                format!("the graph has a cycle: node {name:?} waits for itself"),
            ));
        }
        let places: Vec<usize> = places.into_iter().flatten().collect();
        let mut steps: Vec<_> = places.iter().zip(self.steps).collect();
        steps.sort_by_key(|(place, _)| **place);
        Ok(steps.into_iter().map(|(_, step)| step.renumbered(&places)).collect())
    }
}

impl Step<'_> {
    /// With its edges at their new positions, each once.
    pub fn renumbered(mut self, places: &[usize]) -> Self {
        self.after.iter_mut().for_each(|earlier| *earlier = places[*earlier]);
        self.after.sort_unstable();
        self.after.dedup();
        self
    }
}
