//! Tiles, and the collectives of a team or a warp on them.
//!
//! A few methods are built in. Each of those has a plain form here, a twin in [`twins`] and a device
//! form in `kernels/tile*.hpp`. The rest are kernel functions over them, which check the bounds that
//! the built-in ones rely on.

mod arrangement;
mod exchange;
mod extractor;
mod fold;
pub mod key;
mod memory;
mod merge;
mod neighbours;
mod rank;
mod runs;
mod sort;
mod tile;
mod twins;

pub use arrangement::{Arrangement, Blocked, Striped, WarpStriped};
pub use exchange::Ranks;
pub use extractor::{BitField, Extractor, FixedBits, Shift};
pub use rank::{Bin, BlockRadixRank};
pub use sort::BlockRadixSort;
pub use tile::{Holds, Tile};
pub use twins::{TileMakers, TileMethods};
