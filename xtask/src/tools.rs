//! Installs the GPU compilers and clang-format under target/tools. None of them needs a GPU.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::cargo::{self, Profile};

fn installed(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = cargo::target_folder().join("tools").join(name);
    let marker = folder.join(".complete");
    if !marker.exists() {
        install(&folder)?;
        std::fs::write(marker, "")?;
    }
    Ok(folder)
}

fn from_pypi(shell: &Shell, package: &str, version: &str) -> Result<PathBuf> {
    installed(&format!("{package}-{version}"), |folder| {
        let pip = cmd!(
            shell,
            "python3 -m pip install --quiet --upgrade --target {folder} {package}=={version}.*"
        );
        pip.env("PIP_ROOT_USER_ACTION", "ignore")
            .run()
            .with_context(|| format!("python3 with pip could not install {package}"))
    })
}

/// The folder that holds libnvrtc.
pub fn nvrtc(shell: &Shell) -> Result<PathBuf> {
    Ok(from_pypi(shell, "nvidia-cuda-nvrtc", "13.0")?.join("nvidia/cu13/lib"))
}

pub fn clang_format(shell: &Shell) -> Result<PathBuf> {
    Ok(from_pypi(shell, "clang-format", "20.1")?.join("clang_format/data/bin/clang-format"))
}

/// The folder for `ROCM_PATH`.
pub fn rocm(shell: &Shell) -> Result<PathBuf> {
    installed("rocm-6.3.3", |folder| {
        cmd!(shell, "micromamba create --yes --quiet --prefix {folder} --channel conda-forge hip-runtime-amd=6.3.3")
            .run()
            .context("micromamba could not install hipRTC from conda-forge")
    })
}

/// Succeeds if MPI is installed. The features `mpi` and `nvtx` are then built, which also takes libclang.
pub fn mpi(shell: &Shell) -> Result<()> {
    let asked = cmd!(shell, "mpicc --version").quiet().ignore_stdout().run();
    asked.context("MPI is not installed; on Debian, install libopenmpi-dev and libclang-dev")
}

/// A folder in which the stand-in has the names of ROCm's libraries.
pub fn stand_in(shell: &Shell) -> Result<PathBuf> {
    cmd!(shell, "c++ --version")
        .quiet()
        .ignore_stdout()
        .run()
        .context("the stand-in needs a C++ compiler")?;
    let built = cargo::build(shell, Profile::Debug, &["--package", "sokko-stand-in"])?;
    let folder = cargo::target_folder().join("tools/stand-in");
    shell.remove_path(&folder)?;
    shell.create_dir(&folder)?;
    for name in ["libamdhip64.so", "libhiprtc.so", "libamd_comgr.so.2"] {
        shell.hard_link(cargo::find(&built, "sokko_stand_in")?, folder.join(name))?;
    }
    Ok(folder)
}
