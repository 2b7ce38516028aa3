//! A folder that runs the tests, snippets, examples and benchmarks where there is no Rust.

use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{
    bench, book,
    cargo::{self, Profile},
    root,
};

const MOST_BYTES: u64 = 40 << 20;

pub fn make(shell: &Shell) -> Result<()> {
    let bundle = root().join("bundle");
    shell.remove_path(&bundle)?;
    let add = |program: &Path, place: &str| -> Result<()> {
        let copy = bundle.join(place);
        shell.create_dir(copy.parent().expect("it is inside the bundle"))?;
        Ok(cmd!(shell, "strip -o {copy} {program}").quiet().run()?)
    };

    // Tests find the examples beside their own folder, as they do under cargo.
    let release = cargo::build_suite(shell, Profile::Release)?;
    for example in release.iter().filter(|artifact| artifact.kind == "example") {
        add(&example.path, &format!("examples/{}", example.name))?;
    }
    add(cargo::find(&release, "suite")?, "programs/suite")?;
    add(cargo::find(&release, "examples")?, "programs/examples")?;
    add(&book::build_all_snippets(shell, &release)?, "programs/snippets")?;
    add(
        cargo::find(
            &cargo::build(shell, Profile::Release, &["--package", "sokko-bench"])?,
            "sokko-bench",
        )?,
        "programs/bench",
    )?;

    // Only this build has overflow checks.
    add(
        cargo::find(&cargo::build_suite(shell, Profile::Debug)?, "suite")?,
        "programs/suite-debug",
    )?;
    cmd!(shell, "tar --create --xz --remove-files --file {bundle}/programs.tar.xz --directory {bundle} programs examples")
        .env("XZ_OPT", "-2 --threads=0")
        .quiet()
        .run()?;

    let peers = bench::build_peers(shell)?;
    cmd!(shell, "cp -r {peers} {bundle}/peers").quiet().run()?;
    cmd!(shell, "cp -r --parents tests/snapshots tests/suite/snapshots tests/suite/algorithms/snapshots book/src/pictures {bundle}")
        .quiet()
        .run()?;
    shell.copy_file("xtask/run-bundle.sh", bundle.join("run"))?;

    let bytes: u64 = WalkDir::new(&bundle)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .map(|file| file.len())
        .sum();
    ensure!(bytes < MOST_BYTES, "the bundle has {bytes} bytes, and may have {MOST_BYTES}");
    println!(
        "bundle/ has {:.1} MiB; on the other machine, start bundle/run",
        bytes as f64 / f64::from(1 << 20)
    );
    Ok(())
}
