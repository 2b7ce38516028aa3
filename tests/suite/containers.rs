use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use sokko::{ErrorKind, Result, containers::*, prelude::*};

use crate::{space, tabulated};

#[test]
fn least_and_greatest_values_accumulate_privately_and_atomically() -> Result<()> {
    let (space, mut rng) = (space(), Rng::with_seed(1));
    let mut values = Vec::from_iter((0..30_000).map(|_| rng.f64() - 0.5));
    values[7] = f64::NAN;
    let given = View::from_slice(&space, "values", &values)?;
    for cells in [13, 700_001] {
        let mut least = tabulated(&space, "least", [cells], |_| 0.25);
        let mut greatest = tabulated(&space, "greatest", [cells], |_| -9_i32);
        parallel_for!(
            space,
            0..given.len(),
            accumulate_min(&mut least),
            accumulate_max(&mut greatest),
            |i, least, greatest| {
                least.lower(i / 3 % cells, given[i]);
                greatest.raise(i / 3 % cells, (given[i] * 20.0) as i32 - 10);
            }
        )?;
        let mut expected = (vec![0.25_f64; cells], vec![-9; cells]);
        for (i, value) in values.iter().enumerate() {
            let cell = i / 3 % cells;
            expected.0[cell] = expected.0[cell].min(*value);
            expected.1[cell] = expected.1[cell].max((value * 20.0) as i32 - 10);
        }
        assert!((least.to_vec()?, greatest.to_vec()?) == expected);
    }
    Ok(())
}

#[test]
fn each_bit_is_set_once_and_appended_once() -> Result<()> {
    let space = space();
    let (mut bits, mut firsts) =
        (Bitset::new(&space, "bits", 1001)?, AppendBuffer::new(&space, "firsts", 100)?);
    let mark = |bits: &mut Bitset, firsts: &mut AppendBuffer<usize>, count: usize| {
        parallel_for!(space, 0..count, concurrent(bits), concurrent(firsts), |i, bits, firsts| {
            if bits.set(i * i % 1001) {
                firsts.push(i * i % 1001);
            }
        })
    };
    let squares = Vec::from_iter(BTreeSet::from_iter((0..1001).map(|i| i * i % 1001)));

    mark(&mut bits, &mut firsts, 20_000)?;
    assert_eq!(
        firsts.items().unwrap_err().message(),
        "buffer \"firsts\" has room for 100 items, and 168 were pushed"
    );
    firsts.reserve(168)?;
    assert!(firsts.items()?.to_vec()?.iter().filter(|bit| squares.contains(bit)).count() == 100);

    bits.fill(true)?;
    assert_eq!(bits.count()?, 1001);
    let resets =
        parallel_reduce!(space, 0..5000, concurrent(&mut bits), Sum, |i, bits| u32::from(
            bits.reset(i % 1001)
        ))?;
    assert_eq!((resets, bits.count()?), (1001, 0));

    firsts.clear()?;
    mark(&mut bits, &mut firsts, 20_000)?;
    let mut found = firsts.items()?.to_vec()?;
    found.sort_unstable();
    assert_eq!(found, squares);
    let sum = |end| parallel_reduce!(space, 0..end, Sum, |i| if bits.test(i) { i } else { 0 });
    assert_eq!(sum(1001)?, squares.iter().sum::<usize>());
    assert_eq!(sum(1002).unwrap_err().message(), "a bit is past the end of its bitset");
    Ok(())
}

#[test]
fn a_full_map_says_so_and_is_rehashed() -> Result<()> {
    let (space, mut rng) = (space(), Rng::with_seed(2));
    let keys =
        Vec::from_iter((0..9000).map(|_| rng.i64(-1500..1500) << 40).chain([0, -1, i64::MIN, 0]));
    let (given, mut map) =
        (View::from_slice(&space, "keys", &keys)?, HashMap::new(&space, "map", 0)?);
    let (mut inserted, mut rounds) = (0, 0);
    loop {
        inserted +=
            parallel_reduce!(space, 0..given.len(), concurrent(&mut map), Sum, |i, map| {
                usize::from(matches!(
                    map.insert(given[i], (given[i] >> 40, true)),
                    Some(Insertion { is_new: true, .. })
                ))
            })?;
        if !map.has_refused()? {
            break;
        }
        map.rehash(2 * map.capacity())?;
        rounds += 1;
    }
    let expected = BTreeMap::from_iter(keys.iter().map(|key| (*key, (key >> 40, true))));
    assert!(inserted == expected.len() && rounds >= 2, "{inserted} {rounds}");
    assert_eq!(BTreeMap::from_iter(map.to_vec()?), expected);
    map.rehash(10)?;
    assert_eq!(map.capacity(), expected.len());

    map.retain(function!(|key: i64, _: (i64, bool)| key <= 0))?;
    let are_right = parallel_reduce!(space, 0..given.len(), All, |i| {
        map.get(given[i]) == (given[i] <= 0).then_some((given[i] >> 40, true))
            && map.get(given[i] ^ 2).is_none()
    })?;
    assert!(are_right);
    map.clear()?;
    assert_eq!(map.count()?, 0);
    Ok(())
}

