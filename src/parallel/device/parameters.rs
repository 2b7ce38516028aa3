//! The bytes of a kernel's parameters, in the order in which [`entry`](super::entry) declares them.

use std::mem::MaybeUninit;

use super::{
    Pattern,
    plan::{Plan, Skeleton, TICKET_BYTES},
};
use crate::{
    error::{Error, ErrorKind, Result},
    parallel::{
        operand::{Mode, Operand, Packed, ScratchSpace},
        policy::Bounds,
    },
    space::CONTROL_WORDS,
    view::Raw,
};

/// What every CUDA and HIP device takes.
const MOST_BYTES: usize = 4096;

/// Bytes past the limit are only counted.
pub struct Packer {
    buffer: [MaybeUninit<u8>; MOST_BYTES],
    length: usize,
}

impl Packer {
    pub fn new() -> Self {
        Self { buffer: [MaybeUninit::uninit(); _], length: 0 }
    }

    /// Appends bytes at their natural alignment, with zeros before them.
    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: [u8; N]) {
        let start = self.length.next_multiple_of(N);
        if start + N <= MOST_BYTES {
            self.buffer[self.length..][..N].write_copy_of_slice(&[0; N]);
            self.buffer[start..][..N].write_copy_of_slice(&bytes);
        }
        self.length = start + N;
    }

    fn leaf(&mut self, bits: u128, bytes: usize) {
        match bytes {
            1 => self.push((bits as u8).to_le_bytes()),
            2 => self.push((bits as u16).to_le_bytes()),
            4 => self.push((bits as u32).to_le_bytes()),
            8 => self.push((bits as u64).to_le_bytes()),
            _ => self.push(bits.to_le_bytes()),
        }
    }

    #[inline(always)]
    fn words(&mut self, words: impl IntoIterator<Item = usize>) {
        words.into_iter().for_each(|word| self.push(word.to_le_bytes()));
    }

    fn value(&mut self, value: &dyn Packed) {
        value.pack(&mut |bits, bytes| self.leaf(bits, bytes));
    }

    fn axes(&mut self, axes: &[usize]) {
        // A C++ array cannot be empty.
        self.words(axes.iter().copied().chain(axes.is_empty().then_some(0)));
    }

    fn scratch(&mut self, scratch: &ScratchSpace<'_>, offset: usize) {
        self.axes(scratch.extents);
        self.words([offset]);
    }

    #[inline(always)]
    fn operand(&mut self, operand: &Operand<'_>, scratch_offset: usize) {
        operand.views().for_each(|(view, _)| self.view(&view));
        match operand {
            Operand::Value { value, .. } => self.value(*value),
            Operand::View(_, Mode::Tiles(extents)) => self.words(extents.iter().copied()),
            Operand::View(..) | Operand::Repeated(..) | Operand::Assembly { .. } => {}
            Operand::Scratch(scratch) => self.scratch(scratch, scratch_offset),
        }
    }

    fn view(&mut self, view: &Raw<'_>) {
        self.words([view.data as usize]);
        self.axes(view.extents);
        self.axes(view.strides);
        self.words([view.origin.label().as_ptr() as usize]);
    }
}

/// Device memory that is no view's; zero where there is none.
#[derive(Default)]
pub struct Addresses {
    pub scratch: usize,
    pub team_scratch: usize,
    pub result: usize,
    pub mailbox: usize,
    /// In place of the stream's counter.
    pub counter: usize,
    /// In place of a reduction's scratch.
    pub posts: usize,
}

/// With any padding before it.
pub fn most_bytes(operand: &Operand<'_>) -> usize {
    let mut packer = Packer::new();
    packer.operand(operand, 0);
    packer.length.next_multiple_of(16) + 16
}

pub fn pack<'a>(
    packer: &'a mut Packer,
    plan: &Plan<'_>,
    addresses: Addresses,
) -> Result<&'a mut [u8]> {
    let Addresses { scratch, team_scratch, result, mailbox, counter, posts } = addresses;
    let launch = plan.launch;
    packer.words([0; CONTROL_WORDS]);
    match &plan.skeleton {
        Skeleton::Tiles(tiling) => packer.words(tiling.pack()),
        Skeleton::Line(tree) => packer.words([launch.bounds.start[0], tree.count, tree.rows]),
        Skeleton::Teams(league) => {
            let Bounds { rank, start, extents, .. } = launch.bounds;
            packer.words(
                start[..rank]
                    .iter()
                    .chain(&extents[..rank])
                    .copied()
                    .chain([team_scratch, league.large_bytes]),
            );
        }
        Skeleton::Scan { .. } => packer.words([
            launch.bounds.start[0],
            launch.count,
            scratch,
            scratch + TICKET_BYTES,
            result,
        ]),
    }
    if plan.program.pattern == Pattern::Reduce {
        packer.words([scratch, result, mailbox, counter, posts]);
    }

    for (number, operand) in launch.operands.iter().enumerate() {
        let place = plan.league().and_then(|league| league.places[number]);
        packer.operand(operand, place.map_or(0, |place| place.offset));
    }
    plan.program.reduction.iter().for_each(|reduction| packer.value(reduction.reducer));

    if packer.length > MOST_BYTES {
        let message = format!(
            "its captures take {} bytes, and a GPU takes {MOST_BYTES}; put large arrays in a view",
            packer.length
        );
        return Err(Error::unplaced(ErrorKind::TooLarge, message));
    }
    // SAFETY: within the limit, every byte up to the length has been written.
    Ok(unsafe { packer.buffer[..packer.length].assume_init_mut() })
}
