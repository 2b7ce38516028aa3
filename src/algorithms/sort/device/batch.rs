//! Sorts a batch in one team's registers.
//!
//! A batch's keys are nearly always spread evenly between its bounds, which lets the team sort them
//! in one step. Else it takes one pass for each 8 bits in which they differ.

use super::{
    DIGIT_BITS,
    code::{Coding, Scale, bounds_of},
    lists::Batch,
};
use crate::{FixedBits, Ranks, UncheckedWriter, prelude::*};

/// A position in a batch has at most this many bits.
pub const POSITION_BITS: u32 = 13;
const POSITION_MASK: u32 = (1 << POSITION_BITS) - 1;
/// What that leaves of a fraction, for each position of a segment.
const ROOM: u32 = 32 - POSITION_BITS;

type Held<T, const THREADS: usize, const ITEMS: usize> = Tile<T, THREADS, ITEMS, WarpStriped>;

/// The positions at which the segment that has `position` starts and ends.
#[kernel]
fn segment_at(offsets: Reader<'_, usize, 1>, batch: Batch, position: usize) -> (u32, u32) {
    let [first, last] = batch.segments;
    let (mut segment, mut candidates) = (0_u32, last.wrapping_sub(first).wrapping_add(1) as u32);
    // SAFETY: the batch is these segments.
    unsafe {
        while candidates > 1 {
            let probe = segment.wrapping_add(candidates >> 1);
            let offset = offsets.read_unchecked(first.wrapping_add(probe as usize));
            if offset.wrapping_sub(batch.start) as u32 <= position as u32 {
                segment = probe;
            }
            candidates = candidates.wrapping_sub(candidates >> 1);
        }
        let segment = first.wrapping_add(segment as usize);
        (
            offsets.read_unchecked(segment).wrapping_sub(batch.start) as u32,
            offsets.read_unchecked(segment.wrapping_add(1)).wrapping_sub(batch.start) as u32,
        )
    }
}

/// Sorts words that have a key's segment, its code less the `dropped` lowest bits, and its position.
/// Gives those positions, or none if the keys crowd together.
#[kernel]
fn sorted_positions<
    const HAS_SEGMENTS: bool,
    K: RadixKey,
    const THREADS: usize,
    const ITEMS: usize,
>(
    keys: &Held<K, THREADS, ITEMS>,
    coding: Coding,
    scale: Scale,
    dropped: u32,
    offsets: Reader<'_, usize, 1>,
    batch: Batch,
) -> Held<u32, THREADS, ITEMS> {
    let mut fractions = keys.map(|_, key| scale.fraction::<K>(coding.of(key)));
    let mut greatest = scale.fraction::<K>(scale.high);
    if const { K::WIDTH <= 32 && !HAS_SEGMENTS } && scale.width() <= ROOM {
        let words = keys.map(|position, key| {
            (coding.of(key) as u32).wrapping_sub(scale.low as u32) << POSITION_BITS
                | position as u32
        });
        // SAFETY: a fraction rises with its word.
        return unsafe { words.sorted_if_spread(&fractions, greatest) }
            .map(|_, word| word & POSITION_MASK);
    }
    let mut words = keys.map(|position, key| {
        coding.of(key).wrapping_sub(scale.low).wrapping_shr(dropped) << POSITION_BITS
            | position as u64
    });
    if HAS_SEGMENTS && batch.segments[0] != batch.segments[1] {
        let spans = keys.map(|position, _| {
            let (start, end) = segment_at(offsets, batch, position);
            start << ROOM | end.wrapping_sub(start)
        });
        fractions = fractions.zip_map(&spans, |fraction, span| {
            let within =
                u64::from(fraction).wrapping_mul(u64::from((span << ROOM).wrapping_sub(1))) >> 32;
            (span >> ROOM << ROOM).wrapping_add(within as u32)
        });
        words = words.zip_map(&spans, |word, span| u64::from(span >> ROOM << ROOM) << 32 | word);
        greatest = (batch.length << ROOM).wrapping_sub(1);
    }
    // SAFETY: a fraction rises with its word, and stays within its segment's room.
    let sorted = unsafe { words.sorted_if_spread(&fractions, greatest) };
    sorted.map(|_, word| word as u32 & POSITION_MASK)
}

/// # Safety
/// The batch's rows are this team's alone.
#[kernel]
unsafe fn store<T: Element, const THREADS: usize, const ITEMS: usize>(
    tile: &Held<T, THREADS, ITEMS>,
    target: UncheckedWriter<'_, T, 1>,
    batch: Batch,
) {
    // SAFETY: the caller vouches for it.
    tile.for_each(|position, item| unsafe {
        target.write_unchecked(batch.start.wrapping_add(position), item)
    });
}

