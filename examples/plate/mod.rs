//! What `heat` and `heat_mpi` share: a square plate whose edge is held at zero.

use std::ops::Range;

use sokko::prelude::*;

/// A hot disc and a warm bar.
pub fn start([i, j]: [usize; 2], size: usize) -> f64 {
    let [y, x] = [i, j].map(|cell| (cell as f64 + 0.5) / size as f64);
    match () {
        () if i.min(j) == 0 || i.max(j) >= size - 1 => 0.0,
        () if (x - 0.35) * (x - 0.35) + (y - 0.4) * (y - 0.4) < 0.04 => 1.0,
        () if (0.7..0.8).contains(&x) && (0.2..0.85).contains(&y) => 0.7,
        () => 0.0,
    }
}

/// One time step of some cells.
pub fn diffuse(
    space: &Space,
    cells: [Range<usize>; 2],
    next: ViewMut<'_, f64, 2>,
    u: ViewRef<'_, f64, 2>,
) -> sokko::Result<()> {
    parallel_for!("diffuse", space, cells, each(next), |[i, j], next| {
        let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
        *next = u[[i, j]] + 0.2 * (around - 4.0 * u[[i, j]]);
    })
}

pub fn print_checksum(plate: HostRef<'_, f64, 2>) {
    let weighted =
        plate.iter().zip((1..=97).cycle()).map(|(heat, weight)| heat * f64::from(weight));
    println!("checksum = {:e}", weighted.sum::<f64>());
}
