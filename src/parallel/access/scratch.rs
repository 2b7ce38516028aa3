//! The modes that give each team an array of its own, which no view holds.

use std::marker::PhantomData;

use super::{Writer, handle::Cells};
use crate::{
    kernel::Element,
    parallel::{
        Worker,
        operand::{Argument, Operand, Operands, ScratchSpace},
    },
    space::SCRATCH_LABEL,
    view::Layout,
};

/// The mode of [`scratch`] and [`large_scratch`].
pub struct Scratch<'a, T, const R: usize> {
    layout: Layout<R>,
    may_be_shared: bool,
    elements: PhantomData<&'a mut T>,
}

/// Gives each team an array of zeros, in a GPU's shared memory if there is room.
pub fn scratch<'a, T: Element, const R: usize>(extents: [usize; R]) -> Scratch<'a, T, R> {
    const {
        assert!(
            size_of::<T>() > 0 && align_of::<T>() <= ScratchSpace::ALIGNMENT,
            "scratch holds elements with an alignment of at most 16"
        )
    };
    Scratch { layout: Layout::row_major(extents), may_be_shared: true, elements: PhantomData }
}

/// Like [`scratch`], but always in a GPU's main memory, which leaves room for more teams at once.
pub fn large_scratch<'a, T: Element, const R: usize>(extents: [usize; R]) -> Scratch<'a, T, R> {
    Scratch { may_be_shared: false, ..scratch(extents) }
}

// SAFETY: each worker has a buffer of its own, and runs one index at a time.
unsafe impl<'v, const R: usize, T: Element, const K: usize> Argument<R> for Scratch<'v, T, K> {
    type Item = Writer<'v, T, K>;
    type Cursor = Cells<'v, T, K>;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        let Self { layout, may_be_shared, .. } = self;
        operands.push(Operand::Scratch(ScratchSpace {
            extents: &layout.extents,
            element: T::ty,
            element_bytes: size_of::<T>(),
            may_be_shared: *may_be_shared,
        }));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
        let data = worker
            .buffer_for(self.layout.extents.as_ptr().cast_mut())
            .expect("a worker has a buffer for all scratch");
        Cells {
            data: data.cast(),
            layout: Layout::row_major(self.layout.extents),
            label: SCRATCH_LABEL,
        }
    }

    #[inline(always)]
    unsafe fn item(cells: &Self::Cursor, _: [usize; R]) -> Self::Item {
        // SAFETY: the buffer has this many elements, and zero bytes are a valid one.
        unsafe { cells.data.write_bytes(0, cells.layout.len()) };
        Writer(*cells, PhantomData)
    }
}
