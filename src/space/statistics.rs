//! Counters of a space.

/// Counts of the costly things that one stream of a GPU has done. All are zero on the CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Kernels launched.
    pub launches: u64,
    /// Requests for device or pinned memory that the pool passed on to the driver.
    pub allocations: u64,
    /// Kernels translated to C++.
    pub sources_generated: u64,
    /// Those of them that the disk cache did not hold.
    pub kernels_compiled: u64,
}
