//! Sorts a tile.

use super::{
    Arrangement, BitField, BlockRadixRank, Tile, WarpStriped, key::RadixKey, rank::MOST_BITS,
};
use crate::{Value, kernel};

/// A stable sort of a tile by the bits of its keys.
#[derive(Clone, Copy, Debug, Value)]
pub struct BlockRadixSort {
    rank: BlockRadixRank<MOST_BITS>,
    /// The start and the end, unless it is the whole key.
    bits: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Value, sokko_macros::RadixKey)]
struct Keyed<K, V>(K, #[radix_key(skip)] V);

#[kernel]
impl BlockRadixSort {
    /// Lower keys come first.
    pub fn ascending() -> Self {
        Self { rank: BlockRadixRank::ascending(), bits: None }
    }

    /// Higher keys come first.
    pub fn descending() -> Self {
        Self { rank: BlockRadixRank::descending(), bits: None }
    }

    /// The same, but only by the bits from `start` up to `end` of the keys' encoding.
    pub fn bits(self, start: u32, end: u32) -> Self {
        Self { bits: Some((start, end)), ..self }
    }

    /// The keys in order.
    pub fn sort<K: RadixKey, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        keys: &Tile<K, THREADS, ITEMS, A>,
    ) -> Tile<K, THREADS, ITEMS, A> {
        let (mut start, end) = self.bits.unwrap_or((0, K::WIDTH));
        assert!(start <= end, "a bit range ends before it starts");
        assert!(end <= K::WIDTH, "a bit range goes past the end of the key");

        let mut keys = keys.arranged::<WarpStriped>();
        while start < end {
            let width = (end - start).min(MOST_BITS);
            keys = keys.scatter(&self.rank.rank(&keys, BitField::new(start, width)));
            start += width;
        }
        keys.arranged()
    }

    /// The pairs in the order of their first parts.
    pub fn sort_pairs<
        K: RadixKey,
        V: Value,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
    >(
        self,
        pairs: &Tile<(K, V), THREADS, ITEMS, A>,
    ) -> Tile<(K, V), THREADS, ITEMS, A> {
        self.sort(&pairs.map(|_, (key, value)| Keyed(key, value)))
            .map(|_, Keyed(key, value)| (key, value))
    }
}

impl<T: Value + Ord, const THREADS: usize, const ITEMS: usize>
    Tile<T, THREADS, ITEMS, WarpStriped>
{
    fn sorted_by_fractions(&self, _: &Tile<u32, THREADS, ITEMS, WarpStriped>, _: u32) -> Self {
        let mut sorted = self.arranged();
        sorted.items.sort_unstable();
        sorted
    }
}

#[kernel]
impl<T: Value + Ord, const THREADS: usize, const ITEMS: usize>
    Tile<T, THREADS, ITEMS, WarpStriped>
{
    /// Sorts a team's `u32` or `u64`. A GPU gives none if too many have nearly the same fraction.
    ///
    /// # Safety
    /// There are items. Each has a fraction of at most `greatest`. Those rise with the items.
    pub(crate) unsafe fn sorted_if_spread(
        &self,
        fractions: &Tile<u32, THREADS, ITEMS, WarpStriped>,
        greatest: u32,
    ) -> Self {
        self.sorted_by_fractions(fractions, greatest)
    }
}
