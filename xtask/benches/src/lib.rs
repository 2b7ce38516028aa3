//! The rows of the benchmark, and the speed-up that each is meant to reach.

mod algorithms;
pub mod best_cpu;
mod case;
mod collectives;
mod containers;
mod graphs;
mod median;
pub mod survey;
pub mod timing;
pub mod waits;
mod wide;
mod workloads;

use sokko::Space;
use timing::Workload;
pub use workloads::copy;

/// The peer's name, and the least that its time divided by sokko's should be.
pub type Bar = (&'static str, f64);

pub struct Row {
    pub id: &'static str,
    pub workload: fn(&Space) -> sokko::Result<Box<dyn Workload>>,
    on_gpu: Bar,
    on_cpu: Option<Bar>,
}

impl Row {
    /// `None` if the row does not apply to this space.
    pub fn bar(&self, space: &Space) -> Option<Bar> {
        if space.is_gpu() { Some(self.on_gpu) } else { self.on_cpu }
    }
}

const fn kokkos(bar: f64) -> Bar {
    ("kokkos", bar)
}

/// What is compared with CUB's, on a GPU only.
const fn cub(id: &'static str, workload: fn(&Space) -> case::Built, bar: f64) -> Row {
    Row { id, workload, on_gpu: ("cub", bar), on_cpu: None }
}

const fn as_fast_as_kokkos(id: &'static str, workload: fn(&Space) -> case::Built) -> Row {
    Row { id, workload, on_gpu: kokkos(AS_FAST), on_cpu: Some(kokkos(AS_FAST)) }
}

/// Where both sides may come down to the same instructions, noise is all that parts them.
const AS_FAST: f64 = 0.99;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row { id: "triad", workload: workloads::triad, on_gpu: kokkos(0.99), on_cpu: Some(kokkos(1.0)) },
    Row { id: "dot", workload: workloads::dot_large, on_gpu: kokkos(1.02), on_cpu: Some(kokkos(1.0)) },
    Row { id: "dot-small", workload: workloads::dot_small, on_gpu: kokkos(1.6), on_cpu: Some(kokkos(2.0)) },
    Row { id: "launch", workload: workloads::launch, on_gpu: kokkos(1.15), on_cpu: Some(kokkos(2.0)) },
    Row { id: "stencil", workload: workloads::stencil, on_gpu: kokkos(1.5), on_cpu: Some(kokkos(2.0)) },
    Row { id: "reduce-3d", workload: workloads::reduce_3d, on_gpu: kokkos(14.0), on_cpu: Some(kokkos(1.5)) },
    Row { id: "transpose", workload: workloads::transpose, on_gpu: kokkos(3.0), on_cpu: Some(kokkos(3.0)) },
    Row { id: "scan", workload: workloads::scan, on_gpu: ("cub", 1.05), on_cpu: Some(kokkos(1.5)) },
    Row { id: "dual-sync", workload: workloads::dual::<1>, on_gpu: kokkos(5.0), on_cpu: None },
    Row { id: "dual-patch", workload: workloads::dual::<100>, on_gpu: kokkos(200.0), on_cpu: None },
    Row { id: "team-matvec", workload: workloads::team_matvec, on_gpu: kokkos(1.0), on_cpu: Some(kokkos(1.0)) },
    Row { id: "team-matmul", workload: workloads::team_matmul, on_gpu: kokkos(1.0), on_cpu: Some(kokkos(1.0)) },
    Row { id: "graph-chain", workload: graphs::unfused, on_gpu: ("cuda-graph", 1.5), on_cpu: None },
    Row { id: "graph-fused", workload: graphs::fused, on_gpu: ("cuda-graph", 4.0), on_cpu: Some(kokkos(2.0)) },
    Row { id: "cg", workload: graphs::cg, on_gpu: kokkos(2.0), on_cpu: Some(kokkos(1.0)) },
    Row { id: "md", workload: containers::md, on_gpu: kokkos(1.2), on_cpu: Some(kokkos(1.0)) },
    as_fast_as_kokkos("hash-insert", containers::hash_insert),
    as_fast_as_kokkos("hash-find", containers::hash_find),
    as_fast_as_kokkos("scatter-add-1k", containers::scatter_add::<{ 1 << 10 }>),
    as_fast_as_kokkos("scatter-add-4m", containers::scatter_add::<{ 1 << 22 }>),
    as_fast_as_kokkos("random-uniform", containers::random::<false>),
    as_fast_as_kokkos("random-normal", containers::random::<true>),
    Row { id: "sort-u32", workload: algorithms::sort_u32::<false>, on_gpu: ("cub", 2.0), on_cpu: Some(("best-cpu", 2.0)) },
    Row { id: "sort-u64", workload: algorithms::sort_u64::<false>, on_gpu: ("cub", 2.7), on_cpu: Some(("best-cpu", 2.0)) },
    cub("sort-f64-normal", algorithms::sort_normal, 2.0),
    cub("sort-pairs-u32", algorithms::sort_u32::<true>, 1.4),
    cub("sort-pairs-u64", algorithms::sort_u64::<true>, 2.0),
    cub("sort-u32-1m", algorithms::sort_few::<{ 1 << 20 }>, 2.0),
    cub("sort-u32-64k", algorithms::sort_few::<{ 1 << 16 }>, 2.0),
    cub("segmented-sort-256", algorithms::segmented_sort::<256>, 20.0),
    cub("segmented-sort-2k", algorithms::segmented_sort::<2048>, 4.0),
    cub("segmented-reduce-32", algorithms::segmented_reduce::<32>, 15.0),
    cub("segmented-reduce-64k", algorithms::segmented_reduce::<{ 1 << 16 }>, 1.0),
    cub("histogram-256", algorithms::even_bins::<256>, 3.0),
    cub("histogram-4k", algorithms::even_bins::<4096>, 6.0),
    cub("select", algorithms::select_half, 1.1),
    cub("rank-8", collectives::rank_8::<8>, 2.0),
    cub("rank-8-two-valued", collectives::rank_8::<1>, 1.0),
    cub("rank-8-equal", collectives::rank_8::<0>, 1.0),
    cub("rank-8-blocked", collectives::rank_8_blocked, 1.0),
    cub("rank-5", collectives::rank_5::<5>, 1.3),
    cub("rank-5-two-valued", collectives::rank_5::<1>, 1.0),
    cub("rank-5-equal", collectives::rank_5::<0>, 1.0),
    cub("rank-8-unordered", collectives::rank_8_unordered::<8>, 2.3),
    cub("rank-8-unordered-two-valued", collectives::rank_8_unordered::<1>, 1.0),
    cub("rank-8-unordered-equal", collectives::rank_8_unordered::<0>, 1.0),
    cub("block-copy", collectives::block_copy, AS_FAST),
    cub("block-copy-transposed", collectives::block_copy_transposed, AS_FAST),
    cub("block-copy-guarded", collectives::block_copy_guarded, AS_FAST),
    cub("block-exchange", collectives::block_exchange, AS_FAST),
    cub("block-reduce", collectives::block_reduce, AS_FAST),
    cub("block-scan", collectives::block_scan, AS_FAST),
    cub("block-radix-sort", collectives::block_radix_sort, AS_FAST),
    cub("block-radix-sort-pairs", collectives::block_radix_sort_pairs, AS_FAST),
    cub("block-merge-sort", collectives::block_merge_sort, AS_FAST),
    cub("block-histogram", collectives::block_histogram, AS_FAST),
    cub("block-discontinuity", collectives::block_discontinuity, AS_FAST),
    cub("block-difference", collectives::block_difference, AS_FAST),
    cub("block-shuffle", collectives::block_shuffle, AS_FAST),
    cub("block-run-length", collectives::block_run_length, AS_FAST),
    cub("warp-copy", collectives::warp_copy, AS_FAST),
    cub("warp-exchange", collectives::warp_exchange, AS_FAST),
    cub("warp-reduce", collectives::warp_reduce, AS_FAST),
    cub("warp-scan", collectives::warp_scan, AS_FAST),
    cub("warp-segmented-reduce", collectives::warp_segmented_reduce, AS_FAST),
    cub("warp-segmented-scan", collectives::warp_segmented_scan, AS_FAST),
    cub("warp-shuffle", collectives::warp_shuffle, AS_FAST),
    cub("warp-ballot", collectives::warp_ballot, AS_FAST),
    cub("warp-merge-sort", collectives::warp_merge_sort, AS_FAST),
];

/// A row that is the worst of its members, none of which should be slower than the peer's.
pub struct Survey {
    pub id: &'static str,
    pub peer: &'static str,
    pub members: fn() -> Vec<survey::Member>,
}

pub const SURVEYS: [Survey; 3] = [
    Survey { id: "wide-worst", peer: "kokkos", members: wide::members },
    Survey { id: "sort-worst", peer: "cub", members: survey::sorts },
    Survey { id: "algorithms-worst", peer: "cub", members: survey::others },
];
