//! Moves items between the positions of a tile, or its positions between threads.

use super::{Arrangement, Blocked, Tile, arrangement::WARP_THREADS};
use crate::{
    Sum, Value, kernel,
    kernel::{Field, KernelType, Returned, Ty},
};

/// A new position for each item of a tile, with no two the same.
pub struct Ranks<const THREADS: usize, const ITEMS: usize, A = Blocked> {
    pub(super) places: Tile<u32, THREADS, ITEMS, A>,
}

// SAFETY: it has this one field.
unsafe impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> KernelType
    for Ranks<THREADS, ITEMS, A>
{
    fn ty() -> Ty {
        Ty::record::<Self>("Ranks", vec![Field::new::<Tile<u32, THREADS, ITEMS, A>>("places", 0)])
    }
}

impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Returned
    for Ranks<THREADS, ITEMS, A>
{
}

#[kernel]
impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Ranks<THREADS, ITEMS, A> {
    /// Checks that `places` has each number below its length once.
    pub fn new(places: Tile<u32, THREADS, ITEMS, A>) -> Self {
        assert!(places.is_permutation(), "ranks must hold each number below their length once");
        Self { places }
    }

    /// The ranks as numbers.
    pub fn tile(self) -> Tile<u32, THREADS, ITEMS, A> {
        self.places
    }
}

impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Tile<u32, THREADS, ITEMS, A> {
    fn is_permutation(&self) -> bool {
        let mut is_free = vec![true; self.len()];
        self.items.iter().all(|&place| is_free.get_mut(place as usize).is_some_and(std::mem::take))
    }
}

impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// The same items at the same positions, held by other threads.
    #[inline(always)]
    pub fn arranged<B: Arrangement>(&self) -> Tile<T, THREADS, ITEMS, B> {
        Tile::tabulate(self.len(), |position| self.items[position])
    }

    #[inline(always)]
    fn scatter_items(&self, places: &Tile<u32, THREADS, ITEMS, A>) -> Self {
        let mut moved = self.arranged();
        for (&item, &place) in self.items.iter().zip(&places.items) {
            moved.items[place as usize] = item;
        }
        moved
    }

    #[inline(always)]
    pub(super) fn gather_items<const OTHER: usize>(
        &self,
        positions: &Tile<u32, THREADS, OTHER, A>,
    ) -> Tile<T, THREADS, OTHER, A> {
        let items = &self.items[..];
        positions.map(|_, position| items[position as usize])
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// Moves each item to its rank.
    pub fn scatter(&self, ranks: &Ranks<THREADS, ITEMS, A>) -> Self {
        assert!(self.len() == ranks.places.len(), "a tile and its ranks differ in length");
        self.scatter_items(&ranks.places)
    }

    /// The items at `positions`.
    pub fn gather(&self, positions: &Tile<u32, THREADS, ITEMS, A>) -> Self {
        let length = self.len();
        positions.for_each(|_, position| {
            assert!((position as usize) < length, "a position is past the end of its tile")
        });
        self.gather_items(positions)
    }

    /// # Safety
    /// Each position is below the length.
    pub(crate) unsafe fn gather_unchecked(&self, positions: &Tile<u32, THREADS, ITEMS, A>) -> Self {
        // With no guards, the items can take the registers of the positions.
        self.gather_items(&positions.padded(0)).first(positions.len())
    }

    /// Each position gets the item `distance` further on, where the first follows the last.
    pub fn rotated(&self, distance: usize) -> Self {
        let length = self.len() as u32;
        let distance = (distance % self.len().max(1)) as u32;
        self.gather_items(&self.map(|position, _| {
            let further = (position as u32).wrapping_add(distance);
            further.min(further.wrapping_sub(length))
        }))
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize> Tile<T, THREADS, ITEMS> {
    /// The items whose flag is set, in their order.
    pub fn select(&self, flags: &Tile<bool, THREADS, ITEMS>) -> Self {
        assert!(self.len() == flags.len(), "a tile and its flags differ in length");
        let mut kept = 0;
        let places = flags.map(|_, flag| u32::from(flag)).scan_from(Sum, &mut kept).map(
            |position, before| match before.inclusive > before.exclusive {
                true => before.exclusive,
                false => kept + position as u32 - before.exclusive,
            },
        );
        self.scatter_items(&places).first(kept as usize)
    }
}

#[kernel]
impl<T: Value> Tile<T, WARP_THREADS, 1> {
    /// A [gather](Self::gather) that cannot fail, and so is one instruction: a lane past the last
    /// reads the last.
    pub fn shuffle(&self, lanes: &Tile<u32, WARP_THREADS, 1>) -> Self {
        let last = (self.len() as u32).wrapping_sub(1);
        self.gather_items(&self.zip_map(lanes, |_, lane| lane.min(last)))
    }
}
