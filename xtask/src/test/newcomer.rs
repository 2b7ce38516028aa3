//! Follows the start chapter in a new crate outside the checkout.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{
    book::{page::Page, snippet},
    cargo, root,
};

/// Depends on sokko as `cargo package` makes it.
pub fn from_package(shell: &Shell) -> Result<usize> {
    let (folder, version) = (shell.create_temp_dir()?, env!("CARGO_PKG_VERSION"));
    let (folder, packed) = (folder.path(), cargo::target_folder().join("package"));
    cmd!(shell, "cargo package --quiet --no-verify --allow-dirty -p sokko -p sokko-macros")
        .quiet()
        .run()?;
    for package in ["sokko", "sokko-macros"] {
        cmd!(shell, "tar -xf {packed}/{package}-{version}.crate -C {folder}").quiet().run()?;
    }
    // A package asks the registry for the macros.
    let patch = format!("[patch.crates-io]\nsokko-macros.path = 'sokko-macros-{version}'\n");
    shell.write_file(folder.join(".cargo/config.toml"), patch)?;
    follow(folder, &format!("--path=../sokko-{version}"))
}

/// Depends on a git repository that holds the files as they are now.
pub fn from_git(shell: &Shell) -> Result<usize> {
    let (folder, files) = (shell.create_temp_dir()?, root());
    let repository = folder.path().join("sokko.git");
    cmd!(shell, "git init --quiet --bare {repository}").quiet().run()?;
    for step in ["add --all", "-c user.name=test -c user.email=test commit --quiet --message=test"]
    {
        let step = step.split(' ');
        cmd!(shell, "git --git-dir={repository} --work-tree={files} {step...}").quiet().run()?;
    }
    follow(folder.path(), &format!("--git=file://{}", repository.display()))
}

fn follow(folder: &Path, source: &str) -> Result<usize> {
    let shell = Shell::new()?;
    shell.change_dir(folder);
    cmd!(shell, "cargo new --quiet --vcs none first").quiet().run()?;
    shell.change_dir("first");
    // With the same versions in the same folder, most dependencies are built already.
    shell.copy_file(root().join("Cargo.lock"), ".")?;
    shell.set_var("CARGO_TARGET_DIR", cargo::target_folder());
    cmd!(shell, "cargo add --quiet sokko {source}").quiet().run()?;

    let pages = Page::all()?;
    let start =
        pages.iter().find(|page| page.name() == "guide/start").context("no start chapter")?;
    let run = |snippet: snippet::Snippet<'_>| {
        shell.write_file("src/main.rs", snippet.program())?;
        let printed = cmd!(shell, "cargo run --quiet").read()?;
        ensure!(printed == snippet.expected().trim_end(), "{} printed {printed}", snippet.name());
        Ok(1)
    };
    snippet::of(start).filter(snippet::Snippet::must_compile).map(run).sum()
}
