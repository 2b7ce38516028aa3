//! The hash set, and the map that has a value for each of its slots.

use super::{
    AppendBuffer, Container, concurrent,
    table::{HashKey, Insertion, Seed, Table, claim, find, key_at},
};
use crate::{
    Atomic, AtomicNumber, Atomically, Result, Unchecked, UncheckedWriter,
    parallel::access::{AsView, Assembly, Capture, Copied, Read, assembled, capture, nested},
    prelude::*,
};

/// Keys that kernels can insert and look up.
#[derive(Debug)]
pub struct HashSet<K: HashKey> {
    table: Table<K>,
}

/// Keys with values, which kernels can insert and look up.
#[derive(Debug)]
pub struct HashMap<K: HashKey, V: Element> {
    table: Table<K>,
    /// Zero in a free slot.
    values: View<V, 1>,
}

macro_rules! shared_methods {
    () => {
        /// The number of keys that it is sure to have room for.
        pub fn capacity(&self) -> usize {
            self.table.capacity
        }

        /// The number of slots, which a kernel can run over.
        pub fn slots(&self) -> usize {
            self.table.keys.len()
        }

        /// Waits for the number of keys.
        pub fn count(&self) -> Result<usize> {
            self.table.count()
        }

        /// Waits to tell whether an insertion has found no room since it was last cleared or rehashed.
        #[track_caller]
        pub fn has_refused(&self) -> Result<bool> {
            Ok(self.table.has_refused.value()? != 0)
        }
    };
}

impl<K: HashKey> HashSet<K> {
    /// An empty set.
    #[track_caller]
    pub fn new(space: &Space, label: &str, capacity: usize) -> Result<Self> {
        Ok(Self { table: Table::new(space, label, capacity)? })
    }

    shared_methods!();

    /// Removes all keys.
    #[track_caller]
    pub fn clear(&mut self) -> Result<()> {
        self.table.clear()
    }

    /// Changes the capacity, to no less than the count, and keeps the keys.
    #[track_caller]
    pub fn rehash(&mut self, capacity: usize) -> Result<()> {
        self.rebuild(self.table.successor(capacity)?, function!(|_: K| true))
    }

    /// Removes the keys for which the predicate does not hold.
    #[track_caller]
    pub fn retain(&mut self, keeps: impl Function<K, bool>) -> Result<()> {
        self.rebuild(self.table.successor(self.capacity())?, keeps)
    }

    fn rebuild(&mut self, table: Table<K>, keeps: impl Function<K, bool>) -> Result<()> {
        let (old, space, mut new) = (&*self, self.table.space(), Self { table });
        parallel_for!("rehash", space, 0..old.slots(), concurrent(&mut new), |slot, new| {
            if let Some(key) = old.key_at(slot)
                && keeps.apply(key)
            {
                new.insert(key).unwrap();
            }
        })?;
        space.fence()?;
        *self = new;
        Ok(())
    }

    /// A copy of the keys, in no fixed order.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<K>> {
        let (set, space) = (self, self.table.space());
        let mut keys = AppendBuffer::new(space, self.table.keys.label(), self.count()?)?;
        parallel_for!("list keys", space, 0..set.slots(), concurrent(&mut keys), |slot, keys| {
            if let Some(key) = set.key_at(slot) {
                keys.push(key);
            }
        })?;
        keys.items()?.to_vec()
    }
}

impl<K: HashKey, V: Element> HashMap<K, V> {
    /// An empty map.
    #[track_caller]
    pub fn new(space: &Space, label: &str, capacity: usize) -> Result<Self> {
        Self::around(Table::new(space, label, capacity)?)
    }

    #[track_caller]
    fn around(table: Table<K>) -> Result<Self> {
        Ok(Self {
            values: View::zeros(table.space(), table.keys.label(), table.keys.extents())?,
            table,
        })
    }

    shared_methods!();

    /// Removes all keys.
    #[track_caller]
    pub fn clear(&mut self) -> Result<()> {
        self.table.clear()?;
        self.values.fill(V::ZERO)
    }

