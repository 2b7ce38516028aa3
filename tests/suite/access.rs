//! Each access mode, alone and with others.

use sokko::prelude::*;

use crate::{space, tabulated};

#[test]
fn several_modes_in_one_launch() {
    let space = space();
    let mut pairs = View::<i32, 2>::zeros(&space, "pairs", [4, 2]).unwrap();
    let mut replaced = View::from_slice(&space, "replaced", &[9; 4]).unwrap();
    let (left, right) = pairs.view_mut().split_at(1, 1).unwrap();
    let (left, right) = (left.into_subview((.., 0)).unwrap(), right.into_subview((.., 0)).unwrap());

    parallel_for!(
        space,
        0..4,
        each(left),
        each(right),
        overwrite(&mut replaced),
        |i, left, right, replaced| {
            (*left, *right) = (i as i32, -(i as i32));
            if i % 2 == 1 {
                *replaced += 1;
            }
        }
    )
    .unwrap();
    assert_eq!(pairs.to_vec().unwrap(), [0, 0, 1, -1, 2, -2, 3, -3]);
    assert_eq!(replaced.to_vec().unwrap(), [0, 1, 0, 1]);
}

#[test]
fn rows_of_any_layout() {
    let space = space();
    for layout in [Layout::row_major([5, 2, 3]), Layout::column_major([5, 2, 3])] {
        let mut cube = View::<usize, 3>::zeros(&space, "cube", layout).unwrap();
        parallel_for!(space, 0..5, rows(&mut cube), |i, mut plane| {
            let [height, width] = plane.extents();
            for n in 0..plane.len() {
                plane[[n / width, n % width]] = i * height * width + n;
            }
        })
        .unwrap();
        assert_eq!(cube.to_vec().unwrap(), Vec::from_iter(0..30));
    }
}

#[test]
fn chunks_and_tiles_are_short_at_the_edges() {
    let space = space();
    let mut line = View::<usize, 1>::zeros(&space, "line", [7]).unwrap();
    parallel_for!(space, 0..3, chunks(&mut line, 3), |i, mut chunk| {
        for n in 0..chunk.len() {
            chunk[n] = 10 * i + chunk.len();
        }
    })
    .unwrap();
    assert_eq!(line.to_vec().unwrap(), [3, 3, 3, 13, 13, 13, 21]);

    let mut grid = View::<usize, 2>::zeros(&space, "grid", [3, 5]).unwrap();
    parallel_for!(space, [2, 2], tiles(&mut grid, [2, 3]), |_, mut tile| {
        let last = [tile.extent(0) - 1, tile.extent(1) - 1];
        tile[last] = tile.len();
    })
    .unwrap();
    assert_eq!(grid.to_vec().unwrap(), [0, 0, 0, 0, 0, 0, 0, 6, 0, 4, 0, 0, 3, 0, 2]);
}

#[test]
fn segments_may_be_empty() {
    let space = space();
    let offsets =
        Segments::new(View::from_slice(&space, "offsets", &[1, 3, 3, 6]).unwrap()).unwrap();
    let mut values = View::<usize, 1>::zeros(&space, "values", [7]).unwrap();
    let empty = parallel_reduce!(
        space,
        0..offsets.count(),
        segments(&mut values, &offsets),
        Sum,
        |i, mut segment| {
            for n in 0..segment.len() {
                segment[n] = 10 * (i + 1) + n;
            }
            u32::from(segment.is_empty())
        }
    );
    assert_eq!(empty.unwrap(), 1);
    assert_eq!(values.to_vec().unwrap(), [0, 10, 11, 30, 31, 32, 0]);
}

#[test]
fn accumulates_into_few_many_and_strided_bins() {
    let (space, count) = (space(), 100_000);
    for (bins, stride) in [(1, 1), (100, 1), (3000, 1), (3_000_000, 1), (100, 2)] {
        let mut counts = tabulated(&space, "counts", [bins * stride], |_| 5_i32);
        let mut weights = View::<f64, 2>::zeros(&space, "weights", [2, 2]).unwrap();
        let strided = counts.subview_mut(step(.., stride)).unwrap();
        parallel_for!(
            space,
            0..count,
            accumulate(strided),
            accumulate(&mut weights),
            |i, counts, weights| {
                counts.add(i * i % counts.len(), -1);
                weights.add([i % 2, 1], 0.5);
            }
        )
        .unwrap();

        let mut expected = vec![5; bins * stride];
        (0..count).for_each(|i| expected[i * i % bins * stride] -= 1);
        assert!(counts.to_vec().unwrap() == expected, "{bins} bins");
        assert_eq!(weights.to_vec().unwrap(), [0.0, 25_000.0, 0.0, 25_000.0]);
    }
}

#[test]
fn accumulates_during_a_reduction() {
    let space = space();
    let mut bins = View::<u64, 1>::zeros(&space, "bins", [4]).unwrap();
    let highest = parallel_reduce!(space, 0..40_000, accumulate(&mut bins), Max, |i, bins| {
        bins.add(i % 4, 1);
        i
    });
    assert_eq!((highest.unwrap(), bins.to_vec().unwrap()), (39_999, vec![10_000; 4]));
}

