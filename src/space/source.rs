//! Generated source, and the ways to look at it without a GPU.

use std::{
    env, fmt,
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{
    KernelKey, compiler,
    select::{VENDORS, unavailable},
};
use crate::error::Result;

/// The C++ that sokko generated for one kernel. `Display` prints it.
#[derive(Clone, Debug)]
pub struct KernelSource {
    pub(crate) entry: String,
    pub(crate) code: String,
    pub(crate) fast_math: bool,
}

impl KernelSource {
    /// Compiles it for an architecture such as `sm_90` or `gfx942`, which needs no GPU.
    pub fn compile(&self, architecture: &str) -> Result<Vec<u8>> {
        let mut compilers = VENDORS.into_iter().map(|vendor| vendor.compiler());
        let compiler =
            compilers.find(|compiler| compiler.targets(architecture)).ok_or_else(|| {
                unavailable(format!(
                    "{architecture:?} is no GPU architecture; such as sm_90 or gfx942"
                ))
            })?;
        Ok(compiler::build(compiler, self, architecture)?.binary)
    }
}

impl fmt::Display for KernelSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.code)
    }
}

type Inspect = dyn Fn(&KernelSource) -> Result<()> + Send + Sync;

/// Gets the source of each kernel once, on any space.
pub struct Observer {
    inspect: Box<Inspect>,
    seen: Mutex<FxHashSet<KernelKey>>,
}

impl Observer {
    pub(super) fn showing(show: impl Fn(&KernelSource) + Send + Sync + 'static) -> Self {
        Self::new(move |source| {
            show(source);
            Ok(())
        })
    }

    fn new(inspect: impl Fn(&KernelSource) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { inspect: Box::new(inspect), seen: Mutex::default() }
    }

    pub(super) fn from_environment() -> Option<Arc<Self>> {
        static OBSERVER: LazyLock<Option<Arc<Observer>>> = LazyLock::new(|| {
            let prints = env::var("SOKKO_PRINT_SOURCE")
                .is_ok_and(|setting| !matches!(setting.as_str(), "" | "0"));
            let architectures = env::var("SOKKO_COMPILE_FOR").unwrap_or_default();
            let is_wanted = prints || !architectures.is_empty();

            let inspect = move |source: &KernelSource| {
                if prints {
                    eprintln!("{source}");
                }
                let mut listed =
                    architectures.split(',').map(str::trim).filter(|name| !name.is_empty());
                listed.try_for_each(|architecture| source.compile(architecture).map(drop))
            };
            is_wanted.then(|| Arc::new(Observer::new(inspect)))
        });
        OBSERVER.clone()
    }

    pub fn observe(
        &self,
        key: &KernelKey,
        generate: impl FnOnce() -> Result<KernelSource>,
    ) -> Result<()> {
        if !self.seen.lock().contains(key) {
            (self.inspect)(&generate()?)?;
            self.seen.lock().insert(key.clone());
        }
        Ok(())
    }
}
