//! Reducers, and the bits that they give.

use std::sync::Arc;

use sokko::prelude::*;

use crate::{space, tabulated};

#[test]
fn every_built_in_reducer() {
    let space = space();
    let x = View::from_slice(&space, "x", &[6_i32, -2, 14, -2, 14, 10]).unwrap();
    let numbers = parallel_reduce!(space, 0..6, (Sum, Product, Min, Max, MinMax), |i| (
        x[i], x[i], x[i], x[i], x[i]
    ));
    assert_eq!(numbers.unwrap(), (40, 47_040, -2, 14, (-2, 14)));

    let located = parallel_reduce!(space, 0..6, (MinLoc, MaxLoc, MinMaxLoc), |i| (
        (x[i], i),
        (x[i], i),
        (x[i], i)
    ));
    assert_eq!(located.unwrap(), ((-2, 1), (14, 2), ((-2, 1), (14, 2))));

    let logic =
        parallel_reduce!(space, 0..6, ([All; 2], [Any; 2], AllBits, AnyBits, OddBits), |i| {
            ([x[i] % 2 == 0, x[i] > 0], [x[i] > 14, x[i] == 10], x[i], x[i], x[i])
        });
    assert_eq!(logic.unwrap(), ([true, false], [false, true], 2, -2, 12));
}

#[test]
fn no_values_give_the_identity() {
    let result = parallel_reduce!(space(), 0..0, (Sum, Product, Min, MaxLoc, All), |i| (
        1.0_f32,
        2_u8,
        1_i16,
        (1.0_f64, i),
        false
    ));
    assert_eq!(result.unwrap(), (0.0, 1, i16::MAX, (f64::NEG_INFINITY, usize::MAX), true));
}

#[test]
fn the_maximum_of_equal_values_is_at_the_first() {
    let space = space();
    assert_eq!(parallel_reduce!(space, 0..20, MaxLoc, |i| (7, i)).unwrap(), (7, 0));
    assert_eq!(
        parallel_reduce!(space, [3..90, 2..70], MaxLoc, |index| (7, index)).unwrap(),
        (7, [3, 2])
    );
}

#[test]
fn the_minimum_of_infinities_is_infinite_and_nan_is_passed_over() {
    let result = parallel_reduce!(space(), 0..1000, (Min, MinLoc, MinMax), |i| {
        (f64::INFINITY, (f32::INFINITY, i), if i % 2 == 0 { f64::NAN } else { i as f64 })
    });
    assert_eq!(result.unwrap(), (f64::INFINITY, (f32::INFINITY, 0), (1.0, 999.0)));
}

#[test]
fn a_reducer_of_the_users_own_may_hold_data() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Nearest {
        distance: f32,
        count: u8,
    }

    #[derive(Clone, Copy, Value)]
    struct NearestTo(f32);

    #[kernel]
    impl Reducer<f32> for NearestTo {
        type Output = Nearest;

        fn identity(&self) -> Nearest {
            Nearest { distance: f32::INFINITY, count: 0 }
        }

        fn single(&self, value: f32) -> Nearest {
            Nearest { distance: (value - self.0).abs(), count: 1 }
        }

        fn combine(&self, left: Nearest, right: Nearest) -> Nearest {
            if left.distance == right.distance {
                Nearest { count: left.count + right.count, ..left }
            } else if left.distance < right.distance {
                left
            } else {
                right
            }
        }
    }

    let nearest = parallel_reduce!(space(), 0..3000, NearestTo(700.5), |i| i as f32);
    assert_eq!(nearest.unwrap(), Nearest { distance: 0.5, count: 2 });
}

#[test]
fn results_of_one_byte_and_of_a_kilobyte() {
    let space = space();
    assert_eq!(parallel_reduce!(space, 0..3000, Max, |i| (i % 251) as u8).unwrap(), 250);
    let counts = parallel_reduce!(space, 0..1280, [Sum; 128], |i| {
        let mut counts = [0_u64; 128];
        counts[i % 128] = i as u64 % 128;
        counts
    });
    assert_eq!(counts.unwrap(), std::array::from_fn(|bin| 10 * bin as u64));
}