#[test]
fn scatters_and_permutes() {
    let (space, n) = (space(), 1009);
    let (mut flags, mut winner) = (
        View::<bool, 1>::zeros(&space, "flags", [n]).unwrap(),
        View::<i16, 0>::zeros(&space, "winner", []).unwrap(),
    );
    let mut moved = View::<(usize, u8), 1>::zeros(&space, "moved", [n]).unwrap();
    let order = Permutation::new(tabulated(&space, "order", [n], |[i]| i * 5 % n)).unwrap();

    parallel_for!(
        space,
        0..n,
        scatter(&mut flags),
        scatter(&mut winner),
        permuted(&mut moved, &order),
        |i, flags, winner, slot| {
            flags.set(i / 2 * 2, true);
            winner.set([], if i % 2 == 0 { 0x0101 } else { -1 });
            *slot = (i, 1);
        }
    )
    .unwrap();
    assert_eq!(flags.to_vec().unwrap(), Vec::from_iter((0..n).map(|i| i % 2 == 0)));
    assert!(matches!(winner.value().unwrap(), 0x0101 | -1));
    assert!(
        moved
            .to_vec()
            .unwrap()
            .iter()
            .enumerate()
            .all(|(at, &(from, mark))| from * 5 % n == at && mark == 1)
    );
}

#[test]
fn atomics_hand_out_each_ticket_once() {
    let (space, n) = (space(), 20_000);
    let (mut next, mut owners) = (
        View::<usize, 0>::zeros(&space, "next", []).unwrap(),
        View::<u32, 1>::zeros(&space, "owners", [n]).unwrap(),
    );
    let clashes = parallel_reduce!(
        space,
        0..n,
        atomic(&mut next),
        atomic(&mut owners),
        Sum,
        |i, next, owners| {
            let ticket = next[[]].fetch_add(1);
            u32::from(owners[ticket].compare_and_swap(0, i as u32 + 1) != 0)
        }
    );
    let mut owners = owners.to_vec().unwrap();
    owners.sort_unstable();
    assert_eq!((clashes.unwrap(), owners), (0, Vec::from_iter(1..=n as u32)));
}

#[test]
fn every_atomic_operation() {
    fn numbers<T: sokko::AtomicNumber + From<u8> + std::fmt::Debug>() {
        let space = space();
        let operands = tabulated(&space, "operands", [20], |[i]| T::from(i as u8 + 5));
        let mut cells =
            View::from_slice(&space, "cells", &[0, 100, 100, 0, 1, 0].map(T::from)).unwrap();
        let swapped = parallel_reduce!(space, 0..20, atomic(&mut cells), Sum, |i, cells| {
            cells[0].fetch_add(T::ONE);
            cells[1].fetch_sub(T::ONE);
            cells[2].fetch_min(operands[i]);
            cells[3].fetch_max(operands[i]);
            cells[5].store(cells[5].load() * T::ZERO + T::ONE);
            cells[4].swap(T::ZERO)
        });
        assert_eq!(
            (swapped.unwrap(), cells.to_vec().unwrap()),
            (T::ONE, [20, 80, 5, 24, 0, 1].map(T::from).to_vec())
        );
    }
    numbers::<u32>();
    numbers::<i64>();
    numbers::<f32>();
    numbers::<f64>();

    let space = space();
    let mut cells = View::from_slice(&space, "cells", &[-1_i32, 0, 0, 0]).unwrap();
    parallel_for!(space, 0..9, atomic(&mut cells), |i, cells| {
        cells[0].fetch_and(!(1 << i));
        cells[1].fetch_or(1 << i);
        cells[2].fetch_xor(6);
        cells[3].fetch_min(4 - i as i32);
    })
    .unwrap();
    assert_eq!(cells.to_vec().unwrap(), [!511, 511, 6, -4]);
}

#[test]
fn the_unchecked_escape_hatch() {
    let space = space();
    let (steps, mut values) =
        (tabulated(&space, "steps", [3], |[i]| 10 * i), tabulated(&space, "values", [6], |[i]| i));
    // SAFETY: index `i` alone uses elements `i` and `5 - i`, and all are in bounds.
    parallel_for!(space, 0..3, unchecked(&mut values), |i, values| unsafe {
        let (low, high) = (values.read_unchecked(i), values.read_unchecked(5 - i));
        values.write_unchecked(i, high + steps.read_unchecked(i));
        values.write_unchecked(5 - i, low);
    })
    .unwrap();
    assert_eq!(values.to_vec().unwrap(), [5, 14, 23, 2, 1, 0]);
}

#[test]
fn a_least_value_starts_from_what_the_launch_before_it_wrote() -> sokko::Result<()> {
    let space = space();
    let mut least = View::<u64, 1>::zeros(&space, "least", [2])?;
    for round in 1..=8_u64 {
        // Small and slow, so that the next kernel starts while this one runs.
        parallel_for!(space, 0..2, each(&mut least), |_, least| {
            let mut mixed = round;
            while mixed % 20_011 != 0 {
                mixed = mixed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            }
            *least = mixed | 1 << 63;
        })?;
        parallel_for!(space, 0..1000, accumulate_min(&mut least), |i, least| {
            least.lower(i % 2, round + i as u64);
        })?;
        assert_eq!(least.to_vec()?, [round, round + 1]);
    }
    Ok(())
}
