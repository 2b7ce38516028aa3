//! A buffer that kernels push to.

use super::Container;
use crate::{
    Atomic, Atomically, Error, ErrorKind, Result, Unchecked, UncheckedWriter,
    parallel::access::{Assembly, assembled, nested},
    prelude::*,
};

/// Room for a fixed number of items, which kernels fill in no fixed order.
#[derive(Debug)]
pub struct AppendBuffer<T: Element> {
    items: View<T, 1>,
    pushes: View<usize, 0>,
}

impl<T: Element> AppendBuffer<T> {
    /// An empty buffer.
    #[track_caller]
    pub fn new(space: &Space, label: &str, capacity: usize) -> Result<Self> {
        Ok(Self {
            items: View::zeros(space, label, [capacity])?,
            pushes: View::zeros(space, label, [])?,
        })
    }

    /// The most items that it can hold.
    pub fn capacity(&self) -> usize {
        self.items.len()
    }

    /// The number of pushes so far, with those that found no room.
    pub fn pushes(&self) -> &View<usize, 0> {
        &self.pushes
    }

    /// All of its room, whose first elements are the items.
    pub fn room(&self) -> &View<T, 1> {
        &self.items
    }

    /// Waits for the count, and borrows the items. It is an error if any push found no room.
    #[track_caller]
    pub fn items(&self) -> Result<ViewRef<'_, T, 1>> {
        self.items.subview(..self.count()?)
    }

    /// The same, for writing.
    #[track_caller]
    pub fn items_mut(&mut self) -> Result<ViewMut<'_, T, 1>> {
        let count = self.count()?;
        self.items.subview_mut(..count)
    }

    #[track_caller]
    fn count(&self) -> Result<usize> {
        let (pushes, capacity) = (self.pushes.value()?, self.capacity());
        if pushes > capacity {
            let label = self.items.label();
            let message =
                format!("buffer {label:?} has room for {capacity} items, and {pushes} were pushed");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(pushes)
    }

    /// Forgets all pushes.
    #[track_caller]
    pub fn clear(&mut self) -> Result<()> {
        self.pushes.fill(0)
    }

    /// Grows to at least this capacity. It keeps its items, and forgets the pushes that found no room.
    #[track_caller]
    pub fn reserve(&mut self, capacity: usize) -> Result<()> {
        let held = self.pushes.value()?.min(self.capacity());
        if capacity > self.capacity() {
            self.items.resize([capacity])?;
        }
        self.pushes.fill(held)
    }
}

assembled! {
    /// What a kernel gets of a [`concurrent`](super::concurrent) [`AppendBuffer`].
    pub struct Appender['a, T] for ['a, T: Element] {
        items: UncheckedWriter<'a, T, 1>,
        pushes: Reader<'a, Atomic<usize>, 0>,
    }
}

#[kernel]
impl<T: Element> Appender<'_, T> {
    /// Adds an item and gives its index, or `None` if there is no room.
    pub fn push(&self, item: T) -> Option<usize> {
        let index = self.pushes[[]].fetch_add(1);
        if index >= self.items.len() {
            return None;
        }
        // SAFETY: the counter gives each index out once.
        unsafe { self.items.write_unchecked(index, item) };
        Some(index)
    }
}

impl<'a, T: Element> Container<'a> for AppendBuffer<T> {
    type Mode =
        Assembly<nested!(type Unchecked<'a, T, 1>, Atomically<'a, usize, 0>), Appender<'a, T>>;

    fn mode(&'a mut self) -> Self::Mode {
        Assembly::mode(nested!(unchecked(&mut self.items), atomic(&mut self.pushes)))
    }
}
