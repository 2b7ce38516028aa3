//! The atoms, their forces, and the steps of velocity Verlet. Units are those of the potential.

use sokko::{Result, prelude::*};

use super::neighbours::{BATCH, Cube, Neighbours, row_of, rows_of};

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const CUTOFF: f64 = 2.5;
const TIME_STEP: f64 = 0.005;
pub const STEPS_OF_A_LIST: u32 = 20;

pub struct Melt {
    space: Space,
    cube: Cube,
    positions: View<f64, 2>,
    velocities: View<f64, 2>,
    forces: View<f64, 2>,
    neighbours: Neighbours,
    steps_since_list: u32,
}

/// The energies are for one atom.
pub struct Readings {
    pub temperature: f64,
    pub pair_energy: f64,
    pub total_energy: f64,
    pub pressure: f64,
}

/// The energy of a pair, and its force over its distance. An atom has neither with itself.
#[kernel]
fn pair(square: f64) -> (f64, f64) {
    // So far away that both are zero, which takes no branch.
    let inverse = if (0.0 < square) & (square < CUTOFF * CUTOFF) { square } else { 1e150 }.recip();
    let sixth = inverse * inverse * inverse;
    (4.0 * sixth * (sixth - 1.0), 48.0 * sixth * (sixth - 0.5) * inverse)
}

impl Melt {
    pub fn new(space: &Space, cells: usize) -> Result<Self> {
        let (atoms, spacing) = (4 * cells.pow(3), (4.0 / DENSITY).cbrt());
        let cube = Cube::new(cells as f64 * spacing);
        let vectors = || View::<f64, 2>::zeros(space, "vectors", [atoms, 3]);
        let (mut positions, mut velocities, forces) = (vectors()?, vectors()?, vectors()?);
        parallel_for!(
            "lattice",
            space,
            [atoms, 3],
            each(&mut positions),
            each(&mut velocities),
            |[i, axis], position, velocity| {
                let cell = [i / 4 / cells / cells, i / 4 / cells % cells, i / 4 % cells];
                let is_shifted = i % 4 != 3 && i % 4 != axis;
                *position = spacing * (cell[axis] as f64 + if is_shifted { 0.5 } else { 0.0 });
                *velocity = Random::new(87_287, 3 * i + axis).f64() - 0.5;
            }
        )?;
        let momentum =
            parallel_reduce!("momentum", space, 0..atoms, [Sum; 3], |i| row_of(velocities, i))?;

        let neighbours = Neighbours::new(space, cube, atoms)?;
        let mut melt = Self {
            space: space.clone(),
            cube,
            positions,
            velocities,
            forces,
            neighbours,
            steps_since_list: 0,
        };
        melt.adjust_velocities(momentum.map(|total| total / atoms as f64), 1.0)?;
        melt.adjust_velocities(
            [0.0; 3],
            (TEMPERATURE * melt.freedoms() / melt.twice_kinetic()?).sqrt(),
        )?;
        melt.neighbours.rebuild(space, cube, &mut melt.positions, &mut melt.velocities)?;
        melt.kick(0.0)?;
        Ok(melt)
    }

    fn adjust_velocities(&mut self, less: [f64; 3], factor: f64) -> Result<()> {
        parallel_for!(
            "adjust",
            self.space,
            self.velocities.extents(),
            each(&mut self.velocities),
            |[_, axis], velocity| {
                *velocity = factor * (*velocity - less[axis]);
            }
        )
    }

    pub fn step(&mut self) -> Result<()> {
        let Self { space, cube, positions, velocities, forces, neighbours, .. } = self;
        parallel_for!(
            "drift",
            space,
            forces.extents(),
            each(&mut *positions),
            each(&mut *velocities),
            |index, position, velocity| {
                *velocity += 0.5 * TIME_STEP * forces[index];
                *position += TIME_STEP * *velocity;
            }
        )?;
        self.steps_since_list = (self.steps_since_list + 1) % STEPS_OF_A_LIST;
        if self.steps_since_list == 0 {
            neighbours.rebuild(space, *cube, positions, velocities)?;
        }
        self.kick(0.5 * TIME_STEP)
    }

    /// Works the forces out, and lets them act for `time`.
    fn kick(&mut self, time: f64) -> Result<()> {
        let (cube, positions, Neighbours { lists, counts, .. }) =
            (self.cube, &self.positions, &self.neighbours);
        parallel_for!(
            "forces",
            self.space,
            0..counts.len(),
            rows(&mut self.forces),
            rows(&mut self.velocities),
            #[fast_math]
            |i, mut force, mut velocity| {
                let (own, mut total) = (row_of(positions, i), [0.0; 3]);
                for entry in 0..counts[i] as usize {
                    let others = rows_of(positions, lists[[i, entry]]);
                    for step in 0..BATCH {
                        let (gap, square) = cube.between(own, others[step]);
                        let (_, strength) = pair(square);
                        for axis in 0..3 {
                            total[axis] += strength * gap[axis];
                        }
                    }
                }
                for axis in 0..3 {
                    force[axis] = total[axis];
                    velocity[axis] += time * total[axis];
                }
            }
        )
    }

    fn freedoms(&self) -> f64 {
        (self.positions.len() - 3) as f64
    }

    fn twice_kinetic(&self) -> Result<f64> {
        let velocities = &self.velocities;
        parallel_reduce!(
            "kinetic energy",
            self.space,
            velocities.extents(),
            Sum,
            |index| velocities[index] * velocities[index]
        )
    }

    pub fn readings(&self) -> Result<Readings> {
        let (cube, positions, Neighbours { lists, counts, .. }) =
            (self.cube, &self.positions, &self.neighbours);
        // Each pair is in two lists.
        let (energy, virial) =
            parallel_reduce!("pair energy", self.space, 0..counts.len(), (Sum, Sum), |i| {
                let (mut energy, mut virial) = (0.0, 0.0);
                for entry in 0..counts[i] as usize {
                    for other in rows_of(positions, lists[[i, entry]]) {
                        let (_, square) = cube.between(row_of(positions, i), other);
                        let (own, strength) = pair(square);
                        (energy, virial) = (energy + 0.5 * own, virial + 0.5 * strength * square);
                    }
                }
                (energy, virial)
            })?;
        let (atoms, twice_kinetic) = (counts.len() as f64, self.twice_kinetic()?);
        Ok(Readings {
            temperature: twice_kinetic / self.freedoms(),
            pair_energy: energy / atoms,
            total_energy: (energy + 0.5 * twice_kinetic) / atoms,
            pressure: (twice_kinetic + virial) / (3.0 * cube.side.powi(3)),
        })
    }
}
