//! Who owns a view's elements, and whether the host may index them.

use std::sync::Arc;

use super::Origin;
use crate::space::Allocation;

/// The storage of a view that owns its elements.
pub struct Owned(pub(super) Arc<Allocation>);

/// The storage of a view that borrows its elements.
#[derive(Clone, Copy)]
pub struct Shared<'a>(pub(crate) Origin<'a>);

/// The storage of a view that borrows its elements for writing.
pub struct Unique<'a>(pub(crate) Origin<'a>);

/// Marks a view whose elements may be on a GPU.
pub enum InSpace {}

/// Marks a view that the host can index. No GPU work on its elements is ever outstanding.
pub enum OnHost {}

mod sealed {
    pub trait Sealed {
        fn origin(&self) -> super::Origin<'_>;
    }
}

/// [`Owned`], [`Shared`] or [`Unique`].
pub trait Storage: sealed::Sealed {}

/// [`Owned`] or [`Unique`].
#[diagnostic::on_unimplemented(message = "this view is borrowed for reading only")]
pub trait StorageMut: Storage {}

impl sealed::Sealed for Owned {
    fn origin(&self) -> Origin<'_> {
        Origin::Allocation(&self.0)
    }
}

impl sealed::Sealed for Shared<'_> {
    fn origin(&self) -> Origin<'_> {
        self.0
    }
}

impl sealed::Sealed for Unique<'_> {
    fn origin(&self) -> Origin<'_> {
        self.0
    }
}

impl<S: sealed::Sealed> Storage for S {}
impl StorageMut for Owned {}
impl StorageMut for Unique<'_> {}