#[test]
fn a_map_sums_and_a_set_fills_in_teams_and_in_a_graph() -> Result<()> {
    let space = space();
    let mut counts = HashMap::<u32, u64>::new(&space, "counts", 70)?;
    parallel_for!(space, teams(0..10), summing(&mut counts), |(team, _), counts| {
        counts.add(1000, 1);
        team.for_each(0..690, |i| _ = counts.add(i as u32 % 69, 2));
    })?;
    counts.update(function!(|key: u32, count: u64| count + u64::from(key)))?;
    let expected = (0..69).map(|key| (key, 200 + u64::from(key))).chain([(1000, 1010)]);
    assert_eq!(BTreeMap::from_iter(counts.to_vec()?), BTreeMap::from_iter(expected));

    let graph = Graph::new(&space);
    let (modulus, mut found) = (graph.parameter("modulus", 30_u32)?, graph.buffer("found", [])?);
    let mut set = HashSet::new(&graph, "set", 30)?;
    parallel_for!(graph, 0..500, concurrent(&mut set), |i, set| _ =
        set.insert(i as u32 % modulus[[]]))?;
    parallel_reduce!(graph, 0..100, Sum => &mut found, |i| u32::from(set.contains(i as u32)))?;
    let mut graph = graph.build()?;
    for wanted in [30, 7] {
        graph.set(&modulus, wanted)?;
        graph.run()?;
        assert_eq!(graph.view(&found)?.value()?, wanted);
    }
    Ok(())
}

#[test]
fn ghost_cells_have_negative_indices() -> Result<()> {
    let space = space();
    let u = OffsetView::new(
        tabulated(&space, "u", Layout::column_major([6, 5]), |[i, j]| 10 * i + j),
        [-1, -2],
    )?;
    let mut next = OffsetView::<usize, 2>::zeros(&space, "next", u.ranges())?;
    let mut read = |down: isize| {
        parallel_for!(space, [4, 3], each(next.subview_mut([0..4, 0..3])?), |index, next| {
            let [i, j] = signed(index);
            *next = u[[i + down, j - 2]] + u[[0, 0]];
        })?;
        next.subview([3..5, 1..3])?.to_vec()
    };
    assert_eq!(read(-1)?, [43, 44, 0, 0]);
    let outside = "is out of bounds for view \"u\", whose axis 0";
    assert_eq!(read(-2).unwrap_err().message(), format!("index -2 {outside} starts at -1"));
    assert_eq!(read(2).unwrap_err().message(), format!("index 5 {outside} ends before 5"));
    assert_eq!(u.subview([-2..0, 0..1]).unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[test]
fn one_kernel_serves_views_of_any_rank() -> Result<()> {
    let space = space();
    for extents in [&[][..], &[4], &[2, 3, 2]] {
        let mut view = DynView::<usize>::zeros(&space, "any", extents)?;
        let mut padded = view.view_mut::<3>()?;
        parallel_for!(space, padded.extents(), each(&mut padded), |[i, j, k], cell| *cell =
            1 + i + j + k)?;
        let last = 1 + extents.iter().map(|extent| extent - 1).sum::<usize>();
        assert_eq!(
            (view.extents(), view.view::<8>()?.to_vec()?.pop()),
            (extents.to_vec(), Some(last))
        );
    }
    let matrix =
        DynView::from(tabulated(&space, "matrix", Layout::column_major([2, 2]), |[i, j]| {
            2 * i + j
        }));
    assert_eq!(
        matrix.view::<1>().unwrap_err().message(),
        "view \"matrix\" of [2, 2] has more than 1 axes"
    );
    assert_eq!(matrix.into_view::<2>()?.to_vec()?, [0, 1, 2, 3]);
    assert_eq!(
        DynView::<u8>::zeros(&space, "deep", &[1; 9]).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
    Ok(())
}
