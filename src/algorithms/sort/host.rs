//! The sort of the CPU. All threads split the keys by their highest bits into buckets that fit in cache,
//! and then each thread sorts whole [`bucket`]s. So most keys pass through memory only twice.

use std::{ops::Range, panic::resume_unwind, ptr::NonNull, sync::OnceLock};

use multiversion::multiversion;
use parking_lot::Mutex;

use super::{
    Bits, Columns, Digit, Request,
    bucket::{self, Rows, in_batches},
    lines,
};
use crate::{
    Result,
    algorithms::rearrange::{copied, copy},
    kernel::panic::catch,
    parallel::{
        access::{capture, whole},
        patterns::on_threads,
        processor::prefetch,
        site::Site,
    },
    prelude::*,
    space::Host,
};

/// The size that buckets are aimed at, and the most that one thread sorts without a split.
const BUCKET_BYTES: Range<usize> = 48 << 10..256 << 10;
const MOST_BUCKETS: usize = 1 << 12;
/// Keys are counted by this many bits, and neighbouring counts are merged into buckets. That evens the
/// buckets out where keys crowd together, as floats do.
const COUNTED_BITS: u32 = 14;
/// Enough where a sample is spread evenly. These counters stay in the first level of cache.
const EVEN_BITS: u32 = 12;

