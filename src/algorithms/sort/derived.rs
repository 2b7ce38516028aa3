//! What is a sort and a little more.

use super::{Request, alone, with_indices};
use crate::{
    Error, ErrorKind, Result,
    algorithms::{
        Ascending, RadixOrder,
        checks::{fits, for_caller, new_view, view_of_items},
        order::bound,
        rearrange::{copied, copy, map},
        sort_pairs,
    },
    prelude::*,
};

/// Writes the indices of the keys, in the order that sorts them.
#[track_caller]
pub fn argsort<'o, 'k, K: Element + RadixKey>(
    space: &Space,
    indices: impl Into<ViewMut<'o, usize, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let (indices, keys) = (indices.into(), keys.into());
    for_caller("argsort", || {
        let request = Request::of::<K>(order)?;
        fits(space, &indices, keys.len())?;
        with_indices::<false, _>(
            space,
            copied(space, keys, 0..keys.len())?.view_mut(),
            indices,
            request,
        )
    })
}

/// Sorts the items by the key that a function gives, which it calls once for each.
#[track_caller]
pub fn sort_by_key<'i, T: Element, K: Element + RadixKey>(
    space: &Space,
    items: impl Into<ViewMut<'i, T, 1>>,
    key_of: impl Function<T, K>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let items = items.into();
    for_caller("sort_by_key", || {
        let mut keys = view_of_items(space, "keys", items.len())?;
        map(space, &mut keys, &items, key_of)?;
        sort_pairs(space, &mut keys, items, order)
    })
}

/// A sort of a copy of the keys, of which only the first `wanted` count.
fn front_of<K: Element + RadixKey>(
    space: &Space,
    keys: ViewRef<'_, K, 1>,
    wanted: usize,
    order: impl Into<RadixOrder>,
) -> Result<(View<K, 1>, Request<'static>)> {
    if wanted > keys.len() {
        let message =
            format!("view {:?} has {} keys, and {wanted} are wanted", keys.label(), keys.len());
        return Err(Error::unplaced(ErrorKind::Shape, message));
    }
    let request = Request { wanted, ..Request::of::<K>(order)? };
    Ok((copied(space, keys, 0..keys.len())?, request))
}

/// Fills `first` with the keys that a sort would put first.
#[track_caller]
pub fn top_k<'o, 'k, K: Element + RadixKey>(
    space: &Space,
    first: impl Into<ViewMut<'o, K, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let (first, keys) = (first.into(), keys.into());
    for_caller("top_k", || {
        let (mut keys, request) = front_of(space, keys, first.len(), order)?;
        alone::<false, _>(space, keys.view_mut(), request)?;
        copy(space, first, 0..request.wanted, keys.view(), 0)
    })
}

/// The same, but with those keys' indices.
#[track_caller]
pub fn arg_top_k<'o, 'k, K: Element + RadixKey>(
    space: &Space,
    first: impl Into<ViewMut<'o, usize, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let (first, keys) = (first.into(), keys.into());
    for_caller("arg_top_k", || {
        let (mut keys, request) = front_of(space, keys, first.len(), order)?;
        let mut indices = new_view(space, "indices", keys.extents())?;
        with_indices::<false, _>(space, keys.view_mut(), indices.view_mut(), request)?;
        copy(space, first, 0..request.wanted, indices.view(), 0)
    })
}

/// Writes the indices of the items bin by bin, and where each bin starts among those.
#[track_caller]
pub fn bin_sort<'n, 'o, 'i, T: Element>(
    space: &Space,
    indices: impl Into<ViewMut<'n, usize, 1>>,
    offsets: impl Into<ViewMut<'o, usize, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    bin_of: impl Function<T, u32>,
) -> Result<()> {
    let (indices, offsets, items) = (indices.into(), offsets.into(), items.into());
    for_caller("bin_sort", || {
        fits(space, &indices, items.len())
            .and_then(|()| fits(space, &offsets, offsets.len().max(1)))?;
        // Items with no bin go in one more.
        let last = u32::try_from(offsets.len() - 1).map_err(|_| {
            let message = format!("view {:?} has more bins than a `u32` can name", offsets.label());
            Error::unplaced(ErrorKind::TooLarge, message)
        })?;
        let mut bins = new_view(space, "bins", items.extents())?;
        map(space, &mut bins, items, function!(|item: T| bin_of.apply(item).min(last)))?;
        let request = Request::of::<u32>(Ascending.bits(0..u32::BITS - last.leading_zeros()))?;
        with_indices::<false, _>(space, bins.view_mut(), indices, request)?;
        parallel_for!("bin offsets", space, 0..offsets.len(), each(offsets), |bin, offset| {
            *offset = bound::<false, u32, Ascending>(bins, [0, bins.len()], bin as u32, Ascending);
        })
    })
}
