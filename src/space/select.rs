//! Opens a space by its name, or the best that the machine has.

use std::{env, path::Path};

use super::{Executor, Space, cuda::Cuda, device::Device, driver::Vendor, hip::Hip};
use crate::error::{Error, ErrorKind, Result};

const OVERRIDE: &str = "SOKKO_SPACE";

/// In the order in which [`Space::best`] tries them.
pub(super) const VENDORS: [&dyn Vendor; 2] = [&Cuda, &Hip];

impl Space {
    /// The space that `SOKKO_SPACE` names, or else the first GPU, or else the CPU's threads.
    pub fn best() -> Result<Self> {
        Self::best_for(0)
    }

    /// Where no index is named, GPUs are taken in turns, and this is the turn.
    pub(crate) fn best_for(turn: usize) -> Result<Self> {
        if let Some(name) = env::var_os(OVERRIDE).filter(|name| !name.is_empty()) {
            return Self::named_for(&name.to_string_lossy(), turn)
                .map_err(|error| unavailable(format!("{OVERRIDE}: {error}")));
        }
        for vendor in VENDORS {
            // The kernel driver's device file shows a GPU even where its libraries are missing.
            let found = vendor.device_count();
            if matches!(found, Ok(1..))
                || (found.is_err() && Path::new(vendor.device_file()).exists())
            {
                return Self::gpu_for(vendor, turn).map_err(|error| {
                    unavailable(format!(
                        "a GPU is present but unusable: {error}; {OVERRIDE}=threads runs on the CPU"
                    ))
                });
            }
        }
        Ok(Self::threads())
    }

    /// The space called `serial`, `threads`, `cuda`, `cuda:N`, `hip` or `hip:N`.
    pub fn named(name: &str) -> Result<Self> {
        Self::named_for(name, 0)
    }

    fn named_for(name: &str, turn: usize) -> Result<Self> {
        let tidied = name.trim().to_ascii_lowercase();
        let (kind, index) = tidied.split_once(':').unwrap_or((&tidied, "0"));
        match (
            tidied.as_str(),
            VENDORS.into_iter().find(|vendor| vendor.name() == kind),
            index.parse(),
        ) {
            ("serial", ..) => Ok(Self::serial()),
            ("threads", ..) => Ok(Self::threads()),
            (whole, Some(vendor), _) if whole == kind => Self::gpu_for(vendor, turn),
            (_, Some(vendor), Ok(index)) => Self::gpu(vendor, index),
            _ => Err(unavailable(format!(
                "no space is called {name:?}; use serial, threads, cuda[:N] or hip[:N]"
            ))),
        }
    }

    /// A new stream on the NVIDIA GPU with this index.
    pub fn cuda(index: usize) -> Result<Self> {
        Self::gpu(&Cuda, index)
    }

    /// A new stream on the AMD GPU with this index.
    pub fn hip(index: usize) -> Result<Self> {
        Self::gpu(&Hip, index)
    }

    fn gpu_for(vendor: &'static dyn Vendor, turn: usize) -> Result<Self> {
        Self::gpu(vendor, turn % vendor.device_count()?.max(1))
    }

    fn gpu(vendor: &'static dyn Vendor, index: usize) -> Result<Self> {
        let count = vendor.device_count()?;
        if index >= count {
            let name = vendor.name();
            return Err(unavailable(format!(
                "there is no {name}:{index}: the driver sees {count} device(s)"
            )));
        }
        Ok(Self::new(Executor::on(Device::open(vendor, index)?, None)?))
    }

    /// # Safety
    /// `stream` is of the primary context of that NVIDIA GPU, and lives as long as `keeper`.
    #[cfg(feature = "cudarc")]
    pub(crate) unsafe fn on_lent_stream(
        index: usize,
        stream: usize,
        keeper: super::Keeper,
    ) -> Result<Self> {
        let lent = Some((super::driver::Handle(stream), keeper));
        Ok(Self::new(Executor::on(Device::open(&Cuda, index)?, lent)?))
    }
}

pub(super) fn unavailable(message: impl Into<String>) -> Error {
    Error::unplaced(ErrorKind::Unavailable, message)
}
