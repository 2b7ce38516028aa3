//! A Lennard-Jones melt, as in LAMMPS's standard benchmark.

mod melt;
mod neighbours;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use indicatif::ProgressBar;
use melt::{Melt, Readings};
use sokko::prelude::*;

/// Melts an fcc crystal on the space that SOKKO_SPACE names, or on the best one
#[derive(Parser)]
struct Options {
    /// The cells along each side, with four atoms each
    #[arg(long, value_name = "N", default_value_t = 20)]
    cells: usize,
    /// The number of time steps
    #[arg(long, value_name = "S", default_value_t = 100)]
    steps: u64,
}

fn main() -> Result<()> {
    let Options { cells, steps } = Options::parse();
    ensure!(
        cells >= 4,
        "in a box of {cells} cells an atom could meet another twice; give at least 4"
    );
    ensure!(
        cells <= 1000,
        "a box of {cells} cells has too many atoms to number in 32 bits; give at most 1000"
    );
    let space = Space::best()?;
    println!("{space}: {}", space.description());

    let mut melt = Melt::new(&space, cells)?;
    let (progress, began) = (ProgressBar::new(steps), Instant::now());
    for _ in 0..steps {
        melt.step()?;
        progress.inc(1);
    }
    let Readings { temperature, pair_energy, total_energy, pressure } = melt.readings()?;
    progress.finish_and_clear();

    println!("atoms = {}\ntemperature = {temperature:.8}", 4 * cells.pow(3));
    println!(
        "pair_energy = {pair_energy:.8}\ntotal_energy = {total_energy:.8}\npressure = {pressure:.8}"
    );
    println!("took {:.3} ms, with any compilation", began.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
