//! Access modes: how a launch shares a view out among its indices.
//!
//! A safe kernel never gets a view that it can both index freely and write plainly. That is what
//! rules out data races.

mod accumulate;
mod anchor;
mod assembly;
mod atomic;
mod capture;
mod each;
mod handle;
mod pieces;
mod scratch;
mod shared;
mod tables;
mod whole;

pub use accumulate::{
    Accumulate, AccumulateMax, AccumulateMin, Accumulator, Maximiser, Minimiser, accumulate,
    accumulate_max, accumulate_min,
};
pub use anchor::{anchor, anchored};
pub use assembly::{Assemble, Assembly};
pub(crate) use assembly::{assembled, nested};
pub use atomic::{Atomic, AtomicNumber, Atomically, atomic};
pub use capture::{AsView, Capture, Copied, Proven, Read, capture};
pub use each::{Each, Overwrite, Permuted, each, overwrite, permuted};
pub use handle::{Reader, Writer};
pub use pieces::{Rows, Segmented, Tiles, chunks, rows, segments, tiles};
pub use scratch::{Scratch, large_scratch, scratch};
pub use shared::{Scatter, Scatterer, Unchecked, UncheckedWriter, scatter, unchecked};
pub use tables::{Permutation, Segments};
pub use whole::whole;

/// The twins of the methods that kernels call on their items.
pub mod methods {
    pub use super::{
        accumulate::{AccumulatorMethods, MaximiserMethods, MinimiserMethods},
        atomic::AtomicMethods,
        handle::{ReaderMethods, ShapeMethods, WriterMethods},
        shared::{ScattererMethods, UncheckedMethods},
    };
}
