//! Compiles and runs one program through skeptic.
//!
//! skeptic prints what a snippet prints, so each gets a process of its own. It would also pick
//! edition 2021 and link every crate that it finds, so this program steps in as its `RUSTC`.

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::{self, Command, Stdio},
};

use anyhow::{Context, Result};

use crate::{
    cargo::{self, Artifact},
    root,
};

/// The crates that a snippet may name.
const CRATES: [&str; 6] = ["sokko", "rayon", "half", "ndarray", "num_complex", "tempfile"];
/// Holds the options of [`linking`], a line each.
const LINKING: &str = "SOKKO_XTASK_LINKING";

pub struct Outcome {
    pub succeeded: bool,
    pub printed: String,
    pub errors: String,
}

pub struct Runner {
    linking: Vec<String>,
    /// Changes with the library, so that skeptic's cache of programs never outlasts it.
    stamp: String,
}

/// What rustc needs to build a snippet against these libraries.
pub fn linking(libraries: &[Artifact]) -> Result<Vec<String>> {
    let dependencies =
        cargo::find(libraries, "rayon")?.parent().context("a library is in a folder")?;
    let externs = CRATES
        .map(|name| Ok(format!("--extern={name}={}", cargo::find(libraries, name)?.display())));
    externs
        .into_iter()
        .chain(
            [format!("-Ldependency={}", dependencies.display()), "--edition=2024".into()].map(Ok),
        )
        .collect()
}

impl Runner {
    pub fn new(libraries: &[Artifact]) -> Result<Self> {
        Ok(Self {
            linking: linking(libraries)?,
            stamp: format!("{:?}", cargo::find(libraries, "sokko")?.metadata()?.modified()?),
        })
    }

    pub fn run(&self, program: &str) -> Result<Outcome> {
        let itself = env::current_exe()?;
        let mut command = Command::new(&itself);
        command.arg("run-snippet").env("RUSTC", &itself).env(LINKING, self.linking.join("\n"));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        writeln!(child.stdin.take().context("stdin is piped")?, "{program}// {}", self.stamp)?;

        let output = child.wait_with_output()?;
        let [printed, errors] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome { succeeded: output.status.success(), printed, errors })
    }
}

pub fn run_from_stdin() -> Result<()> {
    // skeptic takes a build script's output folder, and goes up from it to the profile's.
    let out = cargo::target_folder().join("debug/build/xtask/out");
    skeptic::rt::run_test(
        &root().to_string_lossy(),
        &out.to_string_lossy(),
        "host-tuple",
        &io::read_to_string(io::stdin())?,
    );
    Ok(())
}

/// Does not return if this process was started in place of rustc.
pub fn act_as_rustc_if_asked() -> Result<()> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let Some(linking) = env::var(LINKING).ok().filter(|_| arguments != ["run-snippet"]) else {
        return Ok(());
    };

    let mut rustc = Command::new("rustc");
    match arguments.iter().position(|argument| argument == "-o") {
        Some(position) => {
            let source = PathBuf::from(&arguments[0]);
            rustc
                .arg(source)
                .args(&arguments[position..])
                .args(linking.lines())
                .args(["-Dwarnings", "-Cstrip=symbols"])
        }
        None => rustc.args(arguments),
    };
    process::exit(rustc.status()?.code().unwrap_or(1))
}