#[kernel]
fn scale_of<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
    keys: &Held<K, THREADS, ITEMS>,
    coding: Coding,
    batch: Batch,
) -> Scale {
    let (low, high) = if batch.low <= batch.high {
        (batch.low, batch.high)
    } else {
        bounds_of::<K, K, THREADS, ITEMS, WarpStriped>(keys, coding)
    };
    Scale::new(low, high)
}

/// The least code of keys that crowd together, and the passes that they need.
#[kernel]
fn passes_of<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
    keys: &Held<K, THREADS, ITEMS>,
    coding: Coding,
    mut scale: Scale,
    batch: Batch,
) -> (u64, u32) {
    if batch.low < batch.high {
        scale = scale_of(keys, coding, Batch::UNBOUNDED);
    }
    (scale.low, scale.width().div_ceil(DIGIT_BITS))
}

#[kernel]
fn ranks_in<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
    keys: &Held<K, THREADS, ITEMS>,
    coding: Coding,
    low: u64,
    pass: u32,
) -> Ranks<THREADS, ITEMS, WarpStriped> {
    let shift = pass.wrapping_mul(DIGIT_BITS);
    let digits = keys.map(|_, key| coding.of(key).wrapping_sub(low).wrapping_shr(shift) as u32);
    BlockRadixRank::<DIGIT_BITS>::ascending().rank(&digits, FixedBits::<0, DIGIT_BITS>)
}

/// Sorts from the home or the spare rows into either, as the batch says.
///
/// # Safety
/// The batch's rows are this team's alone, in all four views.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "a kernel cannot put views in a struct")]
pub unsafe fn sort_batch<
    const IS_PLAIN: bool,
    const HAS_VALUES: bool,
    const HAS_SEGMENTS: bool,
    const THREADS: usize,
    const ITEMS: usize,
    K: Element + RadixKey,
    V: Element,
>(
    team: Team<THREADS>,
    keys: UncheckedWriter<'_, K, 1>,
    values: UncheckedWriter<'_, V, 1>,
    spare_keys: UncheckedWriter<'_, K, 1>,
    spare_values: UncheckedWriter<'_, V, 1>,
    coding: Coding,
    offsets: Reader<'_, usize, 1>,
    batch: Batch,
) {
    let (keys_in, values_in) =
        if batch.is_from_spare { (spare_keys, spare_values) } else { (keys, values) };
    let (keys_out, values_out) =
        if batch.is_to_spare { (spare_keys, spare_values) } else { (keys, values) };
    // SAFETY: the caller vouches for it.
    unsafe {
        if IS_PLAIN {
            sort_plain::<THREADS, ITEMS, K>(
                team,
                keys_in,
                keys_out,
                coding.simplified::<true>(),
                batch,
            );
        } else {
            sort_stably::<HAS_VALUES, HAS_SEGMENTS, THREADS, ITEMS, K, V>(
                team, keys_in, keys_out, values_in, values_out, coding, offsets, batch,
            );
        }
    }
}

/// # Safety
/// The batch's rows are this team's alone.
#[kernel]
unsafe fn sort_plain<const THREADS: usize, const ITEMS: usize, K: Element + RadixKey>(
    team: Team<THREADS>,
    keys: UncheckedWriter<'_, K, 1>,
    keys_out: UncheckedWriter<'_, K, 1>,
    coding: Coding,
    batch: Batch,
) {
    // SAFETY: the caller vouches for the rows, and a fraction rises with its code.
    unsafe {
        let own = load::<true, K, THREADS, ITEMS>(team, keys, batch);
        let scale = scale_of(&own, coding, batch);
        if scale.width() > DIGIT_BITS {
            let greatest = scale.fraction::<K>(scale.high);
            let sorted = if const { K::WIDTH <= 32 } {
                let codes = own.map(|_, key| coding.of(key) as u32);
                let fractions = codes.map(|_, code| scale.fraction::<K>(u64::from(code)));
                codes
                    .sorted_if_spread(&fractions, greatest)
                    .map(|_, code| coding.key_of(u64::from(code)))
            } else {
                let codes = own.map(|_, key| coding.of(key));
                let fractions = codes.map(|_, code| scale.fraction::<K>(code));
                codes.sorted_if_spread(&fractions, greatest).map(|_, code| coding.key_of(code))
            };
            if !sorted.is_empty() {
                return store(&sorted, keys_out, batch);
            }
        }

        let mut own = load::<true, K, THREADS, ITEMS>(team, keys, batch);
        let (low, passes) = passes_of(&own, coding, scale, batch);
        for pass in 0..passes {
            own = own.scatter(&ranks_in(&own, coding, low, pass));
        }
        store(&own, keys_out, batch);
    }
}

