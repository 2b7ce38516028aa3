//! Runs a launch on a GPU.
//!
//! A [`Plan`] holds every choice that shapes the source. Its key finds the compiled kernel, so
//! [`entry`] writes source only at the first launch, and later ones just pack [`parameters`].

mod entry;
mod league;
mod parameters;
mod plan;
mod tiling;

use std::sync::Arc;

use smallvec::SmallVec;

use self::{
    parameters::{Packer, pack},
    plan::{Plan, Skeleton},
};
use super::{
    launch::Launch,
    operand::{Operand, Packed},
};
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::{
        tree::{Callee, Function},
        witness::{Describe, Signature},
    },
    space::{Access, Generated, Mailbox, Memory, Observer, Properties, Stream, Task, Touch},
    view::Raw,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    For,
    Reduce,
    Scan,
}

pub struct Program<'a> {
    pub pattern: Pattern,
    pub bodies: &'a [Body<'a>],
    pub reduction: Option<Reduction<'a>>,
}

/// The description of a closure, with its types erased.
pub struct Body<'a>(&'a dyn Described);

trait Described {
    fn function(&self) -> Function;
    /// Two functions at one address are the same code, and so describe the same body.
    fn address(&self) -> usize;
}

impl<Inputs, Output> Described for Describe<Inputs, Output> {
    fn function(&self) -> Function {
        self(Signature::new())
    }

    fn address(&self) -> usize {
        *self as usize
    }
}

impl<'a> Body<'a> {
    pub fn new<Inputs, Output>(describe: &'a Describe<Inputs, Output>) -> Self {
        Self(describe)
    }
}

pub struct Reduction<'a> {
    pub reducer: &'a dyn Packed,
    /// `identity`, `single` and `combine`.
    pub methods: [Callee; 3],
    pub output_bytes: usize,
    pub target: Target<'a>,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Nowhere,
    /// Takes the bytes of the blocks' results, to fold them.
    Host(&'a dyn Fn(&[u8]) -> Result<()>),
    View(Raw<'a>),
}

/// Refuses too many parameters before any time goes into their source.
fn generate(plan: &Plan<'_>) -> Result<Generated> {
    pack(&mut Packer::new(), plan, [0; 4])?;
    entry::generate(plan)
}

/// Shows the observer the source that this launch has, or would have on a GPU.
pub fn observe(launch: &Launch<'_>, program: &Program<'_>, observer: &Observer) -> Result<()> {
    let typical = Properties {
        model: String::new(),
        architecture: String::new(),
        multiprocessors: 128,
        warp_width: 32,
        shared_bytes: 64 << 10,
        max_blocks: i32::MAX as usize,
    };
    let plan = Plan::new(
        launch,
        program,
        launch.space.stream().map_or(&typical, |stream| stream.device().properties()),
    );
    observer
        .observe(&plan.key(), || generate(&plan).map(|generated| generated.source))
        .map_err(|error| launch.blame(error))
}

/// Calls `accept` just before the kernel is queued.
pub fn run(
    launch: &Launch<'_>,
    program: &Program<'_>,
    stream: &Arc<Stream>,
    accept: &dyn Fn(),
) -> Result<()> {
    let plan = Plan::new(launch, program, stream.device().properties());
    let target = program.reduction.as_ref().map_or(Target::Nowhere, |reduction| reduction.target);
    if launch.count == 0 && matches!(target, Target::Nowhere) {
        return Ok(());
    }

    let mailbox = enqueue(&plan, stream, target, accept).map_err(|error| launch.blame(error))?;
    match (mailbox, target) {
        (Some(mailbox), Target::Host(fold)) => {
            fold(&mailbox.receive()?).map_err(|error| launch.blame(error))
        }
        _ => Ok(()),
    }
}

fn enqueue<'a>(
    plan: &Plan<'_>,
    stream: &'a Arc<Stream>,
    target: Target<'_>,
    accept: &dyn Fn(),
) -> Result<Option<Mailbox<'a>>> {
    if plan.blocks > stream.device().properties().max_blocks {
        return Err(Error::unplaced(
            ErrorKind::TooLarge,
            "the range is more than this GPU can scan in one launch",
        ));
    }
    let scratch_bytes = plan.scratch_bytes();
    let scratch = (scratch_bytes > 0)
        .then(|| {
            stream.lease(Memory::Device, scratch_bytes, &|| "a kernel's scratch space".to_owned())
        })
        .transpose()?;
    let large_bytes = plan.league().map_or(0, |league| league.blocks * league.large_bytes);
    let large = (large_bytes > 0)
        .then(|| stream.lease(Memory::Device, large_bytes, &|| "the teams' scratch".to_owned()))
        .transpose()?;
    let mailbox = matches!(target, Target::Host(_))
        .then(|| Mailbox::new(stream, plan.output_bytes(), plan.mailed_values()))
        .transpose()?;
    let result = if let Target::View(view) = target { Some(view) } else { None };

    let views = plan
        .launch
        .operands
        .iter()
        .flat_map(Operand::views)
        .chain(result.map(|view| (view, Access::Write)));
    let mut touches: SmallVec<[Touch<'_>; 8]> =
        views.filter_map(|(view, access)| view.origin.touch(access)).collect();
    touches.extend(large.iter().map(|lease| Touch { lease, access: Access::Write, label: None }));
    if let Some(lease) = &scratch {
        let touch = Touch { lease, access: Access::Write, label: None };
        touches.push(touch);
        if matches!(plan.skeleton, Skeleton::Scan { .. }) {
            // SAFETY: the task writes the scratch space alone.
            unsafe {
                stream.submit(Task::Zero { to: lease.address(), bytes: scratch_bytes }, &[touch])
            }?;
        }
    }

    let addresses = [
        scratch.as_ref().map(|lease| lease.address()),
        result.map(|view| view.data),
        mailbox.as_ref().map(Mailbox::address),
        large.as_ref().map(|lease| lease.address()),
    ];
    let addresses = addresses.map(|address| address.map_or(0, |address| address as usize));
    let (kernel, mut packer) = (stream.kernel(&plan.key(), || generate(plan))?, Packer::new());
    let parameters = pack(&mut packer, plan, addresses)?;
    let mut grid = plan.grid();
    grid.shared_bytes = league::shared_bytes(
        grid.shared_bytes,
        kernel.workspace_bytes,
        plan.program.pattern,
        stream.device().properties(),
    )?;

    accept();
    // SAFETY: the launch was checked, and `touches` lists all memory but the mailbox, which is
    // kept until the kernel has written it.
    unsafe { stream.submit(Task::Launch { kernel, grid, parameters }, &touches) }?;
    Ok(mailbox)
}
