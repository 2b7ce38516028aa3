//! The bytes of a kernel's parameters, in the order in which [`entry`](super::entry) declares them.

use smallvec::SmallVec;

use super::{
    Pattern,
    plan::{Plan, Skeleton, TICKET_BYTES},
};
use crate::{
    error::{Error, ErrorKind, Result},
    parallel::operand::{Mode, Operand, Packed},
    view::Raw,
};

/// What every CUDA and HIP device takes.
const MOST_BYTES: usize = 4096;

type Bytes = SmallVec<[u8; 512]>;

#[derive(Default)]
struct Packer(Bytes);

impl Packer {
    fn leaf(&mut self, bits: u128, bytes: usize) {
        self.0.resize(self.0.len().next_multiple_of(bytes), 0);
        self.0.extend_from_slice(&bits.to_le_bytes()[..bytes]);
    }

    fn words(&mut self, words: impl IntoIterator<Item = usize>) {
        self.0.resize(self.0.len().next_multiple_of(size_of::<usize>()), 0);
        words.into_iter().for_each(|word| self.0.extend_from_slice(&word.to_le_bytes()));
    }

    fn value(&mut self, value: &dyn Packed) {
        value.pack(&mut |bits, bytes| self.leaf(bits, bytes));
    }

    fn view(&mut self, view: &Raw<'_>) {
        self.words([view.data as usize]);
        for axes in [view.extents, view.strides] {
            // A C++ array cannot be empty.
            self.words(axes.iter().copied().chain(axes.is_empty().then_some(0)));
        }
        self.words([view.origin.label().as_ptr() as usize]);
    }
}

pub fn pack(
    plan: &Plan<'_>,
    control: [usize; 3],
    [scratch, result, mailbox]: [usize; 3],
) -> Result<Bytes> {
    let (mut packer, launch) = (Packer::default(), plan.launch);
    packer.words(control);
    match &plan.skeleton {
        Skeleton::Tiles(tiling) => packer.words(tiling.pack()),
        Skeleton::Line(tree) => packer.words([launch.bounds.start[0], tree.count, tree.rows]),
        Skeleton::Scan { .. } => packer.words([
            launch.bounds.start[0],
            launch.count,
            scratch,
            scratch + TICKET_BYTES,
            result,
        ]),
    }
    if plan.program.pattern == Pattern::Reduce {
        packer.words([scratch, result, mailbox]);
    }

    for operand in launch.operands {
        operand.views().for_each(|(view, _)| packer.view(&view));
        match operand {
            Operand::Value { value, .. } => packer.value(*value),
            Operand::View(_, Mode::Tiles(extents)) => packer.words(extents.iter().copied()),
            Operand::View(..) => {}
        }
    }
    plan.program.reduction.iter().for_each(|reduction| packer.value(reduction.reducer));

    if packer.0.len() > MOST_BYTES {
        let message = format!(
            "its captures take {} bytes, and a GPU takes {MOST_BYTES}; put large arrays in a view",
            packer.0.len()
        );
        return Err(Error::unplaced(ErrorKind::TooLarge, message));
    }
    Ok(packer.0)
}
