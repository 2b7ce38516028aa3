use std::iter;

use fastrand::Rng;
use sokko::{
    Result,
    algorithms::{Prefixes::*, *},
    prelude::*,
};

use super::{front, on_random_items, room, view};
use crate::{space, tabulated};

/// Composes maps `x -> a x + b`, which do not commute.
#[derive(Clone, Copy, Value)]
struct Affine;

#[kernel]
impl Reducer<u32> for Affine {
    type Output = [u32; 2];

    fn identity(&self) -> [u32; 2] {
        [1, 0]
    }

    fn single(&self, value: u32) -> [u32; 2] {
        [2 * value + 3, value]
    }

    fn combine(&self, [a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

fn scanned<'i>(runs: impl IntoIterator<Item = &'i [u32]>, prefixes: Prefixes) -> Vec<[u32; 2]> {
    let of_run = |run: &'i [u32]| {
        run.iter().scan(Affine.identity(), move |total, item| {
            let before = std::mem::replace(total, Affine.combine(*total, Affine.single(*item)));
            Some(if prefixes == Inclusive { *total } else { before })
        })
    };
    runs.into_iter().flat_map(of_run).collect()
}

/// Empty, short and long segments, in stretches of each.
fn random_offsets(rng: &mut Rng, length: usize) -> Vec<usize> {
    let (mut offsets, end) = (vec![length / 50], length - length / 70);
    while let Some(&last) = offsets.last().filter(|last| **last < end) {
        let (longest, count) = [(0, 4500), (3, 300), (70, 20), (9000, 1)][rng.usize(..4)];
        let count = rng.usize(..=count) + 2;
        let ends = iter::successors(Some(last), |last| Some(end.min(last + rng.usize(..=longest))));
        offsets.extend(ends.take(count));
    }
    offsets
}

#[test]
fn reductions_and_scans_of_a_whole_view() -> Result<()> {
    on_random_items(100, |space, numbers, _| {
        let (items, mut out) = (view(space, numbers), room(space, numbers.len()));
        let first = |wanted: Option<&u32>| {
            numbers.iter().position(|number| Some(number) == wanted).unwrap_or(usize::MAX)
        };
        assert_eq!(reduce(space, &items, Sum)?.value()?, numbers.iter().sum::<u32>());
        assert_eq!(arg_min(space, &items)?.value()?.1, first(numbers.iter().min()));
        assert_eq!(arg_max(space, &items)?.value()?.1, first(numbers.iter().max()));
        for prefixes in [Inclusive, Exclusive] {
            scan(space, &mut out, &items, Affine, prefixes)?;
            assert_eq!(out.to_vec()?, scanned([numbers], prefixes));
        }
        Ok(())
    })
}

#[test]
fn runs_of_equal_keys_start_afresh() -> Result<()> {
    on_random_items(100, |space, numbers, rng| {
        let offsets = random_offsets(rng, numbers.len());
        let keys: Vec<_> = (0..numbers.len())
            .map(|i| offsets.partition_point(|offset| *offset <= i) as u8)
            .collect();
        let (mut rest, lengths) = (numbers, Vec::from_iter(keys.chunk_by(u8::eq).map(<[u8]>::len)));
        let runs: Vec<_> =
            lengths.iter().map(|length| rest.split_off(..*length).unwrap()).collect();
        let mut distinct = keys.clone();
        distinct.dedup();

        let (keys, items, mut out) =
            (view(space, &keys), view(space, numbers), room(space, numbers.len()));
        for prefixes in [Inclusive, Exclusive] {
            scan_by_key(space, &mut out, &keys, &items, Affine, prefixes)?;
            assert_eq!(out.to_vec()?, scanned(runs.clone(), prefixes));
        }

        let mut run_keys = room(space, numbers.len());
        let count = reduce_by_key(space, &mut run_keys, &mut out, &keys, &items, Affine)?;
        let totals = runs.iter().map(|run| scanned([*run], Inclusive).pop().unwrap());
        assert_eq!(
            (front(&run_keys, &count)?, front(&out, &count)?),
            (distinct.clone(), totals.collect())
        );

        let (mut run_keys, mut out) = (room(space, numbers.len()), room(space, numbers.len()));
        let count = run_lengths(space, &mut run_keys, &mut out, &keys)?;
        assert_eq!((front(&run_keys, &count)?, front(&out, &count)?), (distinct, lengths));
        Ok(())
    })
}

#[test]
fn a_scan_of_floats_by_key_has_the_same_bits_twice() -> Result<()> {
    let (space, length) = (space(), 250_000);
    let (keys, items) = (
        tabulated(&space, "keys", [length], |[i]| i / 100_000),
        view(&space, &vec![0.1_f32; length]),
    );
    let [first, second] = [(); 2].map(|()| {
        let mut out = room(&space, length);
        scan_by_key(&space, &mut out, &keys, &items, Sum, Inclusive).unwrap();
        out.to_vec().unwrap()
    });
    assert!(first == second && first[100_000] == 0.1 && (first[99_999] - 1e4).abs() < 1.0);
    Ok(())
}

#[test]
fn segments_of_any_mix_of_lengths() -> Result<()> {
    on_random_items(100, |space, numbers, rng| {
        for _ in 0..3 {
            let offsets = random_offsets(rng, numbers.len());
            let (segments, items) = (Segments::new(view(space, &offsets))?, view(space, numbers));
            let pieces = |offsets: &[usize]| {
                Vec::from_iter(offsets.array_windows().map(|&[start, end]| &numbers[start..end]))
            };

            let sums: Vec<u32> = pieces(&offsets).iter().map(|piece| piece.iter().sum()).collect();
            let mut totals = view(space, &vec![7; sums.len()]);
            reduce_segments(space, &mut totals, &items, &segments, Sum)?;
            assert_eq!(totals.to_vec()?, sums);

            let mut out = room(space, numbers.len());
            scan_segments(space, &mut out, &items, &segments, Affine, Exclusive)?;
            assert_eq!(
                out.to_vec()?,
                scanned(pieces(&[&[0], &offsets[..], &[numbers.len()]].concat()), Exclusive)
            );

            // Wide results go in smaller tiles.
            let located = Vec::from_iter(numbers.iter().copied().zip(0_usize..));
            let least = offsets
                .array_windows()
                .map(|&[start, end]| located[start..end].iter().copied().min());
            let mut totals = room(space, sums.len());
            reduce_segments(space, &mut totals, &view(space, &located), &segments, MinLoc)?;
            assert_eq!(
                totals.to_vec()?,
                Vec::from_iter(least.map(|least| least.unwrap_or((u32::MAX, usize::MAX))))
            );
        }
        Ok(())
    })
}

#[test]
fn many_long_segments() -> Result<()> {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed(2));
    let offsets = Vec::from_iter((0..=700).map(|segment| segment * 2400 + rng.usize(..500)));
    let numbers = Vec::from_iter((0..offsets[700] + 9).map(|_| rng.u32(..1000)));
    let (segments, mut totals) = (Segments::new(view(&space, &offsets))?, room(&space, 700));
    reduce_segments(&space, &mut totals, &view(&space, &numbers), &segments, Sum)?;
    let sums = offsets.array_windows().map(|&[start, end]| numbers[start..end].iter().sum::<u32>());
    assert_eq!(totals.to_vec()?, Vec::from_iter(sums));
    Ok(())
}

#[test]
fn segments_may_be_a_subview_that_owns_its_memory() -> Result<()> {
    let space = space();
    let offsets = View::from_slice(&space, "offsets", &[4, 8, 0, 9, 3, 9, 4])?;
    let segments = Segments::new(offsets.into_subview(step(2.., 2))?)?;
    let mut items = View::from_slice(&space, "items", &[4_u32, 3, 2, 1, 40, 30, 20, 10])?;
    sort_segments(&space, items.subview_mut(..4)?, &segments, Ascending)?;
    assert_eq!(items.to_vec()?, [2, 3, 4, 1, 40, 30, 20, 10]);

    let graph = Graph::new(&space);
    let (items, mut totals) = (graph.bind(items)?, graph.buffer("totals", [2])?);
    reduce_segments(&graph, &mut totals, &items, &segments, Sum)?;
    let mut graph = graph.build()?;
    graph.run()?;
    assert_eq!(graph.view(&totals)?.to_vec()?, [9, 1]);
    Ok(())
}
