//! Containers that kernels fill or read, on any space. Each is a few views, and kernel functions over those.

mod append;
mod bitset;
mod dynamic;
mod map;
mod offset;
mod table;

pub use append::{AppendBuffer, Appender};
pub use bitset::{BitReader, BitWriter, Bitset};
pub use dynamic::DynView;
#[cfg(feature = "npy")]
pub(crate) use dynamic::ranked;
pub use map::{
    HashMap, HashSet, MapAdder, MapInserter, MapReader, SetInserter, SetReader, summing,
};
pub use offset::{OffsetReader, OffsetView, SignedSubscript, signed};
pub use table::{HashKey, Insertion};

/// A container that all indices of a launch can change at once.
pub trait Container<'a> {
    /// The access mode.
    type Mode;

    #[doc(hidden)]
    fn mode(&'a mut self) -> Self::Mode;
}

/// Lets every index change the container.
pub fn concurrent<'a, C: Container<'a>>(container: &'a mut C) -> C::Mode {
    container.mode()
}
