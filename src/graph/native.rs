//! Lowers steps to a GPU's own graphs, for either vendor.

use std::{mem, sync::Arc};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{
    block::{Action, Rounds, Step, merged},
    stage::Stage,
};
use crate::{
    error::Result,
    parallel::{
        Standing,
        recorded::{self, Recorded},
    },
    space::{NativeGraph, NativeNode, Stream},
};

/// A loop that would have more nodes than this when unrolled is driven by the host.
const MOST_UNROLLED: usize = 2048;

/// The nodes that a step has in a native graph, or `None` if the host must take part in it.
fn size(step: &Step<'_>, stream: &Stream) -> Option<usize> {
    let Action::Repeat(rounds, body) = &step.action else {
        return (!matches!(step.action, Action::OnHost(_))).then_some(1);
    };
    let once = body.steps.iter().map(|step| size(step, stream)).sum::<Option<usize>>()?.max(1);
    match *rounds {
        Rounds::Times(times) => {
            once.checked_mul(times).filter(|&all| times == 1 || all <= MOST_UNROLLED)
        }
        Rounds::Until(_) => NativeGraph::can_loop(stream).then_some(once),
    }
}

/// Each run of steps between those of the host becomes one graph.
pub fn stages<'a>(steps: Vec<Step<'a>>, stream: &Arc<Stream>) -> Result<Vec<Stage<'a>>> {
    let (mut stages, mut run, count) = (Vec::new(), Vec::new(), steps.len());
    for (position, step) in steps.into_iter().enumerate() {
        if size(&step, stream).is_some() {
            run.push(step);
            continue;
        }
        stages.extend(graph_of(mem::take(&mut run), position, stream)?);
        stages.push(match step.action {
            Action::OnHost(callback) => Stage::OnHost(Mutex::new(callback)),
            Action::Repeat(rounds, body) => {
                Stage::Repeat(rounds, self::stages(body.steps, stream)?)
            }
            _ => unreachable!("all other steps are native"),
        });
    }
    stages.extend(graph_of(run, count, stream)?);
    Ok(stages)
}

/// `end` is the position in their block after the last of `steps`.
fn graph_of<'a>(
    steps: Vec<Step<'a>>,
    end: usize,
    stream: &Arc<Stream>,
) -> Result<Option<Stage<'a>>> {
    let (mut graph, mut lowering) =
        (NativeGraph::new(stream)?, Lowering { stream, launches: FxHashMap::default() });
    if lowering.add_steps(&graph, &steps, end - steps.len(), &[])?.is_empty() {
        return Ok(None);
    }
    graph.instantiate()?;

    let uses = merged(steps.iter().flat_map(|step| step.uses.iter().copied()));
    let launches = lowering.launches.into_values().flatten().collect();
    Ok(Some(Stage::Native {
        graph,
        uses,
        _launches: launches,
        _steps: steps.into_iter().flat_map(recorded_in).collect(),
    }))
}

/// They hold the tables of their modes.
fn recorded_in(step: Step<'_>) -> Vec<Recorded> {
    match step.action {
        Action::Launches(group) => group,
        Action::Repeat(_, body) => body.steps.into_iter().flat_map(recorded_in).collect(),
        _ => Vec::new(),
    }
}

struct Lowering<'s> {
    stream: &'s Arc<Stream>,
    /// By the address of their group, so that the rounds of an unrolled loop share them.
    launches: FxHashMap<*const Recorded, Option<Standing>>,
}

impl Lowering<'_> {
    /// Gives the nodes that nothing waits for. An edge to a step before `first` is kept by the stream.
    fn add_steps(
        &mut self,
        graph: &NativeGraph,
        steps: &[Step<'_>],
        first: usize,
        start: &[NativeNode],
    ) -> Result<Vec<NativeNode>> {
        let (mut ends, mut is_awaited) =
            (Vec::<Option<NativeNode>>::new(), vec![false; steps.len()]);
        for step in steps {
            let earlier = step.after.iter().filter_map(|earlier| earlier.checked_sub(first));
            let after = distinct(
                earlier
                    .inspect(|&earlier| is_awaited[earlier] = true)
                    .filter_map(|earlier| ends[earlier]),
            );
            let after =
                self.add_step(graph, &step.action, if after.is_empty() { start } else { &after })?;
            ends.push(joined(graph, &after)?);
        }
        let last = distinct(
            ends.into_iter()
                .zip(is_awaited)
                .filter_map(|(end, is_awaited)| end.filter(|_| !is_awaited)),
        );
        Ok(if last.is_empty() { start.to_vec() } else { last })
    }

    /// Gives the nodes with which it ends, which are `after` if it has none.
    fn add_step(
        &mut self,
        graph: &NativeGraph,
        action: &Action<'_>,
        after: &[NativeNode],
    ) -> Result<Vec<NativeNode>> {
        let mut after = after.to_vec();
        match action {
            Action::Launches(group) => {
                if !self.launches.contains_key(&group.as_ptr()) {
                    self.launches.insert(group.as_ptr(), recorded::prepare(group, self.stream)?);
                }
                for task in self
                    .launches
                    .get_mut(&group.as_ptr())
                    .into_iter()
                    .flatten()
                    .flat_map(Standing::tasks)
                {
                    // SAFETY: the stage keeps the launch's memory, and the edges follow from its uses.
                    after = vec![unsafe { graph.add_task(task, &after) }?];
                }
            }
            Action::Captured(child) => after = vec![graph.add_child(child, &after)?],
            Action::Repeat(Rounds::Times(times), body) => {
                for _ in 0..*times {
                    after = Vec::from_iter(joined(graph, &after)?);
                    after = self.add_steps(graph, &body.steps, 0, &after)?;
                }
            }
            Action::Repeat(Rounds::Until(flag), body) => {
                let fill = |graph: &NativeGraph| self.add_steps(graph, &body.steps, 0, &[]);
                // SAFETY: `size` saw that the driver can loop, and the flag is one of the loop's uses.
                after = vec![unsafe { graph.add_loop(flag.data, &after, fill) }?];
            }
            Action::Join => {}
            Action::OnHost(_) => unreachable!("a callback is not native"),
        }
        Ok(after)
    }
}

fn distinct(nodes: impl Iterator<Item = NativeNode>) -> Vec<NativeNode> {
    let mut nodes: Vec<_> = nodes.collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

/// One node for several, which keeps the number of edges linear.
fn joined(graph: &NativeGraph, nodes: &[NativeNode]) -> Result<Option<NativeNode>> {
    if nodes.len() > 1 { graph.add_join(nodes).map(Some) } else { Ok(nodes.first().copied()) }
}
