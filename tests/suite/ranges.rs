//! Every index of every range is visited once.

use std::ops::Range;

use sokko::prelude::*;

use crate::{space, tabulated};

fn check_box<const R: usize>(layout: Layout<R>, range: [Range<usize>; R]) {
    let space = space();
    let mut visits = View::<(u32, [usize; R]), R>::zeros(&space, "visits", layout).unwrap();
    parallel_for!(space, range.clone(), each(&mut visits), |index, visit| *visit =
        (visit.0 + 1, index))
    .unwrap();

    let mut expected = visits.mirror().unwrap();
    expected.fill_with(|index| {
        if (0..R).all(|axis| range[axis].contains(&index[axis])) { (1, index) } else { (0, [0; R]) }
    });
    assert!(visits.to_vec().unwrap() == expected.to_vec().unwrap(), "{range:?} of {layout:?}");
}

#[test]
#[allow(clippy::single_range_in_vec_init)]
fn one_axis_of_any_length() {
    for length in [0, 1, 31, 256, 257, 5000] {
        check_box([length + 40].into(), [0..length]);
        check_box([length + 40].into(), [37..37 + length]);
    }
}

#[test]
fn boxes_in_every_layout() {
    check_box([70, 130].into(), [1..69, 3..129]);
    check_box(Layout::column_major([70, 130]), [1..69, 3..129]);
    check_box(Layout::strided([70, 3], [2, 200]), [0..70, 1..3]);
    check_box([3000, 3].into(), [0..3000, 0..3]);
    check_box([9, 200, 70].into(), [2..9, 0..199, 1..70]);
    check_box([4, 4, 4].into(), [0..4, 2..2, 0..4]);
    check_box([2, 3, 1, 2, 3, 2, 1, 5].into(), [0..2, 1..3, 0..1, 0..2, 0..3, 1..2, 0..1, 1..5]);
}

#[test]
fn plain_inclusive_and_reversed_ranges() {
    let space = space();
    let (high, low) = (9, 4);
    assert_eq!(parallel_reduce!(space, 3..=6, Sum, |i| i).unwrap(), 18);
    assert_eq!(parallel_reduce!(space, high..low, Sum, |i| i).unwrap(), 0);
    assert_eq!(
        parallel_reduce!(space, usize::MAX - 1..=usize::MAX, MinMax, |i| i).unwrap(),
        (usize::MAX - 1, usize::MAX)
    );
}

#[test]
fn a_stencil_and_a_transposition_large_enough_to_repeat() {
    let (space, n) = (space(), 131);
    let value = |[i, j, k]: [usize; 3]| (i * 7 + j * 1009 + k * k) as u32;
    let (u, mut out) = (
        tabulated(&space, "u", [n; 3], value),
        View::<u32, 3>::zeros(&space, "out", [n; 3]).unwrap(),
    );
    let mut expected = out.mirror().unwrap();

    parallel_for!(space, [1..n - 1, 1..n - 1, 1..n - 1], each(&mut out), |[i, j, k], out| {
        *out =
            u[[i - 1, j, k]] + 2 * u[[i + 1, j, k]] + 3 * u[[i, j - 1, k]] + 5 * u[[i, j, 1 + k]];
    })
    .unwrap();
    expected.fill_with(|index @ [i, j, k]| {
        match index.iter().all(|position| (1..n - 1).contains(position)) {
            true => {
                value([i - 1, j, k])
                    + 2 * value([i + 1, j, k])
                    + 3 * value([i, j - 1, k])
                    + 5 * value([i, j, k + 1])
            }
            false => 0,
        }
    });
    assert!(out.to_vec().unwrap() == expected.to_vec().unwrap());

    parallel_for!(space, [n; 3], each(&mut out), |[i, j, k], out| *out = u[[k, j, i]]).unwrap();
    expected.fill_with(|[i, j, k]| value([k, j, i]));
    assert!(out.to_vec().unwrap() == expected.to_vec().unwrap());
}

#[test]
fn a_kernel_that_never_sees_its_index_visits_the_same_elements() {
    let (space, extents) = (space(), [6, 5, 7]);
    let value = |[i, j, k]: [usize; 3]| (100 * i + 10 * j + k) as u32;
    let layouts = [
        Layout::row_major(extents),
        Layout::column_major(extents),
        Layout::strided(extents, [40, 7, 1]),
    ];
    for (from, to) in layouts.into_iter().flat_map(|from| layouts.map(|to| (from, to))) {
        for range in [[1..6, 0..5, 0..7], [1..6, 1..4, 0..7], [1..6, 0..5, 2..7]] {
            let (x, plane) = (
                tabulated(&space, "x", from, value),
                tabulated(&space, "plane", [5, 7], |[j, k]| value([0, j, k])),
            );
            let mut y = View::<u32, 3>::zeros(&space, "y", to).unwrap();
            let total =
                parallel_reduce!(space, range.clone(), each(&mut y), Sum, |[i, j, k], y| {
                    *y += x[[i - 1, j, k]] + plane[[j, k]];
                    *y
                });

            let mut expected = y.mirror().unwrap();
            expected.fill_with(|index @ [i, j, k]| {
                match (0..3).all(|axis| range[axis].contains(&index[axis])) {
                    true => value([i - 1, j, k]) + value([0, j, k]),
                    false => 0,
                }
            });
            assert_eq!(
                (y.to_vec().unwrap(), total.unwrap()),
                (expected.to_vec().unwrap(), expected.iter().sum())
            );
        }
    }
}

#[test]
fn small_launches_in_a_row_see_each_others_results() {
    let (space, n) = (space(), 3000);
    let (mut old, mut new) =
        (tabulated(&space, "a", [n], |[i]| i), tabulated(&space, "b", [n], |_| 0));
    for _ in 0..101 {
        parallel_for!(space, 0..n, each(&mut new), |i, new| *new = old[n - 1 - i] + 1).unwrap();
        std::mem::swap(&mut old, &mut new);
    }
    assert_eq!(old.to_vec().unwrap(), Vec::from_iter((101..n + 101).rev()));
}

#[test]
fn rank_four_with_more_than_65535_tiles_along_one_axis() {
    let space = space();
    for extents in [[70_000, 2, 4, 32], [2, 70_000, 4, 32]] {
        let mut cells = View::<u8, 4>::zeros(&space, "cells", extents).unwrap();
        parallel_for!(space, extents, each(&mut cells), |[i, ..], cell| *cell +=
            u8::from(i < extents[0]))
        .unwrap();
        assert!(cells.to_host().unwrap().as_slice().unwrap().iter().all(|cell| *cell == 1));
    }
}
