use sokko::{Result, algorithms::*, prelude::*};

use super::{on_random_items, room, view};
use crate::space;

#[test]
fn questions_about_a_predicate() -> Result<()> {
    on_random_items(1000, |space, numbers, _| {
        let mut sorted = numbers.to_vec();
        sorted.sort_unstable();
        for (numbers, limit) in [(numbers, 0), (numbers, 30), (&sorted, 500), (numbers, 1000)] {
            let (items, is_low) = (view(space, numbers), function!(|number: u32| number < limit));
            let lows = || numbers.iter().map(|number| *number < limit);
            assert_eq!(count(space, &items, is_low)?.value()?, lows().filter(|low| *low).count());
            assert_eq!(any(space, &items, is_low)?.value()?, lows().any(|low| low));
            assert_eq!(all(space, &items, is_low)?.value()?, lows().all(|low| low));
            assert_eq!(
                position(space, &items, is_low)?.value()?,
                lows().position(|low| low).unwrap_or(usize::MAX)
            );
            assert_eq!(is_partitioned(space, &items, is_low)?.value()?, lows().rev().is_sorted());
        }
        Ok(())
    })
}

#[test]
fn questions_about_two_views() -> Result<()> {
    on_random_items(3, |space, numbers, rng| {
        let (items, place) = (view(space, numbers), rng.usize(..=numbers.len()));
        let changed =
            [&numbers[..place], &[7], numbers.get(place + 1..).unwrap_or_default()].concat();
        for other in [numbers, &changed, &numbers[place..numbers.len().min(place + 8)], &[]] {
            let (others, nowhere) = (view(space, other), usize::MAX);
            assert_eq!(equal(space, &items, &others)?.value()?, numbers == other);
            let first = numbers.iter().zip(other).position(|(left, right)| left != right);
            assert_eq!(mismatch(space, &items, &others)?.value()?, first.unwrap_or(nowhere));
            let found = (0..=numbers.len()).position(|start| numbers[start..].starts_with(other));
            assert_eq!(find(space, &items, &others)?.value()?, found.unwrap_or(nowhere));
        }
        Ok(())
    })
}

#[test]
fn bounds_in_the_total_order_of_floats() -> Result<()> {
    let palette = [-f64::NAN, f64::NEG_INFINITY, -1.5, -0.0, 0.0, 1.0, 1.0_f64.next_up(), f64::NAN];
    on_random_items(7, |space, numbers, _| {
        let mut floats = Vec::from_iter(numbers.iter().map(|number| palette[*number as usize]));
        let was_sorted = floats.is_sorted_by(|left, right| left.total_cmp(right).is_le());
        assert_eq!(is_sorted(space, &view(space, &floats), Ascending)?.value()?, was_sorted);
        floats.sort_by(f64::total_cmp);

        let (sorted, needles, mut out) =
            (view(space, &floats), view(space, &palette), room(space, 8));
        assert!(is_sorted(space, &sorted, Ascending)?.value()?);
        lower_bounds(space, &mut out, &sorted, &needles, Ascending)?;
        assert_eq!(
            out.to_vec()?,
            palette.map(|needle| floats.partition_point(|item| item.total_cmp(&needle).is_lt()))
        );
        upper_bounds(space, &mut out, &sorted, &needles, Ascending)?;
        assert_eq!(
            out.to_vec()?,
            palette.map(|needle| floats.partition_point(|item| item.total_cmp(&needle).is_le()))
        );
        Ok(())
    })
}

#[test]
fn an_order_may_be_a_function_of_generic_code() -> Result<()> {
    fn is_sorted_by_distance<T: Number>(space: &Space, items: &[T], centre: T) -> Result<bool> {
        let precedes = function!(|left: T, right: T| (left - centre) * (left - centre)
            < (right - centre) * (right - centre));
        is_sorted(space, &view(space, items), precedes)?.value()
    }

    let space = space();
    assert!(
        is_sorted_by_distance(&space, &[5, 4, 7, 1], 5)?
            && !is_sorted_by_distance(&space, &[5, 4, 7, 1], 2)?
    );
    assert!(
        is_sorted(&space, &view(&space, &[(1_i8, 2_u64), (1, 1), (-1, 9)]), Descending)?.value()?
    );
    Ok(())
}
