//! The NAS benchmark EP: sums Gaussian deviates made from pairs of uniform random numbers.

use std::time::Instant;

use clap::Parser;
use sokko::prelude::*;

const MULTIPLIER: u64 = 1_220_703_125;
const SEED: u64 = 271_828_183;
const MODULUS: u64 = 1 << 46;

/// Runs NAS EP on the space that SOKKO_SPACE names, or on the best one
#[derive(Parser)]
struct Options {
    /// Draws 2^M pairs; classes S, W and A are 24, 25 and 28
    #[arg(long, value_name = "M", default_value_t = 24, value_parser = clap::value_parser!(u32).range(..=62))]
    log2_pairs: u32,
}

#[derive(Clone, Copy, Value)]
struct Generator(u64);

#[kernel]
impl Generator {
    /// The generator after `draws` draws, found by squaring.
    fn after(mut draws: u64) -> Self {
        let (mut state, mut power) = (SEED, MULTIPLIER);
        while draws > 0 {
            if draws % 2 == 1 {
                state = state.wrapping_mul(power);
            }
            power = power.wrapping_mul(power);
            draws /= 2;
        }
        Self(state)
    }

    /// Uniform between -1 and 1.
    fn draw(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(MULTIPLIER) % MODULUS;
        2.0 * (self.0 as f64 / MODULUS as f64) - 1.0
    }
}

fn main() -> sokko::Result<()> {
    let Options { log2_pairs } = Options::parse();
    let space = Space::best()?;
    println!("{space}: {}", space.description());

    // Enough batches to fill a GPU, each long enough to be worth skipping ahead for.
    let log2_batches = log2_pairs.saturating_sub(6).min(20);
    let batch_pairs = 1_u64 << (log2_pairs - log2_batches);

    let start = Instant::now();
    let (sx, sy, pairs) =
        parallel_reduce!("ep", space, 0..1 << log2_batches, (Sum, Sum, Sum), |batch| {
            let mut generator = Generator::after(2 * batch as u64 * batch_pairs);
            let (mut sx, mut sy, mut pairs) = (0.0, 0.0, 0_u64);
            for _ in 0..batch_pairs {
                let (x, y) = (generator.draw(), generator.draw());
                let t = x * x + y * y;
                if t <= 1.0 {
                    let scale = (-2.0 * t.ln() / t).sqrt();
                    (sx, sy, pairs) = (sx + x * scale, sy + y * scale, pairs + 1);
                }
            }
            (sx, sy, pairs)
        })?;

    println!("sx = {sx:.15e}\nsy = {sy:.15e}\npairs = {pairs}");
    println!("took {:.3} ms, with any compilation", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
