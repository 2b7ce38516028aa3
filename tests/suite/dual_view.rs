//! A dual view behaves as one array, and moves no more than it must.

use std::ops::Range;

use sokko::prelude::*;

use crate::space;

fn both_sides<const R: usize>(dual: &DualView<u32, R>) -> Vec<u32> {
    let (device, host) = (
        dual.view_device().unwrap().to_vec().unwrap(),
        dual.view_host().unwrap().to_vec().unwrap(),
    );
    assert_eq!(device, host);
    host
}

/// The elements that have moved to the device and to the host. On the CPU none ever do.
fn assert_moved<const R: usize>(space: &Space, dual: &DualView<u32, R>, elements: [u64; 2]) {
    let transfers = dual.transfers();
    assert_eq!(
        [transfers.bytes_to_device, transfers.bytes_to_host],
        elements.map(|count| if space.is_gpu() { 4 * count } else { 0 })
    );
}

#[test]
fn only_dirty_ranges_move_and_only_once() {
    let space = space();
    let mut dual = DualView::<u32, 1>::zeros(&space, "dual", [1000]).unwrap();
    dual.subview_mut(10..20).unwrap().view_host_mut().unwrap().fill(1);
    dual.subview_mut(990..).unwrap().view_host_mut().unwrap().fill(2);
    assert_eq!((dual.need_sync_device(), dual.need_sync_host()), (space.is_gpu(), false));
    assert!(!dual.subview(20..990).unwrap().need_sync_device());

    dual.subview(15..500).unwrap().sync_device().unwrap();
    assert_moved(&space, &dual, [5, 0]);
    parallel_for!(
        space,
        0..100,
        each(dual.subview_mut(..100).unwrap().view_device_mut().unwrap()),
        |_, x| *x += 5
    )
    .unwrap();
    dual.sync_host().unwrap();
    assert!(!dual.need_sync_host());
    assert_eq!(both_sides(&dual).iter().sum::<u32>(), 530);
    assert_moved(&space, &dual, [20, 100]);
}

#[test]
fn write_only_access_copies_nothing_first() {
    let space = space();
    let mut dual = DualView::from_slice(&space, "dual", &[7; 100]).unwrap();
    parallel_for!(space, 0..100, overwrite(dual.view_device_write_only().unwrap()), |i, x| *x +=
        i as u32)
    .unwrap();
    assert_eq!(dual.subview(98..).unwrap().view_host().unwrap().as_slice().unwrap(), [98, 99]);
    dual.view_host_write_only().unwrap().fill_with(|[i]| 2 * i as u32);
    assert_moved(&space, &dual, [0, 2]);
    assert_eq!(both_sides(&dual)[99], 198);
}

#[test]
fn write_only_access_that_is_unused_or_refused_loses_nothing() {
    let space = space();
    let mut dual = DualView::from_slice(&space, "dual", &[7; 10]).unwrap();
    drop(dual.view_device_write_only().unwrap());
    assert!(
        parallel_for!(space, 0..9, overwrite(dual.view_device_write_only().unwrap()), |_, x| *x =
            1)
        .is_err()
    );
    assert!(dual.copy_from(&DualView::zeros(&space, "short", [9]).unwrap()).is_err());
    assert_eq!(both_sides(&dual), [7; 10]);
}

#[test]
fn resizing_a_clean_one_then_writing_on_the_host() {
    let space = space();
    let mut dual = DualView::from_slice(&space, "dual", &[1, 2, 3]).unwrap();
    dual.sync_device().unwrap();
    dual.resize([5]).unwrap();
    assert_eq!(both_sides(&dual), [1, 2, 3, 0, 0]);
    assert_moved(&space, &dual, [3, 0]);
    dual.view_host_mut().unwrap()[4] = 9;
    assert_eq!(both_sides(&dual), [1, 2, 3, 0, 9]);
}

#[test]
fn reallocating_to_the_same_extents_zeroes_both_sides() {
    let mut dual = DualView::from_slice(&space(), "dual", &[1, 2, 3]).unwrap();
    dual.sync_device().unwrap();
    dual.realloc([3]).unwrap();
    assert_eq!(both_sides(&dual), [0; 3]);
}

#[test]
fn syncing_a_window_then_the_whole_loses_nothing() {
    let mut dual = DualView::<u32, 2>::zeros(&space(), "dual", [10, 10]).unwrap();
    dual.subview_mut((..5, ..5)).unwrap().view_host_mut().unwrap().fill(1);
    dual.subview_mut((8, 8)).unwrap().view_host_mut().unwrap()[[]] = 100;
    dual.subview((..5, ..5)).unwrap().sync_device().unwrap();
    dual.sync_device().unwrap();
    assert_eq!(both_sides(&dual).iter().sum::<u32>(), 125);
}