pub fn sort<const HAS_VALUES: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    home: Columns<'_, '_, K, V>,
    offsets: ViewRef<'_, usize, 1>,
    request: &Request<'_>,
) -> Result<()> {
    static SITE: Site = Site::of_library("sort", file!(), line!());

    if !(home.keys.raw().is_unit(0) && home.values.raw().is_unit(0)) {
        let mut keys = copied(space, home.keys.view(), 0..home.keys.len())?;
        let mut values = copied(space, home.values.view(), 0..home.values.len())?;
        sort::<HAS_VALUES, _, _>(
            space,
            Columns { keys: keys.view_mut(), values: values.view_mut() },
            offsets,
            request,
        )?;
        copy(space, home.keys, 0..keys.len(), keys.view(), 0)?;
        return copy(space, home.values, 0..values.len(), values.view(), 0);
    }
    let Request { bits, wanted, .. } = *request;
    let longest = request.segments.map_or(home.keys.len(), Segments::longest);
    let fits_cache =
        longest * (size_of::<K>() + usize::from(HAS_VALUES) * size_of::<V>()) <= BUCKET_BYTES.end;
    let (mut spare_keys, mut spare_values) =
        home.spare(space, if fits_cache { 0 } else { home.keys.len() })?;
    let views = (
        whole(home.keys),
        (
            whole(&mut spare_keys),
            (whole(home.values), (whole(&mut spare_values), (capture(&offsets), ()))),
        ),
    );
    on_threads(&SITE, space, views, move |threads, views| {
        let (length, offsets) = (views[0].len(), &views[4]);
        // SAFETY: the launch has the first four, which are contiguous, to itself. It may read the offsets.
        unsafe {
            let offset =
                |index: usize| *offsets.data.cast::<usize>().add(index * offsets.strides[0]);
            let segments =
                (offsets.len() > 0).then(|| Vec::from_iter((0..offsets.len()).map(offset)));
            let offsets = segments.as_deref();
            if HAS_VALUES {
                let side = |side: usize| Rows::<K, V> {
                    keys: views[side].data.cast(),
                    values: views[2 + side].data.cast(),
                    length,
                };
                Part { rows: side(0), other: side(1), is_home: true }.sort_each(
                    threads,
                    offsets.unwrap_or(&[0, length]),
                    bits,
                    wanted,
                );
            } else {
                let side = |side: usize| Rows::<K, ()> {
                    keys: views[side].data.cast(),
                    values: NonNull::dangling().as_ptr(),
                    length,
                };
                Part { rows: side(0), other: side(1), is_home: true }.sort_each(
                    threads,
                    offsets.unwrap_or(&[0, length]),
                    bits,
                    wanted,
                );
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

/// A key of the user's may panic. That reaches the caller once all threads have stopped.
fn share_out(threads: &Host, count: usize, work: impl Fn(usize) + Sync) {
    let failure = OnceLock::new();
    threads
        .share_out(count, |number| _ = catch(|| work(number)).map_err(|error| failure.set(error)));
    if let Some(error) = failure.into_inner() {
        resume_unwind(Box::new(error));
    }
}

// Each `unsafe fn` here needs both sides to be valid and the caller's alone.
#[allow(clippy::undocumented_unsafe_blocks)]
impl<K: Element + RadixKey, V: Copy + Send> Part<K, V> {
    const ROW_BYTES: usize = size_of::<K>() + size_of::<V>();

    /// Apart, so that its counters are not in each frame of a deep split.
    #[inline(never)]
    unsafe fn sort_in_cache(rows: Rows<K, V>, home: Rows<K, V>, bits: Bits) {
        if rows.length <= bucket::SHORT {
            return unsafe { bucket::sort_short(rows, home, bits) };
        }
        let (mut keys, mut values) =
            (Vec::with_capacity(rows.length), Vec::with_capacity(rows.length));
        let room =
            Rows { keys: keys.as_mut_ptr(), values: values.as_mut_ptr(), length: rows.length };
        unsafe { bucket::sort(rows, home, room, &mut [0; _], bits) };
    }

    fn part(self, range: Range<usize>) -> Self {
        Self { rows: self.rows.part(range.clone()), other: self.other.part(range), ..self }
    }

    /// What only its own thread would keep the others waiting for is sorted by all.
    fn most_for_one(self, threads: &Host) -> usize {
        (self.rows.length / (4 * threads.thread_count())).max(BUCKET_BYTES.end / Self::ROW_BYTES)
    }

    /// Sorts each segment. A thread takes those that start within a stretch of rows.
    unsafe fn sort_each(self, threads: &Host, offsets: &[usize], bits: Bits, wanted: usize) {
        let (most, stretch) =
            (self.most_for_one(threads), (BUCKET_BYTES.start / Self::ROW_BYTES).max(1));
        let segments = |first: usize| offsets[first..].windows(2).map(|ends| ends[0]..ends[1]);
        for segment in segments(0).filter(|segment| segment.len() > most) {
            unsafe { self.part(segment).sort(threads, bits, wanted) };
        }
        let stretches = offsets[offsets.len().saturating_sub(2)] / stretch + 1;
        share_out(threads, stretches, |number| {
            segments(offsets.partition_point(|offset| *offset < number * stretch))
                .take_while(|segment| segment.start < (number + 1) * stretch)
                .filter(|segment| (2..=most).contains(&segment.len()))
                .for_each(|segment| unsafe {
                    self.part(segment).sort(&Host::Serial, bits, wanted)
                });
        });
    }

    /// Leaves the sorted rows at home, as far as the first `wanted`.
    unsafe fn sort(self, threads: &Host, bits: Bits, wanted: usize) {
        let (rows, home) = (self.rows, if self.is_home { self.rows } else { self.other });
        if rows.length * Self::ROW_BYTES <= BUCKET_BYTES.end || rows.length < 2 {
            return unsafe { Self::sort_in_cache(rows, home, bits) };
        }

        let pieces = if threads.thread_count() == 1 {
            1
        } else {
            (rows.length * Self::ROW_BYTES / BUCKET_BYTES.end)
                .clamp(2, threads.thread_count().max(4))
        };
        let piece =
            |number: usize| rows.length * number / pieces..rows.length * (number + 1) / pieces;
        let Some((bits, counts)) = (unsafe { count(threads, rows, bits, pieces, piece) }) else {
            return share_out(threads, pieces, |number| unsafe {
                rows.part(piece(number)).copy_to(home.part(piece(number)))
            });
        };
        let digit = bits.top(counts[0].len().ilog2());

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

        let sort_bucket = |threads: &Host, (range, digits): &(Range<usize>, Range<usize>)| {
            let part = Self {
                rows: self.other.part(range.clone()),
                other: rows.part(range.clone()),
                is_home: !self.is_home,
            };
            unsafe {
                part.sort(
                    threads,
                    Bits { end: digit.start + digits.len().ilog2(), ..bits },
                    wanted - range.start,
                )
            };
        };
        let (large, small): (Vec<_>, Vec<_>) = buckets
            .iter()
            .take_while(|(range, _)| range.start < wanted)
            .partition(|(range, _)| range.len() > self.most_for_one(threads));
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
    let sample = keys.iter().copied().step_by(keys.len() / 256 + 1);
    let mut guess = bits.differing(keys[0], sample.clone());
    let mut is_seen = [false; 256];
    if guess.start < guess.end {
        sample.for_each(|key| is_seen[guess.top(8).of(key) as usize] = true);
    }
    let is_even = is_seen.iter().filter(|is_seen| **is_seen).count() >= 128;
    let width = if is_even { EVEN_BITS } else { COUNTED_BITS };
    // The sample may have missed higher bits. Then the first count finds them, and the second is right.
    loop {
        let (counts, end) = (Mutex::new(vec![Vec::new(); pieces]), Mutex::new(guess.end));
        share_out(threads, pieces, |number| {
            let (own, own_end) =
                count_piece(keys[0], keys[piece(number)].chunks(STRETCH), guess, width, bits.end);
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
    width: u32,
    end: u32,
) -> (Vec<usize>, u32) {
    let digit = (guess.start < guess.end).then(|| guess.top(width));
    let (mut counts, mut unseen) = (
        vec![0; digit.map_or(0, |digit| digit.mask as usize + 1)],
        Bits { start: guess.end, end, ..guess },
    );
    for keys in stretches {
        unseen.start = unseen.differing(model, keys.iter().copied()).end;
        if let Some(digit) = digit {
            // SAFETY: the mask keeps a digit within the counters.
            in_batches(
                keys,
                |key| digit.of(key),
                |_, digit| *unsafe { counts.get_unchecked_mut(digit as usize) } += 1,
            );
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
        let bucket_of = |key| usize::from(*bucket_of.get_unchecked(digit.of(key) as usize));
        if size_of::<V>() == 0 && lines::suit(target.keys, target.length) {
            return lines::distribute(source.keys(), target.keys, &places, bucket_of);
        }
        source.distribute(
            target,
            #[inline(always)]
            |key| {
                let place = places.get_unchecked_mut(bucket_of(key));
                // The bucket's next cache line, which the hardware cannot foresee among so many.
                prefetch(target.keys.wrapping_add(*place).cast::<u8>().wrapping_add(64));
                if size_of::<V>() > 0 {
                    prefetch(target.values.wrapping_add(*place).cast::<u8>().wrapping_add(64));
                }
                std::mem::replace(place, *place + 1)
            },
        );
    }
}
