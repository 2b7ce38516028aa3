//! The sorts of a tile against the standard library's.

use std::{cmp::Ordering, fmt::Debug};

use sokko::{Arrangement, TiedZeros, prelude::*};

use crate::{pieces, space};

type Comparison<K> = fn(&K, &K) -> Ordering;

/// Sorts keys paired with their positions, so that equal results mean stable ones.
fn radix_agrees<
    K: RadixKey + Element + Debug,
    const THREADS: usize,
    const ITEMS: usize,
    A: Arrangement,
>(
    random: fn(&mut fastrand::Rng) -> K,
    sorts: &[(BlockRadixSort, Comparison<K>)],
) {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(THREADS as u64));
    let (offsets, ranges) = pieces(&space, THREADS * ITEMS, &mut rng);
    let given: Vec<_> = (0..ranges[ranges.len() - 1].end as u32)
        .map(|position| (random(&mut rng), position))
        .collect();

    for &(sort, order) in sorts {
        let mut pairs = View::from_slice(&space, "pairs", &given).unwrap();
        parallel_for!(
            space,
            teams(0..ranges.len()).of::<THREADS>(),
            segments(&mut pairs, &offsets),
            |(team, _), mut pairs| {
                let tile: Tile<_, THREADS, ITEMS, A> = team.load(pairs.reader(), 0);
                sort.sort_pairs(&tile).store(&mut pairs, 0);
            }
        )
        .unwrap();

        let mut expected = given.clone();
        ranges.iter().for_each(|range| {
            expected[range.clone()].sort_by(|left, right| order(&left.0, &right.0))
        });
        assert!(format!("{:?}", pairs.to_vec().unwrap()) == format!("{expected:?}"), "{sort:?}");
    }
}

#[test]
fn radix_sort_is_stable_over_any_bits() {
    let (ascending, descending) = (BlockRadixSort::ascending(), BlockRadixSort::descending());
    radix_agrees::<u64, 128, 4, Blocked>(
        |rng| rng.u64(..) >> rng.u32(..64),
        &[
            (descending, |left, right| right.cmp(left)),
            (ascending.bits(7, 64), |left, right| (left >> 7).cmp(&(right >> 7))),
            (ascending.bits(3, 14), |left, right| (left & 0x3ff8).cmp(&(right & 0x3ff8))),
            (descending.bits(64, 64), |_, _| Ordering::Equal),
        ],
    );
    radix_agrees::<(i8, u16), 33, 3, Striped>(
        |rng| (rng.i8(-3..3), rng.u16(..)),
        &[(ascending, Ord::cmp)],
    );
}

#[test]
fn floats_sort_in_total_order_unless_zeros_are_tied() {
    fn float(rng: &mut fastrand::Rng) -> f64 {
        let magnitude = [0.0, f64::INFINITY, f64::NAN, 5e-324, rng.f64()][rng.usize(..5)];
        if rng.bool() { magnitude } else { -magnitude }
    }
    radix_agrees::<f64, 64, 1, Blocked>(float, &[(BlockRadixSort::ascending(), f64::total_cmp)]);
    radix_agrees::<TiedZeros<f32>, 32, 2, WarpStriped>(
        |rng| TiedZeros([-1.0_f32, -0.0, 0.0, 1.0][rng.usize(..4)]),
        &[(BlockRadixSort::ascending(), |left, right| left.0.partial_cmp(&right.0).unwrap())],
    );
}

#[test]
fn merge_sort_is_stable() {
    fn check<const THREADS: usize, const ITEMS: usize>() {
        let (space, mut rng) = (space(), fastrand::Rng::with_seed(THREADS as u64));
        let (offsets, ranges) = pieces(&space, THREADS * ITEMS, &mut rng);
        let mut expected: Vec<_> = (0..ranges[ranges.len() - 1].end as u16)
            .map(|position| (rng.u16(1..50), position))
            .collect();
        let mut pairs = View::from_slice(&space, "pairs", &expected).unwrap();
        parallel_for!(
            space,
            teams(0..ranges.len()).of::<THREADS>(),
            segments(&mut pairs, &offsets),
            |(team, _), mut pairs| {
                let tile: Tile<_, THREADS, ITEMS> = team.load(pairs.reader(), 0);
                // This would divide by zero if it were given an item past the end.
                tile.merge_sorted(|left, right| 1000 / left.0 < 1000 / right.0)
                    .store(&mut pairs, 0);
            }
        )
        .unwrap();

        ranges.into_iter().for_each(|range| expected[range].sort_by_key(|pair| 1000 / pair.0));
        assert!(pairs.to_vec().unwrap() == expected, "{THREADS} x {ITEMS}");
    }
    check::<256, 4>();
    check::<75, 3>();
}

#[test]
fn warps_sort_chunks_on_their_own() {
    let space = space();
    let mut keys = crate::tabulated(&space, "keys", [890], |[i]| (i * i % 61) as u8);
    let mut expected = keys.to_vec().unwrap();
    let mut sort = |length: usize| {
        parallel_for!(
            space,
            teams(0..2).of::<128>(),
            chunks(&mut keys, 450),
            |(team, _), mut keys| {
                team.warps().update_chunks(&mut keys, length, |(warp, chunk), mut keys| {
                    let tile: Tile<u8, 32, 2> = warp.load(keys.reader(), 0);
                    let sorted = match chunk % 2 {
                        0 => tile.merge_sorted(|left, right| left < right),
                        _ => BlockRadixSort::ascending().sort(&tile),
                    };
                    sorted.store(&mut keys, 0);
                });
            }
        )?;
        space.fence()
    };
    assert!(sort(0).unwrap_err().to_string().ends_with("a chunk has at least one element"));
    sort(50).unwrap();
    expected.chunks_mut(50).for_each(<[u8]>::sort);
    assert_eq!(keys.to_vec().unwrap(), expected);
}
