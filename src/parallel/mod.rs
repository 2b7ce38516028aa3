//! The three patterns, and all that a kernel is handed.
//!
//! 1. A macro calls one of [`patterns`] with its [`site::Site`], its arguments and its closures.
//! 2. Each argument declares itself as an [`operand::Operand`], and a [`launch::Launch`] checks
//!    those against the range. From here on only the innermost loops are generic.
//! 3. [`host`] or [`device`] runs it, at once or, if it was [`recorded`], at each replay.

pub mod access;
mod device;
mod host;
mod launch;
pub mod operand;
mod order;
pub mod patterns;
mod policy;
pub mod recorded;
pub mod reducers;
pub mod site;
mod tree;

pub use device::Standing;
pub use host::{Pace, WORTH_WAKING, Worker, fold_range, moved, processor, streaming_pays};
pub use policy::{LaunchIndex, LibraryPolicy, Policy};
