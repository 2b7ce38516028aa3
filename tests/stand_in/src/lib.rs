//! Stands in for libamdhip64, libhiprtc and libamd_comgr, so that tests without a GPU run sokko's
//! real HIP back end and its real device code.
//!
//! It is as unhelpful as the specification allows: fresh memory holds rubbish, queued work runs
//! only when something waits for it, and nodes, blocks and threads run in a shuffled order.
//! `STAND_IN_ARCHITECTURE` picks the device: `gfx90a` has warps of 64, `gfx1100` of 32.

#![allow(
    non_snake_case,
    clippy::missing_safety_doc,
    reason = "the interface and its contracts are HIP's"
)]

mod block;
mod compiler;
mod failures;
mod graph;
mod graph_calls;
mod queues;
mod runtime;
