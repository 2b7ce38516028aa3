//! The atoms, their forces, and the steps of velocity Verlet. Units are those of the potential.

use sokko::{Result, prelude::*};

use super::neighbours::{Cube, Neighbours, Position};

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const CUTOFF: f64 = 2.5;
const TIME_STEP: f64 = 0.005;
pub const STEPS_OF_A_LIST: u32 = 20;

pub struct Melt {
    space: Space,
    cube: Cube,
    positions: View<Position, 1>,
    velocities: View<[f64; 3], 1>,
    forces: View<[f64; 3], 1>,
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

/// The energy of a pair, and its force over its distance.
#[kernel]
fn pair(square: f64) -> (f64, f64) {
    let inverse = square.recip();
    let sixth = inverse * inverse * inverse;
    (4.0 * sixth * (sixth - 1.0), 48.0 * sixth * (sixth - 0.5) * inverse)
}

impl Melt {
    pub fn new(space: &Space, cells: usize) -> Result<Self> {
        let (atoms, spacing) = (4 * cells.pow(3), (4.0 / DENSITY).cbrt());
        let cube = Cube::new(cells as f64 * spacing);
        let mut positions = View::<Position, 1>::zeros(space, "positions", [atoms])?;
        let mut velocities = View::<[f64; 3], 1>::zeros(space, "velocities", [atoms])?;
        let momentum = parallel_reduce!(
            "lattice",
            space,
            0..atoms,
            each(&mut positions),
            each(&mut velocities),
            [Sum; 3],
            |i, position, velocity| {
                let (cell, mut random) = (
                    [i / 4 / cells / cells, i / 4 / cells % cells, i / 4 % cells],
                    Random::new(87_287, i),
                );
                for axis in 0..3 {
                    let is_shifted = i % 4 != 3 && i % 4 != axis;
                    position.0[axis] =
                        spacing * (cell[axis] as f64 + if is_shifted { 0.5 } else { 0.0 });
                    velocity[axis] = random.f64() - 0.5;
                }
                *velocity
            }
        )?;

        let (forces, neighbours) =
            (View::zeros(space, "forces", [atoms])?, Neighbours::new(space, cube, atoms)?);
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
            0..self.positions.len(),
            each(&mut self.velocities),
            |_, velocity| {
                for axis in 0..3 {
                    velocity[axis] = factor * (velocity[axis] - less[axis]);
                }
            }
        )
    }

    pub fn step(&mut self) -> Result<()> {
        let Self { space, cube, positions, velocities, forces, neighbours, .. } = self;
        parallel_for!(
            "drift",
            space,
            0..forces.len(),
            each(&mut *positions),
            each(&mut *velocities),
            |i, position, velocity| {
                let force = forces[i];
                for axis in 0..3 {
                    velocity[axis] += 0.5 * TIME_STEP * force[axis];
                    position.0[axis] += TIME_STEP * velocity[axis];
                }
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
            0..positions.len(),
            each(&mut self.forces),
            each(&mut self.velocities),
            #[fast_math]
            |i, force, velocity| {
                let (own, mut total) = (positions[i], [0.0; 3]);
                for entry in 0..counts[i] as usize {
                    let (gap, square) = cube.between(own, positions[lists[[i, entry]] as usize]);
                    let strength = if square < CUTOFF * CUTOFF { pair(square).1 } else { 0.0 };
                    for axis in 0..3 {
                        total[axis] += strength * gap[axis];
                    }
                }
                *force = total;
                for axis in 0..3 {
                    velocity[axis] += time * total[axis];
                }
            }
        )
    }

    fn freedoms(&self) -> f64 {
        (3 * self.positions.len() - 3) as f64
    }

    fn twice_kinetic(&self) -> Result<f64> {
        parallel_reduce!("kinetic energy", self.space, 0..self.velocities.len(), Sum, |i| {
            let [x, y, z] = self.velocities[i];
            x * x + y * y + z * z
        })
    }

    pub fn readings(&self) -> Result<Readings> {
        let (cube, positions, Neighbours { lists, counts, .. }) =
            (self.cube, &self.positions, &self.neighbours);
        // Each pair is in two lists.
        let (energy, virial) =
            parallel_reduce!("pair energy", self.space, 0..positions.len(), (Sum, Sum), |i| {
                let (mut energy, mut virial) = (0.0, 0.0);
                for entry in 0..counts[i] as usize {
                    let (_, square) =
                        cube.between(positions[i], positions[lists[[i, entry]] as usize]);
                    if square < CUTOFF * CUTOFF {
                        let (own, strength) = pair(square);
                        (energy, virial) = (energy + 0.5 * own, virial + 0.5 * strength * square);
                    }
                }
                (energy, virial)
            })?;
        let (atoms, twice_kinetic) = (positions.len() as f64, self.twice_kinetic()?);
        Ok(Readings {
            temperature: twice_kinetic / self.freedoms(),
            pair_energy: energy / atoms,
            total_energy: (energy + 0.5 * twice_kinetic) / atoms,
            pressure: (twice_kinetic + virial) / (3.0 * cube.side.powi(3)),
        })
    }
}
