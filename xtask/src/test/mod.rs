//! `cargo xtask test`: every check there is.

mod newcomer;
mod report;
mod suite;

use std::{env, path::Path, thread};

use anyhow::Result;
use rayon::{ThreadPoolBuilder, prelude::*};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use self::{
    report::{Report, tests},
    suite::{Environment, Extent, Suite, Variable, debug, library_path, on, release},
};
use crate::{bench::CUBECL, book, cargo, site, tools};

pub fn run(filter: &str) -> Result<()> {
    type Checks = fn(&Shell, &Report<'_>);

    let report = Report::new(filter);
    let lane = |groups: &[Checks]| {
        crate::shell().map(|shell| groups.iter().for_each(|checks| checks(&shell, &report)))
    };
    // Cargo builds the two profiles side by side, so each fills the cores that the other leaves idle.
    thread::scope(|scope| {
        let optimised = scope.spawn(|| lane(&[in_release, compilers]));
        lane(&[lints, in_debug, documents, on_the_stand_in])?;
        optimised.join().expect("a check does not panic")
    })?;
    lane(&[on_gpus])?;
    report.finish()
}

fn in_debug(shell: &Shell, report: &Report<'_>) {
    report.check("threads, debug", || debug()?.run(shell, &on("threads"), Extent::Quick));
    report.check("compile errors", || {
        tests(cmd!(shell, "cargo test --package sokko --test compile_fail"))
    });
    report.check("rustdoc's examples", || tests(cmd!(shell, "cargo test --package sokko --doc")));
    report.check_with(
        "MPI, on threads",
        || tools::mpi(shell),
        |()| mpi_tests(shell, on("threads")),
    );
}

fn in_release(shell: &Shell, report: &Report<'_>) {
    report.check("serial, release", || release()?.run(shell, &on("serial"), Extent::Large));
    report.check("threads, release", || release()?.run(shell, &on("threads"), Extent::Large));
}

fn mpi_tests(shell: &Shell, environment: Environment) -> Result<usize> {
    let built = cargo::build_with_mpi(shell)?;
    let program = cargo::find(&built, "mpi")?;
    tests(cmd!(shell, "{program}").envs(environment))
}

fn hip_tests(shell: &Shell, group: &str, environment: Environment) -> Result<usize> {
    let program = &debug()?.hip;
    tests(cmd!(shell, "{program} --ignored --test-threads 1 {group}").envs(environment))
}

fn documents(shell: &Shell, report: &Report<'_>) {
    report.check("xtask's own tests", || tests(cmd!(shell, "cargo test --package xtask")));
    report.check("book agrees with code", || book::verify(shell, "", false).map(|()| 1));
    report.check("site builds", || site::build(shell).map(|()| 1));
    report.check_with(
        "site, in a browser",
        || tools::playwright(shell),
        |playwright| {
            let test = cmd!(shell, "python3 tests/browser.py").env("PYTHONPATH", playwright);
            test.env("SITE", site::folder()).quiet().run()?;
            Ok(1)
        },
    );
    report.check("start chapter, from the package", || newcomer::from_package(shell));
    report.check("start chapter, from git", || newcomer::from_git(shell));
}

fn on_the_stand_in(shell: &Shell, report: &Report<'_>) {
    let stand_in = |architecture: &str| -> Result<Environment> {
        let folder = tools::stand_in(shell)?;
        let choice = ("STAND_IN_ARCHITECTURE", architecture.into());
        Ok([on("hip"), vec![library_path(&folder), ("ROCM_PATH", folder.into()), choice]].concat())
    };
    report.check_with(
        "stand-in, warps of 32, debug",
        || stand_in("gfx1100"),
        |environment| debug()?.run(shell, &environment, Extent::Quick),
    );
    report.check_with(
        "stand-in, injected failures",
        || stand_in("gfx90a"),
        |environment| hip_tests(shell, "injected::", environment),
    );
    report.check_with(
        "MPI, on the stand-in",
        || tools::mpi(shell).and_then(|()| stand_in("gfx90a")),
        |environment| mpi_tests(shell, environment),
    );
    // One width runs with overflow checks and the other without.
    report.check_with(
        "stand-in, warps of 64, release",
        || stand_in("gfx90a"),
        |environment| release()?.run(shell, &environment, Extent::Quick),
    );
    report.check_with(
        "stand-in, memory runs out",
        || stand_in("gfx90a"),
        |environment| release()?.exhaust_memory(shell, environment),
    );
}

fn nvrtc(shell: &Shell) -> Result<Variable> {
    tools::nvrtc(shell).map(|folder| library_path(&folder))
}

fn compilers(shell: &Shell, report: &Report<'_>) {
    const ARCHITECTURES: [&str; 5] = ["sm_80", "sm_90", "gfx90a", "gfx942", "gfx1100"];

    let rocm = || tools::rocm(shell).map(|folder| ("ROCM_PATH", folder.into_os_string()));
    // CI has the time for the quick tests on one architecture of each vendor, and for the algorithms'
    // snippets with the other width of warp.
    let is_ci = env::var_os("CI").is_some();
    let extent = if is_ci { Extent::Quick } else { Extent::Large };
    let parts = |architecture: &str, suite: &Suite| match architecture {
        _ if !is_ci => suite.halves().to_vec(),
        "sm_90" | "gfx90a" => suite.halves().to_vec(),
        "gfx1100" => vec![suite.only_snippets()],
        _ => suite.only_snippets().halves()[1..].to_vec(),
    };
    report.check_with(
        &format!("NVRTC and hipRTC compile for {}", ARCHITECTURES.join(", ")),
        || Ok(vec![nvrtc(shell)?, rocm()?]),
        |compilers| {
            let suite = release()?;
            let jobs =
                ARCHITECTURES.map(|it| parts(it, suite).into_iter().map(move |part| (it, part)));
            let jobs = Vec::from_iter(jobs.into_iter().flatten());
            let compile = |(architecture, part): &(&str, Suite)| {
                let choice = vec![("SOKKO_COMPILE_FOR", architecture.into())];
                let environment = [on("threads"), compilers.clone(), choice].concat();
                part.run(&crate::shell()?, &environment, extent)
            };
            // All at once, since a process of hipRTC compiles one kernel at a time.
            let pool = ThreadPoolBuilder::new().num_threads(jobs.len()).build()?;
            pool.install(|| jobs.par_iter().map(compile).sum())
        },
    );
    report.check_with("hipRTC's errors", rocm, |rocm| hip_tests(shell, "real::", vec![rocm]));
}

fn on_gpus(shell: &Shell, report: &Report<'_>) {
    for (vendor, device_file) in [("cuda", "/dev/nvidiactl"), ("hip", "/dev/kfd")] {
        let name = format!("GPU, {vendor}");
        if !Path::new(device_file).exists() {
            report.skip(&name, "this machine has no such GPU");
            continue;
        }
        report.check(&name, || {
            let (probe, mut environment) = (&release()?.probe, on(vendor));
            if vendor == "cuda"
                && cmd!(shell, "{probe} --log2-pairs 0").envs(environment.clone()).output().is_err()
            {
                environment.push(nvrtc(shell)?);
            }
            let with_mpi =
                if tools::mpi(shell).is_ok() { mpi_tests(shell, environment.clone())? } else { 0 };
            Ok(with_mpi
                + release()?.run(shell, &environment, Extent::Gpu)?
                + release()?.exhaust_memory(shell, environment.clone())?
                + debug()?.run(shell, &environment, Extent::Quick)?)
        });
    }
}

fn lints(shell: &Shell, report: &Report<'_>) {
    let once = |command: xshell::Cmd<'_>| Ok(command.quiet().run().map(|()| 1)?);
    report.check("lint: rustfmt", || {
        once(cmd!(shell, "cargo fmt --all --check"))?;
        once(cmd!(shell, "cargo fmt --manifest-path {CUBECL} --check"))
    });
    report.check_with(
        "lint: clang-format",
        || tools::clang_format(shell),
        |formatter| {
            let files = ["kernels", "tests", "xtask"]
                .into_iter()
                .flat_map(|folder| WalkDir::new(crate::root().join(folder)))
                .flatten();
            let sources = files.map(|file| file.into_path()).filter(|path| {
                path.extension()
                    .is_some_and(|kind| ["hpp", "cpp", "cu"].iter().any(|known| kind == *known))
            });
            once(cmd!(shell, "{formatter} --dry-run --Werror {sources...}"))
        },
    );
    report.check_with(
        "lint: actionlint",
        || tools::actionlint(shell),
        |actionlint| once(cmd!(shell, "{actionlint} .github/workflows/pages.yml")),
    );
    report.check("lint: cargo check", || {
        once(cmd!(shell, "cargo check --quiet --locked --workspace"))
    });
    report.check("lint: clippy, on CubeCL's peer", || {
        let folder = cargo::target_folder().join("peers/cubecl");
        once(cmd!(
            shell,
            "cargo clippy --quiet --locked --manifest-path {CUBECL} --target-dir {folder} -- --deny warnings"
        ))
    });
    report.check("lint: clippy", || {
        let features = tools::mpi(shell).is_ok().then_some("--all-features");
        once(cmd!(
            shell,
            "cargo clippy --quiet --workspace --all-targets {features...} -- --deny warnings"
        ))
    });
}
