//! The five kernels of BabelStream, which measure the bandwidth of a space's memory.

use std::{error::Error, time::Instant};

use clap::{Parser, builder::RangedU64ValueParser};
use sokko::prelude::*;

const START: [f64; 3] = [0.1, 0.2, 0.0];
const SCALAR: f64 = 0.4;
/// Each kernel's name, and the arrays that it moves.
const KERNELS: [(&str, usize); 5] = [("copy", 2), ("mul", 2), ("add", 3), ("triad", 3), ("dot", 2)];

/// Measures memory bandwidth on the space that SOKKO_SPACE names, or on the best one
#[derive(Parser)]
struct Options {
    /// Elements in each of the three arrays
    #[arg(long, default_value_t = 1 << 25, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    size: usize,
    /// How often each kernel runs; the fastest run counts
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=5000))]
    repeats: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Options { size, repeats } = Options::parse();
    let space = Space::best()?;
    println!("{space}: {}", space.description());

    let filled = |label, value| {
        View::<f64, 1>::zeros(&space, label, [size])
            .and_then(|mut view| view.fill(value).map(|()| view))
    };
    let (mut a, mut b, mut c) =
        (filled("a", START[0])?, filled("b", START[1])?, filled("c", START[2])?);
    let (mut fastest, mut dot) = ([f64::INFINITY; KERNELS.len()], 0.0);
    space.fence()?;

    for _ in 0..repeats {
        for ((name, _), fastest) in KERNELS.into_iter().zip(&mut fastest) {
            let start = Instant::now();
            match name {
                "copy" => parallel_for!("copy", space, 0..size, each(&mut c), |i, c| *c = a[i])?,
                "mul" => {
                    parallel_for!("mul", space, 0..size, each(&mut b), |i, b| *b = SCALAR * c[i])?
                }
                "add" => {
                    parallel_for!("add", space, 0..size, each(&mut c), |i, c| *c = a[i] + b[i])?
                }
                "triad" => parallel_for!("triad", space, 0..size, each(&mut a), |i, a| *a =
                    b[i] + SCALAR * c[i])?,
                _ => dot = parallel_reduce!("dot", space, 0..size, Sum, |i| a[i] * b[i])?,
            }
            space.fence()?;
            *fastest = start.elapsed().as_secs_f64().min(*fastest);
        }
    }

    for ((name, arrays), seconds) in KERNELS.into_iter().zip(fastest) {
        println!(
            "{name:<6} {:>9.1} GB/s",
            (arrays * size * size_of::<f64>()) as f64 / seconds / 1e9
        );
    }

    // Kernels give the host's bits, so the arrays must match exactly.
    let expected = (0..repeats).fold(START, |[a, ..], _| {
        let (b, c) = (SCALAR * a, a + SCALAR * a);
        [b + SCALAR * c, b, c]
    });
    let arrays_match = parallel_reduce!(space, 0..size, All, |i| [a[i], b[i], c[i]] == expected)?;
    if !arrays_match || (dot / (expected[0] * expected[1] * size as f64) - 1.0).abs() > 1e-9 {
        return Err("the results are wrong".into());
    }
    println!("the results are right");
    Ok(())
}