#[test]
fn syncing_an_empty_window_does_nothing() {
    let space = space();
    let mut dual = DualView::from_slice(&space, "dual", &[1, 2, 3]).unwrap();
    dual.subview(2..2).unwrap().sync_device().unwrap();
    dual.subview_mut(3..).unwrap().view_device_mut().unwrap();
    assert_moved(&space, &dual, [0, 0]);
    assert_eq!(both_sides(&dual), [1, 2, 3]);
}

struct Model {
    extents: [usize; 2],
    cells: Vec<u32>,
}

impl Model {
    fn window(&mut self, [rows, columns]: [Range<usize>; 2]) -> impl Iterator<Item = &mut u32> {
        let width = self.extents[1].max(1);
        let is_inside =
            move |at: usize| rows.contains(&(at / width)) && columns.contains(&(at % width));
        self.cells
            .iter_mut()
            .enumerate()
            .filter(move |(at, _)| is_inside(*at))
            .map(|(_, cell)| cell)
    }

    fn resize(&mut self, extents: [usize; 2], keep: bool) {
        let old =
            std::mem::replace(self, Self { extents, cells: vec![0; extents[0] * extents[1]] });
        let overlap =
            [0, 1].map(|axis| 0..if keep { extents[axis].min(old.extents[axis]) } else { 0 });
        self.window(overlap.clone())
            .zip({ old }.window(overlap))
            .for_each(|(new, old)| *new = *old);
    }
}

#[test]
fn random_operations_agree_with_a_vec() {
    let space = space();
    let other_stream = space.new_stream().unwrap();
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let layout = [Layout::row_major, Layout::column_major][seed as usize % 2]([30, 9]);
        let (mut dual, mut model) = (
            DualView::<u32, 2>::zeros(&space, "dual", layout).unwrap(),
            Model { extents: [30, 9], cells: vec![0; 270] },
        );

        for turn in 1..150 {
            let window = model.extents.map(|extent| match (rng.usize(..=extent), rng.u8(..3)) {
                (_, 0) => 0..extent,
                (start, _) => start..rng.usize(start..=extent),
            });
            let (extents, stream) = (
                window.clone().map(|range| range.len()),
                if rng.bool() { &space } else { &other_stream },
            );
            let (part, mut expected) =
                (dual.subview_mut(window.clone()).unwrap(), model.window(window.clone()));
            match rng.u8(..22) {
                0..=2 => {
                    let mut host = part.view_host_mut().unwrap();
                    let before = host.to_host().unwrap();
                    host.fill_with(|index| before[index] + turn);
                    expected.for_each(|cell| *cell += turn);
                }
                3..=5 => {
                    parallel_for!(
                        stream,
                        extents,
                        each(part.view_device_mut().unwrap()),
                        |_, cell| *cell ^= turn
                    )
                    .unwrap();
                    expected.for_each(|cell| *cell ^= turn);
                }
                choice @ 6..=9 => {
                    let written = if choice < 8 {
                        part.view_host_write_only().unwrap().fill(turn)
                    } else {
                        part.view_device_write_only().unwrap().fill(turn)
                    };
                    written.map(|()| expected.for_each(|cell| *cell = turn)).unwrap();
                }
                10 => drop(part.view_device_write_only()),
                11..=13 => assert!(
                    dual.subview(window)
                        .unwrap()
                        .view_host()
                        .unwrap()
                        .iter()
                        .eq(expected.map(|cell| &*cell)),
                    "seed {seed}, turn {turn}"
                ),
                14..=16 => {
                    let seen =
                        dual.subview(window).unwrap().view_device().unwrap().to_vec().unwrap();
                    assert!(
                        seen.into_iter().eq(expected.by_ref().map(|cell| *cell)),
                        "seed {seed}, turn {turn}"
                    );
                }
                17 => dual.subview(window).unwrap().sync_host().unwrap(),
                18 => dual.subview(window).unwrap().sync_device().unwrap(),
                19 => {
                    let mut copy = DualView::zeros(stream, "copy", dual.extents()).unwrap();
                    copy.copy_from(&dual).and_then(|()| dual.copy_from(&copy)).unwrap();
                }
                choice => {
                    drop(expected);
                    let (extents, keep) =
                        ([rng.usize(..40), rng.usize(..12)], choice == 20 || rng.bool());
                    if keep { dual.resize(extents) } else { dual.realloc(extents) }.unwrap();
                    model.resize(extents, keep);
                }
            }
        }
        assert_eq!(both_sides(&dual), model.cells, "seed {seed}");
    }
}

#[test]
fn many_scattered_writes_take_few_copies() {
    let mut dual = DualView::<u32, 1>::zeros(&space(), "dual", [10_000]).unwrap();
    (0..100).for_each(|i| dual.subview_mut(i * i).unwrap().view_host_mut().unwrap()[[]] = 1);
    assert_eq!(both_sides(&dual).iter().sum::<u32>(), 100);
    assert!(dual.transfers().to_device <= 16);
}
