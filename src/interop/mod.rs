//! Views and streams for other libraries, and theirs for sokko.

#[cfg(feature = "cudarc")]
mod cudarc;
mod native;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
pub mod npy;
mod raw;

#[cfg(feature = "cudarc")]
pub use self::cudarc::CudaViews;
pub use self::{native::NativeKernel, raw::Exposed};
