//! CubeCL's side of the benchmark, with unchecked launches. It is asked as `../timing.hpp` says.

#[path = "../../benches/src/median.rs"]
mod median;

use std::{convert::Infallible, env, time::Instant};

use cubecl::{cuda::CudaRuntime, future::block_on, prelude::*, server::Handle};

const THREADS: usize = 256;
const LARGE: usize = 1 << 28;
const SMALL: usize = 1 << 14;
const SIDE: usize = 512;
const LAUNCHES: u32 = 200;

#[cube(launch_unchecked)]
fn scramble(out: &mut Array<f64>) {
    let i = ABSOLUTE_POS as u32;
    out[ABSOLUTE_POS] = f64::cast_from((i * 1_103_515_245 + i / 7) >> 8) / 16_777_216.0;
}

#[cube(launch_unchecked)]
fn triad(a: &mut Array<f64>, b: &Array<f64>, c: &Array<f64>, factor: f64) {
    a[ABSOLUTE_POS] = b[ABSOLUTE_POS] + factor * c[ABSOLUTE_POS];
}

#[cube(launch_unchecked)]
fn axpy(y: &mut Array<f64>, x: &Array<f64>) {
    y[ABSOLUTE_POS] += x[ABSOLUTE_POS] * 0.5;
}

/// Adds to `total`, which saves a launch to clear it.
#[cube(launch_unchecked)]
fn dot(total: &mut Array<Atomic<f64>>, x: &Array<f64>, y: &Array<f64>) {
    let mut sum = 0.0_f64;
    for i in range_stepped(ABSOLUTE_POS, x.len(), CUBE_COUNT * THREADS) {
        sum += x[i] * y[i];
    }
    let sum = plane_sum(sum);
    if UNIT_POS_PLANE == 0 {
        total[0].fetch_add(sum);
    }
}

#[cube(launch_unchecked)]
fn stencil(out: &mut Array<f64>, u: &Array<f64>) {
    stencil_at(out, u, ABSOLUTE_POS);
}

#[cube]
fn stencil_at(out: &mut Array<f64>, u: &Array<f64>, at: usize) {
    let (i, j, k) = (at / (SIDE * SIDE), at / SIDE % SIDE, at % SIDE);
    if i.min(j).min(k) > 0 && i.max(j).max(k) < SIDE - 1 {
        let around = u[at - SIDE * SIDE] + u[at + SIDE * SIDE] + u[at - SIDE] + u[at + SIDE];
        out[at] = around + u[at - 1] + u[at + 1] - u[at] * 6.0;
    }
}

struct Gpu(ComputeClient<CudaRuntime>);

struct Reals(Handle, usize);

impl Reals {
    fn argument(&self) -> ArrayArg<CudaRuntime> {
        // SAFETY: the handle has this many elements.
        unsafe { ArrayArg::from_raw_parts(self.0.clone(), self.1) }
    }
}

macro_rules! launch {
    ($gpu:expr, $kernel:ident, $threads:expr, $($reals:ident),* $(; $number:expr)?) => {{
        let cubes = CubeCount::Static(($threads / THREADS) as u32, 1, 1);
        let (client, cube) = (&$gpu.0, CubeDim::new_1d(THREADS as u32));
        // SAFETY: no kernel is given more threads than its arrays have elements.
        unsafe { $kernel::launch_unchecked(client, cubes, cube, $($reals.argument(),)* $($number)?) }
    }};
}

impl Gpu {
    fn reals(&self, length: usize) -> Reals {
        let reals = Reals(self.0.empty(8 * length), length);
        launch!(self, scramble, length, reals);
        reals
    }

    fn read(&self, reals: &Reals) -> Vec<f64> {
        f64::from_bytes(&self.0.read_one_unchecked(reals.0.clone())).to_vec()
    }

    fn fence(&self) {
        block_on(self.0.sync()).expect("the kernels run");
    }

    fn triad(&self) -> f64 {
        let [a, b, c] = [LARGE; 3].map(|length| self.reals(length));
        let micros = timed(|| {
            launch!(self, triad, LARGE, a, b, c; 0.4);
            self.fence();
        });
        require_near(self.read(&a)[LARGE - 1], 1.4 * self.read(&b)[LARGE - 1]);
        micros
    }

    fn dot(&self, length: usize) -> f64 {
        let [x, y] = [length; 2].map(|length| self.reals(length));
        let total = Reals(self.0.create_from_slice(&[0; 8]), 1);
        let (mut earlier, mut latest) = (0.0, 0.0);
        let micros = timed(|| {
            launch!(self, dot, length.min(132 * 2048), total, x, y);
            (earlier, latest) = (latest, self.read(&total)[0]);
        });
        require_near(latest - earlier, self.read(&x).iter().map(|x| x * x).sum());
        micros
    }

    fn launch(&self) -> f64 {
        let ([x, y], mut launches) = ([SMALL; 2].map(|length| self.reals(length)), 0);
        let micros = timed(|| {
            (0..LAUNCHES).for_each(|_| launch!(self, axpy, SMALL, y, x));
            launches += LAUNCHES;
            self.fence();
        });
        require_near(self.read(&y)[7], (1.0 + 0.5 * f64::from(launches)) * self.read(&x)[7]);
        micros / f64::from(LAUNCHES)
    }

    fn stencil(&self) -> f64 {
        let [out, u] = [SIDE.pow(3); 2].map(|length| self.reals(length));
        let micros = timed(|| {
            launch!(self, stencil, SIDE.pow(3), out, u);
            self.fence();
        });
        let (u, at) = (self.read(&u), 5 * (SIDE * SIDE + SIDE + 1));
        let around: f64 = [1, SIDE, SIDE * SIDE].iter().map(|to| u[at - to] + u[at + to]).sum();
        require_near(self.read(&out)[at] + 6.0 * u[at], around);
        micros
    }
}

fn timed(mut work: impl FnMut()) -> f64 {
    let Ok(micros) = median::micros(|| {
        let start = Instant::now();
        work();
        Ok::<_, Infallible>(start.elapsed())
    });
    micros
}

fn require_near(value: f64, expected: f64) {
    assert!((value / expected - 1.0).abs() < 1e-6, "wrong result: {value}, not {expected}");
}

fn main() {
    let row: fn(&Gpu) -> f64 = match env::args().nth(1).as_deref() {
        Some("version") => return println!("CubeCL 0.10"),
        Some("triad") => Gpu::triad,
        Some("dot") => |gpu| gpu.dot(LARGE),
        Some("dot-small") => |gpu| gpu.dot(SMALL),
        Some("launch") => Gpu::launch,
        Some("stencil") => Gpu::stencil,
        _ => return,
    };
    println!("{}", row(&Gpu(CudaRuntime::client(&Default::default()))));
}
