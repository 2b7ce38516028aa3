//! Counts items by bin.

use std::ops::{Bound, RangeBounds};

use super::{
    batches::{BATCH, Batches},
    checks::{fits, for_caller},
    order::bound,
    slabs,
};
use crate::{Error, ErrorKind, Float, Function, Result, function, prelude::*};

/// Of items, and of bins.
const MOST: usize = u32::MAX as usize;
const OUTLIER: u32 = u32::MAX;

/// A number that [`histogram`] can put in even bins: a float, or an integer of up to 64 bits.
pub trait Sample: Number + std::fmt::Debug {
    /// Gives the bin of an item, for one or more bins. `None` if the bins would have no proper width.
    #[doc(hidden)]
    fn binning(
        low: Self,
        high: Self,
        has_high: bool,
        bins: u32,
    ) -> Option<impl Function<Self, u32>>;
}

macro_rules! integers {
    ($offset:ident: $($integer:ident)*) => {$(
        impl Sample for $integer {
            fn binning(low: Self, high: Self, has_high: bool, bins: u32) -> Option<impl Function<Self, u32>> {
                let last = if has_high { high } else { high.checked_sub(1)? };
                let span = (low <= last).then(|| last.abs_diff(low) as $offset)?;
                // The bins for each unit, with a fraction of 64 bits. Rounded up, that is exact for
                // offsets of 32 bits, and for wider ones at most one bin too high.
                let width = span as u128 + 1;
                let scale = (u128::from(bins) << 64).div_ceil(width);
                let (whole, fraction) = ((scale >> 64) as u32, scale as u64);
                Some(function!(|item: $integer| {
                    let offset = (item as $offset).wrapping_sub(low as $offset);
                    let part = ((offset as u128 * u128::from(fraction)) >> 64) as u32;
                    let bin = (offset as u32).wrapping_mul(whole).wrapping_add(part);
                    let is_high = $offset::BITS > 32 && u128::from(bin) * width > offset as u128 * u128::from(bins);
                    if offset <= span { bin - u32::from(is_high) } else { OUTLIER }
                }))
            }
        }
    )*};
}

integers!(u32: u8 u16 u32 i8 i16 i32);
integers!(u64: u64 usize i64 isize);

/// The edges are those of NumPy's `linspace`, and a product only tells where to start looking.
fn float_binning<T: Float>(
    low: T,
    high: T,
    has_high: bool,
    bins: u32,
) -> Option<impl Function<T, u32>> {
    let (start, width) = (low.to_f64(), high.to_f64() - low.to_f64());
    let (step, scale) = (width / bins as f64, bins as f64 / width);
    (step.is_normal() && step > 0.0).then_some(function!(|item: T| {
        if !(low <= item && (item < high || (has_high && item == high))) {
            return OUTLIER;
        }
        // The guess and its neighbour settle nearly every item. Where many edges coincide, halving does.
        let mut next = (((item.to_f64() - start) * scale) as u32).clamp(1, bins);
        let (mut bin, mut end, mut is_first) = (0, bins, true);
        while end - bin > 1 {
            let edge = next.clamp(bin + 1, end - 1);
            if item < T::from_f64(f64::from(edge) * step + start) {
                (end, next) = (edge, edge - 1);
            } else {
                (bin, next) = (edge, edge + 1);
            }
            if !is_first {
                next = bin.midpoint(end);
            }
            is_first = false;
        }
        bin
    }))
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Sample for $float {
            fn binning(low: Self, high: Self, has_high: bool, bins: u32) -> Option<impl Function<Self, u32>> {
                float_binning(low, high, has_high, bins)
            }
        }
    )*};
}

floats!(f32 f64);

