//! Who the members of a group are.

use super::{Group, Warp};
use crate::kernel::GroupKind;

/// The threads of a team.
pub enum OfThreads<const THREADS: usize> {}

/// The warps of a team.
pub enum OfWarps {}

/// The lanes of a warp.
pub enum OfLanes {}

/// [`OfThreads`], [`OfWarps`] or [`OfLanes`].
pub trait Level: sealed::Sealed {
    /// What a closure gets for an index: the index, or for warps `(warp, index)`.
    type Member<Index>;

    #[doc(hidden)]
    fn member<Index>(index: Index) -> Self::Member<Index>;
}

/// A level whose members are single threads.
#[diagnostic::on_unimplemented(
    message = "only the threads of a team or the lanes of a warp can do this"
)]
pub trait ThreadLevel: Level {}

pub(super) mod sealed {
    pub trait Sealed: 'static {
        const KIND: super::GroupKind;
    }
}

impl<const THREADS: usize> sealed::Sealed for OfThreads<THREADS> {
    const KIND: GroupKind = GroupKind::Threads;
}

impl sealed::Sealed for OfWarps {
    const KIND: GroupKind = GroupKind::Warps;
}

impl sealed::Sealed for OfLanes {
    const KIND: GroupKind = GroupKind::Lanes;
}

macro_rules! thread_levels {
    ($([$($generics:tt)*] $level:ty;)*) => {$(
        impl<$($generics)*> ThreadLevel for $level {}

        impl<$($generics)*> Level for $level {
            type Member<Index> = Index;

            #[inline(always)]
            fn member<Index>(index: Index) -> Index {
                index
            }
        }
    )*};
}

thread_levels! {
    [const THREADS: usize] OfThreads<THREADS>;
    [] OfLanes;
}

impl Level for OfWarps {
    type Member<Index> = (Warp, Index);

    #[inline(always)]
    fn member<Index>(index: Index) -> (Warp, Index) {
        (Group::new(), index)
    }
}
