//! Installs the GPU compilers, the linters and the browser's driver under target/tools. None of them needs a GPU.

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
    Ok(from_pypi(shell, "nvidia-cuda-nvrtc", "13.5")?.join("nvidia/cu13/lib"))
}

pub fn clang_format(shell: &Shell) -> Result<PathBuf> {
    Ok(from_pypi(shell, "clang-format", "23.1")?.join("clang_format/data/bin/clang-format"))
}

fn from_conda_forge(shell: &Shell, package: &str, version: &str) -> Result<PathBuf> {
    installed(&format!("{package}-{version}"), |folder| {
        cmd!(shell, "micromamba create --yes --quiet --prefix {folder} --channel conda-forge {package}={version}")
            .run()
            .with_context(|| format!("micromamba could not install {package} from conda-forge"))
    })
}

/// The folder for `ROCM_PATH`.
pub fn rocm(shell: &Shell) -> Result<PathBuf> {
    from_conda_forge(shell, "hip-runtime-amd", "6.3.3")
}

pub fn actionlint(shell: &Shell) -> Result<PathBuf> {
    Ok(from_conda_forge(shell, "actionlint", "1.7")?.join("bin/actionlint"))
}

/// The folder for `PYTHONPATH`, if Chromium is installed.
pub fn playwright(shell: &Shell) -> Result<PathBuf> {
    let asked = cmd!(shell, "chromium --version").quiet().ignore_stdout().run();
    asked.context("Chromium is not installed; on Debian, install chromium")?;
    from_pypi(shell, "playwright", "1")
}

/// The features that are built only where [`mpi`] succeeds.
pub const NEED_LIBCLANG: [&str; 2] = ["mpi", "nvtx"];

/// Succeeds if MPI is installed.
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
