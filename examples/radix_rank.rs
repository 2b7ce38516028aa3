//! Ranks keys by one digit with `BlockRadixRank`.

use std::process::ExitCode;

use clap::Parser;
use sokko::prelude::*;

const THREADS: usize = 256;
const ITEMS: usize = 4;

/// Ranks keys by one digit, on the space that SOKKO_SPACE names or on the best one
#[derive(Parser)]
struct Options {
    /// The digit's lowest bit
    #[arg(long, value_name = "B", value_parser = clap::value_parser!(u32).range(..32))]
    start: u32,
    /// The digit's width
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    bits: u32,
    /// Gives higher digits lower ranks
    #[arg(long)]
    descending: bool,
    /// Up to 1024 unsigned 32-bit numbers
    #[arg(value_name = "KEY")]
    keys: Vec<u32>,
}

fn rank(
    Options { start, bits, descending, keys }: Options,
) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    if keys.len() > THREADS * ITEMS {
        return Err(format!(
            "{} keys were given, and a tile holds {}",
            keys.len(),
            THREADS * ITEMS
        )
        .into());
    }
    let space = Space::best()?;
    let keys = View::from_slice(&space, "keys", &keys)?;
    let mut ranks = View::<u32, 2>::zeros(&space, "ranks", [1, keys.len()])?;
    let order =
        if descending { BlockRadixRank::<8>::descending() } else { BlockRadixRank::ascending() };

    parallel_for!(
        "rank",
        space,
        teams(0..1).of::<THREADS>(),
        rows(&mut ranks),
        |(team, _), mut ranks| {
            let tile: Tile<u32, THREADS, ITEMS, WarpStriped> = team.load(keys, 0);
            order.rank(&tile, BitField::new(start, bits)).tile().store(&mut ranks, 0);
        }
    )?;
    Ok(ranks.to_vec()?)
}

fn main() -> ExitCode {
    match rank(Options::parse()) {
        Ok(ranks) => {
            let ranks: Vec<_> = ranks.iter().map(u32::to_string).collect();
            println!("ranks = {}", ranks.join(" "));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
