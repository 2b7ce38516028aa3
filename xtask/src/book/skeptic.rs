//! Compiles and runs one program through skeptic.
//!
//! skeptic prints what a snippet prints, so each gets a process of its own.

use std::{env, io, path::PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{
    cargo::{self, Artifact},
    compilers,
};

/// The crates that a snippet may name.
const CRATES: [&str; 8] =
    ["sokko", "cudarc", "half", "mpi", "ndarray", "num_complex", "rayon", "tempfile"];

pub struct Outcome {
    pub succeeded: bool,
    pub printed: String,
    pub errors: String,
}

pub struct Runner {
    linking: Vec<String>,
    /// Changes with the library, so that no cache outlasts it.
    pub stamp: String,
}

/// What rustc needs to build a snippet against these libraries.
pub fn linking(artifacts: &[Artifact]) -> Vec<String> {
    let library = |name: &str| artifacts.iter().find(|it| it.name == name && it.kind == "lib");
    let needed =
        artifacts.iter().filter(|it| matches!(&it.kind[..], "lib" | "rlib" | "proc-macro"));
    let folders =
        needed.filter_map(|it| Some(format!("-Ldependency={}", it.path.parent()?.display())));

    let externs = CRATES.into_iter().filter_map(library);
    let externs = externs.map(|it| format!("--extern={}={}", it.name, it.path.display()));
    externs.chain(folders).chain(["--edition=2024".into()]).collect()
}

/// For each snippet skeptic surveys a package and its build, so it gets an empty one.
fn package() -> PathBuf {
    cargo::target_folder().join("skeptic")
}

impl Runner {
    pub fn new(shell: &Shell, libraries: &[Artifact]) -> Result<Self> {
        shell.write_file(package().join("Cargo.toml"), "package.name = 'empty'\n[workspace]\n")?;
        shell.write_file(package().join("src/lib.rs"), "")?;
        let library = cargo::find(libraries, "sokko")?.metadata()?;
        Ok(Self { linking: linking(libraries), stamp: format!("{:?}", library.modified()?) })
    }

    pub fn run(&self, program: &str, environment: &[(&str, &str)]) -> Result<Outcome> {
        let (shell, itself) = (Shell::new()?, env::current_exe()?);
        let output = cmd!(shell, "{itself} run-snippet")
            .env("RUSTC", &itself)
            .env(compilers::LINKING, self.linking.join("\n"))
            .envs(environment.iter().copied())
            .stdin(format!("{program}// {}\n", self.stamp))
            .ignore_status()
            .output()?;
        let [printed, errors] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome { succeeded: output.status.success(), printed, errors })
    }
}

pub fn run_from_stdin() -> Result<()> {
    // skeptic ends with a panic that holds the compiler's whole command line, and nothing of use.
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().filter(|it| !it.starts_with("Command failed"));
        message.into_iter().for_each(|message| eprintln!("{message}"));
    }));
    // It takes a build script's output folder, and goes up from there to the profile's.
    let [package, out] = [package(), package().join("debug/build/empty/out")];
    let program = io::read_to_string(io::stdin())?;
    skeptic::rt::run_test(
        &package.to_string_lossy(),
        &out.to_string_lossy(),
        "host-tuple",
        &program,
    );
    Ok(())
}
