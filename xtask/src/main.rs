//! `cargo xtask`: everything that is done to this repository beyond a plain build.

mod bench;
mod book;
mod bundle;
mod cargo;
mod test;
mod tools;

use std::path::{Path, PathBuf};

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
        /// Rewrites signatures and outputs, for review
        #[arg(long)]
        fix: bool,
    },
    /// Builds the site into target/site
    Book,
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

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

fn main() -> Result<()> {
    book::skeptic::act_as_rustc_if_asked()?;
    let shell = Shell::new()?;
    shell.change_dir(root());

    match Task::parse() {
        Task::Test { filter } => test::run(&shell, &filter),
        Task::Verify { page, fix } => book::verify(&shell, &page, fix),
        Task::Book => book::build(&shell),
        Task::Bench { filter, json } => bench::run(&shell, &filter, json.as_deref()),
        Task::Bundle => bundle::make(&shell),
        Task::RunSnippet => book::skeptic::run_from_stdin(),
    }
}
