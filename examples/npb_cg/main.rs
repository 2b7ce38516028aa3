//! The NAS benchmark CG: estimates an eigenvalue of a random sparse matrix.

mod matrix;
mod solver;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use sokko::Space;

/// Runs NAS CG on the space that SOKKO_SPACE names, or on the best one. The defaults are class S
#[derive(Parser)]
struct Options {
    /// The order of the matrix; classes S, W and A have 1400, 7000 and 14000
    #[arg(long, value_name = "N", default_value_t = 1400, value_parser = value_parser!(u32).range(1..))]
    rows: u32,
    /// The random entries of each vector that it is made from; 7, 8 and 11
    #[arg(long, value_name = "K", default_value_t = 7)]
    nonzer: u32,
    /// What is taken from its diagonal; 10, 12 and 20
    #[arg(long, value_name = "S", default_value_t = 10.0, allow_negative_numbers = true)]
    shift: f64,
    /// The rounds of inverse iteration
    #[arg(long, value_name = "I", default_value_t = 15, value_parser = value_parser!(u32).range(1..))]
    iterations: u32,
}

/// The terms of the sum are held at once, in 16 bytes each. Class C has 38 million.
const MOST_TERMS: u128 = 1 << 28;

fn main() -> Result<()> {
    let Options { rows, nonzer, shift, iterations } = Options::parse();
    ensure!(nonzer <= rows, "a vector of {rows} rows cannot have {nonzer} entries");
    ensure!(shift.is_finite(), "the shift must be a finite number");
    let terms = u128::from(rows) * (u128::from(nonzer) + 1).pow(2);
    ensure!(terms <= MOST_TERMS, "the matrix would have {terms} terms, and may have {MOST_TERMS}");

    let space = Space::best()?;
    println!("{space}: {}", space.description());
    let matrix = matrix::Matrix::random(rows as usize, nonzer as usize, shift);
    let mut solver = solver::Solver::new(&space, &matrix, iterations as usize)?;

    let start = Instant::now();
    println!("zeta = {:.13}", shift + solver.solve()?);
    println!("took {:.3} ms", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
