//! The choices that shape a kernel's source and grid.

use smallvec::SmallVec;

use super::{
    Pattern, Program, Reduction, Target,
    league::{self, League},
    tiling::Tiling,
};
use crate::{
    parallel::{
        launch::Launch,
        operand::{Mode, Operand},
        tree::{MOST_BLOCKS, Tree},
    },
    space::{BLOCK_THREADS, Grid, KernelKey, Mailbox, Properties},
    view::Raw,
};

/// Shared memory that a block may spend on private copies of accumulated views.
const BIN_BYTES: usize = 16 << 10;
/// Blocks that one multiprocessor holds at once.
const RESIDENT_BLOCKS: usize = 8;

/// The loop of `kernels/` that calls the body.
#[allow(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub enum Skeleton {
    Tiles(Tiling),
    /// A reduction over one axis.
    Line(Tree),
    Teams(League),
    Scan {
        items: usize,
    },
}

pub struct Plan<'a> {
    pub launch: &'a Launch<'a>,
    pub program: &'a Program<'a>,
    pub skeleton: Skeleton,
    pub blocks: usize,
    /// For each operand, the elements of shared memory that a block accumulates it in, or zero.
    pub bins: SmallVec<usize, 8>,
}

impl<'a> Plan<'a> {
    pub fn new(launch: &'a Launch<'a>, program: &'a Program<'a>, device: &Properties) -> Self {
        let (skeleton, blocks) = match (program.pattern, &program.reduction) {
            (pattern, _) if let Some(threads) = launch.bounds.team_threads => {
                let league = League::of(launch, threads, pattern, device);
                let blocks = league.blocks;
                (Skeleton::Teams(league), blocks)
            }
            (Pattern::Scan, Some(reduction)) => {
                // The combined part is in shared memory, and the rest in registers.
                let combined = reduction.combined_bytes.unwrap_or(0);
                let items =
                    scan_items(launch.count, combined.max(reduction.output_bytes - combined));
                (Skeleton::Scan { items }, launch.count.div_ceil(items * BLOCK_THREADS))
            }
            (Pattern::Reduce, _) if launch.bounds.rank == 1 => {
                let tree = Tree::over(launch.count);
                (Skeleton::Line(tree), tree.blocks())
            }
            (pattern, _) => {
                let tiling = Tiling::of(launch);
                let blocks = tiling.total.min(if pattern == Pattern::Reduce {
                    MOST_BLOCKS
                } else {
                    device.max_blocks
                });
                (Skeleton::Tiles(tiling), blocks)
            }
        };

        let mut plan =
            Self { launch, program, skeleton, blocks: blocks.max(1), bins: SmallVec::new() };
        plan.choose_bins(device);
        plan
    }

    /// A private copy pays if a block adds to it about as often as it has elements.
    fn choose_bins(&mut self, device: &Properties) {
        let pattern = self.program.pattern;
        let blocks = if pattern == Pattern::For {
            self.blocks.min(RESIDENT_BLOCKS * device.multiprocessors)
        } else {
            self.blocks
        };
        let mut budget = if pattern == Pattern::Scan || self.league().is_some() {
            0
        } else {
            BIN_BYTES - self.output_bytes()
        };

        for operand in self.launch.operands {
            let bins = match operand {
                Operand::View(view, Mode::Accumulate(_))
                    if view.is_dense() && view.len() <= 4 * self.launch.count / blocks =>
                {
                    let bins = view.len().next_power_of_two().max(BLOCK_THREADS);
                    budget.checked_sub(bins * view.element_bytes).map_or(0, |left| {
                        (budget, self.blocks) = (left, blocks);
                        bins
                    })
                }
                _ => 0,
            };
            self.bins.push(bins);
        }
    }

    /// Whether it has no index and no result.
    pub fn is_idle(&self) -> bool {
        self.launch.count == 0 && matches!(self.program.target(), Target::Nowhere)
    }

    /// Whether launching it is likely to take longer than running it.
    pub fn is_small(&self) -> bool {
        self.launch.count <= 1 << 17
            && self.program.pattern != Pattern::Scan
            && self.league().is_none()
    }

    pub fn league(&self) -> Option<&League> {
        if let Skeleton::Teams(league) = &self.skeleton { Some(league) } else { None }
    }

    pub fn grid(&self) -> Grid {
        let (threads, shared_bytes) = self
            .league()
            .map_or((BLOCK_THREADS, 0), |league| (league.block_threads, league.shared_bytes));
        Grid {
            blocks: [self.blocks as u32, 1, 1],
            threads: [threads as u32, 1, 1],
            shared_bytes: shared_bytes as u32,
        }
    }

