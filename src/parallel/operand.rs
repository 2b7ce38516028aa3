//! The arguments of a launch: captures and access modes.

use smallvec::SmallVec;

use super::Worker;
use crate::{
    kernel::{LeafSink, Ty, Value},
    space::Access,
    view::{Layout, Raw, View},
};

/// An argument with its types erased.
pub enum Operand<'a> {
    Value {
        value: &'a dyn Packed,
        by_reference: bool,
    },
    View(Raw<'a>, Mode<'a>),
    Scratch(ScratchSpace<'a>),
    /// The view of an earlier operand, in a fused launch.
    Repeated(usize, Mode<'a>),
    /// A struct. The operands of its fields follow those of all arguments, in their order.
    Assembly {
        ty: fn() -> Ty,
        is_mode: bool,
    },
}

pub struct ScratchSpace<'a> {
    pub extents: &'a [usize],
    pub element: fn() -> Ty,
    pub element_bytes: usize,
    pub may_be_shared: bool,
}

impl ScratchSpace<'_> {
    pub const ALIGNMENT: usize = 16;

    pub fn bytes(&self) -> usize {
        self.extents.iter().fold(self.element_bytes, |bytes, extent| bytes.saturating_mul(*extent))
    }
}

pub type Operands<'a> = SmallVec<Operand<'a>, 8>;

/// How the indices of a launch contribute to a view. Its functions take so many elements that no one else uses.
pub struct Contribution {
    /// As in `cell` of `kernels/methods.hpp`.
    pub method: &'static str,
    /// Fills a private copy with the identity.
    pub clear: unsafe fn(*mut u8, usize),
    /// Contributes the elements at the second address to those at the first.
    pub merge: unsafe fn(*mut u8, *const u8, usize),
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Read,
    Each,
    Overwrite,
    Whole,
    Rows,
    Tiles(&'a [usize]),
    /// With the offsets, and the last of them.
    Segments(&'a View<usize, 1>, usize),
    Permuted(&'a View<usize, 1>),
    Accumulate(&'static Contribution),
    Atomic,
    /// Any index may write any element.
    Shared,
}

impl<'a> Mode<'a> {
    pub(super) fn access(self) -> Access {
        if matches!(self, Self::Read) { Access::Read } else { Access::Write }
    }

    /// The view that tells which elements an index owns.
    pub(super) fn table(self) -> Option<Raw<'a>> {
        match self {
            Self::Segments(table, _) | Self::Permuted(table) => Some(table.raw()),
            _ => None,
        }
    }
}

impl<'a> Operand<'a> {
    /// Its view, then its table.
    pub(super) fn views(&self) -> impl Iterator<Item = (Raw<'a>, Access)> + use<'a> {
        let (view, table) = match self {
            Self::View(view, mode) => (Some((*view, mode.access())), mode.table()),
            _ => (None, None),
        };
        view.into_iter().chain(table.map(|table| (table, Access::Read)))
    }
}

/// A [`Value`] behind a pointer.
pub trait Packed {
    fn ty(&self) -> Ty;
    fn array_length(&self) -> usize;
    fn boxed(&self) -> Box<dyn Packed>;
    fn pack(&self, out: &mut LeafSink<'_>);
}

impl<T: Value> Packed for T {
    fn ty(&self) -> Ty {
        T::ty()
    }

    fn array_length(&self) -> usize {
        T::LENGTH
    }

    fn boxed(&self) -> Box<dyn Packed> {
        Box::new(*self)
    }

    fn pack(&self, out: &mut LeafSink<'_>) {
        T::leaves(Some(self), out);
    }
}

/// The axis that has stride one in every view of a launch. A host loop is compiled for each case,
/// because only a stride that is known lets it use vector loads.
pub mod unit {
    pub const NONE: u8 = 0;
    pub const LAST: u8 = 1;
    pub const FIRST: u8 = 2;
}

impl<const R: usize> Layout<R> {
    #[inline(always)]
    pub(super) fn with_unit<const UNIT: u8>(mut self) -> Self {
        match (UNIT, &mut self.strides[..]) {
            (unit::LAST, [.., stride]) | (unit::FIRST, [stride, ..]) => *stride = 1,
            _ => {}
        }
        self
    }
}

/// What a launch over `R` axes takes. Several are nested as `(a, (b, ()))`.
///
/// # Safety
/// If the launch has checked what `declare` says, then `item` gives each index of the range only
/// what that index may touch. It borrows nothing but the origins of its views, since a graph keeps
/// it past its lifetime.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no access mode for a range with {R} axes",
    note = "pass a view to be written through `each`, `rows`, `accumulate` or another mode; name a view to be read inside the kernel"
)]
pub unsafe trait Argument<const R: usize>: Sync {
    const IS_LIST: bool = false;

    /// What the kernel gets.
    type Item;
    /// What a host loop keeps in registers.
    type Cursor;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>);

    /// The fields of any [`Operand::Assembly`] that `declare` gave.
    fn declare_parts<'a>(&'a self, _operands: &mut Operands<'a>) {}

    #[inline]
    fn declare_all<'a>(&'a self, operands: &mut Operands<'a>) {
        self.declare(operands);
        self.declare_parts(operands);
    }

    /// Called once the launch has passed its checks.
    fn accept(&self) {}

    fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor;

    /// # Safety
    /// The index is in the checked range, and no other item for it is alive.
    unsafe fn item(cursor: &Self::Cursor, index: [usize; R]) -> Self::Item;

    /// A strip is a run of indices along the fastest axis, from `first`. After this call
    /// the cursor serves that strip alone.
    #[inline(always)]
    fn open_strip(_cursor: &mut Self::Cursor, _first: [usize; R]) {}
}

// SAFETY: it gives nothing.
unsafe impl<const R: usize> Argument<R> for () {
    const IS_LIST: bool = true;

    type Item = ();
    type Cursor = ();

    fn declare<'a>(&'a self, _: &mut Operands<'a>) {}

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, _: &Worker) {}

    #[inline(always)]
    unsafe fn item((): &(), _: [usize; R]) {}
}

// SAFETY: each half keeps its own promise, and the borrow checker keeps the halves apart.
unsafe impl<const R: usize, First: Argument<R>, Rest: Argument<R>> Argument<R> for (First, Rest) {
    const IS_LIST: bool = true;

    type Item = (First::Item, Rest::Item);
    type Cursor = (First::Cursor, Rest::Cursor);

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        // A site numbers the operands by their places in the macro's input.
        const { assert!(!First::IS_LIST, "an access mode cannot be a tuple") };
        self.0.declare(operands);
        self.1.declare(operands);
    }

    fn declare_parts<'a>(&'a self, operands: &mut Operands<'a>) {
        self.0.declare_parts(operands);
        self.1.declare_parts(operands);
    }

    fn accept(&self) {
        self.0.accept();
        self.1.accept();
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
        (self.0.cursor::<UNIT>(worker), self.1.cursor::<UNIT>(worker))
    }

    #[inline(always)]
    unsafe fn item(cursor: &Self::Cursor, index: [usize; R]) -> Self::Item {
        // SAFETY: the caller's promise covers both.
        unsafe { (First::item(&cursor.0, index), Rest::item(&cursor.1, index)) }
    }

    #[inline(always)]
    fn open_strip(cursor: &mut Self::Cursor, first: [usize; R]) {
        First::open_strip(&mut cursor.0, first);
        Rest::open_strip(&mut cursor.1, first);
    }
}
