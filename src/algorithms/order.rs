//! Orders, and searching views that are sorted by one.

use std::ops::Range;

use super::checks::{fits, for_caller, reduced};
use crate::{Function, Result, prelude::*};

/// The order of a [`RadixKey`]: `<` for integers, and `total_cmp` for floats.
#[derive(Clone, Copy, Debug, Value)]
pub struct Ascending;

/// The reverse of [`Ascending`].
#[derive(Clone, Copy, Debug, Value)]
pub struct Descending;

/// The order of a [sort](super::sort): [`Ascending`] or [`Descending`], by all bits of a key or by some.
#[derive(Clone, Copy, Debug)]
pub struct RadixOrder {
    pub(super) is_descending: bool,
    pub(super) bits: Option<[u32; 2]>,
}

macro_rules! directions {
    ($($direction:ident $is_descending:literal)*) => {$(
        impl $direction {
            /// This order by some bits of the key's encoding alone, where bit 0 is the least significant.
            pub fn bits(self, range: Range<u32>) -> RadixOrder {
                RadixOrder { bits: Some([range.start, range.end]), ..self.into() }
            }
        }

        impl From<$direction> for RadixOrder {
            fn from(_: $direction) -> Self {
                Self { is_descending: $is_descending, bits: None }
            }
        }
    )*};
}

directions!(Ascending false Descending true);

#[kernel]
impl<K: RadixKey> Function<(K, K), bool> for Ascending {
    fn apply(self, (left, right): (K, K)) -> bool {
        // With no early exit, a search has no branch to mispredict.
        let mut precedes = false;
        for word in 0..K::WIDTH.div_ceil(32) {
            let (left, right) = (left.bits_from(32 * word), right.bits_from(32 * word));
            precedes = (left < right) | ((left == right) & precedes);
        }
        precedes
    }
}

#[kernel]
impl<K: RadixKey> Function<(K, K), bool> for Descending {
    fn apply(self, (left, right): (K, K)) -> bool {
        Ascending.apply((right, left))
    }
}

/// The first index at which `needle` could be put into this sorted range of `sorted`, or with `IS_LAST` the last.
#[kernel]
pub(super) fn bound<const IS_LAST: bool, T: Element, Order: Function<(T, T), bool>>(
    sorted: Reader<'_, T, 1>,
    [mut start, end]: [usize; 2],
    needle: T,
    precedes: Order,
) -> usize {
    let mut length = end - start;
    while length > 0 {
        let half = length / 2;
        let item = sorted[start + half];
        let is_later =
            if IS_LAST { !precedes.apply((needle, item)) } else { precedes.apply((item, needle)) };
        start += usize::from(is_later) * (length - half);
        length = half;
    }
    start
}

fn bounds<const IS_LAST: bool, T: Element, Order: Function<(T, T), bool>>(
    space: &Space,
    out: ViewMut<'_, usize, 1>,
    sorted: ViewRef<'_, T, 1>,
    needles: ViewRef<'_, T, 1>,
    precedes: Order,
) -> Result<()> {
    fits(space, &out, needles.len())?;
    parallel_for!("bounds", space, 0..needles.len(), each(out), |i, out| {
        *out = bound::<IS_LAST, T, Order>(sorted, [0, sorted.len()], needles[i], precedes);
    })
}

/// For each needle, how many of the sorted items precede it.
#[track_caller]
pub fn lower_bounds<'o, 's, 'n, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, usize, 1>>,
    sorted: impl Into<ViewRef<'s, T, 1>>,
    needles: impl Into<ViewRef<'n, T, 1>>,
    precedes: impl Function<(T, T), bool>,
) -> Result<()> {
    for_caller("lower_bounds", || {
        bounds::<false, _, _>(space, out.into(), sorted.into(), needles.into(), precedes)
    })
}

/// For each needle, how many of the sorted items it does not precede.
#[track_caller]
pub fn upper_bounds<'o, 's, 'n, T: Element>(
    space: &Space,
    out: impl Into<ViewMut<'o, usize, 1>>,
    sorted: impl Into<ViewRef<'s, T, 1>>,
    needles: impl Into<ViewRef<'n, T, 1>>,
    precedes: impl Function<(T, T), bool>,
) -> Result<()> {
    for_caller("upper_bounds", || {
        bounds::<true, _, _>(space, out.into(), sorted.into(), needles.into(), precedes)
    })
}

/// Whether no item precedes the one before it.
#[track_caller]
pub fn is_sorted<'i, T: Element>(
    space: &Space,
    items: impl Into<ViewRef<'i, T, 1>>,
    precedes: impl Function<(T, T), bool>,
) -> Result<View<bool, 0>> {
    let items = items.into();
    for_caller("is_sorted", || {
        reduced!("is_sorted", space, 1..items.len(), All, |i| !precedes
            .apply((items[i], items[i - 1])))
    })
}
