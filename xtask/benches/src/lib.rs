//! The rows of the benchmark, and the speed-up that each is meant to reach.

pub mod timing;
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
];
