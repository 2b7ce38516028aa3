//! What the streams of one GPU share: the driver, the memory pools and the loaded kernels.

use std::{ffi::CString, sync::Arc};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    KernelSource, Stream,
    compiler::{self, Compiler},
    driver::{Driver, Function, Memory, Properties, Vendor},
    pool::{Lease, Pool},
};
use crate::{
    error::Result,
    kernel::{Check, Failure, is_library},
    profile::{Activity, Region},
};

/// Equal keys mean equal source.
pub type KernelKey = SmallVec<usize, 24>;

/// A kernel's source, and what the host needs to explain its faults.
pub struct Generated {
    pub source: KernelSource,
    /// The launch, and then each stage that was fused before it.
    pub blames: Vec<Blame>,
    pub checks: Vec<Check>,
    pub may_start_early: bool,
    /// The shared memory that a block needs beside its scratch.
    pub workspace_bytes: usize,
}

impl Generated {
    /// A kernel that cannot fail.
    pub fn plain(source: KernelSource) -> Self {
        Self {
            source,
            blames: Vec::new(),
            checks: Vec::new(),
            may_start_early: false,
            workspace_bytes: 0,
        }
    }
}

/// The label and the place of a launch.
#[derive(Clone, Copy)]
pub struct Blame {
    pub label: Option<&'static str>,
    pub file: &'static str,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub(super) function: Function,
    pub(super) number: usize,
    pub(super) can_fail: bool,
    prints: bool,
    pub workspace_bytes: usize,
}

#[derive(Default)]
struct Kernels {
    by_key: FxHashMap<KernelKey, Kernel>,
    by_number: Vec<(Vec<Blame>, Vec<Check>)>,
}

pub struct Device {
    name: String,
    properties: Properties,
    driver: Arc<dyn Driver>,
    compiler: &'static dyn Compiler,
    device_pool: Arc<Pool>,
    pinned_pool: Arc<Pool>,
    kernels: RwLock<Kernels>,
    rehearsed: Mutex<FxHashSet<u64>>,
}

impl Device {
    /// A device stays open for the life of the process.
    pub(super) fn open(vendor: &dyn Vendor, index: usize) -> Result<Arc<Self>> {
        static OPEN: Mutex<Vec<Arc<Device>>> = Mutex::new(Vec::new());

        let (name, mut open) = (format!("{}:{index}", vendor.name()), OPEN.lock());
        if let Some(device) = open.iter().find(|device| device.name == name) {
            return Ok(device.clone());
        }
        let (compiler, (driver, properties)) = (vendor.compiler(), vendor.open(index)?);
        compiler.version()?;
        compiler.options(&properties.architecture, false)?;

        let driver = Arc::<dyn Driver>::from(driver);
        let [device_pool, pinned_pool] =
            [Memory::Device, Memory::Pinned].map(|memory| Pool::new(driver.clone(), memory));
        let device = Arc::new(Self {
            name,
            properties,
            driver,
            compiler,
            device_pool,
            pinned_pool,
            kernels: RwLock::default(),
            rehearsed: Mutex::default(),
        });
        open.push(device.clone());
        Ok(device)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    pub(super) fn driver(&self) -> &Arc<dyn Driver> {
        &self.driver
    }

    pub(super) fn pool(&self, memory: Memory) -> &Arc<Pool> {
        match memory {
            Memory::Device => &self.device_pool,
            Memory::Pinned => &self.pinned_pool,
        }
    }

    pub fn owns(&self, lease: &Lease) -> bool {
        lease.is_from(&self.device_pool) || lease.is_from(&self.pinned_pool)
    }

    pub(super) fn release_memory(&self) -> Result<()> {
        // Freeing a block can end a stream, which gives a block back to each pool.
        [&self.device_pool, &self.pinned_pool, &self.device_pool]
            .into_iter()
            .try_for_each(|pool| pool.release())
    }

    pub(super) fn is_new(&self, situation: u64) -> bool {
        self.rehearsed.lock().insert(situation)
    }

    pub fn has_loaded(&self, key: &KernelKey) -> bool {
        self.kernels.read().by_key.contains_key(key)
    }

    /// `kernel` has the stage in its upper half.
    pub(super) fn check(&self, kernel: usize, check: usize) -> (Option<&'static str>, Check) {
        let (blames, checks) = &self.kernels.read().by_number[kernel as u32 as usize];
        let (Blame { label, file, line }, check) = (blames[kernel >> 32], checks[check]);
        (label, if is_library(check.file) { Check { file, line, ..check } } else { check })
    }
}

impl Stream {
    /// The kernel with this key, which is generated, compiled and loaded at its first use.
    pub fn kernel(
        &self,
        key: &KernelKey,
        generate: impl FnOnce() -> Result<Generated>,
    ) -> Result<Kernel> {
        let kernel = self.load(key, generate)?;
        if kernel.prints {
            self.make_printout()?;
        }
        Ok(kernel)
    }

    fn load(
        &self,
        key: &KernelKey,
        generate: impl FnOnce() -> Result<Generated>,
    ) -> Result<Kernel> {
        let device = self.device();
        if let Some(kernel) = device.kernels.read().by_key.get(key) {
            return Ok(*kernel);
        }

        // No lock is held meanwhile, so other threads go on launching and compiling.
        let Generated { source, blames, checks, may_start_early, workspace_bytes } = generate()?;
        self.statistics().sources_generated += 1;
        let _region = Region::start(Activity::Compilation, || source.entry.clone());
        let built = compiler::build(device.compiler, &source, &device.properties.architecture)?;
        self.statistics().kernels_compiled += u64::from(!built.was_cached);

        let kernels = &mut *device.kernels.write();
        if let Some(kernel) = kernels.by_key.get(key) {
            return Ok(*kernel);
        }
        let entry = CString::new(source.entry).expect("an entry's name is an identifier");
        // SAFETY: the binary is the compiler's own output, or matched its hash.
        let handle = unsafe { device.driver.load(&built.binary, &entry) }?;
        let function = Function { handle, may_start_early };
        let kernel = Kernel {
            function,
            number: kernels.by_number.len(),
            can_fail: !checks.is_empty(),
            prints: checks.iter().any(|check| matches!(check.failure, Failure::Print(_))),
            workspace_bytes,
        };
        kernels.by_number.push((blames, checks));
        kernels.by_key.insert(key.clone(), kernel);
        Ok(kernel)
    }
}
