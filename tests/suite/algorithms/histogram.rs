use fastrand::Rng;
use sokko::{Result, algorithms::*, prelude::*};

use super::{on_random_items, view};
use crate::space;

fn counted(bins: usize, found: impl Iterator<Item = Option<usize>>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    found.flatten().for_each(|bin| counts[bin] += 1);
    counts
}

/// The items are those at and beside each edge, where an inexact division would show.
fn assert_exact<T: Sample + Into<i128> + TryFrom<i128>>(
    low: T,
    last: T,
    bins: usize,
) -> Result<()> {
    let (space, start, width) = (space(), low.into(), last.into() - low.into() + 1);
    let edges = (0..=bins as i128).map(|bin| start + bin * width / bins as i128);
    let items: Vec<T> = edges
        .flat_map(|edge| edge - 1..=edge + 1)
        .filter_map(|item| item.try_into().ok())
        .collect();
    let bin_of = |item: &T| {
        (low <= *item && *item <= last)
            .then(|| (((*item).into() - start) * bins as i128 / width) as usize)
    };

    let mut counts = view(&space, &vec![5; bins]);
    histogram(&space, &mut counts, &view(&space, &items), low..=last)?;
    assert_eq!(counts.to_vec()?, counted(bins, items.iter().map(bin_of)), "{low:?}..={last:?}");
    Ok(())
}

#[test]
fn integers_are_binned_exactly() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    for bins in [1, 3, 256, 5001] {
        assert_exact(u32::MIN, u32::MAX, bins)?;
        assert_exact(rng.u32(..1000), rng.u32(1 << 31..), bins)?;
        assert_exact(i8::MIN, 100, bins)?;
        assert_exact(i64::MIN, i64::MAX, bins)?;
        assert_exact(rng.i64(..0), rng.i64(0..), bins)?;
        assert_exact(-1_i64, -1, bins)?;
    }
    Ok(())
}

#[test]
fn floats_fall_between_their_edges() -> Result<()> {
    let (space, bins) = (space(), 70);
    let edges: Vec<f32> =
        (0..=bins).map(|bin| (bin as f64 * (7.25 / 70.0) - 0.25) as f32).collect();
    let near = edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]);
    let items = view(&space, &Vec::from_iter(near.chain([f32::NAN, f32::INFINITY, f32::MIN])));

    let mut counts = view(&space, &vec![5; bins]);
    histogram(&space, &mut counts, &items, -0.25..7.0)?;
    assert_eq!(counts.to_vec()?, [3; 70]);
    histogram(&space, &mut counts, &items, -0.25..=7.0)?;
    assert_eq!(counts.subview(68..)?.to_vec()?, [3, 4]);
    histogram_with_edges(&space, &mut counts, &items, &view(&space, &edges))?;
    assert_eq!(counts.to_vec()?, [3; 70]);

    // Half of these edges round to the first, and an item goes to the last bin that starts at it.
    histogram(&space, &mut counts, &view(&space, &[1.0]), 1.0..1.0_f32.next_up())?;
    assert_eq!(counts.to_vec()?.iter().position(|count| *count == 1), Some(35));
    Ok(())
}

#[test]
fn a_function_chooses_the_bins() -> Result<()> {
    on_random_items(1000, |space, numbers, _| {
        let mut counts = view(space, &[5; 6]);
        histogram_by(
            space,
            &mut counts,
            &view(space, numbers),
            function!(|number: u32| number.count_ones()),
        )?;
        let bins =
            numbers.iter().map(|number| Some(number.count_ones() as usize).filter(|bin| *bin < 6));
        assert_eq!(counts.to_vec()?, counted(6, bins));
        Ok(())
    })
}
