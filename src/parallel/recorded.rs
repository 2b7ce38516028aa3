//! A launch that is kept for a graph, and runs alone or fused with those before it.

use std::{mem, sync::Arc};

use smallvec::SmallVec;

use super::{
    Pace,
    device::{self, Body, Pattern, Program, Reduction, Stage, Standing, Target},
    host,
    launch::Launch,
    operand::{Mode, Operand, Operands, Packed},
    policy::Bounds,
    site::Site,
};
use crate::{
    error::{ErrorKind, Result},
    kernel::tree::Callee,
    profile::{Activity, Region},
    space::{Access, Executor, Space, Stream},
    view::Raw,
};

/// A [`Reduction`] that borrows nothing.
struct KeptReduction {
    reducer: Box<dyn Packed>,
    methods: [Callee; 3],
    output_bytes: usize,
    combined_bytes: Option<usize>,
}

/// A launch's arguments and its loop on the host, with their types erased.
pub trait Work {
    fn declare<'a>(&'a self, operands: &mut Operands<'a>);
    fn run_on_host(&self, plan: &host::Plan<'_>) -> Result<()>;
}

pub struct Recorded {
    site: &'static Site,
    space: Space,
    bounds: Bounds,
    pattern: Pattern,
    bodies: SmallVec<Body, 2>,
    reduction: Option<KeptReduction>,
    result: Option<Raw<'static>>,
    work: Box<dyn Work>,
    /// Its own, since it may be timed together with others.
    pace: Pace,
}

// SAFETY: it holds values, shared tables and handles, and all of those are `Send` and `Sync`.
unsafe impl Send for Recorded {}
// SAFETY: as for `Send`.
unsafe impl Sync for Recorded {}

/// How a launch uses one buffer of its graph.
pub struct Use {
    pub slot: usize,
    pub access: Access,
    /// The address, extents and strides of the view, if each index touches only its own element.
    pub elements: Option<(usize, SmallVec<usize, 4>)>,
}

/// What a graph cannot record, beyond what no space could launch.
pub(super) fn check(launch: &Launch<'_>, program: &Program<'_>) -> Result<()> {
    let target = program.reduction.as_ref().map(|reduction| reduction.target);
    if let Some(Target::Host(_)) = target {
        let message = "a graph's reduction keeps its result in a view; write `=> &mut view` after the reducer";
        return Err(launch.error(ErrorKind::Graph, message.to_owned()));
    }
    let views = launch.operands.iter().flat_map(Operand::views);
    let result = target.and_then(Target::view).map(|view| (view, Access::Write));
    views.chain(result).try_for_each(|(view, access)| {
        view.origin.check_access(access).map_err(|error| launch.blame(error))
    })
}

impl Recorded {
    /// # Safety
    /// The launch has passed its own checks and [`check`] on `space`, which records. So `work` borrows
    /// nothing but the allocations of handles, which the graph keeps for as long as it keeps this.
    pub(super) unsafe fn new(
        site: &'static Site,
        space: &Space,
        bounds: Bounds,
        program: &Program<'_>,
        work: Box<dyn Work + '_>,
    ) -> Self {
        let reduction = program.reduction.as_ref();
        let result = reduction.and_then(|reduction| reduction.target.view()).map(|view| Raw {
            extents: &[],
            strides: &[],
            ..view
        });
        Self {
            site,
            space: space.clone(),
            bounds,
            pattern: program.pattern,
            bodies: program.bodies.into(),
            reduction: reduction.map(
                |&Reduction { reducer, methods, output_bytes, combined_bytes, .. }| KeptReduction {
                    reducer: reducer.boxed(),
                    methods,
                    output_bytes,
                    combined_bytes,
                },
            ),
            // SAFETY: the caller vouches for both lifetimes.
            result: unsafe { mem::transmute::<Option<Raw<'_>>, Option<Raw<'static>>>(result) },
            // SAFETY: as above.
            work: unsafe { mem::transmute::<Box<dyn Work + '_>, Box<dyn Work>>(work) },
            pace: Pace::unknown(),
        }
    }

    pub fn name(&self) -> String {
        self.site.name()
    }

    fn operands(&self) -> Operands<'_> {
        let mut operands = Operands::new();
        self.work.declare(&mut operands);
        operands
    }

    pub fn uses(&self) -> Vec<Use> {
        let of = |view: &Raw<'_>, access, is_elementwise: bool| {
            let elements = is_elementwise.then(|| {
                (view.data as usize, view.extents.iter().chain(view.strides).copied().collect())
            });
            view.origin.binding().map(|binding| Use { slot: binding.slot, access, elements })
        };
        let operands = self.operands();
        let of_operands = operands.iter().enumerate().filter_map(|(number, operand)| {
            let Operand::View(view, mode) = operand else { return None };
            let is_elementwise = match mode {
                Mode::Each | Mode::Overwrite => true,
                Mode::Read => {
                    view.extents.len() == self.bounds.rank
                        && self.site.elementwise.contains(&number)
                }
                _ => false,
            };
            of(view, mode.access(), is_elementwise)
        });
        of_operands.chain(self.result.and_then(|view| of(&view, Access::Write, false))).collect()
    }

