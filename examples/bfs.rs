//! A breadth-first search of a random graph, with a bitset of what is seen and a buffer for each frontier.

use std::mem;

use clap::Parser;
use sokko::{
    containers::{AppendBuffer, Bitset, concurrent},
    prelude::*,
};

/// Searches from vertex 0, on the space that SOKKO_SPACE names or on the best one
#[derive(Parser)]
struct Options {
    /// The number of vertices
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    vertices: u32,
    /// The edges that leave each
    #[arg(long, value_name = "D", default_value_t = 8)]
    degree: usize,
    /// Picks the edges
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> sokko::Result<()> {
    let Options { vertices, degree, seed } = Options::parse();
    let (space, vertices) = (Space::best()?, vertices as usize);
    println!("{space}: {}", space.description());

    let mut edges = View::<u32, 2>::zeros(&space, "edges", [vertices, degree])?;
    parallel_for!("make edges", space, 0..vertices, rows(&mut edges), |vertex, mut edges| {
        let mut random = Random::new(seed, vertex);
        for edge in 0..degree {
            edges[edge] = random.below(vertices) as u32;
        }
    })?;

    let mut seen = Bitset::new(&space, "seen", vertices)?;
    let mut frontier = AppendBuffer::new(&space, "frontier", vertices)?;
    let mut next = AppendBuffer::new(&space, "frontier", vertices)?;
    parallel_for!(
        "start",
        space,
        0..1,
        concurrent(&mut seen),
        concurrent(&mut frontier),
        |_, seen, frontier| {
            seen.set(0);
            frontier.push(0_u32);
        }
    )?;

    let mut levels = Vec::new();
    while let sources = frontier.items()?
        && !sources.is_empty()
    {
        levels.push(sources.len());
        parallel_for!(
            "expand",
            space,
            [sources.len(), degree],
            concurrent(&mut seen),
            concurrent(&mut next),
            |[i, edge], seen, next| {
                let target = edges[[sources[i] as usize, edge]];
                if seen.set(target as usize) {
                    next.push(target);
                }
            }
        )?;
        mem::swap(&mut frontier, &mut next);
        next.clear()?;
    }
    println!("levels = {levels:?}\nreached = {}", seen.count()?);
    Ok(())
}
