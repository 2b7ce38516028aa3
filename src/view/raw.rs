//! A view with its element type and rank erased, for code that should be compiled only once.

use super::{Storage, ViewBase, layout};
use crate::{
    kernel::{Element, Ty},
    space::{Access, Allocation, Residence, Space, Touch},
};

/// Where a view's elements came from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Allocation(&'a Allocation),
    /// The user's own slice, with its label.
    Slice(&'a str),
}

impl<'a> Origin<'a> {
    pub fn label(self) -> &'a str {
        match self {
            Self::Allocation(allocation) => allocation.label(),
            Self::Slice(label) => label,
        }
    }

    /// Where the library fills and copies these elements.
    pub(crate) fn space(self) -> Space {
        match self {
            Self::Allocation(allocation) => allocation.space().clone(),
            Self::Slice(_) => Space::threads(),
        }
    }

    pub(crate) fn residence(self) -> Residence<'a> {
        match self {
            Self::Allocation(allocation) => allocation.space().residence(),
            Self::Slice(_) => Residence::Host,
        }
    }

    /// `None` for memory that no GPU can reach.
    pub(crate) fn touch(self, access: Access) -> Option<Touch<'a>> {
        match self {
            Self::Allocation(allocation) => allocation.touch(access),
            Self::Slice(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub data: *mut u8,
    pub extents: &'a [usize],
    pub strides: &'a [usize],
    pub element_bytes: usize,
    pub element: fn() -> Ty,
    pub origin: Origin<'a>,
}

impl Raw<'_> {
    pub fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// Whether its elements fill one stretch of memory, in any order.
    pub fn is_dense(&self) -> bool {
        layout::span(self.extents, self.strides) == Some(self.len())
    }

    /// Whether a stride of one would do for this axis.
    pub fn is_unit(&self, axis: usize) -> bool {
        self.strides[axis] == 1 || self.extents[axis] <= 1
    }
}

impl<S: Storage, T: Element, const R: usize, M> ViewBase<S, T, R, M> {
    pub(crate) fn raw(&self) -> Raw<'_> {
        Raw {
            data: self.data.cast(),
            extents: &self.layout.extents,
            strides: &self.layout.strides,
            element_bytes: size_of::<T>(),
            element: T::ty,
            origin: self.origin(),
        }
    }
}
