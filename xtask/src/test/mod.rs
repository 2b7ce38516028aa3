//! `cargo xtask test`: every check there is, from the quickest to the slowest.

mod report;

use std::{
    cell::LazyCell,
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use rayon::{ThreadPoolBuilder, prelude::*};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use self::report::{Report, tests};
use crate::{
    book,
    cargo::{self, Profile},
    tools,
};

/// The test programs of one profile.
#[derive(Clone)]
struct Suite {
    programs: Vec<PathBuf>,
    hip: PathBuf,
    probe: PathBuf,
}

type Environment = Vec<(&'static str, OsString)>;

/// Which of the tests that are ignored by default also run.
#[derive(Clone, Copy)]
enum Extent {
    Quick,
    Large,
    Gpu,
}

impl Suite {
    fn build(shell: &Shell, profile: Profile) -> Result<Self> {
        let built = cargo::build_suite(shell, profile)?;
        let find = |name| cargo::find(&built, name).map(Path::to_owned);
        let mut programs = vec![find("suite")?, find("examples")?];
        if profile == Profile::Release {
            programs.push(book::build_all_snippets(shell, &built)?);
        }
        Ok(Self { programs, hip: find("hip")?, probe: find("npb_ep")? })
    }

    /// Only the examples and the book's snippets.
    fn without_tests(&self) -> Self {
        Self { programs: self.programs[1..].to_vec(), ..self.clone() }
    }

    fn run(&self, shell: &Shell, environment: &Environment, extent: Extent) -> Result<usize> {
        let choice: &[_] = match extent {
            Extent::Quick => &[],
            Extent::Large => &["--include-ignored", "--skip", "child_", "--skip", "gpu_"],
            Extent::Gpu => &["--include-ignored", "--skip", "child_"],
        };
        self.programs
            .iter()
            .map(|program| tests(cmd!(shell, "{program} {choice...}").envs(environment.clone())))
            .sum()
    }
}

fn on(space: &str) -> Environment {
    vec![("SOKKO_SPACE", space.into())]
}

fn library_path(folder: &Path) -> (&'static str, OsString) {
    let present = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    (
        "LD_LIBRARY_PATH",
        env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&present)))
            .unwrap_or_default(),
    )
}

pub fn run(shell: &Shell, filter: &str) -> Result<()> {
    let mut report = Report::new(filter);
    lints(shell, &mut report);

    let suites = [Profile::Debug, Profile::Release]
        .map(|profile| LazyCell::new(move || Suite::build(shell, profile)));
    let [debug, release] =
        suites.each_ref().map(|suite| || suite.as_ref().map_err(|error| anyhow!("{error:#}")));

    report.check("threads, debug", || debug()?.run(shell, &on("threads"), Extent::Quick));
    report.check("serial, release", || release()?.run(shell, &on("serial"), Extent::Large));
    report.check("threads, release", || release()?.run(shell, &on("threads"), Extent::Large));
    report.check("compile errors", || {
        tests(cmd!(shell, "cargo test --package sokko --test compile_fail"))
    });
    report.check("rustdoc's examples", || tests(cmd!(shell, "cargo test --package sokko --doc")));
    report.check("xtask's own tests", || tests(cmd!(shell, "cargo test --package xtask")));
    report.check("book agrees with code", || book::verify(shell, "", false).map(|()| 1));
    report.check("book builds", || book::build(shell).map(|()| 1));

    let stand_in = |architecture: &str| -> Result<Environment> {
        let folder = tools::stand_in(shell)?;
        Ok([
            on("hip"),
            vec![
                library_path(&folder),
                ("ROCM_PATH", folder.into()),
                ("STAND_IN_ARCHITECTURE", architecture.into()),
            ],
        ]
        .concat())
    };
    let hip_tests = |group: &str, environment: Environment| {
        let program = &debug()?.hip;
        tests(cmd!(shell, "{program} --ignored --test-threads 1 {group}").envs(environment))
    };
    report.check_with(
        "stand-in, warps of 32, debug",
        || stand_in("gfx1100"),
        |environment| debug()?.run(shell, &environment, Extent::Quick),
    );
    // One width runs with overflow checks and the other without.
    report.check_with(
        "stand-in, warps of 64, release",
        || stand_in("gfx90a"),
        |environment| release()?.run(shell, &environment, Extent::Quick),
    );
    report.check_with(
        "stand-in, injected failures",
        || stand_in("gfx90a"),
        |environment| hip_tests("injected::", environment),
    );

    let mpi_tests = |environment: Environment| {
        let built = cargo::build_with_mpi(shell)?;
        let program = cargo::find(&built, "mpi")?;
        tests(cmd!(shell, "{program}").envs(environment))
    };
    report.check_with("MPI, on threads", || tools::mpi(shell), |()| mpi_tests(on("threads")));
    report.check_with(
        "MPI, on the stand-in",
        || tools::mpi(shell).and_then(|()| stand_in("gfx90a")),
        mpi_tests,
    );

    let nvrtc = || tools::nvrtc(shell).map(|folder| library_path(&folder));
    let rocm = || tools::rocm(shell).map(|folder| ("ROCM_PATH", folder.into_os_string()));
    // A process for each architecture, since hipRTC compiles one kernel at a time.
    let compile_for = |architectures: &[&str], compilers: Environment| {
        let (suite, environment) = (release()?, [on("threads"), compilers].concat());
        let run = |architecture: &&str| {
            let environment =
                [environment.clone(), vec![("SOKKO_COMPILE_FOR", architecture.into())]].concat();
            // CI has the time for all kernels on one architecture of each vendor.
            let is_whole =
                matches!(*architecture, "sm_90" | "gfx90a") || env::var_os("CI").is_none();
            let suite = if is_whole { suite.clone() } else { suite.without_tests() };
            suite.run(&Shell::new()?, &environment, Extent::Large)
        };
        let pool = ThreadPoolBuilder::new().num_threads(architectures.len()).build()?;
        pool.install(|| architectures.par_iter().map(run).sum())
    };
    report.check_with(
        "NVRTC and hipRTC compile for sm_80, sm_90, gfx90a, gfx942 and gfx1100",
        || Ok(vec![nvrtc()?, rocm()?]),
        |compilers| compile_for(&["sm_80", "sm_90", "gfx90a", "gfx942", "gfx1100"], compilers),
    );
    report.check_with("hipRTC's errors", rocm, |compiler| hip_tests("real::", vec![compiler]));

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
                environment.push(nvrtc()?);
            }
            let with_mpi =
                if tools::mpi(shell).is_ok() { mpi_tests(environment.clone())? } else { 0 };
            Ok(with_mpi
                + release()?.run(shell, &environment, Extent::Gpu)?
                + debug()?.run(shell, &environment, Extent::Quick)?)
        });
    }
    report.finish()
}

fn lints(shell: &Shell, report: &mut Report<'_>) {
    let once = |command: xshell::Cmd<'_>| Ok(command.quiet().run().map(|()| 1)?);
    report.check("lint: rustfmt", || once(cmd!(shell, "cargo fmt --all --check")));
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
    report.check("lint: cargo check", || {
        once(cmd!(shell, "cargo check --quiet --locked --workspace"))
    });
    report.check("lint: clippy", || {
        let features = tools::mpi(shell).is_ok().then_some("--all-features");
        once(cmd!(
            shell,
            "cargo clippy --quiet --workspace --all-targets {features...} -- --deny warnings"
        ))
    });
}
