//! Tiles and their collectives against plain loops, for teams and for warps.

use std::fmt::Debug;

use sokko::{Arrangement, ErrorKind, Group, Holds, Prefix, prelude::*};

use crate::{pieces, space, tabulated};

/// `x * factor + offset`. Composing these is associative and not commutative.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Affine(u16, u16);

#[derive(Clone, Copy, Value)]
struct Compose;

#[kernel]
impl Reducer<u32> for Compose {
    type Output = Affine;

    fn identity(&self) -> Affine {
        Affine(1, 0)
    }

    fn single(&self, value: u32) -> Affine {
        Affine(2 * value as u16 + 3, 1)
    }

    fn combine(&self, first: Affine, second: Affine) -> Affine {
        Affine(
            first.0.wrapping_mul(second.0),
            first.1.wrapping_mul(second.0).wrapping_add(second.1),
        )
    }
}

/// A collective's result for each position, worked out by a group and by a plain loop.
#[kernel]
trait Subject {
    type Output: Element + PartialEq + Debug;

    const MODEL: fn(&[u32], usize) -> Self::Output;

    fn apply<const THREADS: usize, const ITEMS: usize>(
        tile: &Tile<u32, THREADS, ITEMS>,
    ) -> Tile<Self::Output, THREADS, ITEMS>;
}

#[kernel]
fn run<S: Subject, L: Holds<THREADS>, const THREADS: usize, const ITEMS: usize>(
    group: Group<L>,
    items: Reader<u32, 1>,
    results: &mut Writer<S::Output, 1>,
) {
    S::apply::<THREADS, ITEMS>(&group.load(items, 0)).store(results, 0);
}

fn expected<S: Subject>(items: &[u32]) -> impl Iterator<Item = S::Output> {
    (0..items.len()).map(|position| S::MODEL(items, position))
}

fn team_agrees<S: Subject, const THREADS: usize, const ITEMS: usize>() {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(THREADS as u64));
    let (offsets, ranges) = pieces(&space, THREADS * ITEMS, &mut rng);
    // Zeros start segments: many in some tiles, few in others.
    let given: Vec<_> = (ranges.iter().enumerate())
        .flat_map(|(team, range)| range.clone().map(move |_| [3, 300][team % 2]))
        .map(|limit| rng.u32(..limit))
        .collect();
    let mut items = View::from_slice(&space, "items", &given).unwrap();
    let mut results = View::zeros(&space, "results", [given.len()]).unwrap();
    parallel_for!(
        space,
        teams(0..ranges.len()).of::<THREADS>(),
        segments(&mut items, &offsets),
        segments(&mut results, &offsets),
        |(team, _), items, mut results| run::<S, _, THREADS, ITEMS>(
            team,
            items.reader(),
            &mut results
        ),
    )
    .unwrap();

    let expected = ranges.into_iter().flat_map(|range| expected::<S>(&given[range]));
    for (position, (result, expected)) in
        results.to_vec().unwrap().into_iter().zip(expected).enumerate()
    {
        assert_eq!(result, expected, "{THREADS} x {ITEMS}, at {position}");
    }
}

fn warp_agrees<S: Subject>() {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(1));
    for length in [32, 19] {
        let items = tabulated(&space, "items", [5, length], |_| rng.u32(..6));
        let mut results = View::<S::Output, 3>::zeros(&space, "results", [1, 5, length]).unwrap();
        parallel_for!(
            space,
            teams(0..1).of::<128>(),
            rows(&mut results),
            |(team, _), mut results| {
                team.warps().update_rows(&mut results, |(warp, row), mut results| {
                    let tile: Tile<u32, 32, 1> = warp.tile(|lane| items[[row, lane % length]]);
                    S::apply(&tile.first(length)).store(&mut results, 0);
                });
            }
        )
        .unwrap();
        let given = items.to_vec().unwrap();
        assert_eq!(
            results.to_vec().unwrap(),
            given.chunks(length).flat_map(expected::<S>).collect::<Vec<_>>()
        );
    }
}

