//! The twins of a group's methods. A [`Lambda`] stands where those take a closure.

use std::marker::PhantomData;

use sokko_macros::intrinsics;

use super::{Group, Level, Team, Warps, group::Indices};
use crate::{
    kernel::{
        Value,
        methods::built_in,
        tree::{self, Callee},
        witness::{Define, Lambda},
    },
    parallel::{
        Policy,
        access::Writer,
        reducers::{Prefix, Reducer, methods_of},
    },
};

/// Defines a built-in method that calls a reducer.
pub struct Folding<T, Fold>(PhantomData<(T, Fold)>);

impl<T: Value, Fold: Reducer<T>> Define for Folding<T, Fold> {
    fn callee() -> Callee {
        Callee::Folding(|| tree::Folding {
            methods: methods_of::<T, Fold>(),
            operation: Fold::OPERATION,
        })
    }
}

#[intrinsics]
pub trait TeamMethods: Sized {
    fn warps(self) -> Warps;
}
built_in!([const THREADS: usize] TeamMethods => Team<THREADS>);

#[intrinsics]
pub trait GroupMethods<L: Level>: Sized {
    fn for_each<const R: usize, P: Policy<R>>(
        self,
        range: P,
        body: Lambda<(L::Member<P::Index>,), ()>,
    );
    fn update<T, const R: usize>(
        self,
        target: &mut Writer<'_, T, R>,
        body: Lambda<(L::Member<[usize; R]>, &mut T), ()>,
    );
    fn update_rows<T>(
        self,
        target: &mut Writer<'_, T, 2>,
        body: Lambda<(L::Member<usize>, Writer<'_, T, 1>), ()>,
    );
    fn update_chunks<T>(
        self,
        target: &mut Writer<'_, T, 1>,
        length: usize,
        body: Lambda<(L::Member<usize>, Writer<'_, T, 1>), ()>,
    );
    fn check_corners<const R: usize, Over: Indices<R>>(
        self,
        over: &Over,
        check: Lambda<(L::Member<Over::Index>,), ()>,
    );
    fn single<T>(self, body: Lambda<(), T>) -> T;

    #[defined_by(Folding<T, Fold>)]
    fn reduce<const R: usize, P: Policy<R>, T: Value, Fold: Reducer<T>>(
        self,
        range: P,
        reducer: Fold,
        body: Lambda<(L::Member<P::Index>,), T>,
    ) -> Fold::Output;
    #[defined_by(Folding<T, Fold>)]
    fn scan<P: Policy<1>, T: Value, Fold: Reducer<T>>(
        self,
        range: P,
        reducer: Fold,
        body: Lambda<(P::Index,), T>,
        consume: Lambda<(P::Index, Prefix<Fold::Output>), ()>,
    ) -> Fold::Output;
    #[defined_by(Folding<T, Fold>)]
    fn scan_into<E, T: Value, Fold: Reducer<T>>(
        self,
        target: &mut Writer<'_, E, 1>,
        reducer: Fold,
        body: Lambda<(usize, &mut E), T>,
        consume: Lambda<(usize, &mut E, Prefix<Fold::Output>), ()>,
    ) -> Fold::Output;
}
built_in!([L: Level] GroupMethods<L> => Group<L>);
