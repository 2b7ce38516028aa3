//! Runs a launch on the CPU.
//!
//! A [`Plan`] numbers the indices in the order of the walk. [`schedule`] hands spans of those
//! numbers to threads, and each pattern turns a span into vector loops along the fastest axis.

mod dispatch;
mod for_each;
mod fused;
mod plan;
mod reduce;
mod scan;
mod schedule;
mod shares;
mod streaming;
mod worker;

pub use for_each::for_each;
pub use fused::run_fused;
pub use plan::{Plan, moved};
pub use reduce::{fold_blocks, fold_range, reduce};
pub use scan::scan;
pub use schedule::{Pace, WORTH_WAKING};
pub use streaming::{pays as streaming_pays, processor};
pub use worker::Worker;
