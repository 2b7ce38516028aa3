//! Tiles to and from views.

use super::{Arrangement, Holds, Tile};
use crate::{Element, Group, Level, Reader, Writer, kernel};

impl<L> Group<L> {
    #[inline(always)]
    fn load_some<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
        length: usize,
    ) -> Tile<T, THREADS, ITEMS, A> {
        assert!(start <= source.len() && length <= source.len() - start);
        // SAFETY: the assertion covers every position.
        Tile::tabulate(length, |position| unsafe { source.read_unchecked(start + position) })
    }

    #[inline(always)]
    fn load_all<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
    ) -> Tile<T, THREADS, ITEMS, A> {
        self.load_some(source, start, THREADS * ITEMS)
    }
}

#[kernel]
impl<L: Level> Group<L> {
    /// The elements of `source` from `start` on, until it ends or the tile is full.
    pub fn load<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
    ) -> Tile<T, THREADS, ITEMS, A>
    where
        L: Holds<THREADS>,
    {
        let start = start.min(source.len());
        self.load_some(
            source,
            start,
            source.len().wrapping_sub(start).min(const { THREADS * ITEMS }),
        )
    }

    /// # Safety
    /// `source` has `length` elements from `start` on, and a tile has room for them.
    pub(crate) unsafe fn load_unchecked<
        T: Element,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
    >(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
        length: usize,
    ) -> Tile<T, THREADS, ITEMS, A>
    where
        L: Holds<THREADS>,
    {
        self.load_some(source, start, length)
    }

    /// A full tile of the elements of `source` from `start` on.
    pub fn load_full<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
    ) -> Tile<T, THREADS, ITEMS, A>
    where
        L: Holds<THREADS>,
    {
        let _last = &source[start.saturating_add(const { THREADS * ITEMS - 1 })];
        self.load_all(source, start)
    }
}

impl<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    #[inline(always)]
    fn store_items(&self, target: &mut Writer<'_, T, 1>, start: usize) {
        let mut target = target.reborrow();
        assert!(self.is_empty() || (start <= target.len() && self.len() <= target.len() - start));
        for (position, &item) in self.items.iter().enumerate() {
            // SAFETY: the assertion covers every position.
            *unsafe { target.element([start + position]) } = item;
        }
    }
}

#[kernel]
impl<T: Element, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// Writes the items to `target`, from `start` on.
    pub fn store(&self, target: &mut Writer<'_, T, 1>, start: usize) {
        if !self.is_empty() {
            let _last = &target[start.saturating_add(self.len().wrapping_sub(1))];
        }
        self.store_items(target, start);
    }
}
