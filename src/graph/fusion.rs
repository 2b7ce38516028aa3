//! Merges launches that one kernel can run, index by index, with the same results.
//!
//! Only steps that are adjacent in a sorted block merge, which can make no cycle.

use super::block::{Action, Step, merged};
use crate::{
    parallel::recorded::{Recorded, Use},
    space::Access,
};

/// More would lengthen the compilation, and save next to nothing.
const MOST_LAUNCHES: usize = 32;
/// Leaves a GPU's 4 KiB of parameters room for the range.
const MOST_PARAMETER_BYTES: usize = 3584;

/// The launches of the last step.
#[derive(Default)]
struct Group {
    uses: Vec<Use>,
    parameter_bytes: usize,
}

impl Group {
    fn admits(&self, members: &[Recorded], launch: &Recorded, uses: &[Use]) -> bool {
        // Whatever is written must be the same elements of the same indices for all.
        let agrees = |new: &Use, old: &Use| {
            new.slot != old.slot
                || (new.access == Access::Read && old.access == Access::Read)
                || (new.elements.is_some() && new.elements == old.elements)
        };
        members.len() < MOST_LAUNCHES
            && members[members.len() - 1].can_precede(launch)
            && self.parameter_bytes + launch.parameter_bytes() <= MOST_PARAMETER_BYTES
            && uses.iter().all(|new| self.uses.iter().all(|old| agrees(new, old)))
    }
}

pub fn fused(steps: Vec<Step<'_>>) -> Vec<Step<'_>> {
    let (mut fused, mut places, mut group) = (Vec::<Step<'_>>::new(), Vec::new(), Group::default());
    for step in steps {
        let mut step = step.renumbered(&places);
        let last = fused.len().wrapping_sub(1);
        if let Action::Launches(own) = &mut step.action {
            let (uses, bytes) = (own[0].uses(), own[0].parameter_bytes());
            if let Some(Step { name, action: Action::Launches(members), uses: all_uses, after }) =
                fused.last_mut()
                && group.admits(members, &own[0], &uses)
            {
                members.append(own);
                *name += &format!(" + {}", step.name);
                *all_uses = merged(all_uses.iter().chain(&step.uses).copied());
                after.extend(step.after.iter().filter(|&&earlier| earlier != last));
                after.sort_unstable();
                after.dedup();
                group.uses.extend(uses);
                group.parameter_bytes += bytes;
                places.push(last);
                continue;
            }
            group = Group { uses, parameter_bytes: bytes };
        }
        places.push(fused.len());
        fused.push(step);
    }
    fused
}
