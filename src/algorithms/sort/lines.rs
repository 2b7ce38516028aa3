//! Moves keys to many buckets in main memory. Each bucket's keys gather in the cache until they fill
//! whole lines, which then go to memory without being read from it first.

use std::mem::MaybeUninit;

use super::bucket::in_batches;
use crate::parallel::processor;

const LINE_BYTES: usize = 64;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Lines(MaybeUninit<[u8; 2 * LINE_BYTES]>);

/// Whether a line of `target` holds whole keys, and `length` of them would not stay in the cache anyway.
pub fn suit<K>(target: *mut K, length: usize) -> bool {
    const LARGER_THAN_CACHE: usize = 8 << 20;

    let bytes = size_of::<K>();
    LINE_BYTES.is_multiple_of(bytes)
        && target.addr().is_multiple_of(bytes)
        && length * bytes >= LARGER_THAN_CACHE
}

/// # Safety
/// `target` [suits](suit), and from each of `starts` has room for that bucket's keys, which no other
/// thread uses. `bucket_of` gives an index of `starts`.
#[inline(always)]
pub unsafe fn distribute<K: Copy>(
    keys: &[K],
    target: *mut K,
    starts: &[usize],
    bucket_of: impl Fn(K) -> usize,
) {
    const SIZE: usize = size_of::<Lines>();

    let starts =
        Vec::from_iter(starts.iter().map(|start| target.wrapping_add(*start).cast::<u8>()));
    let (mut ends, mut held) = (starts.clone(), vec![Lines(MaybeUninit::uninit()); starts.len()]);
    let held = held.as_mut_ptr();
    // A bucket's bytes lie in its lines as they will in memory.
    let held_at = |bucket: usize, place: *mut u8| {
        held.wrapping_add(bucket).cast::<u8>().wrapping_add(place.addr() % SIZE)
    };
    // SAFETY: the caller vouches for the room, and only bytes that were put are written out.
    unsafe {
        let flush = |bucket: usize, bytes: usize, end: *mut u8| {
            let start = end.wrapping_sub(bytes).max(starts[bucket]);
            write_out(start, held_at(bucket, start), end.addr() - start.addr());
        };
        in_batches(
            keys,
            bucket_of,
            #[inline(always)]
            |key, bucket| {
                let end = ends.get_unchecked_mut(bucket);
                let place = *end;
                *end = place.add(size_of::<K>());
                held_at(bucket, place).cast::<K>().write(key);
                if (place.addr() + size_of::<K>()).is_multiple_of(SIZE) {
                    flush(bucket, SIZE, place.add(size_of::<K>()));
                }
            },
        );
        ends.iter().enumerate().for_each(|(bucket, end)| flush(bucket, end.addr() % SIZE, *end));
    }
    processor::fence();
}

/// Apart, so that the loop which seldom calls it stays small.
///
/// # Safety
/// As for `copy_nonoverlapping`, within one pair of lines.
#[inline(never)]
unsafe fn write_out(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the caller vouches for it, and fences.
    unsafe {
        if bytes == size_of::<Lines>() {
            processor::stream(to, from, LINE_BYTES);
            processor::stream(to.add(LINE_BYTES), from.add(LINE_BYTES), LINE_BYTES);
        } else {
            to.copy_from_nonoverlapping(from, bytes);
        }
    }
}
