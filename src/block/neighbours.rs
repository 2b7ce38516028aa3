//! What each item has to do with the one before or after it.

use super::Tile;
use crate::{Value, kernel, ops};

impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// What `body` returns for the item before each item, if there is one, and that item.
    #[inline(always)]
    pub fn map_with_previous<U: Value>(
        &self,
        body: impl Fn(Option<T>, T) -> U + Sync,
    ) -> Tile<U, THREADS, ITEMS> {
        let items = &self.items[..];
        self.map(
            #[inline(always)]
            |position, item| body(items.get(position.wrapping_sub(1)).copied(), item),
        )
    }

    /// What `body` returns for each item and the one after it, if there is one.
    #[inline(always)]
    pub fn map_with_next<U: Value>(
        &self,
        body: impl Fn(T, Option<T>) -> U + Sync,
    ) -> Tile<U, THREADS, ITEMS> {
        let items = &self.items[..];
        self.map(
            #[inline(always)]
            |position, item| body(item, items.get(position + 1).copied()),
        )
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// Each item moves one position on, the last is dropped, and `first` comes in.
    pub fn shifted_up(&self, first: T) -> Self {
        self.map_with_previous(|previous, _| previous.unwrap_or(first))
    }

    /// Each item moves one position back, the first is dropped, and `last` comes in.
    pub fn shifted_down(&self, last: T) -> Self {
        self.map_with_next(|_, next| next.unwrap_or(last))
    }

    /// Whether each item is the first of a run of equal ones.
    pub fn heads(&self) -> Tile<bool, THREADS, ITEMS>
    where
        T: ops::PartialEq,
    {
        self.map_with_previous(|previous, item| !matches!(previous, Some(other) if other == item))
    }

    /// Whether each item is the last of a run of equal ones.
    pub fn tails(&self) -> Tile<bool, THREADS, ITEMS>
    where
        T: ops::PartialEq,
    {
        self.map_with_next(|item, next| !matches!(next, Some(other) if item == other))
    }

    /// Each item less the one before it. The first stays as it is.
    pub fn differences(&self) -> Self
    where
        T: ops::Sub<Output = T>,
    {
        self.map_with_previous(|previous, item| match previous {
            Some(previous) => item - previous,
            None => item,
        })
    }
}
