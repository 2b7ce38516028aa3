//! What a user waits for, beside the most that the project allows: builds, and a process's first sort.

use std::{
    env, fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use sokko::{algorithms::*, prelude::*};

use crate::{algorithms::tabulated, case::random_bits};

/// Each row's id and limit.
pub type Limits = [(&'static str, Duration); 2];

pub const BUILDS: Limits =
    [("wait-build", Duration::from_secs(30)), ("wait-rebuild", Duration::from_secs(3))];
pub const FIRST_SORTS: Limits =
    [("wait-sort-cold", Duration::from_secs(3)), ("wait-sort-warm", Duration::from_millis(50))];

/// A cold `cargo build` of a crate with one kernel, and a rebuild after an edit to one of 100.
pub fn builds(checkout: &Path) -> Result<[Duration; 2]> {
    let folder = tempfile::tempdir()?;
    let manifest = format!(
        "package = {{ name = 'waits', edition = '2024' }}\n\
         dependencies.sokko.path = {:?}\n[[bin]]\nname = 'waits'\npath = 'main.rs'",
        std::path::absolute(checkout)?
    );
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::copy(checkout.join("Cargo.lock"), folder.path().join("Cargo.lock"))?;

    let build = |kernels: usize, first_factor: usize| -> Result<Duration> {
        let kernel = |number: usize| {
            let factor = if number == 0 { first_factor } else { number };
            format!(
                "fn step_{number}(space: &Space, x: &View<f64, 1>, y: &mut View<f64, 1>) -> sokko::Result<()> {{\n\
                 parallel_for!(space, 1..x.len(), each(y), |i, y| *y += {factor}.5 * (x[i] - x[i - 1]))\n}}\n"
            )
        };
        let call = |number| format!("step_{number}(&space, &x, &mut y)?;\n");
        let (functions, calls): (String, String) =
            (0..kernels).map(|number| (kernel(number), call(number))).unzip();
        let program = format!(
            "use sokko::prelude::*;\n{functions}fn main() -> sokko::Result<()> {{\n\
             let space = Space::best()?;\n\
             let (x, mut y) = (View::zeros(&space, \"x\", [9])?, View::zeros(&space, \"y\", [9])?);\n\
             {calls}space.fence()\n}}\n"
        );
        fs::write(folder.path().join("main.rs"), program)?;

        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--offline", "--quiet", "--target-dir=target"]).current_dir(&folder);
        cargo.env_remove("CARGO_INCREMENTAL").env_remove("CARGO_PROFILE_DEV_DEBUG");
        let start = Instant::now();
        ensure!(cargo.status()?.success(), "the crate does not build");
        Ok(start.elapsed())
    };
    let cold = build(1, 0)?;
    build(100, 0)?;
    Ok([cold, build(100, 1)?])
}

/// Runs this program twice with `flag`, for which it calls [`first_sort`], on a cache that starts empty.
pub fn first_sorts(flag: &str) -> Result<[Duration; 2]> {
    let cache = tempfile::tempdir()?;
    let sort = || -> Result<Duration> {
        let mut child = Command::new(env::current_exe()?);
        child.args(["--peers=.", flag]).env("SOKKO_CACHE_DIR", cache.path());
        let output = child.env("CUDA_CACHE_DISABLE", "1").output()?;
        let micros = String::from_utf8(output.stdout)?.trim().parse();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Duration::from_micros(micros.context(errors)?))
    };
    Ok([sort()?, sort()?])
}

/// Of 2²⁴ `u32`. The keys come from the host, so that no kernel has been compiled or loaded before.
pub fn first_sort() -> Result<Duration> {
    let keys = tabulated(&Space::threads(), 1 << 24, function!(|i| random_bits(i) as u32))?;
    let space = Space::best()?;
    let mut keys = keys.to_space(&space)?;
    space.fence()?;

    let start = Instant::now();
    sort(&space, &mut keys, Ascending)?;
    space.fence()?;
    let taken = start.elapsed();
    ensure!(keys.to_vec()?.is_sorted(), "the result is wrong");
    Ok(taken)
}
