//! Sorts atoms by bin, and lists for each the others within reach.

use std::mem;

use sokko::{Result, algorithms::bin_sort, prelude::*};

/// The cutoff, and a skin for the steps until the next list.
const REACH: f64 = 2.8;

/// Atoms are read so many at a time, so that the reads wait for memory together.
pub const BATCH: usize = 4;

#[kernel]
pub fn row_of(vectors: Reader<'_, f64, 2>, atom: usize) -> [f64; 3] {
    [vectors[[atom, 0]], vectors[[atom, 1]], vectors[[atom, 2]]]
}

#[kernel]
pub fn rows_of(vectors: Reader<'_, f64, 2>, Batch(atoms): Batch) -> [[f64; 3]; BATCH] {
    let mut rows = [[0.0; 3]; BATCH];
    for step in 0..BATCH {
        rows[step] = row_of(vectors, atoms[step] as usize);
    }
    rows
}

/// Aligned so that a GPU moves it in one piece.
#[derive(Clone, Copy, Element)]
#[repr(align(16))]
pub struct Batch(pub [u32; BATCH]);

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
    pub fn between(self, own: [f64; 3], other: [f64; 3]) -> ([f64; 3], f64) {
        let mut gap = [0.0; 3];
        for axis in 0..3 {
            let plain = own[axis] - other[axis];
            gap[axis] = if plain.abs() > 0.5 * self.side {
                plain - self.side.copysign(plain)
            } else {
                plain
            };
        }
        (gap, gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2])
    }

    fn place_of(self, position: [f64; 3]) -> [u32; 3] {
        let mut place = [0; 3];
        for axis in 0..3 {
            place[axis] =
                ((position[axis] * (f64::from(self.bins) / self.side)) as u32).min(self.bins - 1);
        }
        place
    }

    fn bin_at(self, [x, y, z]: [u32; 3]) -> u32 {
        (x % self.bins * self.bins + y % self.bins) * self.bins + z % self.bins
    }
}

pub struct Neighbours {
    /// A row for each atom, of which its count are in use. The atom itself fills the last batch up.
    pub lists: View<Batch, 2>,
    pub counts: View<u32, 1>,
    bins: View<u32, 1>,
    order: View<usize, 1>,
    offsets: View<usize, 1>,
    spare: View<f64, 2>,
}

impl Neighbours {
    pub fn new(space: &Space, cube: Cube, atoms: usize) -> Result<Self> {
        // A GPU's neighbouring threads then read neighbouring entries.
        let layout = if space.is_gpu() { Layout::column_major } else { Layout::row_major };
        Ok(Self {
            lists: View::zeros(space, "neighbours", layout([atoms, 96 / BATCH]))?,
            counts: View::zeros(space, "neighbour counts", [atoms])?,
            bins: View::zeros(space, "bins", [atoms])?,
            order: View::zeros(space, "order", [atoms])?,
            offsets: View::zeros(space, "bin offsets", [cube.bins.pow(3) as usize + 1])?,
            spare: View::zeros(space, "vectors", [atoms, 3])?,
        })
    }

    pub fn rebuild(
        &mut self,
        space: &Space,
        cube: Cube,
        positions: &mut View<f64, 2>,
        velocities: &mut View<f64, 2>,
    ) -> Result<()> {
        let (_region, atoms) = (sokko::region("rebuild"), positions.extent(0));
        parallel_for!("wrap", space, [atoms, 3], each(&mut *positions), |_, x| *x -=
            cube.side * (*x / cube.side).floor())?;
        parallel_for!("find bins", space, 0..atoms, each(&mut self.bins), |i, bin| *bin =
            cube.bin_at(cube.place_of(row_of(positions, i))))?;
        bin_sort(space, &mut self.order, &mut self.offsets, &self.bins, function!(|bin| bin))?;
        for vectors in [&mut *positions, velocities] {
            parallel_for!(
                "reorder",
                space,
                [atoms, 3],
                each(&mut self.spare),
                |[i, axis], sorted| *sorted = vectors[[self.order[i], axis]]
            )?;
            mem::swap(vectors, &mut self.spare);
        }

        loop {
            let most = self.list(space, cube, positions)? as usize;
            if most <= self.lists.extent(1) {
                return Ok(());
            }
            self.lists.realloc([atoms, most + most / 8])?;
        }
    }

    /// Gives the longest list, which may not have fitted.
    fn list(&mut self, space: &Space, cube: Cube, positions: &View<f64, 2>) -> Result<u32> {
        let (offsets, back) = (&self.offsets, cube.bins - 1);
        parallel_for!(
            "list neighbours",
            space,
            0..positions.extent(0),
            rows(&mut self.lists),
            each(&mut self.counts),
            #[fast_math]
            |i, mut list, count| {
                let (own, itself, room) = (row_of(positions, i), i as u32, list.len() as u32);
                let [x, y, z] = cube.place_of(own);
                let (mut batch, mut full) = ([itself; BATCH], 0_u32);
                for step in 0..27_u32 {
                    let steps = [step / 9, step / 3 % 3, step % 3];
                    // With fewer than three bins on a side, some steps would come to one bin twice.
                    if steps[0].max(steps[1]).max(steps[2]) >= cube.bins {
                        continue;
                    }
                    let bin = cube.bin_at([
                        x + back + steps[0],
                        y + back + steps[1],
                        z + back + steps[2],
                    ]) as usize;
                    for j in offsets[bin] as u32..offsets[bin + 1] as u32 {
                        let (_, square) = cube.between(own, row_of(positions, j as usize));
                        if (square < REACH * REACH) & (j != itself) {
                            batch = [j, batch[0], batch[1], batch[2]];
                        }
                        if batch[3] != itself {
                            if full < room {
                                list[full as usize] = Batch(batch);
                            }
                            (batch, full) = ([itself; BATCH], full + 1);
                        }
                    }
                }
                if full < room {
                    list[full as usize] = Batch(batch);
                }
                *count = full + u32::from(batch[0] != itself);
            }
        )?;
        let counts = &self.counts;
        parallel_reduce!("longest list", space, 0..counts.len(), Max, |i| counts[i])
    }
}
