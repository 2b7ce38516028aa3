//! Builds with cargo, and finds what it made.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

/// Debug builds check for overflow and release builds wrap, so kernels differ between them.
#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
}

pub struct Artifact {
    pub name: String,
    pub kind: String,
    pub path: PathBuf,
    is_dependency: bool,
}

pub fn target_folder() -> PathBuf {
    crate::root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The option with which a command lists its [`artifacts`].
pub const MESSAGES: &str = "--message-format=json-render-diagnostics";

pub fn build(shell: &Shell, profile: Profile, selection: &[&str]) -> Result<Vec<Artifact>> {
    let release = (profile == Profile::Release).then_some("--release");
    artifacts(cmd!(shell, "cargo build --quiet {release...} {selection...} {MESSAGES}"))
}

pub fn artifacts(cargo: Cmd<'_>) -> Result<Vec<Artifact>> {
    let messages = cargo.quiet().read()?;
    let artifact = |message: Value| {
        let path = message["executable"].as_str().or(message["filenames"][0].as_str())?.into();
        Some(Artifact {
            name: message["target"]["name"].as_str()?.into(),
            kind: message["target"]["kind"][0].as_str()?.into(),
            path,
            is_dependency: !message["package_id"].as_str()?.starts_with("path+"),
        })
    };
    Ok(messages.lines().filter_map(|line| artifact(serde_json::from_str(line).ok()?)).collect())
}

/// Among the workspace's own.
pub fn find<'a>(artifacts: &'a [Artifact], name: &str) -> Result<&'a Path> {
    artifacts
        .iter()
        .find(|artifact| artifact.name == name && !artifact.is_dependency)
        .map(|artifact| artifact.path.as_path())
        .with_context(|| format!("cargo did not build {name}"))
}

/// The tests that run on any space, with the examples and libraries that they need.
pub fn build_suite(shell: &Shell, profile: Profile) -> Result<Vec<Artifact>> {
    build(
        shell,
        profile,
        &[
            "--package",
            "sokko",
            "--lib",
            "--examples",
            "--test",
            "suite",
            "--test",
            "examples",
            "--test",
            "hip",
        ],
    )
}

/// The library with every feature, and what runs under `mpirun`.
pub fn build_with_mpi(shell: &Shell) -> Result<Vec<Artifact>> {
    let selection =
        "--package sokko --all-features --lib --test mpi --example heat --example heat_mpi";
    build(shell, Profile::Debug, &Vec::from_iter(selection.split(' ')))
}
