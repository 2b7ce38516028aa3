//! Write a kernel once, in safe Rust, and run it on the CPU's threads or on a GPU.
//!
//! ```
//! use sokko::prelude::*;
//!
//! let space = Space::best()?;
//! let x = View::from_slice(&space, "x", &[3.0, 4.0])?;
//! let squares: f64 = parallel_reduce!(space, 0..2, Sum, |i| x[i] * x[i])?;
//! assert_eq!(squares.sqrt(), 5.0);
//! # Ok::<(), sokko::Error>(())
//! ```
//!
//! These pages summarise each item. The book, which `cargo xtask book` builds, has the contracts.

// The book's checks learn from the warnings which items its snippets use.
#![cfg_attr(all_deprecated, deprecated)]

// The macros name this crate, and the library's own kernels use them.
extern crate self as sokko;

pub mod algorithms;
mod block;
pub mod containers;
mod copy;
mod dual_view;
mod error;
mod graph;
pub mod interop;
mod kernel;
#[cfg(feature = "mpi")]
pub mod mpi;
mod numerics;
mod parallel;
mod profile;
mod space;
mod team;
mod view;

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("sokko needs a 64-bit little-endian host, so that values mean the same on a GPU");

pub use sokko_macros::{
    Element, RadixKey, Value, function, kernel, parallel_for, parallel_reduce, parallel_scan,
    single,
};

// A glob, so that the derive takes the place of the macro that `#[kernel]` gives the trait.
pub use self::key_trait::*;
pub use crate::{
    block::{
        Arrangement, Bin, BitField, BlockRadixRank, BlockRadixSort, Blocked, Extractor, FixedBits,
        Holds, Ranks, Shift, Striped, Tile, WarpStriped, key::TiedZeros,
    },
    copy::deep_copy,
    dual_view::{DualMut, DualRef, DualView, Transfers},
    error::{Error, ErrorKind, Result},
    graph::{Bind, Diagram, ExecutableGraph, Graph, Handles, Lent, NativeHandles, Node},
    kernel::{Element, Float, Function, Number, Primitive, Value, ops},
    numerics::random::Random,
    parallel::{
        Policy,
        access::{
            Accumulate, AccumulateMax, AccumulateMin, Accumulator, Atomic, AtomicNumber,
            Atomically, Each, Maximiser, Minimiser, Overwrite, Permutation, Permuted, Reader, Rows,
            Scatter, Scatterer, Scratch, Segmented, Segments, Tiles, Unchecked, UncheckedWriter,
            Writer, accumulate, accumulate_max, accumulate_min, atomic, chunks, each,
            large_scratch, overwrite, permuted, rows, scatter, scratch, segments, tiles, unchecked,
        },
        reducers::{
            All, AllBits, Any, AnyBits, Location, Max, MaxLoc, Min, MinLoc, MinMax, MinMaxLoc,
            OddBits, Prefix, Product, Reducer, Sum,
        },
    },
    profile::{Region, region},
    space::{KernelSource, Space, Statistics},
    team::{
        Group, Level, OfLanes, OfThreads, OfWarps, Team, Teams, ThreadLevel, Warp, Warps, teams,
    },
    view::{
        AxisSlice, HostMut, HostRef, HostView, InSpace, Layout, OnHost, Owned, Rank, Shared,
        Slices, Step, Storage, StorageMut, Subscript, Unique, View, ViewBase, ViewMut, ViewRef,
        WriteOnly, step,
    },
};

mod key_trait {
    pub use crate::block::key::RadixKey;
}

/// What most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        All, AllBits, Any, AnyBits, BitField, BlockRadixRank, BlockRadixSort, Blocked, DualView,
        Element, ExecutableGraph, Extractor, Function, Graph, HostMut, HostRef, HostView, Layout,
        Max, MaxLoc, Min, MinLoc, MinMax, MinMaxLoc, Number, OddBits, Permutation, Product,
        RadixKey, Random, Reader, Reducer, Segments, Space, Striped, Sum, Team, Tile, Value, View,
        ViewMut, ViewRef, Warp, WarpStriped, Writer, accumulate, accumulate_max, accumulate_min,
        algorithms, atomic, chunks, deep_copy, each, function, large_scratch, overwrite,
        parallel_for, parallel_reduce, parallel_scan, permuted, rows, scatter, scratch, segments,
        single, step, teams, tiles, unchecked,
    };
    #[doc(no_inline)]
    pub use sokko_macros::kernel;
}

/// What the macros' expansions use. None of it is a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        __debug_assertions as debug_assertions, __fail as fail,
        block::key::{DerivedKey, RadixKey, field_bits},
        kernel::{
            Field, KernelType, LeafSink, Ty, closure,
            methods::is_built_in,
            tree::{self, Callee, Function},
            witness::*,
        },
        parallel::{
            Pace,
            access::{Proven, anchor, anchored, capture, whole},
            patterns::*,
            site::{Hoisted, Site, Term, Trusted},
        },
    };

    pub mod methods {
        #[cfg(feature = "complex")]
        pub use crate::numerics::complex::ComplexMethods;
        #[cfg(feature = "half")]
        pub use crate::numerics::half::{Bf16Methods, F16Methods};
        pub use crate::{
            block::{TileMakers, TileMethods},
            kernel::methods::*,
            parallel::access::methods::*,
            team::{GroupMethods, TeamMethods},
        };
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __fail {
        ($message:literal) => {
            ::core::panic!("{}", $message)
        };
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __debug_assertions {
        () => {
            ::core::cfg!(debug_assertions)
        };
    }
}
