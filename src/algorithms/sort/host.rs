//! The sort of the CPU. All threads split the keys by their highest bits into buckets that fit in cache,
//! and then each thread sorts whole [`bucket`]s. So most keys pass through memory only twice.

use std::{
    ops::Range,
    ptr::NonNull,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use multiversion::multiversion;
use parking_lot::Mutex;

use super::{
    Bits, Columns, Digit,
    bucket::{self, Rows},
};
use crate::{
    Result,
    algorithms::rearrange::{copied, copy},
    parallel::{access::whole, patterns::on_threads, prefetch, site::Site},
    prelude::*,
    space::Host,
};

/// The size that buckets are aimed at, and the most that one thread sorts without a split.
const BUCKET_BYTES: Range<usize> = 96 << 10..256 << 10;
const MOST_BUCKETS: usize = 1 << 11;
/// Keys are counted by this many bits, and neighbouring counts are merged into buckets. That evens the
/// buckets out where keys crowd together, as floats do.
const COUNTED_BITS: u32 = 14;

pub fn sort<const HAS_VALUES: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    home: Columns<'_, '_, K, V>,
    bits: Bits,
) -> Result<()> {
    static SITE: Site = Site::of_library("sort", file!(), line!());

    if !(home.keys.raw().is_unit(0) && home.values.raw().is_unit(0)) {
        let mut keys = copied(space, home.keys.view(), 0..home.keys.len())?;
        let mut values = copied(space, home.values.view(), 0..home.values.len())?;
        sort::<HAS_VALUES, _, _>(
            space,
            Columns { keys: keys.view_mut(), values: values.view_mut() },
            bits,
        )?;
        copy(space, home.keys, 0..keys.len(), keys.view(), 0)?;
        return copy(space, home.values, 0..values.len(), values.view(), 0);
    }
    let (mut spare_keys, mut spare_values) = home.spare(space)?;
    let views = (
        whole(home.keys),
        (whole(&mut spare_keys), (whole(home.values), (whole(&mut spare_values), ()))),
    );
    on_threads(&SITE, space, views, move |threads, views| {
        let length = views[0].len();
        // SAFETY: the launch has these four contiguous views to itself.
        unsafe {
            if HAS_VALUES {
                let side = |side: usize| Rows::<K, V> {
                    keys: views[side].data.cast(),
                    values: views[2 + side].data.cast(),
                    length,
                };
                Part { rows: side(0), other: side(1), is_home: true }.sort(threads, bits);
            } else {
                let side = |side: usize| Rows::<K, ()> {
                    keys: views[side].data.cast(),
                    values: NonNull::dangling().as_ptr(),
                    length,
                };
                Part { rows: side(0), other: side(1), is_home: true }.sort(threads, bits);
            }
        }
    })
}

/// Rows to sort, and the same range of the other side.
#[derive(Clone, Copy)]
struct Part<K, V> {
    rows: Rows<K, V>,
    other: Rows<K, V>,
    is_home: bool,
}

/// Calls `work` with each number below `count`.
fn share_out(threads: &Host, count: usize, work: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let take = |_| {
        std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|number| *number < count)
            .for_each(&work)
    };
    match threads.thread_count().min(count) {
        0 | 1 => take(0),
        copies => threads.fork(copies, &take),
    }
}

// Each `unsafe fn` here needs both sides to be valid and the caller's alone.
#[allow(clippy::undocumented_unsafe_blocks)]
impl<K: Element + RadixKey, V: Copy + Send> Part<K, V> {
    const ROW_BYTES: usize = size_of::<K>() + size_of::<V>();

    /// Apart, so that its counters are not in each frame of a deep split.
    #[inline(never)]
    unsafe fn sort_in_cache(rows: Rows<K, V>, home: Rows<K, V>, bits: Bits) {
        let (mut keys, mut values) =
            (Vec::with_capacity(rows.length), Vec::with_capacity(rows.length));
        let room =
            Rows { keys: keys.as_mut_ptr(), values: values.as_mut_ptr(), length: rows.length };
        unsafe { bucket::sort(rows, home, room, &mut [0; _], bits) };
    }

    /// Leaves the sorted rows at home.
    unsafe fn sort(self, threads: &Host, bits: Bits) {
        let (rows, home) = (self.rows, if self.is_home { self.rows } else { self.other });
        if rows.length * Self::ROW_BYTES <= BUCKET_BYTES.end || rows.length < 2 {
            return unsafe { Self::sort_in_cache(rows, home, bits) };
        }

        let pieces = if threads.thread_count() == 1 {
            1
        } else {
            (rows.length * Self::ROW_BYTES / BUCKET_BYTES.end).clamp(2, 2 * threads.thread_count())
        };
        let piece =
            |number: usize| rows.length * number / pieces..rows.length * (number + 1) / pieces;
        let Some((bits, counts)) = (unsafe { count(threads, rows, bits, pieces, piece) }) else {
            return share_out(threads, pieces, |number| unsafe {
                rows.part(piece(number)).copy_to(home.part(piece(number)))
            });
        };
        let digit = bits.top(COUNTED_BITS);

        let aim = (BUCKET_BYTES.start / Self::ROW_BYTES).max(3 * rows.length / MOST_BUCKETS + 1);
        let (bucket_of, places, buckets) = arrange(&counts, aim);
        share_out(threads, pieces, |number| unsafe {
            distribute(
                rows.part(piece(number)),
                self.other,
                digit,
                &bucket_of,
                places[number].clone(),
            );
        });

        // What only its own thread would keep the others waiting for is sorted by all.
        let sort_bucket = |threads: &Host, (range, digits): &(Range<usize>, Range<usize>)| {
            let part = Self {
                rows: self.other.part(range.clone()),
                other: rows.part(range.clone()),
                is_home: !self.is_home,
            };
            unsafe { part.sort(threads, Bits { end: digit.start + digits.len().ilog2(), ..bits }) };
        };
        let largest =
            (rows.length / (4 * threads.thread_count())).max(BUCKET_BYTES.end / Self::ROW_BYTES);
        let (large, small): (Vec<_>, Vec<_>) =
            buckets.iter().partition(|(range, _)| range.len() > largest);
        large.into_iter().for_each(|bucket| sort_bucket(threads, bucket));
        share_out(threads, small.len(), |number| sort_bucket(&Host::Serial, small[number]));
    }
}

