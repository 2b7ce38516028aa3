//! The tile, and what is done to each of its items alone.

use std::marker::PhantomData;

use super::{Arrangement, Blocked, arrangement::WARP_THREADS};
use crate::{
    Group, OfLanes, OfThreads, ThreadLevel, Value, kernel,
    kernel::{KernelType, Returned, TileShape, Ty},
};

const MOST_ITEMS: usize = 128;
/// With the idle threads of a last warp, a tile's positions then fit in 16 bits.
const MOST_POSITIONS: usize = 1 << 15;
/// That of shared memory.
const MOST_ALIGNMENT: usize = 16;

/// Up to `THREADS * ITEMS` values that a team or a warp holds: in registers, on a GPU.
///
/// It is not `Sync`, so a member's closure cannot reach for the items of other threads.
pub struct Tile<T, const THREADS: usize, const ITEMS: usize, A = Blocked> {
    /// On the heap, since a few large tiles would fill a worker's stack.
    pub(super) items: Vec<T>,
    arrangement: PhantomData<*const A>,
}

// SAFETY: a tile never crosses over from the host.
unsafe impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement> KernelType
    for Tile<T, THREADS, ITEMS, A>
{
    fn ty() -> Ty {
        let shape = TileShape { threads: THREADS, items: ITEMS, arrangement: A::NAME };
        Ty::Tile(Box::new(T::ty()), shape)
    }
}

impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement> Returned
    for Tile<T, THREADS, ITEMS, A>
{
}

/// A level whose group can hold a tile of this many threads: a team of that size, or a warp for 32.
#[diagnostic::on_unimplemented(
    message = "this group cannot hold a tile of {THREADS} threads",
    note = "launch `teams(..).of::<{THREADS}>()`; a warp's tiles have 32 threads"
)]
pub trait Holds<const THREADS: usize>: ThreadLevel {}

impl<const THREADS: usize> Holds<THREADS> for OfThreads<THREADS> {}
impl Holds<WARP_THREADS> for OfLanes {}

impl<L> Group<L> {
    /// A full tile of what `make` returns for each position.
    #[inline(always)]
    pub fn tile<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>(
        self,
        make: impl Fn(usize) -> T + Sync,
    ) -> Tile<T, THREADS, ITEMS, A>
    where
        L: Holds<THREADS>,
    {
        Tile::tabulate(THREADS * ITEMS, make)
    }
}

impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// The length of a full tile.
    pub const SIZE: usize = THREADS * ITEMS;

    /// `collect` is not always inlined, and would then miss the caller's vector instructions.
    #[inline(always)]
    pub(super) fn tabulate(length: usize, mut make: impl FnMut(usize) -> T) -> Self {
        const {
            assert!(THREADS > 0, "a tile needs a team of fixed size: `teams(..).of::<THREADS>()`");
            assert!(ITEMS >= 1 && ITEMS <= MOST_ITEMS, "a thread holds 1 to 128 items of a tile");
            assert!(Self::SIZE <= MOST_POSITIONS, "a tile has at most 32,768 positions");
            assert!(
                align_of::<T>() <= MOST_ALIGNMENT,
                "a tile's items have an alignment of at most 16"
            );
        }
        let mut items = Vec::with_capacity(length);
        for (position, item) in items.spare_capacity_mut()[..length].iter_mut().enumerate() {
            item.write(make(position));
        }
        // SAFETY: the loop has written them all.
        unsafe { items.set_len(length) };
        Self { items, arrangement: PhantomData }
    }

    /// The number of items, which is less than [`SIZE`](Self::SIZE) in a partial tile.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The same without the items from position `length` on.
    #[inline(always)]
    pub fn first(&self, length: usize) -> Self {
        Self::tabulate(length.min(self.len()), |position| self.items[position])
    }

    /// A full tile, with `filler` after this one's items.
    #[inline(always)]
    pub fn padded(&self, filler: T) -> Self {
        Self::tabulate(Self::SIZE, |position| self.items.get(position).copied().unwrap_or(filler))
    }

    /// What `body` returns for each position and item.
    #[inline(always)]
    pub fn map<U: Value>(&self, body: impl Fn(usize, T) -> U + Sync) -> Tile<U, THREADS, ITEMS, A> {
        let items = &self.items[..];
        Tile::tabulate(
            items.len(),
            #[inline(always)]
            |position| body(position, items[position]),
        )
    }

    /// Runs `body` on each position and item.
    #[inline(always)]
    pub fn for_each(&self, body: impl Fn(usize, T) + Sync) {
        for (position, &item) in self.items.iter().enumerate() {
            body(position, item);
        }
    }

    /// What `body` returns for the items of both tiles, as far as the shorter goes.
    #[inline(always)]
    pub fn zip_map<U: Value, V: Value>(
        &self,
        other: &Tile<U, THREADS, ITEMS, A>,
        body: impl Fn(T, U) -> V + Sync,
    ) -> Tile<V, THREADS, ITEMS, A> {
        let length = self.len().min(other.len());
        let (left, right) = (&self.items[..length], &other.items[..length]);
        Tile::tabulate(
            length,
            #[inline(always)]
            |position| body(left[position], right[position]),
        )
    }

    /// For each position, the thread that holds it on a GPU, and as which of its items.
    pub fn holders(&self) -> Tile<[u32; 2], THREADS, ITEMS, A> {
        self.map(|position, _| A::holder(position, THREADS, ITEMS).map(|number| number as u32))
    }

    fn item_at(&self, position: usize) -> T {
        self.items[position]
    }
}

#[kernel]
impl<T: Value, const THREADS: usize, const ITEMS: usize, A: Arrangement>
    Tile<T, THREADS, ITEMS, A>
{
    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `position`, for the whole group.
    pub fn get(&self, position: usize) -> T {
        assert!(position < self.len(), "a position is past the end of its tile");
        self.item_at(position)
    }

    /// Pairs the items of both tiles, as far as the shorter goes.
    pub fn zip<U: Value>(
        &self,
        other: &Tile<U, THREADS, ITEMS, A>,
    ) -> Tile<(T, U), THREADS, ITEMS, A> {
        self.zip_map(other, |left, right| (left, right))
    }
}
