//! Sizes that only an optimised build on real hardware gets through in good time.

use sokko::prelude::*;

use crate::{
    scan::{Complex, check},
    space,
};

#[test]
#[ignore = "needs a GPU"]
fn gpu_sums_ones_over_almost_2_to_the_39() {
    assert_eq!(
        parallel_reduce!(space(), 0..(1 << 39) - 255, Sum, |_| 1.0).unwrap(),
        549_755_813_633.0
    );
}

#[test]
#[ignore = "needs an optimised build"]
fn a_view_of_more_than_2_to_the_32_elements() {
    let (space, n) = (space(), (1 << 32) + 1000);
    let mut bytes = View::<u8, 1>::zeros(&space, "bytes", [n]).unwrap();
    parallel_for!(space, 0..n, each(&mut bytes), |i, byte| *byte = (i >> 31) as u8).unwrap();
    assert_eq!(
        parallel_reduce!(space, 0..n, Sum, |i| u64::from(bytes[i])).unwrap(),
        (1 << 31) + 2000
    );
    assert_eq!(bytes.subview(n - 1001..n - 999).unwrap().to_vec().unwrap(), [1, 2]);
}

#[test]
#[ignore = "needs an optimised build"]
fn scans_44_million_complex_numbers() {
    check(&space(), Sum, &Vec::from_iter((0..44_096_014).map(|i| Complex(f64::from(i % 7), -1.0))));
}

#[test]
#[ignore = "needs an optimised build"]
fn outputs_larger_than_the_cache_keep_their_neighbours() {
    let (space, extents) = (space(), [4099, 4201]);
    let mut grid = View::<(u32, u8), 2>::zeros(&space, "grid", extents).unwrap();
    grid.fill((7, 7)).unwrap();
    parallel_for!(space, [1..4098, 3..4200], each(&mut grid), |[i, j], cell| *cell =
        ((i * 5000 + j) as u32, 1))
    .unwrap();
    let mut expected = grid.mirror().unwrap();
    expected.fill_with(|[i, j]| {
        if (1..4098).contains(&i) && (3..4200).contains(&j) {
            ((i * 5000 + j) as u32, 1)
        } else {
            (7, 7)
        }
    });
    assert!(grid.to_host().unwrap().as_slice() == expected.as_slice());

    let n = 20_000_003;
    let mut sums = View::<u32, 1>::zeros(&space, "sums", [n]).unwrap();
    parallel_scan!(space, 1..n, each(&mut sums), Sum, |_| 1, |_, sum, prefix| *sum =
        prefix.inclusive)
    .unwrap();
    assert!(sums.to_vec().unwrap().into_iter().eq(0..n as u32));
}
