//! Layouts, subviews and copies.

use sokko::prelude::*;

use crate::{space, tabulated};

fn numbered([i, j]: [usize; 2]) -> u16 {
    (100 * i + j) as u16
}

#[test]
fn new_views_are_zero_even_in_reused_memory() {
    let space = space();
    for _ in 0..3 {
        let mut view = View::<u32, 1>::zeros(&space, "view", [1000]).unwrap();
        let mut mirror = view.mirror().unwrap();
        assert_eq!(
            (view.to_vec().unwrap(), mirror.to_vec().unwrap()),
            (vec![0; 1000], vec![0; 1000])
        );
        view.fill(9).unwrap();
        mirror.fill(9);
    }
}

#[test]
fn ranks_zero_and_eight() {
    let space = space();
    let mut scalar = View::<f32, 0>::zeros(&space, "scalar", []).unwrap();
    scalar.fill(2.5).unwrap();
    assert_eq!(
        (scalar.len(), scalar.value().unwrap(), scalar.to_vec().unwrap()),
        (1, 2.5, vec![2.5])
    );

    let bits = tabulated(&space, "bits", Layout::column_major([2; 8]), |index| {
        index.iter().fold(0, |number, bit| 2 * number + bit)
    });
    assert_eq!(bits.to_vec().unwrap(), Vec::from_iter(0..256));
    assert_eq!(bits.subview((1, 0, 0, .., 0, 0, 0, 1)).unwrap().to_vec().unwrap(), [129, 145]);
}

#[test]
fn copies_between_every_pair_of_spaces_and_layouts() {
    let extents = [37, 45];
    let layouts = [
        Layout::row_major(extents),
        Layout::column_major(extents),
        Layout::strided(extents, [100, 2]),
        Layout::strided(extents, [1, 40]),
    ];
    let (space, expected) =
        (space(), tabulated(&Space::serial(), "expected", extents, numbered).to_vec().unwrap());
    let spaces = [space.clone(), space.new_stream().unwrap(), Space::serial()];
    let all = |label| {
        spaces.iter().flat_map(move |space| {
            layouts.map(|layout| View::<u16, 2>::zeros(space, label, layout).unwrap())
        })
    };

    for mut source in all("source") {
        deep_copy(&mut source, HostRef::over("expected", &expected, extents).unwrap()).unwrap();
        for mut target in all("target") {
            deep_copy(&mut target, &source).unwrap();
            assert!(
                target.to_vec().unwrap() == expected,
                "{source:?} {:?} to {target:?} {:?}",
                source.layout(),
                target.layout()
            );
        }
    }
}

#[test]
fn matrices_of_several_tiles_change_layout() {
    let (space, extents) = (space(), [161, 300]);
    let rows = tabulated(&space, "rows", extents, numbered);
    let mut columns = View::zeros(&space, "columns", Layout::column_major(extents)).unwrap();
    deep_copy(&mut columns, &rows).unwrap();
    assert!(parallel_reduce!(space, extents, All, |index| columns[index] == rows[index]).unwrap());
    assert!(columns.to_vec().unwrap() == rows.to_vec().unwrap());
}

#[test]
fn a_strided_subview_copies_both_ways_and_spares_its_gaps() {
    let space = space();
    let mut grid = tabulated(&space, "grid", [4, 6], numbered);
    let mut buffer = [9; 7];
    let mut gappy = HostMut::over("buffer", &mut buffer, Layout::strided([2, 2], [4, 2])).unwrap();

    deep_copy(&mut gappy, grid.subview((1..3, step(1.., 3))).unwrap()).unwrap();
    deep_copy(grid.subview_mut((step(.., 3), ..=1)).unwrap(), &gappy).unwrap();
    assert_eq!(buffer, [101, 9, 104, 9, 201, 9, 204]);
    assert_eq!(
        grid.subview((.., ..3)).unwrap().to_vec().unwrap(),
        [101, 104, 2, 100, 101, 102, 200, 201, 202, 201, 204, 302]
    );
}

#[test]
fn copies_larger_than_the_staging_buffers() {
    let values = Vec::from_iter(0..3_300_001_u64);
    assert!(View::from_slice(&space(), "values", &values).unwrap().to_vec().unwrap() == values);
}

#[test]
fn subviews_nest_drop_axes_and_may_be_empty() {
    let space = space();
    let grid = tabulated(&space, "grid", Layout::column_major([5, 6]), numbered);
    let window = grid.subview([1..5, 2..6]).unwrap();
    assert_eq!(window.subview((2, 1..)).unwrap().to_vec().unwrap(), [303, 304, 305]);
    assert_eq!(window.transposed().subview((0, 3)).unwrap().value().unwrap(), 402);
    assert_eq!(grid.subview((5.., 6..)).unwrap().to_vec().unwrap(), [0_u16; 0]);
    assert_eq!(
        parallel_reduce!(space, 0..4, Sum, |i| window[[i, i]]).unwrap(),
        102 + 203 + 304 + 405
    );
}

#[test]
fn fill_touches_only_its_view() {
    let mut grid = tabulated(&space(), "grid", [3, 3], |_| 1.0);
    grid.subview_mut((.., 1)).unwrap().fill(0.0).unwrap();
    grid.subview_mut((2, ..)).unwrap().fill(-0.0).unwrap();
    assert_eq!(
        format!("{:?}", grid.to_vec().unwrap()),
        "[1.0, 0.0, 1.0, 1.0, 0.0, 1.0, -0.0, -0.0, -0.0]"
    );
}

#[test]
fn resize_keeps_elements_and_the_order_of_axes() {
    let mut grid = tabulated(&space(), "grid", Layout::column_major([2, 3]), numbered);
    grid.resize([3, 2]).unwrap();
    assert_eq!(
        (grid.to_vec().unwrap(), grid.layout().strides()),
        (vec![0, 1, 100, 101, 0, 0], [1, 3])
    );

    let mut mirror = grid.to_host().unwrap();
    mirror.resize([2, 1]).unwrap();
    assert_eq!(mirror.to_vec().unwrap(), [0, 100]);

    grid.resize([0, 1]).unwrap();
    grid.realloc([2, 2]).unwrap();
    assert_eq!(
        (grid.to_vec().unwrap(), grid.layout().strides(), grid.label()),
        (vec![0; 4], [1, 2], "grid")
    );
}

#[test]
fn host_views_work_on_the_callers_own_memory() {
    let (input, mut output) = ([1, 2, 3, 4, 5, 6], vec![0; 6]);
    let x = HostRef::over("x", &input, Layout::column_major([2, 3])).unwrap();
    let mut y = HostMut::over("y", &mut output, [2, 3]).unwrap();
    parallel_for!(Space::threads(), [2, 3], each(&mut y), |index, y| *y = 10 * x[index]).unwrap();
    y[[1, 2]] += 1;

    assert_eq!(
        (x.as_slice(), x.iter().copied().collect::<Vec<_>>()),
        (None, vec![1, 3, 5, 2, 4, 6])
    );
    assert_eq!(output, [10, 30, 50, 20, 40, 61]);
}