/// The bits in which the keys differ, and each piece's counts by the highest of those. `None` if all tie.
///
/// # Safety
/// The rows are valid.
unsafe fn count<K: Element + RadixKey, V: Copy + Send>(
    threads: &Host,
    rows: Rows<K, V>,
    bits: Bits,
    pieces: usize,
    piece: impl Fn(usize) -> Range<usize> + Sync,
) -> Option<(Bits, Vec<Vec<usize>>)> {
    /// Counted while the search for differences has left them in cache.
    const STRETCH: usize = 2048;

    // SAFETY: the caller vouches for them.
    let keys = unsafe { rows.keys() };
    let mut guess = bits.differing(keys[0], keys.iter().copied().step_by(keys.len() / 256 + 1));
    // The sample may have missed higher bits. Then the first count finds them, and the second is right.
    loop {
        let (counts, end) = (Mutex::new(vec![Vec::new(); pieces]), Mutex::new(guess.end));
        share_out(threads, pieces, |number| {
            let (own, own_end) =
                count_piece(keys[0], keys[piece(number)].chunks(STRETCH), guess, bits.end);
            counts.lock()[number] = own;
            let mut end = end.lock();
            *end = own_end.max(*end);
        });
        match end.into_inner() {
            end if end == guess.end => {
                return (bits.start < end).then(|| (guess, counts.into_inner()));
            }
            end => guess.end = end,
        }
    }
}

/// Also gives the end of the bits that differ from `model`, if that is past the guess.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn count_piece<K: RadixKey>(
    model: K,
    stretches: std::slice::Chunks<'_, K>,
    guess: Bits,
    end: u32,
) -> (Vec<usize>, u32) {
    let digit = (guess.start < guess.end).then(|| guess.top(COUNTED_BITS));
    let (mut counts, mut unseen) = (
        vec![0; digit.map_or(0, |digit| digit.mask as usize + 1)],
        Bits { start: guess.end, end, ..guess },
    );
    for keys in stretches {
        unseen.start = unseen.differing(model, keys.iter().copied()).end;
        if let Some(digit) = digit {
            keys.iter().for_each(|key| counts[digit.of(*key) as usize] += 1);
        }
    }
    (counts, unseen.start)
}

/// The rows of a bucket, and its digits.
type Bucket = (Range<usize>, Range<usize>);

/// Halves the digits until each part has at most `aim` rows, or one digit. A bucket's keys thus agree in
/// their highest bits. Gives each digit's bucket, where each
/// piece starts in each bucket, and the buckets.
fn arrange(counts: &[Vec<usize>], aim: usize) -> (Vec<u16>, Vec<Vec<usize>>, Vec<Bucket>) {
    let mut totals = vec![0; counts[0].len()];
    for piece in counts {
        totals.iter_mut().zip(piece).for_each(|(total, count)| *total += count);
    }

    let (mut bucket_of, mut buckets) = (vec![0; totals.len()], Vec::<Bucket>::new());
    let mut pending = Vec::from_iter(std::iter::once(0..totals.len()));
    while let Some(digits) = pending.pop() {
        let (total, middle) =
            (totals[digits.clone()].iter().sum::<usize>(), digits.start.midpoint(digits.end));
        if total > aim && digits.len() > 1 {
            pending.extend([middle..digits.end, digits.start..middle]);
        } else if total > 0 {
            let start = buckets.last().map_or(0, |(rows, _)| rows.end);
            bucket_of[digits.clone()].fill(buckets.len() as u16);
            buckets.push((start..start + total, digits));
        }
    }

    let mut next: Vec<_> = buckets.iter().map(|(rows, _)| rows.start).collect();
    let places = counts.iter().map(|piece| {
        let own = next.clone();
        next.iter_mut()
            .zip(&buckets)
            .for_each(|(next, (_, digits))| *next += piece[digits.clone()].iter().sum::<usize>());
        own
    });
    (bucket_of, places.collect(), buckets)
}

/// # Safety
/// The rows are valid, and `places` leaves each bucket of `target` room that no other thread uses.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
unsafe fn distribute<K: RadixKey, V: Copy>(
    source: Rows<K, V>,
    target: Rows<K, V>,
    digit: Digit,
    bucket_of: &[u16],
    mut places: Vec<usize>,
) {
    // SAFETY: the tables were made from the counts of these very rows.
    unsafe {
        source.distribute(target, |key| {
            let bucket = *bucket_of.get_unchecked(digit.of(key) as usize);
            let place = places.get_unchecked_mut(usize::from(bucket));
            // The bucket's next cache line, which the hardware cannot foresee among so many.
            prefetch(target.keys.wrapping_add(*place).cast::<u8>().wrapping_add(64));
            if size_of::<V>() > 0 {
                prefetch(target.values.wrapping_add(*place).cast::<u8>().wrapping_add(64));
            }
            std::mem::replace(place, *place + 1)
        });
    }
}