fn agrees<S: Subject>() {
    team_agrees::<S, 128, 4>();
    team_agrees::<S, 70, 3>();
    warp_agrees::<S>();
}

fn composed(items: &[u32]) -> Affine {
    items.iter().fold(Affine(1, 0), |total, &item| Compose.combine(total, Compose.single(item)))
}

#[test]
fn reductions_and_scans() {
    #[derive(Clone, Copy, Value)]
    struct Folds;

    #[kernel]
    impl Subject for Folds {
        type Output = ([u32; 3], Prefix<u32>, Prefix<Affine>, Prefix<Affine>, u32);

        const MODEL: fn(&[u32], usize) -> Self::Output = |items, at| {
            let sum = |items: &[u32]| items.iter().sum::<u32>();
            let head = items[..=at].iter().rposition(|&item| item == 0).unwrap_or(0);
            let prefix = |from: usize| Prefix {
                exclusive: composed(&items[from..at]),
                inclusive: composed(&items[from..=at]),
            };
            let is_last = items.get(at + 1).is_none_or(|&next| next == 0);
            (
                [sum(items), *items.iter().max().unwrap(), 7 + sum(items)],
                Prefix { exclusive: 7 + sum(&items[..at]), inclusive: 7 + sum(&items[..=at]) },
                prefix(0),
                prefix(head),
                if is_last { sum(&items[head..=at]) } else { u32::MAX },
            )
        };

        fn apply<const THREADS: usize, const ITEMS: usize>(
            tile: &Tile<u32, THREADS, ITEMS>,
        ) -> Tile<Self::Output, THREADS, ITEMS> {
            let (heads, mut running) = (tile.map(|_, item| item == 0), 7);
            let sums = tile.scan_from(Sum, &mut running);
            let totals = [tile.reduce(Sum), tile.reduce(Max), running];
            let scans = sums.zip(&tile.scan(Compose)).zip(&tile.scan_segments(Compose, &heads));
            scans.zip_map(&tile.reduce_segments(Sum, &heads), |((sum, whole), segment), total| {
                (totals, sum, whole, segment, total.unwrap_or(u32::MAX))
            })
        }
    }
    agrees::<Folds>();
}

#[test]
fn neighbours() {
    #[derive(Clone, Copy, Value)]
    struct Neighbours;

    #[kernel]
    impl Subject for Neighbours {
        type Output = (((u32, u32), (bool, bool)), i64);

        const MODEL: fn(&[u32], usize) -> Self::Output = |items, at| {
            let (previous, next) = (items[..at].last().copied(), items.get(at + 1).copied());
            let shifted = (previous.unwrap_or(1000), next.unwrap_or(2000));
            let flags = (previous != Some(items[at]), next != Some(items[at]));
            ((shifted, flags), i64::from(items[at]) - i64::from(previous.unwrap_or(0)))
        };

        fn apply<const THREADS: usize, const ITEMS: usize>(
            tile: &Tile<u32, THREADS, ITEMS>,
        ) -> Tile<Self::Output, THREADS, ITEMS> {
            let shifted = tile.shifted_up(1000).zip(&tile.shifted_down(2000));
            shifted
                .zip(&tile.heads().zip(&tile.tails()))
                .zip(&tile.map(|_, item| i64::from(item)).differences())
        }
    }
    agrees::<Neighbours>();
}