#[test]
fn a_result_can_stay_in_a_view() {
    let space = space();
    let (mut totals, mut shares) = (
        View::<f64, 1>::zeros(&space, "totals", [3]).unwrap(),
        View::zeros(&space, "shares", [2]).unwrap(),
    );
    parallel_reduce!(space, 0..1000, Sum => totals.subview_mut(1).unwrap(), |_| 0.5).unwrap();
    parallel_for!(space, 0..2, each(&mut shares), |i, share| *share = i as f64 / totals[1])
        .unwrap();
    assert_eq!(
        (totals.to_vec().unwrap(), shares.to_vec().unwrap()),
        (vec![0.0, 500.0, 0.0], vec![0.0, 0.002])
    );
}

/// The tree as the book describes it, written out plainly.
fn book_sum(values: &[f32], most_blocks: usize) -> f32 {
    let rows = values.len().div_ceil(256 * most_blocks).max((values.len() >> 16).clamp(1, 8));
    let block_sum = |block: &[f32]| {
        let lane_sum = |lane| {
            block
                .chunks(32 * rows)
                .map(|run| run.iter().skip(lane).step_by(32).fold(0.0, |a, b| a + b))
                .fold(0.0, |a, b| a + b)
        };
        let mut lanes: Vec<f32> = (0..32).map(lane_sum).collect();
        while lanes.len() > 1 {
            let upper = lanes.split_off(lanes.len() / 2);
            lanes.iter_mut().zip(upper).for_each(|(lower, upper)| *lower += upper);
        }
        lanes[0]
    };
    match values.chunks(256 * rows).map(block_sum).collect::<Vec<_>>()[..] {
        [only] => only,
        ref blocks => book_sum(blocks, 1),
    }
}

fn pools() -> [Space; 3] {
    let pool = |threads| {
        Space::threads_in(Arc::new(
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(),
        ))
    };
    [Space::serial(), pool(3), pool(8)]
}

#[test]
fn float_sums_have_the_same_bits_everywhere() {
    let mut rng = fastrand::Rng::with_seed(3);
    let spaces: Vec<_> = pools().into_iter().chain([space()]).collect();
    for count in [1, 33, 256, 700, 70_001, 200_003, 1_100_003] {
        let values: Vec<f32> =
            (0..count).map(|_| (rng.f32() - 0.4) * 10_f32.powi(rng.i32(-3..4))).collect();
        for space in &spaces {
            let x = View::from_slice(space, "x", &values).unwrap();
            // The first launch of a site is shared out differently from the later ones.
            for _ in 0..2 {
                let sum = parallel_reduce!(space, 5..5 + count, Sum, |i| x[i - 5]).unwrap();
                assert_eq!(
                    sum.to_bits(),
                    book_sum(&values, 4096).to_bits(),
                    "{count} values on {}",
                    space.description()
                );
            }
        }
    }
}

#[test]
fn sums_over_boxes_repeat_their_bits() {
    let sum_on = |space: &Space| {
        let x = tabulated(space, "x", Layout::column_major([67, 45, 31]), |[i, j, k]| {
            1.0 / (1 + i * j + k) as f32
        });
        parallel_reduce!(space, x.extents(), Sum, |index| x[index]).unwrap()
    };
    let exact: f64 = (0..67 * 45 * 31)
        .map(|n| 1.0 / f64::from(1 + n % 67 * (n / 67 % 45) + n / (67 * 45)))
        .sum();
    let (on_host, on_space) =
        (pools().map(|pool| sum_on(&pool)), [(); 3].map(|()| sum_on(&space())));

    for sums in [on_host, on_space] {
        assert_eq!(sums.map(f32::to_bits), [sums[0].to_bits(); 3]);
        assert!((f64::from(sums[0]) / exact - 1.0).abs() < 1e-6);
    }
}
