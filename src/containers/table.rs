//! The keys of a hash map or set: open addressing, with one compare-and-swap for a new key.
//!
//! A free slot holds zero. So the key zero has the last slot to itself, which holds one while it is taken.

use crate::{Atomic, AtomicNumber, Result, prelude::*};

/// At half the slots taken, the chance that a key needs more is below 10⁻⁴⁰.
const MOST_PROBES: usize = 512;

/// An integer of 32 or 64 bits.
#[kernel]
#[diagnostic::on_unimplemented(message = "a key is an integer of 32 or 64 bits, not `{Self}`")]
pub trait HashKey: AtomicNumber {
    #[doc(hidden)]
    fn widened(self) -> u64;
}

macro_rules! keys {
    ($($key:ident)*) => {$(
        #[kernel]
        impl HashKey for $key {
            fn widened(self) -> u64 {
                self as _
            }
        }
    )*};
}

keys!(u32 i32 u64 i64 usize isize);

/// Where a key is, after an insertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Insertion {
    /// Its slot, until the next rehash.
    pub slot: usize,
    /// Whether this very call put it there.
    pub is_new: bool,
}

/// Random for each table, so that neither an input nor the order of another table can crowd it.
#[derive(Clone, Copy, Debug, Value)]
pub struct Seed(u64);

#[derive(Debug)]
pub struct Table<K: HashKey> {
    pub keys: View<K, 1>,
    pub has_refused: View<u32, 0>,
    pub seed: Seed,
    pub capacity: usize,
}

impl<K: HashKey> Table<K> {
    #[track_caller]
    pub fn new(space: &Space, label: &str, capacity: usize) -> Result<Self> {
        Ok(Self {
            keys: View::zeros(space, label, [capacity.saturating_mul(2).saturating_add(2)])?,
            has_refused: View::zeros(space, label, [])?,
            seed: Seed(fastrand::u64(..)),
            capacity,
        })
    }

    pub fn space(&self) -> &Space {
        self.keys.allocation().space()
    }

    /// An empty one, with room for all keys of this.
    #[track_caller]
    pub fn successor(&self, capacity: usize) -> Result<Self> {
        Self::new(self.space(), self.keys.label(), capacity.max(self.count()?))
    }

    pub fn count(&self) -> Result<usize> {
        let keys = &self.keys;
        parallel_reduce!("count keys", self.space(), 0..keys.len(), Sum, |slot| usize::from(
            keys[slot] != K::ZERO
        ))
    }

    #[track_caller]
    pub fn clear(&mut self) -> Result<()> {
        self.keys.fill(K::ZERO)?;
        self.has_refused.fill(0)
    }
}

/// The slots that a key may be in, and what its own holds.
#[derive(Clone, Copy, Value)]
struct Probes<K> {
    slot: usize,
    left: usize,
    last: usize,
    held: K,
}

#[kernel]
impl<K: HashKey> Probes<K> {
    fn of(key: K, Seed(seed): Seed, slots: usize) -> Self {
        let last = slots.wrapping_sub(1);
        if key == K::ZERO {
            return Self { slot: last, left: 1, last, held: K::ONE };
        }
        let mut bits = (key.widened() ^ seed).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 32).wrapping_mul(0x94d0_49bb_1331_11eb);
        let slot = (u128::from(bits).wrapping_mul(last as u128) >> 64) as usize;
        Self { slot, left: last.min(MOST_PROBES), last, held: key }
    }

    fn advance(&mut self) {
        let next = self.slot.wrapping_add(1);
        (self.slot, self.left) =
            (if next < self.last { next } else { 0 }, self.left.wrapping_sub(1));
    }
}

#[kernel]
pub fn find<K: HashKey>(keys: Reader<'_, K, 1>, seed: Seed, key: K) -> Option<usize> {
    let mut probes = Probes::of(key, seed, keys.len());
    while probes.left > 0 {
        // SAFETY: a table has slots, and probes stay within them.
        let seen = unsafe { keys.read_unchecked(probes.slot) };
        if seen == probes.held || seen == K::ZERO {
            return (seen != K::ZERO).then_some(probes.slot);
        }
        probes.advance();
    }
    None
}

#[kernel]
pub fn claim<K: HashKey>(
    keys: Reader<'_, Atomic<K>, 1>,
    has_refused: Reader<'_, Atomic<u32>, 0>,
    seed: Seed,
    key: K,
) -> Option<Insertion> {
    let mut probes = Probes::of(key, seed, keys.len());
    while probes.left > 0 {
        let (cell, slot) = (&keys[probes.slot], probes.slot);
        let mut seen = cell.load();
        if seen == K::ZERO {
            seen = cell.compare_and_swap(K::ZERO, probes.held);
        }
        if seen == K::ZERO || seen == probes.held {
            return Some(Insertion { slot, is_new: seen == K::ZERO });
        }
        probes.advance();
    }
    has_refused[[]].store(1);
    None
}

#[kernel]
pub fn key_at<K: HashKey>(keys: Reader<'_, K, 1>, slot: usize) -> Option<K> {
    (keys[slot] != K::ZERO).then_some(if slot + 1 == keys.len() { K::ZERO } else { keys[slot] })
}
