//! How a league of teams and their scratch are laid out on a GPU.

use smallvec::SmallVec;

use super::Pattern;
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::Needs,
    parallel::{
        launch::Launch,
        operand::{Operand, ScratchSpace},
        tree::MOST_BLOCKS,
    },
    space::{BLOCK_THREADS, Properties},
};

/// Shared memory that is kept back for a kernel's own use.
const RESERVED_SHARED_BYTES: usize = 16 << 10;
/// All teams that run at a time have this much scratch in device memory, unless one needs more.
const LARGE_SCRATCH_BYTES: usize = 1 << 30;

const NARROWEST_WARP: usize = 32;

#[derive(Clone, Copy)]
pub struct Place {
    pub is_shared: bool,
    pub offset: usize,
}

pub struct League {
    /// As asked for; a block has whole warps.
    pub team_threads: usize,
    pub block_threads: usize,
    pub blocks: usize,
    /// Whether a block runs several teams. The loop for that costs a kernel with tiles registers.
    pub has_rounds: bool,
    /// For each operand that is scratch.
    pub places: SmallVec<Option<Place>, 8>,
    /// For each block.
    pub shared_bytes: usize,
    pub large_bytes: usize,
}

impl League {
    pub fn of(
        launch: &Launch<'_>,
        fixed_threads: usize,
        pattern: Pattern,
        device: &Properties,
    ) -> Self {
        let (mut shared_bytes, mut large_bytes) = (0, 0);
        let mut place = |scratch: &ScratchSpace<'_>| {
            let bytes = scratch.bytes().next_multiple_of(ScratchSpace::ALIGNMENT);
            let is_shared = scratch.may_be_shared
                && shared_bytes + bytes + RESERVED_SHARED_BYTES <= device.shared_bytes;
            let used = if is_shared { &mut shared_bytes } else { &mut large_bytes };
            Place { is_shared, offset: std::mem::replace(used, *used + bytes) }
        };
        let places =
            launch
                .operands
                .iter()
                .map(|operand| {
                    if let Operand::Scratch(scratch) = operand {
                        Some(place(scratch))
                    } else {
                        None
                    }
                })
                .collect();

        // A few teams can fill the GPU only by being large.
        let automatic = if launch.count < 2 * device.multiprocessors {
            2 * BLOCK_THREADS
        } else {
            BLOCK_THREADS
        };
        let team_threads = if fixed_threads == 0 { automatic } else { fixed_threads };
        let block_threads = team_threads.next_multiple_of(device.warp_width);

        let mut most_blocks = if pattern == Pattern::Reduce {
            MOST_BLOCKS
        } else {
            device.max_blocks * BLOCK_THREADS / block_threads.max(BLOCK_THREADS)
        };
        if let Some(fitting) = LARGE_SCRATCH_BYTES.checked_div(large_bytes) {
            most_blocks = most_blocks.min(fitting).min(8 * device.multiprocessors);
        }
        let blocks = launch.count.min(most_blocks).max(1);
        Self {
            team_threads,
            block_threads,
            blocks,
            has_rounds: blocks != launch.count,
            places,
            shared_bytes,
            large_bytes,
        }
    }

    /// The macros that `kernels/team.hpp` is compiled with, and the bytes of all workspaces.
    pub fn settings(&self, needs: &Needs, pattern: Pattern) -> (String, usize) {
        let &Needs { team_bytes, buffer_bytes, bytes_per_warp, has_partial_tiles, .. } = needs;
        // Without the loop NVRTC gives a sparse product half as many registers again, which slows it.
        let is_plain = needs.headers.is_empty() && self.shared_bytes == 0;
        let macros = [
            ("THREADS", self.team_threads),
            ("TEAM_ROUNDS", (self.has_rounds || is_plain).into()),
            ("TEAMS_REDUCE", (pattern == Pattern::Reduce).into()),
            ("TEAM_WORKSPACE", team_bytes),
            ("TEAM_BUFFER", buffer_bytes),
            ("WARP_WORKSPACE", bytes_per_warp),
            ("PARTIAL_TILES", has_partial_tiles.into()),
        ];
        let macros = macros.map(|(name, value)| format!("#define SOKKO_{name} {value}\n")).concat();
        (
            macros,
            team_bytes
                + 2 * buffer_bytes
                + self.team_threads.div_ceil(NARROWEST_WARP) * bytes_per_warp,
        )
    }
}

/// A block's dynamic shared memory.
pub fn shared_bytes(
    scratch: u32,
    workspace: usize,
    pattern: Pattern,
    device: &Properties,
) -> Result<u32> {
    /// For what the warps of a block show each other, if the league has no result to fold.
    const LEAST_RESERVED_BYTES: usize = 4 << 10;

    let reserved =
        if pattern == Pattern::Reduce { RESERVED_SHARED_BYTES } else { LEAST_RESERVED_BYTES };
    let most = device.shared_bytes - reserved;
    if scratch as usize + workspace > most {
        let message = format!(
            "its tiles need {workspace} bytes of shared memory and its scratch {scratch}, but this GPU has {most}; \
             use smaller tiles, or `large_scratch`"
        );
        return Err(Error::unplaced(ErrorKind::TooLarge, message));
    }
    Ok(scratch + workspace as u32)
}

/// Whether a kernel is compiled for these extents. Few programs use many different powers of two.
pub fn is_fixed(scratch: &ScratchSpace<'_>) -> bool {
    scratch.extents.iter().all(|extent| extent.is_power_of_two())
}
