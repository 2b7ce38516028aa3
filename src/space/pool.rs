//! Keeps freed device and pinned memory for reuse, since the driver's calls take milliseconds and
//! wait for the whole GPU.

use std::{collections::BTreeMap, mem, sync::Arc};

use parking_lot::Mutex;

use super::{
    Stream,
    driver::{Driver, Memory},
    history::{Access, History},
};
use crate::{
    error::Result,
    profile::{Held, Place},
};

pub struct Pool {
    driver: Arc<dyn Driver>,
    memory: Memory,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: BTreeMap<usize, Vec<Idle>>,
    idle_bytes: usize,
    leased_bytes: usize,
    peak_leased_bytes: usize,
}

/// A block that was given back, perhaps with work on it still queued.
struct Idle {
    address: usize,
    history: History,
}

/// A block in use. It returns to its pool when dropped.
pub struct Lease {
    pool: Arc<Pool>,
    address: usize,
    bytes: usize,
    history: History,
    /// For memory that is not the pool's.
    lender: Option<Keeper>,
    _held: Held,
}

/// Keeps something of another library's alive.
pub type Keeper = Box<dyn Send + Sync>;

/// Sixteen sizes for each doubling, so that rounding wastes at most 6%.
fn size_class(bytes: usize) -> usize {
    const SMALLEST: usize = 512;
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 32).max(SMALLEST))
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>, memory: Memory) -> Arc<Self> {
        Arc::new(Self { driver, memory, state: Mutex::default() })
    }

    /// Memory that `stream`, or for pinned memory anyone, can use at once. Also tells whether the
    /// driver was asked. `None` means that memory has run out.
    pub fn lease(
        self: &Arc<Self>,
        bytes: usize,
        stream: Option<&Stream>,
    ) -> Result<Option<(Lease, bool)>> {
        /// Idle memory up to this size never makes the pool shrink.
        const ALWAYS_KEPT: usize = 256 << 20;

        let (bytes, stream) = (size_class(bytes), stream.filter(|_| self.memory == Memory::Device));
        let mut state = self.state.lock();
        let reused = state.idle.get_mut(&bytes).and_then(|blocks| {
            let ready = blocks.iter().rposition(|block| block.history.is_ready_for(stream))?;
            Some(blocks.swap_remove(ready))
        });
        state.idle_bytes -= if reused.is_some() { bytes } else { 0 };
        let is_bloated = state.idle_bytes > state.peak_leased_bytes.max(ALWAYS_KEPT);
        drop(state);

        let is_new = reused.is_none();
        let Idle { address, history } = match reused {
            Some(block) => block,
            None => match self.allocate(bytes, is_bloated)? {
                Some(address) => Idle { address: address as usize, history: History::default() },
                None => return Ok(None),
            },
        };
        history.keep_only(stream);

        let mut state = self.state.lock();
        state.leased_bytes += bytes;
        state.peak_leased_bytes = state.peak_leased_bytes.max(state.leased_bytes);
        drop(state);
        Ok(Some((self.leased(Idle { address, history }, bytes, None), is_new)))
    }

    /// Takes memory of this kind from elsewhere, and drops `lender` when all work on it has finished.
    pub fn adopt(self: &Arc<Self>, address: usize, lender: Keeper) -> Lease {
        self.leased(Idle { address, history: History::default() }, 0, Some(lender))
    }

    fn leased(
        self: &Arc<Self>,
        Idle { address, history }: Idle,
        bytes: usize,
        lender: Option<Keeper>,
    ) -> Lease {
        let place = if self.memory == Memory::Pinned { Place::Pinned } else { Place::Device };
        Lease {
            pool: self.clone(),
            address,
            bytes,
            history,
            lender,
            _held: Held::new(place, bytes),
        }
    }

    fn allocate(&self, bytes: usize, release_first: bool) -> Result<Option<*mut u8>> {
        if !release_first && let Some(address) = self.driver.allocate(self.memory, bytes)? {
            return Ok(Some(address));
        }
        self.release()?;
        self.driver.allocate(self.memory, bytes)
    }

    /// Frees every idle block.
    pub fn release(&self) -> Result<()> {
        // A history may hold the last handle of a stream, whose own leases then return here. So
        // none is dropped under the lock, and the loop goes on until nothing more comes back.
        let mut outcome = Ok(());
        loop {
            let mut state = self.state.lock();
            let idle = mem::take(&mut state.idle);
            state.idle_bytes = 0;
            drop(state);
            if idle.is_empty() {
                return outcome;
            }

            for Idle { address, history } in idle.into_values().flatten() {
                // SAFETY: the block is no one's, and all work on it has finished.
                let free = |_| unsafe { self.driver.free(self.memory, address as *mut u8) };
                outcome = outcome.and(history.settle(Access::Write).and_then(free));
            }
        }
    }
}

impl Lease {
    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub(super) fn is_from(&self, pool: &Arc<Pool>) -> bool {
        Arc::ptr_eq(&self.pool, pool)
    }

    pub fn is_pinned(&self) -> bool {
        self.pool.memory == Memory::Pinned
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.lender.is_some() {
            return drop(self.history.settle(Access::Write));
        }
        let mut state = self.pool.state.lock();
        state.leased_bytes -= self.bytes;
        state.idle_bytes += self.bytes;
        state
            .idle
            .entry(self.bytes)
            .or_default()
            .push(Idle { address: self.address, history: mem::take(&mut self.history) });
    }
}
