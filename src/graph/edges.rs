//! Drops edges that other edges imply. A GPU starts a kernel early only if it has one predecessor.

use super::block::Step;

/// The steps that a step waits for, directly or not. It may miss some, which only keeps an edge.
#[derive(Clone, Copy, Default)]
struct Ancestors {
    /// Bit `n` is the step `n + 1` places before.
    recent: u128,
    /// All steps before this position are among them.
    all_before: usize,
}

/// The steps are sorted, and so are the edges of each.
pub fn prune(steps: &mut [Step<'_>]) {
    let mut known = Vec::<Ancestors>::with_capacity(steps.len());
    for (position, step) in steps.iter_mut().enumerate() {
        let mut own = Ancestors::default();
        step.after.reverse();
        step.after.retain(|&earlier| {
            let distance = u32::try_from(position - earlier - 1).unwrap_or(u32::MAX);
            let shifted = |bits: u128| bits.unbounded_shl(distance);
            let is_implied = earlier < own.all_before || own.recent & shifted(1) != 0;

            let Ancestors { recent, all_before } = known[earlier];
            own.recent |= shifted(recent << 1 | 1);
            own.all_before = own.all_before.max(all_before + usize::from(all_before == earlier));
            !is_implied
        });
        step.after.reverse();

        if own.all_before + own.recent.trailing_ones() as usize >= position {
            own.all_before = position;
        }
        known.push(own);
    }
}