    /// Changes the capacity, to no less than the count, and keeps the entries.
    #[track_caller]
    pub fn rehash(&mut self, capacity: usize) -> Result<()> {
        self.rebuild(self.table.successor(capacity)?, function!(|_: K, _: V| true))
    }

    /// Removes the entries for which the predicate does not hold.
    #[track_caller]
    pub fn retain(&mut self, keeps: impl Function<(K, V), bool>) -> Result<()> {
        self.rebuild(self.table.successor(self.capacity())?, keeps)
    }

    #[track_caller]
    fn rebuild(&mut self, table: Table<K>, keeps: impl Function<(K, V), bool>) -> Result<()> {
        let (old, space, mut new) = (&*self, self.table.space(), Self::around(table)?);
        parallel_for!("rehash", space, 0..old.slots(), concurrent(&mut new), |slot, new| {
            if let Some((key, value)) = old.entry_at(slot)
                && keeps.apply((key, value))
            {
                new.insert(key, value).unwrap();
            }
        })?;
        space.fence()?;
        *self = new;
        Ok(())
    }

    /// Replaces each value with what a function gives for its entry.
    pub fn update(&mut self, change: impl Function<(K, V), V>) -> Result<()> {
        let (keys, space) = (&self.table.keys, self.table.space());
        parallel_for!(
            "update values",
            space,
            0..keys.len(),
            each(&mut self.values),
            |slot, value| {
                if let Some(key) = key_at(keys, slot) {
                    *value = change.apply((key, *value));
                }
            }
        )
    }

    /// A copy of the entries, in no fixed order.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        let (map, space) = (self, self.table.space());
        let mut entries = AppendBuffer::new(space, self.values.label(), self.count()?)?;
        parallel_for!(
            "list entries",
            space,
            0..map.slots(),
            concurrent(&mut entries),
            |slot, entries| {
                if let Some(entry) = map.entry_at(slot) {
                    entries.push(entry);
                }
            }
        )?;
        entries.items()?.to_vec()
    }
}

assembled! {
    /// What a kernel gets of a [`HashSet`] that it names.
    pub struct SetReader['a, K] for ['a, K: HashKey] { keys: Reader<'a, K, 1>, seed: Seed }
}

#[kernel]
impl<K: HashKey> SetReader<'_, K> {
    /// Whether it has the key.
    pub fn contains(&self, key: K) -> bool {
        self.slot_of(key).is_some()
    }

    /// The slot that has the key.
    pub fn slot_of(&self, key: K) -> Option<usize> {
        find(self.keys, self.seed, key)
    }

    /// The key in a slot.
    pub fn key_at(&self, slot: usize) -> Option<K> {
        key_at(self.keys, slot)
    }
}

assembled! {
    /// What a kernel gets of a [`HashMap`] that it names.
    pub struct MapReader['a, K, V] for ['a, K: HashKey, V: Element] {
        values: Reader<'a, V, 1>,
        keys: Reader<'a, K, 1>,
        seed: Seed,
    }
}

#[kernel]
impl<K: HashKey, V: Element> MapReader<'_, K, V> {
    /// The value of the key.
    pub fn get(&self, key: K) -> Option<V> {
        Some(self.values[find(self.keys, self.seed, key)?])
    }

    /// The key and the value in a slot.
    pub fn entry_at(&self, slot: usize) -> Option<(K, V)> {
        Some((key_at(self.keys, slot)?, self.values[slot]))
    }
}

assembled! {
    /// What a kernel gets of a [`concurrent`] [`HashSet`].
    pub struct SetInserter['a, K] for ['a, K: HashKey] {
        keys: Reader<'a, Atomic<K>, 1>,
        has_refused: Reader<'a, Atomic<u32>, 0>,
        seed: Seed,
    }
}

#[kernel]
impl<K: HashKey> SetInserter<'_, K> {
    /// Inserts the key unless it is there. `None` if there is no room.
    pub fn insert(&self, key: K) -> Option<Insertion> {
        claim(self.keys, self.has_refused, self.seed, key)
    }
}

