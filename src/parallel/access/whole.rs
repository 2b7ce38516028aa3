//! The mode through which `single!` hands its one index all of a view.

use std::marker::PhantomData;

use super::{Writer, handle::Cells};
use crate::{
    kernel::Element,
    parallel::{
        Worker,
        operand::{Argument, Mode, Operand, Operands},
    },
    view::ViewMut,
};

pub struct Whole<'a, T, const R: usize>(ViewMut<'a, T, R>);

pub fn whole<'a, T: Element, const R: usize>(
    view: impl Into<ViewMut<'a, T, R>>,
) -> Whole<'a, T, R> {
    Whole(view.into())
}

// SAFETY: the launch has checked that its range has at most one index.
unsafe impl<'v, T: Element, const R: usize> Argument<1> for Whole<'v, T, R> {
    type Item = Writer<'v, T, R>;
    type Cursor = Cells<'v, T, R>;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::View(self.0.raw(), Mode::Whole));
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) -> Self::Cursor {
        Cells::writing::<UNIT>(&self.0)
    }

    #[inline(always)]
    unsafe fn item(cells: &Self::Cursor, _: [usize; 1]) -> Self::Item {
        Writer(*cells, PhantomData)
    }
}
