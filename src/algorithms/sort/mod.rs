//! Stable sorts by the bits of a [`RadixKey`].

mod bucket;
mod derived;
mod device;
#[cfg(target_arch = "x86_64")]
mod halving;
mod host;
mod lines;
#[cfg(target_arch = "x86_64")]
mod slots;

use std::{any::TypeId, ops::Range};

pub use self::derived::{arg_top_k, argsort, bin_sort, sort_by_key, top_k};
use super::{
    RadixOrder,
    checks::{fits, for_caller, new_view, spare_view},
    rearrange::{copied, gather},
};
use crate::{Error, ErrorKind, Result, block::key::is_whole, prelude::*};

/// Wider values stay where they are while their indices are sorted, and then move once.
const WIDEST_CARRIED: usize = 16;

/// The bits that count, and what turns each into a bit of an ascending order.
#[derive(Clone, Copy, Value)]
struct Bits {
    start: u32,
    end: u32,
    flip: u32,
    /// Whether keys that tie in these are the same number.
    are_whole: bool,
}

impl Bits {
    fn of<K: RadixKey>(order: RadixOrder) -> Result<Self> {
        let Range { start, end } = order.bits.map_or(0..K::WIDTH, |[start, end]| start..end);
        if start > end || end > K::WIDTH {
            let message = format!("a key of {} bits has no bits {start}..{end}", K::WIDTH);
            return Err(Error::unplaced(ErrorKind::Shape, message));
        }
        let flip = if order.is_descending { u32::MAX } else { 0 };
        Ok(Self { start, end, flip, are_whole: is_whole::<K>() && end - start == K::WIDTH })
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

/// What a sort is to do with its rows.
#[derive(Clone, Copy)]
struct Request<'s> {
    bits: Bits,
    segments: Option<&'s Segments>,
    /// Rows from here on may stay in any order, or be lost.
    wanted: usize,
}

impl Request<'_> {
    fn of<K: RadixKey>(order: impl Into<RadixOrder>) -> Result<Self> {
        Ok(Self { bits: Bits::of::<K>(order.into())?, segments: None, wanted: usize::MAX })
    }
}

/// Sorts the keys.
#[track_caller]
pub fn sort<'k, K: Element + RadixKey>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    for_caller("sort", || alone::<false, _>(space, keys.into(), Request::of::<K>(order)?))
}

/// Sorts the keys, and moves each value with its key.
#[track_caller]
pub fn sort_pairs<'k, 'v, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    values: impl Into<ViewMut<'v, V, 1>>,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    for_caller("sort_pairs", || {
        with_values::<false, _, _>(space, keys.into(), values.into(), Request::of::<K>(order)?)
    })
}

/// Sorts the keys of each segment.
#[track_caller]
pub fn sort_segments<'k, K: Element + RadixKey>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    segments: &Segments,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    for_caller("sort_segments", || {
        alone::<true, _>(
            space,
            keys.into(),
            Request { segments: Some(segments), ..Request::of::<K>(order)? },
        )
    })
}

/// Sorts the keys of each segment, and moves each value with its key.
#[track_caller]
pub fn sort_segment_pairs<'k, 'v, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: impl Into<ViewMut<'k, K, 1>>,
    values: impl Into<ViewMut<'v, V, 1>>,
    segments: &Segments,
    order: impl Into<RadixOrder>,
) -> Result<()> {
    for_caller("sort_segment_pairs", || {
        let request = Request { segments: Some(segments), ..Request::of::<K>(order)? };
        with_values::<true, _, _>(space, keys.into(), values.into(), request)
    })
}

fn alone<const HAS_SEGMENTS: bool, K: Element + RadixKey>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    request: Request<'_>,
) -> Result<()> {
    let mut none = new_view::<u8, 1>(space, "no values", [0])?;
    carry::<false, HAS_SEGMENTS, _, _>(space, keys, none.view_mut(), request)
}

fn with_values<const HAS_SEGMENTS: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    values: ViewMut<'_, V, 1>,
    request: Request<'_>,
) -> Result<()> {
    fits(space, &values, keys.len())?;
    if const { size_of::<V>() <= WIDEST_CARRIED } {
        carry::<true, HAS_SEGMENTS, _, _>(space, keys, values, request)
    } else {
        let mut origins = new_view(space, "origins", values.extents())?;
        let before = copied(space, values.view(), 0..values.len())?;
        with_indices::<HAS_SEGMENTS, _>(space, keys, origins.view_mut(), request)?;
        gather(space, values, &before, &origins)
    }
}

fn with_indices<const HAS_SEGMENTS: bool, K: Element + RadixKey>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    mut indices: ViewMut<'_, usize, 1>,
    request: Request<'_>,
) -> Result<()> {
    parallel_for!("number", space, 0..indices.len(), each(&mut indices), |i, index| *index = i)?;
    carry::<true, HAS_SEGMENTS, _, _>(space, keys, indices, request)
}

/// What is sorted. Without `HAS_VALUES` the view of values is empty.
struct Columns<'k, 'v, K, V> {
    keys: ViewMut<'k, K, 1>,
    values: ViewMut<'v, V, 1>,
}

impl<K: Element, V: Element> Columns<'_, '_, K, V> {
    fn spare(&self, space: &Space, rows: usize) -> Result<(View<K, 1>, View<V, 1>)> {
        Ok((
            spare_view(space, "spare keys", rows)?,
            spare_view(space, "spare values", rows.min(self.values.len()))?,
        ))
    }

    fn reborrow(&mut self) -> Columns<'_, '_, K, V> {
        Columns { keys: self.keys.view_mut(), values: self.values.view_mut() }
    }
}

fn carry<const HAS_VALUES: bool, const HAS_SEGMENTS: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    keys: ViewMut<'_, K, 1>,
    values: ViewMut<'_, V, 1>,
    request: Request<'_>,
) -> Result<()> {
    fits(space, &keys, keys.len())?;
    let offsets = match request.segments {
        Some(segments) => segments.offsets_into(space, keys.view())?,
        None => new_view(space, "no offsets", [0])?,
    };
    if keys.len() < 2 || request.bits.start == request.bits.end {
        return Ok(());
    }
    let kind = (TypeId::of::<(K, V)>(), HAS_VALUES, HAS_SEGMENTS, request.bits.are_whole);
    let (situation, mut home) = ((kind, keys.len().ilog2()), Columns { keys, values });
    let on_gpu = &mut |space: &Space| {
        device::sort::<HAS_VALUES, HAS_SEGMENTS, _, _>(
            space,
            home.reborrow(),
            offsets.view(),
            &request,
        )
    };
    if space.is_gpu() {
        return space.rehearsed(situation, on_gpu);
    }
    space.show_kernels_of(on_gpu)?;
    host::sort::<HAS_VALUES, _, _>(space, home, offsets.view(), &request)
}
