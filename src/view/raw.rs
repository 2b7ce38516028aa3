//! A view with its element type and rank erased, for code that should be compiled only once.

use super::{Storage, ViewBase, layout};
use crate::{
    error::{Error, ErrorKind, Result},
    kernel::{Element, Ty},
    space::{Access, Allocation, Binding, Residence, Space, Touch},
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

    /// `None` unless it is a graph's handle.
    pub(crate) fn binding(self) -> Option<Binding> {
        if let Self::Allocation(allocation) = self { allocation.binding() } else { None }
    }

    /// Refuses to write through the handle of a buffer that its graph may only read.
    pub(crate) fn check_access(self, access: Access) -> Result<()> {
        if access == Access::Write && self.binding().is_some_and(|binding| !binding.is_writable) {
            let message =
                format!("view {:?} was bound to its graph for reading only", self.label());
            return Err(Error::unplaced(ErrorKind::Graph, message));
        }
        Ok(())
    }

    /// Refuses memory that is not where a kernel on `space` wants it.
    pub(crate) fn check_residence(self, wanted: Residence<'_>, space: &Space) -> Result<()> {
        let (label, residence) = (self.label(), self.residence());
        let (kind, problem) = match (residence, wanted) {
            _ if residence == wanted => return Ok(()),
            (Residence::Graph(_), Residence::Graph(_)) => {
                (ErrorKind::Graph, "is a handle of another graph".to_owned())
            }
            (Residence::Graph(_), _) => (
                ErrorKind::Graph,
                "is a graph's handle; ask the built graph for its elements".to_owned(),
            ),
            (_, Residence::Graph(_)) => {
                (ErrorKind::Graph, "is not in this graph; `bind` it, and use the handle".to_owned())
            }
            _ => (
                ErrorKind::SpaceMismatch,
                format!(
                    "is in {residence}, which a kernel on {space} cannot reach; `deep_copy` it there first"
                ),
            ),
        };
        Err(Error::unplaced(kind, format!("view {label:?} {problem}")))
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

    pub fn is_same(&self, other: &Raw<'_>) -> bool {
        let identity = |view: &Raw<'_>| (view.data, view.origin.label().as_ptr());
        identity(self) == identity(other)
            && self.extents == other.extents
            && self.strides == other.strides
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
