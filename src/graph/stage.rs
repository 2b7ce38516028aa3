//! What a replay does, in order.

use parking_lot::Mutex;

use super::{
    block::{Action, Callback, Rounds, Step, Uses},
    buffers::Buffers,
};
use crate::{
    error::Result,
    parallel::{
        Standing, WORTH_WAKING,
        recorded::{self, Recorded},
    },
    space::{Executor, NativeGraph, Space, Task},
    view::{Shared, ViewRef},
};

pub enum Stage<'a> {
    /// Runs on the CPU.
    Launches(Vec<Recorded>),
    /// Stages of the CPU that have no edge between them.
    Together(Vec<Stage<'a>>),
    /// The graph is dropped first, and waits for the GPU.
    Native {
        graph: NativeGraph,
        uses: Uses,
        _launches: Vec<Standing>,
        _steps: Vec<Recorded>,
    },
    OnHost(Mutex<Callback<'a>>),
    Repeat(Rounds, Vec<Stage<'a>>),
}

/// Each step runs with those that have as long a path before them.
pub fn on_host(steps: Vec<Step<'_>>) -> Vec<Stage<'_>> {
    let (mut depths, mut levels) = (Vec::<usize>::new(), Vec::<Vec<_>>::new());
    for Step { action, after, .. } in steps {
        let depth = after.iter().map(|&earlier| depths[earlier] + 1).max().unwrap_or(0);
        depths.push(depth);
        levels.resize_with(levels.len().max(depth + 1), Vec::new);
        levels[depth].extend(match action {
            Action::Launches(group) => Some(Stage::Launches(group)),
            Action::OnHost(callback) => Some(Stage::OnHost(Mutex::new(callback))),
            Action::Repeat(rounds, body) => Some(Stage::Repeat(rounds, on_host(body.steps))),
            Action::Join => None,
            Action::Captured(_) => unreachable!("the CPU captures nothing"),
        });
    }
    levels.into_iter().map(Stage::Together).collect()
}

pub fn run_all(stages: &[Stage<'_>], buffers: &Buffers<'_>, space: &Space) -> Result<()> {
    stages.iter().try_for_each(|stage| stage.run(buffers, space))
}

impl Stage<'_> {
    fn run(&self, buffers: &Buffers<'_>, space: &Space) -> Result<()> {
        match self {
            Self::Launches(group) => recorded::run_on_host(group),
            Self::Together(stages) => run_together(stages, buffers, space),
            Self::Native { graph, uses, .. } => {
                let touches: Vec<_> = uses.iter().filter_map(|&used| buffers.touch(used)).collect();
                let stream = space.stream().expect("a native graph has a GPU");
                // SAFETY: beside these buffers the graph uses only its launches' own memory and tables.
                let submit = || unsafe { stream.submit(Task::Replay(graph), &touches) };
                stream.profiled(|| "a graph".to_owned(), submit)
            }
            // Its explicit edges are to nodes that share no buffer with it.
            Self::OnHost(callback) => space.fence().and_then(|()| callback.lock()(buffers)),
            Self::Repeat(Rounds::Times(times), body) => {
                (0..*times).try_for_each(|_| run_all(body, buffers, space))
            }
            Self::Repeat(Rounds::Until(flag), body) => loop {
                run_all(body, buffers, space)?;
                // SAFETY: the loop's edges keep other nodes off its flag.
                let flag: ViewRef<'_, bool, 0> = unsafe { buffers.open(*flag, Shared) };
                if flag.value()? {
                    return Ok(());
                }
            },
        }
    }

    /// How long it is likely to take on one thread.
    fn nanoseconds(&self) -> f32 {
        match self {
            Self::Launches(group) => group[group.len() - 1].nanoseconds(),
            _ => f32::INFINITY,
        }
    }
}

fn run_together(stages: &[Stage<'_>], buffers: &Buffers<'_>, space: &Space) -> Result<()> {
    let Executor::Host(threads) = space.executor() else { unreachable!("a GPU has native graphs") };
    let copies = stages.len().min(threads.thread_count());
    if copies < 2 || stages.iter().map(Stage::nanoseconds).sum::<f32>() < WORTH_WAKING {
        return run_all(stages, buffers, space);
    }

    let failure = Mutex::new(None);
    threads.share_out(stages.len(), |number| {
        if let Err(error) = stages[number].run(buffers, space) {
            failure.lock().get_or_insert(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

pub fn visit_native(stages: &[Stage<'_>], visit: &mut dyn FnMut(&NativeGraph)) {
    for stage in stages {
        match stage {
            Stage::Native { graph, .. } => visit(graph),
            Stage::Repeat(_, body) => visit_native(body, visit),
            _ => {}
        }
    }
}
