//! Steps in as `RUSTC` or `RUSTDOC`, where their caller cannot be told what to pass.

use std::{
    env,
    ffi::OsString,
    process::{self, Command},
};

use anyhow::Result;

/// Holds rustc's options for a snippet, a line each. skeptic would pick edition 2021, and link
/// every crate that it finds.
pub const LINKING: &str = "SOKKO_XTASK_LINKING";
/// rustdoc's JSON is unstable. Set for all of cargo, the switch for that would rebuild dependencies.
pub const WANTS_JSON: &str = "SOKKO_XTASK_JSON";

/// Does not return if this process was started in place of a compiler.
pub fn act_as_one_if_asked() -> Result<()> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let mut compiler;
    if env::var_os(WANTS_JSON).is_some() {
        compiler = Command::new("rustdoc");
        compiler.args(arguments).args(["-Zunstable-options", "--output-format=json"]);
        compiler.env("RUSTC_BOOTSTRAP", "1");
    } else if let Some(linking) = env::var(LINKING).ok().filter(|_| arguments != ["run-snippet"]) {
        compiler = Command::new("rustc");
        match arguments.iter().position(|argument| argument == "-o") {
            Some(position) => compiler
                .arg(&arguments[0])
                .args(&arguments[position..])
                .args(linking.lines())
                .args(["-Dwarnings", "-Cstrip=symbols"]),
            None => compiler.args(arguments),
        };
    } else {
        return Ok(());
    }
    process::exit(compiler.status()?.code().unwrap_or(1))
}
