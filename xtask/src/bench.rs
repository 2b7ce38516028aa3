//! Builds the peers whose libraries are installed, and runs the benchmark beside them.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::cargo;

pub const CUBECL: &str = "xtask/peers/cubecl/Cargo.toml";

pub fn run(shell: &Shell, filter: &str, json: Option<&Path>) -> Result<()> {
    let peers = build_peers(shell)?;
    let json =
        json.map(path::absolute).transpose()?.into_iter().flat_map(|file| ["--json".into(), file]);
    Ok(cmd!(
        shell,
        "cargo run --quiet --release --package sokko-bench -- --peers {peers} --checkout . {json...} {filter}"
    )
    .quiet()
    .run()?)
}

/// Gives the folder with the peer programs.
pub fn build_peers(shell: &Shell) -> Result<PathBuf> {
    let folder = cargo::target_folder().join("peers");
    let programs = folder.join("bin");
    shell.remove_path(&programs)?;
    shell.create_dir(&programs)?;

    // A Kokkos with CUDA slows host lambdas, so each space is timed with an installation of its own.
    let roots = env::var_os("Kokkos_ROOT").unwrap_or_default();
    let kokkos = env::split_paths(&roots)
        .filter(|root| !root.as_os_str().is_empty())
        .map(|root| format!("-DKokkos_ROOT={}", root.display()));
    let has_nvcc = cmd!(shell, "nvcc --version").quiet().ignore_stdout().run().is_ok();

    for choice in kokkos.chain(has_nvcc.then(|| "-DCMAKE_CUDA_COMPILER=nvcc".to_owned())) {
        let build = folder.join(choice.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        cmd!(shell, "cmake -S xtask/peers -B {build} -DCMAKE_BUILD_TYPE=Release {choice}")
            .env_remove("Kokkos_ROOT")
            .ignore_stdout()
            .run()?;
        cmd!(shell, "cmake --build {build}").env_remove("Kokkos_ROOT").ignore_stdout().run()?;
        cmd!(shell, "cmake --install {build} --strip --prefix {programs}")
            .quiet()
            .ignore_stdout()
            .run()?;
    }
    if has_nvcc {
        let build = folder.join("cubecl");
        cmd!(shell, "cargo build --quiet --release --manifest-path {CUBECL} --target-dir {build}")
            .run()?;
        cmd!(shell, "strip -o {programs}/cubecl-cuda {build}/release/cubecl-cuda").quiet().run()?;
    }
    Ok(programs)
}
