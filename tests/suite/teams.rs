//! Teams and warps behave as sequential code with shared-out loops.

use sokko::{ErrorKind, prelude::*};

use crate::{space, tabulated};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Counter(u32, [u8; 2]);

#[kernel]
impl Counter {
    fn bump(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }
}

#[kernel]
fn add_to(target: &mut u32, value: u32) {
    *target += value;
}

#[kernel]
fn row_sum<const THREADS: usize>(team: Team<THREADS>, matrix: Reader<u64, 2>, row: usize) -> u64 {
    team.reduce(0..matrix.extent(1), Sum, |column| matrix[[row, column]])
}

#[test]
fn teams_of_any_size_reduce_and_scan() {
    fn check<const THREADS: usize>() {
        let (space, [m, n]) = (space(), [5, 333]);
        let matrix = tabulated(&space, "matrix", [m, n], |[i, j]| (i * j) as u64);
        let mut sums = View::<u64, 2>::zeros(&space, "sums", [m, n]).unwrap();
        let total = parallel_reduce!(
            space,
            teams(0..m).of::<THREADS>(),
            rows(&mut sums),
            Sum,
            |(team, i), mut sums| {
                let scanned = team.scan_into(
                    &mut sums,
                    Sum,
                    |j, _| matrix[[i, j]],
                    |_, sum, prefix| *sum = prefix.inclusive,
                );
                assert_eq!(scanned, sums[n - 1]);
                row_sum(team, matrix, i) + scanned
            }
        );
        let expected = (0..m).flat_map(|i| (0..n).map(move |j| (i * j * (j + 1) / 2) as u64));
        assert_eq!(
            (total.unwrap(), sums.to_vec().unwrap()),
            (10 * 332 * 333, expected.collect()),
            "{THREADS} threads"
        );
    }
    check::<1>();
    check::<100>();
    check::<1024>();
}

#[test]
fn a_teams_own_side_effects_happen_once() {
    let space = space();
    let (mut one, mut own) = (
        tabulated(&space, "one", [3], |_| 10_u32),
        View::<Counter, 2>::zeros(&space, "own", [3, 2]).unwrap(),
    );
    let [mut tickets, mut sums] =
        ["tickets", "sums"].map(|label| View::<u32, 0>::zeros(&space, label, []).unwrap());

    let drawn = parallel_reduce!(
        space,
        teams(0..3),
        each(&mut one),
        rows(&mut own),
        atomic(&mut tickets),
        accumulate(&mut sums),
        Sum,
        |(team, _), one, mut own, tickets, sums| {
            *one += 1;
            own[0].0 += 5;
            own[1].0 = own[0].bump();
            add_to(&mut own[1].0, 100);
            own[1].1[0] = 7;
            own[1].1.swap(0, 1);
            sums.add([], team.reduce(0..2, Sum, |j| own[j].0));
            tickets[[]].fetch_add(1) + team.single(|| tickets[[]].fetch_add(1))
        },
    );
    assert_eq!((drawn.unwrap(), tickets.value().unwrap(), sums.value().unwrap()), (15, 6, 3 * 112));
    assert_eq!(
        (one.to_vec().unwrap(), own.to_vec().unwrap()),
        (vec![11; 3], [Counter(6, [0, 0]), Counter(106, [0, 7])].repeat(3))
    );
}

#[test]
fn nested_ranges_of_several_axes_or_none() {
    let space = space();
    let mut visits = View::<u32, 3>::zeros(&space, "visits", [6, 20, 30]).unwrap();
    let least = parallel_reduce!(
        space,
        teams([2, 3]),
        accumulate(&mut visits),
        Min,
        |(team, [i, j]), visits| {
            team.for_each([1..20, 2..30], |[row, column]| {
                if column % 2 == 1 {
                    return;
                }
                visits.add([3 * i + j, row, column], 1);
            });
            team.for_each(j + 1..j, |_| unreachable!());
            team.reduce([4, 5], MaxLoc, |[row, column]| (row % 3 * column, [row, column])).1[0] + i
        }
    );
    let expected = (0..3600).map(|n| u32::from(n / 30 % 20 >= 1 && n % 30 >= 2 && n % 2 == 0));
    assert_eq!((least.unwrap(), visits.to_vec().unwrap()), (2, expected.collect()));
}

#[test]
fn two_array_reductions_back_to_back() {
    let right = parallel_reduce!(space(), teams(0..7), All, |(team, i)| {
        let first = team.reduce(0..1000, [Sum; 4], |j| [1, j, i, 0]);
        let second = team.reduce(0..500, [Sum; 4], |j| [j, 2, 0, i]);
        first == [1000, 499_500, 1000 * i, 0] && second == [124_750, 1000, 0, 500 * i]
    });
    assert!(right.unwrap());
}

