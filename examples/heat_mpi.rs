//! The example `heat`, with the plate shared out among MPI's ranks.

mod plate;

use std::{array, mem};

use anyhow::{Result, ensure};
use clap::Parser;
use sokko::{
    mpi::{Communicator, Grid},
    prelude::*,
};

/// Simulates 2-D diffusion on the ranks that mpirun starts, each on a GPU of its own if there are any
#[derive(Parser)]
struct Options {
    /// The cells along each side
    #[arg(long, value_name = "N", default_value_t = 512)]
    size: usize,
    /// The number of time steps
    #[arg(long, value_name = "S", default_value_t = 2000)]
    steps: u64,
}

fn simulate(world: &Communicator, Options { size, steps }: Options) -> Result<()> {
    let (space, grid) = (world.space()?, Grid::new(world, [false; 2])?);
    ensure!(
        grid.shape().iter().all(|ranks| *ranks <= size),
        "a side of {size} is too short for {:?} ranks",
        grid.shape()
    );
    println!("rank {} on {space}: {}", world.rank(), space.description());

    // Its own block, with a ring of ghost cells.
    let block = grid.block(world.rank(), [size; 2]);
    let mut first = HostView::zeros("plate", block.each_ref().map(|own| own.len() + 2))?;
    first.fill_with(|cell| {
        plate::start(
            array::from_fn(|axis| (block[axis].start + cell[axis]).saturating_sub(1)),
            size,
        )
    });
    let (mut u, mut next) = (first.to_space(&space)?, first.to_space(&space)?);

    let inner = block
        .each_ref()
        .map(|own| own.start.max(1) - own.start + 1..own.end.min(size - 1) - own.start + 1);
    for _ in 0..steps {
        grid.exchange(&mut u, 1)?;
        plate::diffuse(&space, inner.clone(), next.view_mut(), u.view())?;
        mem::swap(&mut u, &mut next);
    }

    let sent = world.start_send(u.subview(block.map(|own| 1..own.len() + 1))?, 0, 0)?;
    if world.rank() == 0 {
        let mut whole = HostView::zeros("whole plate", [size; 2])?;
        for rank in 0..world.size() {
            world.receive(whole.subview_mut(grid.block(rank, [size; 2]))?, rank, 0)?;
        }
        plate::print_checksum(whole.view());
    }
    Ok(sent.wait()?)
}

fn main() -> Result<()> {
    let (options, world) = (Options::parse(), Communicator::world()?);
    if let Err(error) = simulate(&world, options) {
        eprintln!("rank {}: {error:#}", world.rank());
        world.abort(1);
    }
    Ok(())
}
