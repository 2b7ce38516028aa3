//! Compiles the kernels of an algorithm side by side, where its launches would compile one after another.

use std::{
    hash::{BuildHasher, Hash},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Generated, KernelKey, Space};
use crate::error::Result;

/// The kernels that launches would have needed.
#[derive(Default)]
pub struct Rehearsal(Mutex<FxHashMap<KernelKey, Generated>>);

impl Rehearsal {
    pub fn note(&self, key: KernelKey, generated: Generated) {
        self.0.lock().insert(key, generated);
    }
}

impl Space {
    /// A launch on such a space is only noted.
    pub(crate) fn rehearsal(&self) -> Option<&Rehearsal> {
        self.rehearsal.as_deref()
    }

    /// Shows the observer of a CPU space, if it has one, the kernels that `work` would launch on a GPU.
    /// `work` is bound as in [`Self::rehearsed`].
    pub(crate) fn show_kernels_of(&self, work: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        if self.observer().is_none() || self.recording().is_some() {
            return Ok(());
        }
        work(&Self { rehearsal: Some(Arc::default()), ..self.clone() })
    }

    /// Runs `work`. The first time that a GPU meets this situation, it is rehearsed before that. So it
    /// must change the caller's views only by launches on the space that it gets, and read no result.
    pub(crate) fn rehearsed(
        &self,
        situation: impl Hash,
        work: &mut dyn FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        if let Some(stream) = self.stream().filter(|_| self.recording().is_none())
            && stream.device().is_new(FxBuildHasher.hash_one(situation))
        {
            let rehearsal = Arc::<Rehearsal>::default();
            // Whatever fails here fails again below, where it is reported.
            let _ = work(&Self { rehearsal: Some(rehearsal.clone()), ..self.clone() });
            thread::scope(|scope| {
                for (key, generated) in rehearsal.0.lock().drain() {
                    let compile = move || drop(stream.kernel(&key, || Ok(generated)));
                    let _ = thread::Builder::new().spawn_scoped(scope, compile);
                }
            });
        }
        work(self)
    }
}