#[test]
fn warps_are_teams_of_their_own() {
    let (space, [m, n]) = (space(), [37, 90]);
    let matrix = tabulated(&space, "matrix", [m, n], |[i, j]| (i + j) as i64);
    let (mut sums, mut kept) = (
        tabulated(&space, "sums", [m], |_| 1_i64),
        View::<i64, 2>::zeros(&space, "kept", [m, n]).unwrap(),
    );

    let total = parallel_reduce!(
        space,
        teams(0..4),
        chunks(&mut sums, 10),
        scatter(&mut kept),
        Sum,
        |(team, chunk), mut sums, kept| {
            team.warps().update(&mut sums, |(warp, [row]), sum| {
                *sum += warp.reduce(0..n, Sum, |j| matrix[[10 * chunk + row, j]])
            });
            team.warps().reduce(10 * chunk..10 * chunk + sums.len(), Sum, |(warp, i)| {
                warp.scan(
                    0..n,
                    Sum,
                    |j| usize::from(matrix[[i, j]] % 3 == 0),
                    |j, prefix| {
                        if prefix.inclusive > prefix.exclusive {
                            kept.set([i, prefix.exclusive], matrix[[i, j]]);
                        }
                    },
                )
            })
        }
    );
    assert_eq!(
        (total.unwrap(), sums.to_vec().unwrap()),
        (30 * m, Vec::from_iter((0..37).map(|i| 1 + 90 * i + 4005)))
    );
    assert_eq!(kept.subview((4, 28..31)).unwrap().to_vec().unwrap(), [90, 93, 0]);
}

#[test]
fn scratch_is_zeroed_private_and_of_any_size() {
    let space = space();
    for (league, length) in [(40, 64), (40, 100), (3, 5000), (3, 20_000), (2, 70_000)] {
        let right = parallel_reduce!(
            space,
            teams(0..league),
            scratch([length]),
            large_scratch([2, length]),
            All,
            |(team, i), mut near, mut far| {
                team.update(&mut near, |[j], near: &mut usize| *near += i + j);
                team.update_rows(&mut far, |row, mut far: Writer<usize, 1>| far[row] += near[row]);
                team.update(&mut far, |[_, j], far| *far += near[length - 1 - j]);
                team.reduce(2..length, All, |j| far[[1, j]] == i + length - 1 - j)
                    && far[[1, 1]] == 2 * i + length - 1
            }
        );
        assert!(right.unwrap(), "{length} elements");
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn many_teams_with_megabytes_of_scratch_each() {
    let length = 2_150_000 / 8;
    let total = parallel_reduce!(
        space(),
        teams(0..1297),
        large_scratch([length]),
        Sum,
        |(team, i), mut values| {
            team.update(&mut values, |_, value: &mut usize| *value += i);
            team.reduce(0..length, Sum, |j| values[j])
        }
    );
    assert_eq!(total.unwrap(), length * 1296 * 1297 / 2);
}

#[test]
fn a_team_leaves_together_when_one_member_fails() {
    let space = space();
    let failure = |outcome: sokko::Result<()>| outcome.and_then(|()| space.fence()).unwrap_err();

    let in_thread = failure(parallel_for!(
        "thread",
        space,
        teams(0..9),
        scratch::<u8, 1>([50]),
        |(team, _), values| {
            let sum = team.reduce(0..51, Sum, |j| values[j]);
            team.for_each(0..sum as usize + 1, |_| {});
        }
    ));
    let in_lane = failure(parallel_for!(space, teams(0..9), |(team, i)| {
        team.warps().for_each(0..20, |(warp, j)| {
            warp.for_each(0..100, |k| assert!((i, j, k) != (4, 3, 70), "one lane"));
            warp.single(|| ());
        });
        team.single(|| ());
    }));
    assert_eq!(
        in_thread.message(),
        "kernel \"thread\": index 50 is out of bounds for view \"scratch\", whose axis 0 has extent 50"
    );
    assert_eq!(in_lane.message(), "one lane");

    let x = tabulated(&space, "x", [9], |[i]| i);
    for (start, end) in [(5, 10), (5, usize::MAX)] {
        let outcome = parallel_for!(space, teams(0..2), |(team, i)| _ =
            team.reduce(0..end, Max, |j| x[start + j] + x[i]));
        assert_eq!(failure(outcome).kind(), ErrorKind::OutOfBounds);
    }
    let unreached = parallel_reduce!(space, teams(0..2), Sum, |(team, i)| {
        team.reduce(i..0, Sum, |j| x[100 + j])
            + team.reduce(0..20, Sum, |j| {
                if j >= x.len() {
                    return 0;
                }
                x[j]
            })
    });
    assert_eq!(unreached.unwrap(), 72);

    assert_eq!(
        failure(parallel_for!(space, 0..9, scratch::<u8, 1>([50]), |_, _| {})).kind(),
        ErrorKind::Shape
    );
    assert_eq!(
        failure(parallel_for!(space, teams(0..9), scratch::<u8, 2>([1 << 40, 1 << 40]), |_, _| {}))
            .kind(),
        ErrorKind::TooLarge
    );
}

#[test]
fn a_read_beside_the_closure_is_checked_though_the_loop_is_empty() {
    let space = space();
    let (x, past, none) = (tabulated(&space, "x", [4], |_| 1_u64), 6, 0);
    let outcome = parallel_reduce!(space, teams(0..1), Sum, |(team, _)| {
        let mut seen = 0;
        let total = team.reduce(
            0..none,
            {
                if past > 0 {
                    seen = x[past];
                }
                Sum
            },
            |_| 1_u64,
        );
        seen + total
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutOfBounds);
}
