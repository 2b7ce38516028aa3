//! The twins of a tile's built-in methods. The methods themselves hold the bounds.

use sokko_macros::intrinsics;

use super::{Bin, Holds, Tile};
use crate::{
    Group, Prefix, Reader, Reducer, Value, Writer,
    kernel::{methods::built_in, witness::Lambda},
    team::Folding,
};

#[intrinsics]
pub trait TileMakers<L>: Sized {
    fn tile<T, const THREADS: usize, const ITEMS: usize, A>(
        self,
        make: Lambda<(usize,), T>,
    ) -> Tile<T, THREADS, ITEMS, A>
    where
        L: Holds<THREADS>;
    fn load_all<T, const THREADS: usize, const ITEMS: usize, A>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
    ) -> Tile<T, THREADS, ITEMS, A>;
    fn load_some<T, const THREADS: usize, const ITEMS: usize, A>(
        self,
        source: Reader<'_, T, 1>,
        start: usize,
        length: usize,
    ) -> Tile<T, THREADS, ITEMS, A>;
}
built_in!([L] TileMakers<L> => Group<L>);

#[intrinsics]
pub trait TileMethods<T: Value, const THREADS: usize, const ITEMS: usize, A> {
    fn len(&self) -> usize;
    fn item_at(&self, position: usize) -> T;
    fn first(&self, length: usize) -> Tile<T, THREADS, ITEMS, A>;
    fn padded(&self, filler: T) -> Tile<T, THREADS, ITEMS, A>;
    fn holders(&self) -> Tile<[u32; 2], THREADS, ITEMS, A>;
    fn for_each(&self, body: Lambda<(usize, T), ()>);
    fn map<U>(&self, body: Lambda<(usize, T), U>) -> Tile<U, THREADS, ITEMS, A>;
    fn zip_map<U, V>(
        &self,
        other: &Tile<U, THREADS, ITEMS, A>,
        body: Lambda<(T, U), V>,
    ) -> Tile<V, THREADS, ITEMS, A>;
    fn store_items(&self, target: &mut Writer<'_, T, 1>, start: usize);

    fn arranged<B>(&self) -> Tile<T, THREADS, ITEMS, B>;
    fn is_permutation(&self) -> bool;
    fn scatter_items(&self, places: &Tile<u32, THREADS, ITEMS, A>) -> Tile<T, THREADS, ITEMS, A>;
    fn gather_items<const OTHER: usize>(
        &self,
        positions: &Tile<u32, THREADS, OTHER, A>,
    ) -> Tile<T, THREADS, OTHER, A>;
    fn map_with_previous<U>(&self, body: Lambda<(Option<T>, T), U>) -> Tile<U, THREADS, ITEMS>;
    fn map_with_next<U>(&self, body: Lambda<(T, Option<T>), U>) -> Tile<U, THREADS, ITEMS>;
    fn inverse<const OTHER: usize>(&self, length: u32) -> Tile<u32, THREADS, OTHER>;

    #[defined_by(Folding<T, Fold>)]
    fn reduce<Fold: Reducer<T>>(&self, reducer: Fold) -> Fold::Output;
    #[defined_by(Folding<T, Fold>)]
    fn scan_from<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        running: &mut Fold::Output,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS>;
    #[defined_by(Folding<T, Fold>)]
    fn scan_between<Fold: Reducer<T>>(
        &self,
        reducer: Fold,
        heads: &Tile<bool, THREADS, ITEMS>,
    ) -> Tile<Prefix<Fold::Output>, THREADS, ITEMS>;
    fn ballot(&self) -> u32;
    fn count_items(&self, bins: &mut Writer<'_, u32, 1>) -> bool;

    fn merge_sorted(&self, precedes: Lambda<(T, T), bool>) -> Tile<T, THREADS, ITEMS>;
    fn merge_sorted_or_none(&self, precedes: Lambda<(T, T), bool>) -> Tile<T, THREADS, ITEMS>;
    fn merged(&self, middle: u32, precedes: Lambda<(T, T), bool>) -> Tile<T, THREADS, ITEMS, A>;
    fn sorted_by_fractions(
        &self,
        fractions: &Tile<u32, THREADS, ITEMS, A>,
        greatest: u32,
    ) -> Tile<T, THREADS, ITEMS, A>;
    fn rank_digits(&self, bits: u32, is_stable: bool) -> Tile<u32, THREADS, ITEMS, A>;
    fn rank_digits_into(
        &self,
        bits: u32,
        is_stable: bool,
        flip: u32,
        bins: &mut Writer<'_, Bin, 1>,
    ) -> Tile<u32, THREADS, ITEMS, A>;
}
built_in!([T: Value, const THREADS: usize, const ITEMS: usize, A] TileMethods<T, THREADS, ITEMS, A> => Tile<T, THREADS, ITEMS, A>);
