//! Sorts atoms by bin, and lists for each the others within reach.

use std::mem;

use sokko::{
    Result,
    algorithms::{bin_sort, gather},
    prelude::*,
};

/// The cutoff, and a skin for the steps until the next list.
const REACH: f64 = 2.8;

/// Aligned so that a GPU reads it in two pieces of one sector.
#[derive(Clone, Copy, Element)]
#[repr(align(32))]
pub struct Position(pub [f64; 3]);

/// A periodic cube, cut into bins that are no narrower than the reach.
#[derive(Clone, Copy, Value)]
pub struct Cube {
    pub side: f64,
    bins: u32,
}

#[kernel]
impl Cube {
    pub fn new(side: f64) -> Self {
        Self { side, bins: (side / REACH) as u32 }
    }

    /// To the first position from the nearest image of the second, and the square of that distance.
    pub fn between(self, own: Position, other: Position) -> ([f64; 3], f64) {
        let mut gap = [0.0; 3];
        for axis in 0..3 {
            let plain = own.0[axis] - other.0[axis];
            gap[axis] = if plain.abs() > 0.5 * self.side {
                plain - self.side.copysign(plain)
            } else {
                plain
            };
        }
        (gap, gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2])
    }

    fn place_of(self, position: Position) -> [u32; 3] {
        let mut place = [0; 3];
        for axis in 0..3 {
            place[axis] =
                ((position.0[axis] * (f64::from(self.bins) / self.side)) as u32).min(self.bins - 1);
        }
        place
    }

    fn bin_at(self, [x, y, z]: [u32; 3]) -> u32 {
        (x % self.bins * self.bins + y % self.bins) * self.bins + z % self.bins
    }
}

pub struct Neighbours {
    /// A row for each atom, of which its count are in use.
    pub lists: View<u32, 2>,
    pub counts: View<u32, 1>,
    order: View<usize, 1>,
    offsets: View<usize, 1>,
    spare: (View<Position, 1>, View<[f64; 3], 1>),
}

impl Neighbours {
    pub fn new(space: &Space, cube: Cube, atoms: usize) -> Result<Self> {
        // A GPU's neighbouring threads then read neighbouring entries.
        let layout = if space.is_gpu() { Layout::column_major } else { Layout::row_major };
        Ok(Self {
            lists: View::zeros(space, "neighbours", layout([atoms, 96]))?,
            counts: View::zeros(space, "neighbour counts", [atoms])?,
            order: View::zeros(space, "order", [atoms])?,
            offsets: View::zeros(space, "bin offsets", [cube.bins.pow(3) as usize + 1])?,
            spare: (
                View::zeros(space, "positions", [atoms])?,
                View::zeros(space, "velocities", [atoms])?,
            ),
        })
    }

    pub fn rebuild(
        &mut self,
        space: &Space,
        cube: Cube,
        positions: &mut View<Position, 1>,
        velocities: &mut View<[f64; 3], 1>,
    ) -> Result<()> {
        let (_region, atoms) = (sokko::region("rebuild"), positions.len());
        parallel_for!("wrap", space, 0..atoms, each(&mut *positions), |_, position| {
            for axis in 0..3 {
                position.0[axis] -= cube.side * (position.0[axis] / cube.side).floor();
            }
        })?;
        let bin_of = function!(|position: Position| cube.bin_at(cube.place_of(position)));
        bin_sort(space, &mut self.order, &mut self.offsets, &*positions, bin_of)?;
        gather(space, &mut self.spare.0, &*positions, &self.order)?;
        gather(space, &mut self.spare.1, &*velocities, &self.order)?;
        mem::swap(positions, &mut self.spare.0);
        mem::swap(velocities, &mut self.spare.1);

        loop {
            let most = self.list(space, cube, positions)? as usize;
            if most <= self.lists.extent(1) {
                return Ok(());
            }
            self.lists.realloc([atoms, most + most / 8])?;
        }
    }

    /// Gives the longest list, which may not have fitted.
    fn list(&mut self, space: &Space, cube: Cube, positions: &View<Position, 1>) -> Result<u32> {
        let (offsets, around) = (&self.offsets, cube.bins.min(3));
        parallel_for!(
            "list neighbours",
            space,
            0..positions.len(),
            rows(&mut self.lists),
            each(&mut self.counts),
            #[fast_math]
            |i, mut list, count| {
                let (own, mut found) = (positions[i], 0_u32);
                let [x, y, z] = cube.place_of(own);
                for step in 0..around * around * around {
                    let first = cube.bins - 1;
                    let bin = cube.bin_at([
                        x + first + step / around / around,
                        y + first + step / around % around,
                        z + first + step % around,
                    ]) as usize;
                    for j in offsets[bin] as u32..offsets[bin + 1] as u32 {
                        let is_near = cube.between(own, positions[j as usize]).1 < REACH * REACH
                            && j != i as u32;
                        if is_near && (found as usize) < list.len() {
                            list[found as usize] = j;
                        }
                        found += u32::from(is_near);
                    }
                }
                *count = found;
            }
        )?;
        let counts = &self.counts;
        parallel_reduce!("longest list", space, 0..counts.len(), Max, |i| counts[i])
    }
}
