//! Work that is recorded once and replayed.
//!
//! 1. A [`Graph`] is a space that records. [`buffers`] stand behind its handles, and each launch
//!    becomes a step of a [`block`], with edges from what it reads and writes.
//! 2. Building orders the steps, [`fusion`] merges those that one kernel can run, and implied
//!    [`edges`] go.
//! 3. The steps become [`stage`]s: on a GPU, as few [`native`] graphs as the host's part allows.

mod block;
mod buffers;
mod diagram;
mod edges;
mod executable;
mod fusion;
mod handles;
mod native;
mod record;
mod stage;

pub use buffers::Bind;
pub use diagram::Diagram;
pub use executable::{ExecutableGraph, NativeHandles};
pub use handles::{Handles, Lent};
pub use record::{Graph, Node};
