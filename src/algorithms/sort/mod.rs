//! Stable sorts by the bits of a [`RadixKey`].

mod bucket;
mod device;
mod host;

use std::ops::Range;

use super::{
    RadixOrder,
    checks::{fits, for_caller, new_view},
    rearrange::{copied, gather, map},
};
use crate::{Error, ErrorKind, Result, prelude::*};

/// Wider values stay where they are while their indices are sorted, and then move once.
const WIDEST_CARRIED: usize = 16;

/// The bits that count, and what turns each into a bit of an ascending order.
#[derive(Clone, Copy, Value)]
struct Bits {
    start: u32,
    end: u32,
    flip: u32,
}

impl Bits {
    fn of<K: RadixKey>(order: RadixOrder) -> Result<Self> {
        let Range { start, end } = order.bits.map_or(0..K::WIDTH, |[start, end]| start..end);
        if start > end || end > K::WIDTH {
            let message = format!("a key of {} bits has no bits {start}..{end}", K::WIDTH);
            return Err(Error::unplaced(ErrorKind::Shape, message));
        }
        Ok(Self { start, end, flip: if order.is_descending { u32::MAX } else { 0 } })
    }
}

/// At most 32 of a key's [`Bits`].
#[derive(Clone, Copy, Value)]
struct Digit {
    start: u32,
    mask: u32,
    flip: u32,
}

#[kernel]
impl Bits {
    /// From `start`, which is one of these, up to `width` of them.
    fn digit(self, start: u32, width: u32) -> Digit {
        let width = width.min(self.end.wrapping_sub(start));
        Digit { start, mask: u32::MAX.wrapping_shr(32_u32.wrapping_sub(width)), flip: self.flip }
    }
}

#[kernel]
impl Digit {
    fn of<K: RadixKey>(self, key: K) -> u32 {
        (key.bits_from(self.start) ^ self.flip) & self.mask
    }
}

/// Sorts the keys.
#[track_caller]
pub fn sort<'k, K: Element + RadixKey>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    for_caller(|| {
        let mut none = new_view::<u8, 1>(space, "no values", [0])?;
        carry::<false, _, _>(space, keys.into(), none.view_mut(), Bits::of::<K>(order.into())?)
    })
}

/// Sorts the keys, and moves each value with its key.
#[track_caller]
pub fn sort_pairs<'k, 'v, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    values: impl Into<ViewMut<'v, V, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    for_caller(|| {
        let bits = Bits::of::<K>(order.into())?;
        fits(space, &values, keys.len())?;
        if const { size_of::<V>() <= WIDEST_CARRIED } {
            return carry::<true, _, _>(space, keys, values, bits);
        }
        let mut origins = new_view(space, "origins", values.extents())?;
        let before = copied(space, values.view(), 0..values.len())?;
        carry_indices(space, keys, origins.view_mut(), bits)?;
        gather(space, values, &before, &origins)
    })
}

/// Writes the indices of the keys, in the order that sorts them.
#[track_caller]
pub fn argsort<'o, 'k, K: Element + RadixKey>(
    space: &Space,
    indices: impl Into<ViewMut<'o, usize, 1>>,
    keys: impl Into<ViewRef<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    let (indices, keys) = (indices.into(), keys.into());
    for_caller(|| {
        let bits = Bits::of::<K>(order.into())?;
        fits(space, &indices, keys.len())?;
        carry_indices(space, copied(space, keys, 0..keys.len())?.view_mut(), indices, bits)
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
    for_caller(|| {
        let mut keys = new_view(space, "keys", items.extents())?;
        map(space, &mut keys, &items, key_of)?;
        sort_pairs(space, &mut keys, items, order)
    })
}

fn carry_indices<K: Element + RadixKey>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    mut indices: ViewMut<'_, usize, 1>,
    bits: Bits,
) -> Result<()> {
    parallel_for!("number", space, 0..indices.len(), each(&mut indices), |i, index| *index = i)?;
    carry::<true, _, _>(space, keys, indices, bits)
}

/// What is sorted. Without `HAS_VALUES` the view of values is empty.
struct Columns<'k, 'v, K, V> {
    keys: ViewMut<'k, K, 1>,
    values: ViewMut<'v, V, 1>,
}

impl<K: Element, V: Element> Columns<'_, '_, K, V> {
    fn spare(&self, space: &Space) -> Result<(View<K, 1>, View<V, 1>)> {
        Ok((
            new_view(space, "spare keys", self.keys.extents())?,
            new_view(space, "spare values", self.values.extents())?,
        ))
    }
}

fn carry<const HAS_VALUES: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    values: ViewMut<'_, V, 1>,
    bits: Bits,
) -> Result<()> {
    fits(space, &keys, keys.len())?;
    if keys.len() < 2 || bits.start == bits.end {
        return Ok(());
    }
    let home = Columns { keys, values };
    if space.wants_gpu_kernels() {
        device::sort::<HAS_VALUES, _, _>(space, home, bits)
    } else {
        host::sort::<HAS_VALUES, _, _>(space, home, bits)
    }
}