#[test]
fn exchanges_and_runs() {
    #[derive(Clone, Copy, Value)]
    struct Moves;

    #[kernel]
    impl Subject for Moves {
        type Output = [u32; 6];

        const MODEL: fn(&[u32], usize) -> Self::Output = |items, at| {
            let length = items.len();
            let decoded =
                items.iter().flat_map(|&item| std::iter::repeat_n(item, item as usize % 3));
            [
                items[items[at] as usize % length],
                items[(at + 37) % length],
                items[length - 1 - at],
                items.iter().copied().filter(|item| item % 2 == 1).nth(at).unwrap_or(1000),
                decoded.skip(5).nth(at).unwrap_or(1000),
                items[length / 2],
            ]
        };

        fn apply<const THREADS: usize, const ITEMS: usize>(
            tile: &Tile<u32, THREADS, ITEMS>,
        ) -> Tile<Self::Output, THREADS, ITEMS> {
            let length = tile.len() as u32;
            let middle = if tile.is_empty() { 0 } else { tile.get(tile.len() / 2) };
            let reversal = sokko::Ranks::new(tile.map(|position, _| length - 1 - position as u32));
            let moved = tile
                .gather(&tile.map(|_, item| item % length))
                .zip(&tile.rotated(37))
                .zip(&tile.scatter(&reversal));
            let selected = tile.select(&tile.map(|_, item| item % 2 == 1)).padded(1000);
            let decoded = tile.run_length_decode(&tile.map(|_, item| item % 3), 5).padded(1000);
            moved.zip_map(
                &selected.zip(&decoded),
                |((gathered, rotated), reversed), (selected, decoded)| {
                    [gathered, rotated, reversed, selected, decoded, middle]
                },
            )
        }
    }
    agrees::<Moves>();
}

#[test]
fn tiles_keep_their_order_in_every_arrangement_and_alignment() {
    fn check<
        T: Element + PartialEq + Debug,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
        B: Arrangement,
    >(
        value: fn(usize) -> T,
    ) {
        let (space, size) = (space(), THREADS * ITEMS);
        let source = tabulated(&space, "source", [2 * size + 5], |[i]| value(i));
        for start in [0, 1, size] {
            let length = source.len() - start;
            let mut target = View::<T, 1>::zeros(&space, "target", [length]).unwrap();
            parallel_for!(
                space,
                teams(0..length.div_ceil(size)).of::<THREADS>(),
                chunks(&mut target, size),
                |(team, i), mut target| {
                    let tile: Tile<T, THREADS, ITEMS, A> = team.load(source, start + i * size);
                    tile.arranged::<B>().store(&mut target, 0);
                }
            )
            .unwrap();
            assert!(target.to_vec().unwrap().into_iter().eq((start..source.len()).map(value)));
        }
    }
    check::<u8, 64, 8, Blocked, Striped>(|i| (i % 251) as u8);
    check::<f64, 50, 6, WarpStriped, Blocked>(|i| i as f64);
    check::<[u16; 3], 128, 4, Striped, Blocked>(|i| [i as u16, 1, !(i as u16)]);
    check::<u32, 512, 24, Blocked, WarpStriped>(|i| i as u32);
}

#[test]
fn holders_follow_the_arrangement() {
    let space = space();
    let mut holders = View::<_, 2>::zeros(&space, "holders", [1, 70]).unwrap();
    parallel_for!(space, teams(0..1).of::<35>(), rows(&mut holders), |(team, _), mut holders| {
        let tile: Tile<(), 35, 2> = team.tile(|_| ());
        let striped = tile.arranged::<Striped>().holders().arranged();
        let warp_striped = tile.arranged::<WarpStriped>().holders().arranged();
        tile.holders().zip(&striped).zip(&warp_striped).store(&mut holders, 0);
    })
    .unwrap();

    let holders = holders.to_vec().unwrap();
    assert_eq!(holders[33], (([16, 1], [33, 0]), [1, 1]));
    assert_eq!(holders[68], (([34, 0], [33, 1]), [33, 1]));
}

