//! Transposes a matrix on the CPU.
//!
//! Walking a column touches one cache line in each row, and rows of a power-of-two length all map
//! to the same cache set. Passing each tile through a buffer makes both walks run along rows.

use crate::{
    error::Result,
    kernel::Element,
    parallel::access::tiles,
    parallel_for,
    view::{Layout, ViewMut, ViewRef},
};

const HEIGHT: usize = 32;
const WIDTH: usize = 128;

/// Keeps the buffer within the first or second level of cache.
pub const WIDEST_ELEMENT: usize = 16;

/// Whether one is row-major and the other column-major, and both hold some whole tiles.
pub fn applies<const R: usize>(target: &Layout<R>, source: &Layout<R>) -> bool {
    matches!((&target.strides()[..], &source.strides()[..]), ([_, 1], [1, _]) | ([1, _], [_, 1]))
        && target.extents().iter().all(|extent| *extent >= WIDTH)
}

pub fn copy<T: Element, const R: usize>(
    target: ViewMut<'_, T, R>,
    source: ViewRef<'_, T, R>,
) -> Result<()> {
    let axes = if target.layout().strides()[0] == 1 { [1, 0] } else { [0, 1] };
    let matrix = |layout: Layout<R>, axes: [usize; 2]| {
        Layout::strided(
            axes.map(|axis| layout.extents()[axis]),
            axes.map(|axis| layout.strides()[axis]),
        )
    };
    let (to, from) = (matrix(target.layout(), axes), matrix(source.layout(), [axes[1], axes[0]]));
    // SAFETY: these are the views' own two axes, with the contiguous one last.
    let (target, source) = unsafe { (target.reshape(0, to), source.reshape(0, from)) };

    let grid = [to.extents()[0].div_ceil(HEIGHT), to.extents()[1].div_ceil(WIDTH)];
    parallel_for!(
        "transpose",
        target.origin().space(),
        grid,
        tiles(target, [HEIGHT, WIDTH]),
        |[down, across], mut tile| {
            let ([height, width], mut buffer) = (tile.extents(), [[T::ZERO; HEIGHT]; WIDTH]);
            for column in 0..width {
                for row in 0..height {
                    buffer[column][row] = source[[across * WIDTH + column, down * HEIGHT + row]];
                }
            }
            for row in 0..height {
                for column in 0..width {
                    tile[[row, column]] = buffer[column][row];
                }
            }
        }
    )
}
