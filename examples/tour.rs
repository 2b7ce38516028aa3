//! A first look: the same kernels on the best space of this machine and on its CPU.

use std::time::Instant;

use sokko::prelude::*;

const LENGTH: usize = 1 << 24;
const SIDE: usize = 1 << 12;

fn main() -> sokko::Result<()> {
    let best = Space::best()?;
    let cpu = best.is_gpu().then(Space::threads);
    [best].into_iter().chain(cpu).try_for_each(|space| tour(&space))
}

fn tour(space: &Space) -> sokko::Result<()> {
    println!("{space}: {}", space.description());
    let mut x = View::<f64, 1>::zeros(space, "x", [LENGTH])?;
    let mut sums = DualView::<f64, 1>::zeros(space, "sums", [LENGTH])?;
    let mut bins = View::<u32, 1>::zeros(space, "bins", [4])?;

    timed(space, "for", || {
        parallel_for!(space, 0..LENGTH, each(&mut x), |i, x| *x = (i as f64 + 0.5) / LENGTH as f64)
    })?;
    println!("x[i] is the middle of the i-th of {LENGTH} steps from 0 to 1");

    let area = timed(space, "reduce", || {
        parallel_reduce!(space, 0..LENGTH, Sum, |i| 4.0 / (1.0 + x[i] * x[i]))
    })?;
    println!("pi is about {:.12}", area / LENGTH as f64);

    timed(space, "scan", || {
        parallel_scan!(
            space,
            0..LENGTH,
            each(sums.view_device_mut()?),
            Sum,
            |i| x[i],
            |_, sum, prefix| *sum = prefix.inclusive
        )
    })?;
    println!("the last running sum is {}", sums.subview(LENGTH - 1)?.view_host()?[[]]);

    timed(space, "histogram", || {
        bins.fill(0)?;
        parallel_for!(space, 0..LENGTH, accumulate(&mut bins), |i, bins| bins
            .add((4.0 * x[i] * x[i]) as usize, 1))
    })?;
    println!("x * x by quarters: {:?}", bins.to_vec()?);

    let mut steps = View::<u8, 2>::zeros(space, "steps", [SIDE, SIDE])?;
    timed(space, "2-D for", || {
        parallel_for!(space, [SIDE, SIDE], each(&mut steps), |[row, column], steps| {
            *steps = escape_time(
                3.0 * column as f32 / SIDE as f32 - 2.0,
                3.0 * row as f32 / SIDE as f32 - 1.5,
            );
        })
    })?;
    let inside =
        parallel_reduce!(space, [SIDE, SIDE], Sum, |index| u32::from(steps[index] == MOST_STEPS))?;
    println!("{inside} of {SIDE} x {SIDE} points stay near the Mandelbrot set");

    let error = parallel_for!("peek", space, 0..LENGTH, each(&mut x), |i, x| *x =
        bins[i / 4096] as f64)
    .and_then(|()| space.fence());
    println!("  a bad index is an error, not a crash: {:?}\n", error.map_err(|error| error.kind()));
    Ok(())
}

const MOST_STEPS: u8 = 32;

#[kernel]
fn escape_time(real: f32, imaginary: f32) -> u8 {
    let (mut x, mut y) = (0.0, 0.0);
    for step in 0..MOST_STEPS {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        if x * x + y * y > 4.0 {
            return step;
        }
    }
    MOST_STEPS
}

/// Runs `work` twice and prints the second time, since a GPU compiles a kernel at its first launch.
fn timed<T>(
    space: &Space,
    name: &str,
    mut work: impl FnMut() -> sokko::Result<T>,
) -> sokko::Result<T> {
    work().and_then(|_| space.fence())?;
    let start = Instant::now();
    let result = work()?;
    space.fence()?;
    print!("  {name:<10} {:>9.3} ms  ", start.elapsed().as_secs_f64() * 1e3);
    Ok(result)
}