#[test]
fn histograms_ballots_and_side_effects() {
    let space = space();
    let mut counts = View::<u32, 2>::zeros(&space, "counts", [2, 7]).unwrap();
    let mut visits = View::<u32, 1>::zeros(&space, "visits", [2]).unwrap();
    let votes = parallel_reduce!(
        space,
        teams(0..2).of::<96>(),
        rows(&mut counts),
        atomic(&mut visits),
        scratch([7]),
        Sum,
        |(team, i), mut counts, visits, mut bins| {
            let tile: Tile<u32, 96, 3, Striped> = team.tile(|position| position as u32 % 7);
            tile.histogram(&mut bins);
            tile.first(3 + i).histogram(&mut bins);
            team.load::<u32, 96, 1, Blocked>(bins.reader(), 0).store(&mut counts, 0);

            tile.for_each(|_, _| _ = visits[i].fetch_add(1));
            tile.for_each(|_, _| assert_eq!(visits[i].load(), 288));
            team.warps().reduce(0..2, Sum, |(warp, shift)| {
                let votes: Tile<bool, 32, 1> = warp.tile(|lane| lane % 8 == shift);
                let lanes = warp.tile(|lane| lane as u32 + 8);
                votes.first(24).ballot() + votes.first(18).shuffle(&lanes).ballot()
            })
        },
    );
    assert_eq!(votes.unwrap(), 2 * (0x03_0303 + 0x0101 + 0x03_fe02));
    assert_eq!(counts.to_vec().unwrap(), [43, 42, 42, 41, 41, 41, 41, 43, 42, 42, 42, 41, 41, 41]);
}

#[test]
fn what_does_not_fit_is_an_error() {
    let space = space();
    let source = View::<u32, 1>::zeros(&space, "source", [200]).unwrap();
    let mut target = View::<u32, 2>::zeros(&space, "target", [1, 130]).unwrap();
    let mut failure = |[from, to, position, bin, run]: [usize; 5]| {
        let launched = parallel_for!(
            space,
            teams(0..1).of::<64>(),
            rows(&mut target),
            |(team, _), mut target| {
                let tile: Tile<u32, 64, 2> = team.load_full(source, from);
                tile.store(&mut target, to);
                tile.get(position);
                tile.map(|at, _| if at == 77 { bin as u32 } else { 0 }).histogram(&mut target);
                tile.run_length_decode::<1>(&tile.map(|_, _| run as u32), 0);
            }
        );
        launched
            .and_then(|()| space.fence())
            .err()
            .map(|error| error.to_string().split_once(": ").unwrap().1.to_owned())
    };
    let cases = [
        [73, 0, 0, 0, 0],
        [0, 3, 0, 0, 0],
        [0, usize::MAX, 0, 0, 0],
        [0, 0, 128, 0, 0],
        [0, 0, 0, 130, 0],
        [0, 0, 0, 0, 1 << 25],
    ];
    insta::assert_snapshot!(cases.map(|case| failure(case).unwrap()).join("\n"));
    assert_eq!(failure([72, 2, 127, 129, (1 << 25) - 1]), None);
}

#[test]
fn a_tile_too_large_for_shared_memory_is_refused() {
    let space = space();
    let launched = parallel_reduce!(space, teams(0..1).of::<1024>(), Sum, |(team, _)| {
        let tile: Tile<[u64; 16], 1024, 2> = team.tile(|position| [position as u64; 16]);
        tile.arranged::<Striped>().get(9)[0]
    });
    let expected = if space.is_gpu() { Err(ErrorKind::TooLarge) } else { Ok(9) };
    assert_eq!(launched.map_err(|error| error.kind()), expected);
}

#[test]
fn a_running_prefix_in_scratch_and_a_tuple_of_wide_tiles() {
    let space = space();
    let total = parallel_reduce!(
        space,
        teams(0..2).of::<96>(),
        scratch([1]),
        Sum,
        |(team, _), mut running| {
            let tile: Tile<u128, 96, 1> = team.tile(|position| position as u128);
            let both = (tile.scan_from(Sum, &mut running[0]), tile.scan_from(Sum, &mut running[0]));
            both.1.get(0).exclusive + running[0]
        }
    );
    assert_eq!(total.unwrap(), 2 * 3 * 4560);
}