    /// Whether one kernel could run this and then `later` for each index, if their views allow it.
    /// A reduction over several axes would change its order with its views.
    pub fn can_precede(&self, later: &Self) -> bool {
        let is_plain = |launch: &Self| {
            let is_simple = |operand: &Operand<'_>| {
                matches!(
                    operand,
                    Operand::Value { .. }
                        | Operand::View(_, Mode::Read | Mode::Each | Mode::Overwrite)
                )
            };
            // Fast math could contract an operation of one launch with one of the next.
            launch.bounds.team_threads.is_none()
                && !launch.site.fast_math
                && launch.operands().iter().all(is_simple)
        };
        self.pattern == Pattern::For
            && (later.pattern == Pattern::For
                || (later.pattern == Pattern::Reduce && later.bounds.rank == 1))
            && self.bounds == later.bounds
            && is_plain(self)
            && is_plain(later)
    }

    /// No fewer than it adds to the parameters of a GPU's kernel.
    pub fn parameter_bytes(&self) -> usize {
        let reducer = self
            .reduction
            .as_ref()
            .map(|kept| Operand::Value { value: &*kept.reducer, by_reference: false });
        self.operands().iter().chain(&reducer).map(device::most_bytes).sum()
    }

    /// What it took on the CPU when it last ran, with any launches fused before it.
    pub fn nanoseconds(&self) -> f32 {
        self.pace.nanoseconds(self.bounds.count())
    }
}

/// Runs launches that are fused, or just one.
pub fn run_on_host(group: &[Recorded]) -> Result<()> {
    let Executor::Host(threads) = group[0].space.executor() else {
        unreachable!("the caller saw no GPU")
    };
    let operands: SmallVec<_, 1> = group.iter().map(Recorded::operands).collect();
    let launches = group
        .iter()
        .zip(&operands)
        .map(|(launch, operands)| Launch::new(launch.site, &launch.space, launch.bounds, operands));
    let launches: SmallVec<_, 1> = launches.collect::<Result<_>>()?;
    let members: SmallVec<_, 1> = (group.iter().zip(&launches))
        .map(|(recorded, launch)| {
            let plan = host::Plan::new(launch, threads, recorded.pattern == Pattern::Reduce);
            (plan.paced_by(&recorded.pace), &*recorded.work)
        })
        .collect();
    let label = || Vec::from_iter(group.iter().map(Recorded::name)).join(" + ");
    let _region = Region::start(Activity::Kernel, label);
    host::run_fused(&members)
}

/// Shows the observer of a host space the source that the group would have on a GPU.
pub fn observe(group: &[Recorded]) -> Result<()> {
    let Some(observer) = group[0].space.observer().filter(|_| group.len() > 1) else {
        return Ok(());
    };
    as_one(group, |launch, program| device::observe(launch, program, observer))
}

/// `None` if there is nothing to run.
pub fn prepare(group: &[Recorded], stream: &Arc<Stream>) -> Result<Option<Standing>> {
    as_one(group, |launch, program| device::prepare_standing(launch, program, stream))
}

/// A view is passed once. Its pointer can then be `__restrict__` even if one stage writes it and another
/// reads it, and its element stays in a register.
fn add_once<'a>(operands: &mut Operands<'a>, launch: &'a Recorded) {
    for operand in launch.operands() {
        let Operand::View(view, mode) = operand else {
            operands.push(operand);
            continue;
        };
        let same = operands
            .iter()
            .position(|known| matches!(known, Operand::View(known, _) if known.is_same(&view)));
        operands.push(same.map_or(operand, |same| Operand::Repeated(same, mode)));
    }
}

/// The last launch, with the earlier ones as stages.
fn as_one<T>(
    group: &[Recorded],
    run: impl FnOnce(&Launch<'_>, &Program<'_>) -> Result<T>,
) -> Result<T> {
    let (last, earlier) = group.split_last().expect("a group has a launch");
    let (mut operands, mut stages) = (Operands::new(), Vec::new());
    if earlier.is_empty() {
        operands = last.operands();
    } else {
        add_once(&mut operands, last);
    }
    for launch in earlier {
        let first = operands.len();
        add_once(&mut operands, launch);
        stages.push(Stage {
            site: launch.site,
            body: launch.bodies[0],
            operands: first..operands.len(),
        });
    }

    let launch = if stages.is_empty() {
        Launch::new(last.site, &last.space, last.bounds, &operands)?
    } else {
        Launch {
            site: last.site,
            space: &last.space,
            bounds: last.bounds,
            count: last.bounds.count(),
            operands: &operands,
        }
    };
    let reduction = last.reduction.as_ref().map(|kept| Reduction {
        reducer: &*kept.reducer,
        methods: kept.methods,
        output_bytes: kept.output_bytes,
        combined_bytes: kept.combined_bytes,
        target: last.result.map_or(Target::Nowhere, Target::View),
    });
    run(
        &launch,
        &Program { pattern: last.pattern, bodies: &last.bodies, reduction, stages: &stages },
    )
}
