//! Heat spreads over a square plate whose edge is held at zero.

mod plate;

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::ProgressBar;
use sokko::prelude::*;

/// Steps between two looks at the progress. An even number, so that they end in the first array.
const BATCH: u64 = 100;

/// Simulates 2-D diffusion on the space that SOKKO_SPACE names, or on the best one
#[derive(Parser)]
struct Options {
    /// The cells along each side
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..))]
    size: u32,
    /// The number of time steps
    #[arg(long, value_name = "S", default_value_t = 2000)]
    steps: u64,
    /// Launches each step by itself
    #[arg(long)]
    no_graph: bool,
    /// Draws the final temperatures
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
}

/// Runs the steps if `space` runs launches, and records them if it is a graph.
fn advance(
    space: &Space,
    mut plate: ViewMut<'_, f64, 2>,
    spare: &mut View<f64, 2>,
    steps: u64,
) -> sokko::Result<()> {
    let (mut u, mut next) = (plate.view_mut(), spare.view_mut());
    for _ in 0..steps {
        plate::diffuse(space, u.extents().map(|side| 1..side - 1), next.view_mut(), u.view())?;
        (u, next) = (next, u);
    }
    if steps % 2 == 1 { deep_copy(next, &u) } else { Ok(()) }
}

fn draw(plate: HostRef<'_, f64, 2>, size: u32, file: &Path) -> Result<()> {
    let hottest = plate.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let colours = plate
        .iter()
        .flat_map(|heat| colorous::INFERNO.eval_continuous(heat / hottest).into_array());
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(file)?), size, size);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(colours))?;
    Ok(writer.finish()?)
}

fn main() -> Result<()> {
    let Options { size, steps, no_graph, out } = Options::parse();
    let (space, extents) = (Space::best()?, [size as usize; 2]);
    println!("{space}: {}", space.description());

    let mut plate = DualView::zeros(&space, "plate", extents)?;
    let mut spare = View::zeros(&space, "spare", extents)?;
    plate.view_host_write_only()?.fill_with(|cell| plate::start(cell, size as usize));

    let (progress, began) = (ProgressBar::new(steps), Instant::now());
    let mut steps_left = steps;
    let finish = |steps| {
        progress.inc(steps);
        space.fence()
    };
    if !no_graph {
        let graph = Graph::new(&space);
        advance(&graph, graph.bind(&mut plate)?.view_mut(), &mut graph.bind(&mut spare)?, BATCH)?;
        let mut graph = graph.build()?;
        for _ in 0..steps / BATCH {
            graph.run().and_then(|()| finish(BATCH))?;
        }
        steps_left %= BATCH;
    }
    while steps_left > 0 {
        let steps = steps_left.min(BATCH);
        advance(&space, plate.view_device_mut()?, &mut spare, steps)
            .and_then(|()| finish(steps))?;
        steps_left -= steps;
    }
    progress.finish_and_clear();

    let plate = plate.view_host()?;
    plate::print_checksum(plate);
    println!("took {:.3} ms, with any compilation", began.elapsed().as_secs_f64() * 1e3);
    out.map_or(Ok(()), |file| {
        draw(plate, size, &file).with_context(|| format!("writing {}", file.display()))
    })
}
