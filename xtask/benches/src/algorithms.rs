//! The rows of the algorithms over whole views. Each leaves a checksum that CUB's must equal.

use sokko::{Result, algorithms::*, prelude::*};

use crate::{
    case::{Built, Case, case, random_bits},
    workloads::random_real,
};

/// The keys of a sort on the CPU.
pub const CPU_KEYS: usize = 1 << 24;

pub fn tabulated<T: Element>(
    space: &Space,
    length: usize,
    item_at: impl Function<usize, T>,
) -> Result<View<T, 1>> {
    let mut view = View::zeros(space, "items", [length])?;
    parallel_for!(space, 0..length, each(&mut view), |i, item| *item = item_at.apply(i))?;
    Ok(view)
}

fn random_words(space: &Space, length: usize) -> Result<View<u32, 1>> {
    tabulated(space, length, function!(|i| random_bits(i) as u32))
}

/// Weighs each item by its index.
pub fn checksum<T: Element + RadixKey>(
    space: &Space,
    items: ViewRef<'_, T, 1>,
) -> Result<Option<u64>> {
    let halves = parallel_reduce!(space, 0..items.len(), Sum, |i| {
        u64::from(items[i].bits_from(0).wrapping_mul(2 * i as u32 + 1))
    });
    halves.map(Some)
}

struct Sorting<K> {
    space: Space,
    input: View<K, 1>,
    keys: View<K, 1>,
    /// Empty if only keys are sorted.
    values: View<u32, 1>,
}

pub fn sorting<K: Element + RadixKey>(space: &Space, input: View<K, 1>, has_values: bool) -> Built {
    let (keys, values) = (
        input.to_space(space)?,
        View::zeros(space, "values", [input.len() * usize::from(has_values)])?,
    );
    let case = case(
        space,
        Sorting { space: space.clone(), input, keys, values },
        |space, Sorting { keys, values, .. }| {
            if values.is_empty() {
                sort(space, keys, Ascending)
            } else {
                sort_pairs(space, keys, values, Ascending)
            }?;
            space.fence()
        },
        |space, Sorting { input, keys, .. }| {
            let [before, after] = [input, keys].map(|keys| {
                parallel_reduce!(space, 0..keys.len(), Sum, |i| u64::from(keys[i].bits_from(0)))
            });
            Ok(before? == after? && is_sorted(space, keys, Ascending)?.value()?)
        },
    );
    let prepare = |Sorting { space, input, keys, values }: &mut Sorting<K>| {
        deep_copy(keys, &*input)?;
        parallel_for!(space, 0..values.len(), each(values), |i, value| *value = i as u32)?;
        space.fence()
    };
    let checksum = |Sorting { space, keys, values, .. }: &Sorting<K>| match values.len() {
        0 => checksum(space, keys.view()),
        _ => checksum(space, values.view()),
    };
    Ok(Box::new(Case { prepare, checksum, ..case }))
}

fn many(space: &Space) -> usize {
    if space.is_gpu() { 1 << 28 } else { CPU_KEYS }
}

pub fn sort_u32<const HAS_VALUES: bool>(space: &Space) -> Built {
    sorting(space, random_words(space, many(space))?, HAS_VALUES)
}

pub fn sort_u64<const HAS_VALUES: bool>(space: &Space) -> Built {
    sorting(space, tabulated(space, many(space), function!(|i| random_bits(i)))?, HAS_VALUES)
}

pub fn sort_few<const LENGTH: usize>(space: &Space) -> Built {
    sorting(space, random_words(space, LENGTH)?, false)
}

/// Twelve uniform numbers add up to nearly a normal one, with the same bits in the peer.
pub fn sort_normal(space: &Space) -> Built {
    let normal = function!(|i: usize| {
        let mut total = -6.0;
        for term in 0..12 {
            total += random_real(12 * i + term, 0);
        }
        total
    });
    sorting(space, tabulated(space, many(space), normal)?, false)
}

/// A space, the results, the items, and what else an algorithm takes.
type Words<Extra> = (Space, View<u32, 1>, View<u32, 1>, Extra);

/// Runs an algorithm from random words to others, whose checksum is all that is checked.
fn words_to_words<Extra: 'static>(
    space: &Space,
    [items, results]: [usize; 2],
    extra: Extra,
    run: fn(&Space, &mut Words<Extra>) -> Result<()>,
) -> Result<Case<Words<Extra>>> {
    let data =
        (space.clone(), View::zeros(space, "out", [results])?, random_words(space, items)?, extra);
    let is_written = |space: &Space, (_, out, ..): &Words<Extra>| {
        any(space, out, function!(|word| word != 0))?.value()
    };
    let checksum = |(space, out, ..): &Words<Extra>| checksum(space, out.view());
    Ok(Case { checksum, ..case(space, data, run, is_written) })
}

pub fn select_half(space: &Space) -> Built {
    words_to_words(space, [1 << 28; 2], (), |space, (_, out, items, ())| {
        filter(space, out, &*items, function!(|word: u32| word % 2 == 1))
            .and_then(|_| space.fence())
    })?
    .moving(6 << 28)
}

pub fn even_bins<const BINS: usize>(space: &Space) -> Built {
    words_to_words(space, [1 << 28, BINS], (), |space, (_, counts, items, ())| {
        histogram(space, counts, &*items, ..).and_then(|()| space.fence())
    })?
    .moving(4 << 28)
}

const SEGMENTED: usize = 1 << 26;

fn segments_of(space: &Space, length: usize) -> Result<Segments> {
    Segments::new(tabulated(space, SEGMENTED / length + 1, function!(|i: usize| i * length))?)
}

pub fn segmented_sort<const LENGTH: usize>(space: &Space) -> Built {
    let segments = segments_of(space, LENGTH)?;
    let case = words_to_words(space, [SEGMENTED; 2], segments, |space, (_, keys, _, segments)| {
        sort_segments(space, keys, segments, Ascending).and_then(|()| space.fence())
    })?;
    let prepare = |(space, keys, items, _): &mut Words<_>| {
        deep_copy(keys, &*items).and_then(|()| space.fence())
    };
    Case { prepare, ..case }.moving(8 * SEGMENTED)
}

pub fn segmented_reduce<const LENGTH: usize>(space: &Space) -> Built {
    let (items, count, segments) = (SEGMENTED, SEGMENTED / LENGTH, segments_of(space, LENGTH)?);
    words_to_words(space, [items, count], segments, |space, (_, totals, items, segments)| {
        reduce_segments(space, totals, &*items, segments, Sum).and_then(|()| space.fence())
    })?
    .moving(4 * items + 12 * count)
}
