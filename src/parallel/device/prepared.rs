//! A compiled kernel with its scratch memory, and the tasks that run it.

use std::sync::Arc;

use super::{
    Pattern, Target, generate, league,
    parameters::{Addresses, Packer, pack},
    plan::{Plan, Skeleton},
};
use crate::{
    error::{Error, ErrorKind, Result},
    space::{Access, Grid, Kernel, Lease, Mailbox, Memory, Stream, Task, Touch},
};

pub struct Prepared {
    kernel: Kernel,
    grid: Grid,
    scratch: Option<Lease>,
    /// How much of the scratch must be zero when the kernel starts.
    zeroed_bytes: usize,
    of_teams: Option<Lease>,
}

fn lease(stream: &Stream, bytes: usize, purpose: &str) -> Result<Option<Lease>> {
    (bytes > 0).then(|| stream.lease(Memory::Device, bytes, &|| purpose.to_owned())).transpose()
}

fn address(lease: &Option<Lease>) -> usize {
    lease.as_ref().map_or(0, |lease| lease.address() as usize)
}

fn written(lease: &Lease) -> Touch<'_> {
    Touch { lease, access: Access::Write, label: None }
}

impl Prepared {
    #[inline]
    pub fn new(plan: &Plan<'_>, stream: &Stream) -> Result<Self> {
        let device = stream.device().properties();
        if plan.blocks > device.max_blocks {
            return Err(Error::unplaced(
                ErrorKind::TooLarge,
                "the range is more than this GPU can scan in one launch",
            ));
        }
        let scratch_bytes = plan.scratch_bytes();
        let scratch = lease(stream, scratch_bytes, "a kernel's scratch space")?;
        let team_bytes = plan.league().map_or(0, |league| league.blocks * league.large_bytes);
        let of_teams = lease(stream, team_bytes, "the teams' scratch")?;

        let (kernel, mut grid) = (stream.kernel(&plan.key(), || generate(plan))?, plan.grid());
        grid.shared_bytes = league::shared_bytes(
            grid.shared_bytes,
            kernel.workspace_bytes,
            plan.program.pattern,
            device,
        )?;
        let zeroed_bytes =
            if matches!(plan.skeleton, Skeleton::Scan { .. }) { scratch_bytes } else { 0 };
        Ok(Self { kernel, grid, scratch, zeroed_bytes, of_teams })
    }

    pub fn addresses(&self, target: Target<'_>) -> Addresses {
        Addresses {
            scratch: address(&self.scratch),
            team_scratch: address(&self.of_teams),
            result: target.view().map_or(0, |view| view.data as usize),
            ..Addresses::default()
        }
    }

    pub fn touches(&self) -> impl Iterator<Item = Touch<'_>> {
        self.scratch.iter().chain(&self.of_teams).map(written)
    }

    pub fn tasks<'a>(&self, parameters: &'a mut [u8]) -> impl Iterator<Item = Task<'a>> + use<'a> {
        let zero = Task::Zero { to: address(&self.scratch) as _, bytes: self.zeroed_bytes };
        let launch = Task::Launch { kernel: self.kernel, grid: self.grid, parameters };
        (self.zeroed_bytes > 0).then_some(zero).into_iter().chain([launch])
    }
}

/// A launch that a graph runs again and again. It shares no memory of its own with other nodes.
pub struct Standing {
    prepared: Prepared,
    parameters: Vec<u8>,
    _counter_and_posts: Option<Lease>,
}

impl Standing {
    pub(super) fn new(plan: &Plan<'_>, stream: &Arc<Stream>) -> Result<Self> {
        /// Its cache line is then not one that the last block polls.
        const COUNTER_BYTES: usize = 128;

        let prepared = Prepared::new(plan, stream)?;
        let (mut addresses, mut own) = (prepared.addresses(plan.program.target()), None);
        if plan.program.pattern == Pattern::Reduce && prepared.scratch.is_some() {
            let has_posts = prepared.grid.blocks[0] <= prepared.grid.threads[0];
            let posts = if has_posts { plan.blocks } else { 0 };
            let bytes = COUNTER_BYTES + posts * Mailbox::tagged_bytes(plan.output_bytes());
            let lease = stream.lease(Memory::Device, bytes, &|| "a reduction's counter".into())?;
            // SAFETY: the task writes this lease alone.
            unsafe {
                stream.submit(Task::Zero { to: lease.address(), bytes }, &[written(&lease)])
            }?;

            addresses.counter = lease.address() as usize;
            addresses.posts = if has_posts { addresses.counter + COUNTER_BYTES } else { 0 };
            own = Some(lease);
        }
        let parameters = pack(&mut Packer::new(), plan, addresses)?.to_vec();
        Ok(Self { prepared, parameters, _counter_and_posts: own })
    }

    pub fn tasks(&mut self) -> impl Iterator<Item = Task<'_>> {
        self.prepared.tasks(&mut self.parameters)
    }
}
