//! Runs a launch on a GPU.
//!
//! A [`Plan`] holds every choice that shapes the source. Its key finds the compiled kernel, so
//! [`entry`] writes source only at the first launch, and later ones just pack [`parameters`].

mod entry;
mod league;
mod parameters;
mod plan;
mod prepared;
mod tiling;

use std::{mem::transmute, ops::Range, sync::Arc};

use smallvec::SmallVec;

pub use self::{parameters::most_bytes, prepared::Standing};
use self::{
    parameters::{Addresses, Packer, pack},
    plan::Plan,
    prepared::Prepared,
};
use super::{
    launch::Launch,
    operand::{Operand, Packed},
    site::Site,
};
use crate::{
    error::Result,
    kernel::{
        tree::{Callee, Function},
        witness::{Describe, Signature},
    },
    space::{Access, Generated, Mailbox, Observer, Properties, Stream, Touch},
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
    pub bodies: &'a [Body],
    pub reduction: Option<Reduction<'a>>,
    /// What each index runs first.
    pub stages: &'a [Stage],
}

impl<'a> Program<'a> {
    fn target(&self) -> Target<'a> {
        self.reduction.as_ref().map_or(Target::Nowhere, |reduction| reduction.target)
    }
}

/// A `parallel_for!` that is fused into a later launch. Its operands follow that launch's own.
pub struct Stage {
    pub site: &'static Site,
    pub body: Body,
    pub operands: Range<usize>,
}

/// The description of a closure, with its types erased.
#[derive(Clone, Copy)]
pub struct Body {
    /// Two functions at one address are the same code, and so describe the same body.
    describe: fn(),
    call: fn(fn()) -> Function,
}

impl Body {
    pub fn new<Inputs, Output>(describe: Describe<Inputs, Output>) -> Self {
        // SAFETY: the pointer is called only after it is given its own type back.
        unsafe {
            Self {
                describe: transmute::<Describe<Inputs, Output>, fn()>(describe),
                call: |erased| transmute::<fn(), Describe<Inputs, Output>>(erased)(Signature::new()),
            }
        }
    }

    fn function(&self) -> Function {
        (self.call)(self.describe)
    }
}

pub struct Reduction<'a> {
    pub reducer: &'a dyn Packed,
    /// `identity`, `single` and `combine`.
    pub methods: [Callee; 3],
    pub output_bytes: usize,
    /// If a scan need not pass the rest of the output on.
    pub combined_bytes: Option<usize>,
    pub target: Target<'a>,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Nowhere,
    /// Takes the bytes of the blocks' results, to fold them.
    Host(&'a dyn Fn(&[u8]) -> Result<()>),
    View(Raw<'a>),
}

impl<'a> Target<'a> {
    pub fn view(self) -> Option<Raw<'a>> {
        if let Self::View(view) = self { Some(view) } else { None }
    }
}

/// Refuses too many parameters before any time goes into their source.
fn generate(plan: &Plan<'_>) -> Result<Generated> {
    pack(&mut Packer::new(), plan, Addresses::default())?;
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
    let target = program.target();
    if plan.is_idle() {
        return Ok(());
    }
    if let Some(rehearsal) = launch.space.rehearsal() {
        if !stream.device().has_loaded(&plan.key()) {
            rehearsal.note(plan.key(), generate(&plan)?);
        }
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
    let prepared = Prepared::new(plan, stream)?;
    let mailbox = matches!(target, Target::Host(_))
        .then(|| Mailbox::new(stream, plan.output_bytes(), plan.mailed_values()))
        .transpose()?;

    let views = plan.launch.operands.iter().flat_map(Operand::views);
    let views = views.chain(target.view().map(|view| (view, Access::Write)));
    let mut touches: SmallVec<Touch<'_>, 8> =
        views.filter_map(|(view, access)| view.origin.touch(access)).collect();
    touches.extend(prepared.touches());

    let mailbox_address = mailbox.as_ref().map_or(0, |mailbox| mailbox.address() as usize);
    let mut packer = Packer::new();
    let parameters = pack(
        &mut packer,
        plan,
        Addresses { mailbox: mailbox_address, ..prepared.addresses(target) },
    )?;

    accept();
    // SAFETY: the launch was checked, and `touches` lists all memory but the mailbox, which is
    // kept until the kernel has written it.
    let submit =
        || prepared.tasks(parameters).try_for_each(|task| unsafe { stream.submit(task, &touches) });
    stream.profiled(|| plan.launch.site.name(), submit)?;
    Ok(mailbox)
}

/// The same launch for a graph, or `None` if it has nothing to do.
pub fn prepare_standing(
    launch: &Launch<'_>,
    program: &Program<'_>,
    stream: &Arc<Stream>,
) -> Result<Option<Standing>> {
    let plan = Plan::new(launch, program, stream.device().properties());
    let prepare = || Standing::new(&plan, stream).map_err(|error| launch.blame(error));
    (!plan.is_idle()).then(prepare).transpose()
}