    pub fn output_bytes(&self) -> usize {
        self.program.reduction.as_ref().map_or(0, |reduction| reduction.output_bytes)
    }

    /// The host folds the results of a few blocks sooner than the last of them could.
    pub fn mailed_values(&self) -> usize {
        const MOST_MAILED_BYTES: usize = 1024;

        match &self.program.reduction {
            Some(Reduction { target: Target::Host(_), .. })
                if self.blocks * self.output_bytes() <= MOST_MAILED_BYTES =>
            {
                self.blocks
            }
            Some(Reduction { target: Target::Host(_), .. }) => 1,
            _ => 0,
        }
    }

    pub fn scratch_bytes(&self) -> usize {
        match self.program.pattern {
            _ if self.blocks == 1 => 0,
            Pattern::For => 0,
            Pattern::Reduce if self.mailed_values() > 1 => 0,
            Pattern::Reduce => self.blocks * self.output_bytes(),
            Pattern::Scan => {
                TICKET_BYTES
                    + self.blocks
                        * Mailbox::tagged_bytes(self.output_bytes())
                            .next_multiple_of(TILE_STATE_ALIGNMENT)
            }
        }
    }

    pub fn key(&self) -> KernelKey {
        let mut key = KernelKey::new();
        key.extend([std::ptr::from_ref(self.launch.site) as usize, self.is_small().into()]);
        key.extend(self.program.bodies.iter().map(|body| body.describe as usize));
        key.extend(
            self.program
                .reduction
                .iter()
                .flat_map(|reduction| reduction.methods)
                .map(|method| method.function() as usize),
        );
        key.push(self.program.stages.len());
        for stage in self.program.stages {
            key.extend([std::ptr::from_ref(stage.site) as usize, stage.body.describe as usize]);
        }
        match &self.skeleton {
            Skeleton::Tiles(tiling) => key.extend(tiling.choices()),
            Skeleton::Line(_) => {}
            Skeleton::Teams(league) => {
                key.extend([
                    league.team_threads,
                    league.has_rounds.into(),
                    self.launch.bounds.resident_teams,
                ]);
                for (operand, place) in self.launch.operands.iter().zip(&league.places) {
                    let (Operand::Scratch(scratch), Some(place)) = (operand, place) else {
                        continue;
                    };
                    key.push(place.is_shared.into());
                    key.extend(
                        scratch
                            .extents
                            .iter()
                            .map(|extent| if league::is_fixed(scratch) { *extent } else { 0 }),
                    );
                }
            }
            Skeleton::Scan { items } => key.push(*items),
        }
        for (operand, bins) in self.launch.operands.iter().zip(&self.bins) {
            match operand {
                Operand::View(_, mode) => key.extend([mode_number(*mode), *bins]),
                Operand::Repeated(first, mode) => key.extend([!mode_number(*mode), *first]),
                _ => {}
            }
            key.extend(operand.views().map(|(view, _)| unit_axis(&view) as usize));
        }
        key
    }
}

/// A scan's ticket counter has a cache line to itself, before the tiles' states.
pub const TICKET_BYTES: usize = 128;
const TILE_STATE_ALIGNMENT: usize = 32;

/// The items of each thread: an odd number, and as many as shared memory holds unless that leaves few
/// tiles. Each tile more makes the last one look back further.
fn scan_items(count: usize, value_bytes: usize) -> usize {
    const FEW_TILES: usize = 32;
    const TILE_BYTES: usize = 44 << 10;
    const MOST_ITEMS: usize = 43;
    const FEW_ITEMS: usize = 7;

    let most = (TILE_BYTES / BLOCK_THREADS / value_bytes).clamp(1, MOST_ITEMS);
    (if count >= FEW_TILES * most * BLOCK_THREADS { most } else { most.min(FEW_ITEMS) } - 1) | 1
}

/// The axis whose stride is one, or -1.
pub fn unit_axis(view: &Raw<'_>) -> isize {
    let unit_axes = (0..view.extents.len()).filter(|&axis| view.strides[axis] == 1);
    unit_axes.max_by_key(|&axis| view.extents[axis] > 1).map_or(-1, |axis| axis as isize)
}

fn mode_number(mode: Mode<'_>) -> usize {
    match mode {
        Mode::Read => 0,
        Mode::Each => 1,
        Mode::Overwrite => 2,
        Mode::Rows => 3,
        Mode::Tiles(_) => 4,
        Mode::Segments(..) => 5,
        Mode::Permuted(_) => 6,
        Mode::Accumulate(_) => 7,
        Mode::Atomic => 8,
        Mode::Shared => 9,
        Mode::Whole => 10,
    }
}