assembled! {
    /// What a kernel gets of a [`concurrent`] [`HashMap`].
    pub struct MapInserter['a, K, V] for ['a, K: HashKey, V: Element] {
        values: UncheckedWriter<'a, V, 1>,
        keys: Reader<'a, Atomic<K>, 1>,
        has_refused: Reader<'a, Atomic<u32>, 0>,
        seed: Seed,
    }
}

#[kernel]
impl<K: HashKey, V: Element> MapInserter<'_, K, V> {
    /// Inserts the entry unless the key is there. `None` if there is no room.
    pub fn insert(&self, key: K, value: V) -> Option<Insertion> {
        let insertion = claim(self.keys, self.has_refused, self.seed, key)?;
        if insertion.is_new {
            // SAFETY: each slot has a value, and is new to one call alone.
            unsafe { self.values.write_unchecked(insertion.slot, value) };
        }
        Some(insertion)
    }
}

assembled! {
    /// What a kernel gets of a [`summing`] [`HashMap`].
    pub struct MapAdder['a, K, V] for ['a, K: HashKey, V: AtomicNumber] {
        values: Reader<'a, Atomic<V>, 1>,
        keys: Reader<'a, Atomic<K>, 1>,
        has_refused: Reader<'a, Atomic<u32>, 0>,
        seed: Seed,
    }
}

#[kernel]
impl<K: HashKey, V: AtomicNumber> MapAdder<'_, K, V> {
    /// Adds to the value of the key, which starts as zero. `None` if there is no room.
    pub fn add(&self, key: K, value: V) -> Option<Insertion> {
        let insertion = claim(self.keys, self.has_refused, self.seed, key)?;
        self.values[insertion.slot].fetch_add(value);
        Some(insertion)
    }
}

type Reading<'a, K> = nested!(type Read<'a, K, 1>, Copied<Seed>);
type Claiming<'a, K> = nested!(type Atomically<'a, K, 1>, Atomically<'a, u32, 0>, Copied<Seed>);

impl<K: HashKey> Table<K> {
    fn reading(&self) -> Reading<'_, K> {
        nested!(capture(&self.keys), capture(&self.seed))
    }

    fn claiming(&mut self) -> Claiming<'_, K> {
        nested!(atomic(&mut self.keys), atomic(&mut self.has_refused), capture(&self.seed))
    }
}

impl<'a, K: HashKey> Capture<'a, AsView> for HashSet<K> {
    type Captured = Assembly<Reading<'a, K>, SetReader<'a, K>>;

    fn capture(&'a self) -> Self::Captured {
        Assembly::captured(self.table.reading())
    }
}

impl<'a, K: HashKey, V: Element> Capture<'a, AsView> for HashMap<K, V> {
    type Captured = Assembly<(Read<'a, V, 1>, Reading<'a, K>), MapReader<'a, K, V>>;

    fn capture(&'a self) -> Self::Captured {
        Assembly::captured((capture(&self.values), self.table.reading()))
    }
}

impl<'a, K: HashKey> Container<'a> for HashSet<K> {
    type Mode = Assembly<Claiming<'a, K>, SetInserter<'a, K>>;

    fn mode(&'a mut self) -> Self::Mode {
        Assembly::mode(self.table.claiming())
    }
}

impl<'a, K: HashKey, V: Element> Container<'a> for HashMap<K, V> {
    type Mode = Assembly<(Unchecked<'a, V, 1>, Claiming<'a, K>), MapInserter<'a, K, V>>;

    fn mode(&'a mut self) -> Self::Mode {
        Assembly::mode((unchecked(&mut self.values), self.table.claiming()))
    }
}

pub type Summing<'a, K, V> = Assembly<(Atomically<'a, V, 1>, Claiming<'a, K>), MapAdder<'a, K, V>>;

/// Lets every index add to the value of any key.
pub fn summing<K: HashKey, V: AtomicNumber>(map: &mut HashMap<K, V>) -> Summing<'_, K, V> {
    Assembly::mode((atomic(&mut map.values), map.table.claiming()))
}
