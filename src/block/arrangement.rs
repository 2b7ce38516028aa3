//! Which thread holds which position of a tile.

/// Tiles take a warp to be this many threads on every device.
pub const WARP_THREADS: usize = 32;

/// Each thread holds adjacent positions.
pub enum Blocked {}

/// Adjacent threads hold adjacent positions.
pub enum Striped {}

/// Each 32 threads hold adjacent positions, and are striped among themselves.
pub enum WarpStriped {}

/// [`Blocked`], [`Striped`] or [`WarpStriped`].
pub trait Arrangement: sealed::Sealed {}

mod sealed {
    pub trait Sealed: 'static {
        /// As in `kernels/tile.hpp`.
        const NAME: &str;

        /// The thread that holds `position`, and as which of its items.
        fn holder(position: usize, threads: usize, items: usize) -> [usize; 2];
    }
}

impl Arrangement for Blocked {}
impl sealed::Sealed for Blocked {
    const NAME: &str = "Blocked";

    fn holder(position: usize, _: usize, items: usize) -> [usize; 2] {
        [position / items, position % items]
    }
}

impl Arrangement for Striped {}
impl sealed::Sealed for Striped {
    const NAME: &str = "Striped";

    fn holder(position: usize, threads: usize, _: usize) -> [usize; 2] {
        [position % threads, position / threads]
    }
}

impl Arrangement for WarpStriped {}
impl sealed::Sealed for WarpStriped {
    const NAME: &str = "WarpStriped";

    fn holder(position: usize, threads: usize, items: usize) -> [usize; 2] {
        let first = position / (WARP_THREADS * items) * WARP_THREADS;
        let lanes = WARP_THREADS.min(threads - first);
        let [lane, item] = Striped::holder(position - first * items, lanes, items);
        [first + lane, item]
    }
}
