//! The twins of a group's methods. A [`Lambda`] stands where those take a closure.

use std::marker::PhantomData;

use sokko_macros::intrinsics;

use super::{Group, Level, Team, Warps, group::Indices};
use crate::{
    kernel::{
        Value,
        methods::built_in,
        tree::Callee,
        witness::{Call, Define, Lambda, conjure},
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
        Callee::Folding(methods_of::<T, Fold>)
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
    fn check_corners<const R: usize, Over: Indices<R>>(
        self,
        over: &Over,
        check: Lambda<(L::Member<Over::Index>,), ()>,
    );
    fn single<T>(self, body: Lambda<(), T>) -> T;

    fn __kernel_reduce<const R: usize, P: Policy<R>, T: Value, Fold: Reducer<T>>(
        self,
        _range: P,
        _reducer: Fold,
        _body: Lambda<(L::Member<P::Index>,), T>,
    ) -> Call<Fold::Output, Folding<T, Fold>> {
        conjure()
    }

    fn __kernel_scan<P: Policy<1>, T: Value, Fold: Reducer<T>>(
        self,
        _range: P,
        _reducer: Fold,
        _body: Lambda<(P::Index,), T>,
        _consume: Lambda<(P::Index, Prefix<Fold::Output>), ()>,
    ) -> Call<Fold::Output, Folding<T, Fold>> {
        conjure()
    }

    fn __kernel_scan_into<E, T: Value, Fold: Reducer<T>>(
        self,
        _target: &mut Writer<'_, E, 1>,
        _reducer: Fold,
        _body: Lambda<(usize, &mut E), T>,
        _consume: Lambda<(usize, &mut E, Prefix<Fold::Output>), ()>,
    ) -> Call<Fold::Output, Folding<T, Fold>> {
        conjure()
    }
}
built_in!([L: Level] GroupMethods<L> => Group<L>);