/// Counts the items in bins of equal width, which together cover `range`.
#[track_caller]
pub fn histogram<'c, 'i, T: Sample>(
    space: &Space,
    counts: impl Into<ViewMut<'c, u32, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    range: impl RangeBounds<T>,
) -> Result<()> {
    let counts = counts.into();
    let (high, has_high) = match range.end_bound() {
        Bound::Included(high) => (*high, true),
        Bound::Excluded(high) => (*high, false),
        Bound::Unbounded => (T::HIGHEST, true),
    };
    let low = match range.start_bound() {
        Bound::Included(low) => *low,
        Bound::Unbounded => T::LOWEST,
        Bound::Excluded(_) => {
            return Err(Error::new(
                ErrorKind::Shape,
                "the range of a histogram includes its start",
            ));
        }
    };
    let Some(bin_of) = T::binning(low, high, has_high, counts.len().clamp(1, MOST) as u32) else {
        let message = format!(
            "the range from {low:?} to {high:?} is empty, or its bins have no normal width"
        );
        return Err(Error::new(ErrorKind::Shape, message));
    };
    histogram_by(space, counts, items, bin_of)
}

/// Counts the items by the bin that a function gives, if there is such a bin.
#[track_caller]
pub fn histogram_by<'c, 'i, T: Element>(
    space: &Space,
    counts: impl Into<ViewMut<'c, u32, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    bin_of: impl Function<T, u32>,
) -> Result<()> {
    let (mut counts, items) = (counts.into(), items.into());
    for_caller("histogram_by", || {
        clear(space, counts.view_mut(), items)?;
        if slabs::suit(space, counts.len(), items.len()) {
            return slabs::count(space, counts, items.view(), bin_of);
        }
        let batches = Batches::of(space, items.len());
        parallel_for!("histogram", space, batches.indices(), accumulate(counts), |i, counts| {
            // SAFETY: these are the batches of the items.
            let (batch, used) = unsafe { batches.read(items, i) };
            for step in 0..BATCH {
                let bin = bin_of.apply(batch[step]) as usize;
                if ((step as u32) < used) & (bin < counts.extent(0)) {
                    counts.add(bin, 1);
                }
            }
        })
    })
}

/// Counts the items from each of the rising edges up to, but not including, the next.
#[track_caller]
pub fn histogram_with_edges<'c, 'i, 'e, T: Number>(
    space: &Space,
    counts: impl Into<ViewMut<'c, u32, 1>>,
    items: impl Into<ViewRef<'i, T, 1>>,
    edges: impl Into<ViewRef<'e, T, 1>>,
) -> Result<()> {
    fn count<T: Element, Order: Function<(T, T), bool>>(
        space: &Space,
        counts: ViewMut<'_, u32, 1>,
        [items, edges]: [ViewRef<'_, T, 1>; 2],
        precedes: Order,
    ) -> Result<()> {
        parallel_for!("histogram", space, 0..items.len(), accumulate(counts), |i, counts| {
            let bin = bound::<true, T, Order>(edges, [0, edges.len()], items[i], precedes)
                .wrapping_sub(1);
            if bin < counts.len() {
                counts.add(bin, 1);
            }
        })
    }

    let (mut counts, items, edges) = (counts.into(), items.into(), edges.into());
    for_caller("histogram_with_edges", || {
        fits(space, &edges, counts.len() + 1)?;
        clear(space, counts.view_mut(), items)?;
        count(
            space,
            counts,
            [items.view(), edges.view()],
            function!(|item: T, edge: T| item < edge),
        )
    })
}

/// Leaves the counts as they are if the items cannot be counted.
fn clear<T: Element>(
    space: &Space,
    counts: ViewMut<'_, u32, 1>,
    items: ViewRef<'_, T, 1>,
) -> Result<()> {
    fits(space, &items, items.len())?;
    for (label, length) in [(items.label(), items.len()), (counts.label(), counts.len())] {
        if length > MOST {
            let message = format!(
                "view {label:?} has {length} elements, and a histogram takes {MOST}; count in parts"
            );
            return Err(Error::unplaced(ErrorKind::TooLarge, message));
        }
    }
    parallel_for!("clear histogram", space, 0..counts.len(), each(counts), |_, count| *count = 0)
}