/// # Safety
/// The batch's rows are this team's alone, in all four views. Those may be the same in pairs.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "a kernel cannot put views in a struct")]
unsafe fn sort_stably<
    const HAS_VALUES: bool,
    const HAS_SEGMENTS: bool,
    const THREADS: usize,
    const ITEMS: usize,
    K: Element + RadixKey,
    V: Element,
>(
    team: Team<THREADS>,
    keys: UncheckedWriter<'_, K, 1>,
    keys_out: UncheckedWriter<'_, K, 1>,
    values: UncheckedWriter<'_, V, 1>,
    values_out: UncheckedWriter<'_, V, 1>,
    coding: Coding,
    offsets: Reader<'_, usize, 1>,
    batch: Batch,
) {
    let has_segments = HAS_SEGMENTS && batch.segments[0] != batch.segments[1];
    // SAFETY: the caller vouches for the rows. They are read again where that frees registers.
    unsafe {
        let own = load::<true, K, THREADS, ITEMS>(team, keys, batch);
        let scale = scale_of(&own, coding, batch);
        if scale.width() > DIGIT_BITS {
            let room = 64 - POSITION_BITS * (1 + u32::from(has_segments));
            let dropped =
                if const { K::WIDTH <= 32 } { 0 } else { scale.width().saturating_sub(room) };
            let origins = sorted_positions::<HAS_SEGMENTS, K, THREADS, ITEMS>(
                &own, coding, scale, dropped, offsets, batch,
            );
            if !origins.is_empty() {
                let own = load::<true, K, THREADS, ITEMS>(team, keys, batch);
                let sorted = own.gather_unchecked(&origins);
                if dropped == 0 || is_sorted(&sorted, coding, has_segments, offsets, batch) {
                    store(&sorted, keys_out, batch);
                    if HAS_VALUES {
                        let own_values = load::<true, V, THREADS, ITEMS>(team, values, batch);
                        store(&own_values.gather_unchecked(&origins), values_out, batch);
                    }
                    return;
                }
            }
        }

        let mut own = load::<true, K, THREADS, ITEMS>(team, keys, batch);
        let (low, passes) = passes_of(&own, coding, scale, batch);
        let mut own_values = load::<HAS_VALUES, V, THREADS, ITEMS>(team, values, batch);
        let mut starts =
            own.map(
                |position, _| {
                    if has_segments { segment_at(offsets, batch, position).0 as u16 } else { 0 }
                },
            );
        let last_passes =
            if has_segments && passes > 0 { POSITION_BITS.div_ceil(DIGIT_BITS) } else { 0 };
        for pass in 0..passes + last_passes {
            let ranks = if pass < passes || !HAS_SEGMENTS {
                ranks_in(&own, coding, low, pass)
            } else {
                ranks_in(&starts, Coding::NONE, 0, pass - passes)
            };
            own = own.scatter(&ranks);
            if HAS_VALUES {
                own_values = own_values.scatter(&ranks);
            }
            if has_segments {
                starts = starts.scatter(&ranks);
            }
        }
        store(&own, keys_out, batch);
        if HAS_VALUES {
            store(&own_values, values_out, batch);
        }
    }
}

/// # Safety
/// The batch's rows are this team's alone.
#[kernel]
unsafe fn load<const IS_THERE: bool, V: Element, const THREADS: usize, const ITEMS: usize>(
    team: Team<THREADS>,
    values: UncheckedWriter<'_, V, 1>,
    batch: Batch,
) -> Held<V, THREADS, ITEMS> {
    let (start, length) = if IS_THERE { (batch.start, batch.length as usize) } else { (0, 0) };
    // SAFETY: the caller vouches for it.
    unsafe { team.load_unchecked(values.reader(), start, length) }
}

#[kernel]
fn is_sorted<K: RadixKey, const THREADS: usize, const ITEMS: usize>(
    keys: &Held<K, THREADS, ITEMS>,
    coding: Coding,
    has_segments: bool,
    offsets: Reader<'_, usize, 1>,
    batch: Batch,
) -> bool {
    let are_right = keys.zip(&keys.rotated(1)).map(|position, (key, next)| {
        let end = (position as u32).wrapping_add(1);
        !coding.apply((next, key))
            || end == batch.length
            || (has_segments && segment_at(offsets, batch, position).1 == end)
    });
    are_right.reduce(All)
}
