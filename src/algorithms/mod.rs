//! Algorithms over whole views of one axis.
//!
//! Each is a few launches on the space that it is given. None waits for a GPU, so each can be recorded
//! in a graph, and a result that is one value comes in a new view with no axes.

mod batches;
mod carrying;
mod checks;
mod filter;
mod fold;
mod histogram;
mod merge;
mod order;
mod rearrange;
mod runs;
mod search;
mod segments;
mod slabs;
mod sort;

pub use filter::{dedup, filter, partition, retain, select};
pub use fold::{Prefixes, arg_max, arg_min, reduce, scan};
pub use histogram::{Sample, histogram, histogram_by, histogram_with_edges};
pub use merge::{merge, sort_by};
pub use order::{Ascending, Descending, RadixOrder, is_sorted, lower_bounds, upper_bounds};
pub use rearrange::{
    copy_within, differences, gather, map, replace, reverse, rotate_left, scatter_to, zip_map,
};
pub use runs::{reduce_by_key, run_lengths, scan_by_key};
pub use search::{all, any, count, equal, find, is_partitioned, mismatch, position};
pub use segments::{reduce_segments, scan_segments};
pub use sort::{
    arg_top_k, argsort, bin_sort, sort, sort_by_key, sort_pairs, sort_segment_pairs, sort_segments,
    top_k,
};
