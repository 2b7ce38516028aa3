//! `cargo xtask`: everything that is done to this repository beyond a plain build.

mod bench;
mod book;
mod bundle;
mod cargo;
mod compilers;
mod figures;
mod site;
mod test;
mod tools;

use std::{
    env,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the lints, every test on every space, and `verify`
    Test {
        /// Runs only the checks whose name contains this
        #[arg(default_value = "")]
        filter: String,
    },
    /// Checks that the book agrees with the code
    Verify {
        /// Checks only the pages whose path contains this
        #[arg(default_value = "")]
        page: String,
        /// Rewrites signatures, outputs and generated parts, for review
        #[arg(long)]
        fix: bool,
    },
    /// Runs one snippet of the book
    Example {
        /// Such as guide/views/2; with none, they are listed
        #[arg(default_value = "")]
        name: String,
        /// serial, threads, cuda[:N] or hip[:N]
        #[arg(long)]
        space: Option<String>,
    },
    /// Builds the site into target/site
    Book {
        /// Then serves it to this machine
        #[arg(long)]
        serve: bool,
        /// The port to serve it on
        #[arg(long, default_value_t = 3000, requires = "serve")]
        port: u16,
    },
    /// Times sokko beside Kokkos and CUB
    Bench {
        /// Runs only the rows whose id contains this
        #[arg(default_value = "")]
        filter: String,
        /// Also writes the results to this file
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Makes bundle/, which runs the tests, examples and benchmarks on a machine with no Rust
    Bundle,
    #[command(hide = true)]
    RunSnippet,
}

/// The repository, or the fixture that a test of the tasks names.
fn root() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let own = || concat!(env!("CARGO_MANIFEST_DIR"), "/..").into();
        let root = PathBuf::from(env::var_os("SOKKO_XTASK_ROOT").unwrap_or_else(own));
        root.canonicalize().expect("the repository exists")
    });
    &ROOT
}

fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    Ok(shell)
}

fn main() -> Result<()> {
    compilers::act_as_one_if_asked()?;
    let shell = shell()?;

    match Task::parse() {
        Task::Test { filter } => test::run(&filter),
        Task::Verify { page, fix } => book::verify(&shell, &page, fix),
        Task::Example { name, space } => book::example(&shell, &name, space.as_deref()),
        Task::Book { serve: false, .. } => site::build(&shell),
        Task::Book { port, .. } => site::build(&shell).and_then(|()| site::serve(&shell, port)),
        Task::Bench { filter, json } => bench::run(&shell, &filter, json.as_deref()),
        Task::Bundle => bundle::make(&shell),
        Task::RunSnippet => book::skeptic::run_from_stdin(),
    }
}
