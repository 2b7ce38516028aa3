//! Holds the book to the code.

mod api;
mod page;
pub mod skeptic;
mod snippet;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use self::page::{Page, Problem};
use crate::{
    cargo::{self, Artifact, Profile},
    tools,
};

pub fn build(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo run --quiet --package sokko-site").quiet().run()?;
    println!("the site starts at target/site/index.html");
    Ok(())
}

fn needs_mpi(page: &Page) -> bool {
    page.path.ends_with("/mpi.md")
}

/// Checks the pages whose path contains `filter`.
pub fn verify(shell: &Shell, filter: &str, fix: bool) -> Result<()> {
    let (mut pages, has_mpi) = (Page::all()?, tools::mpi(shell).is_ok());
    if !has_mpi {
        println!("skipped  the page on MPI, which is not installed");
        pages.retain(|page| !needs_mpi(page));
    }
    let chosen: Vec<_> = pages.iter().filter(|page| page.path.contains(filter)).collect();
    ensure!(!chosen.is_empty(), "no page's path contains {filter:?}");

    let mut problems = api::compare(&api::listing(shell, has_mpi)?, &pages);
    problems.retain(|problem| problem.page.contains(filter));
    problems.extend(chosen.iter().flat_map(|page| page.unchecked_fences()));

    let (mut checked, builds) =
        (0, [|shell: &Shell| cargo::build_suite(shell, Profile::Debug), cargo::build_with_mpi]);
    for (build, with_mpi) in builds.into_iter().zip([false, true]) {
        let own = chosen.iter().filter(|page| needs_mpi(page) == with_mpi);
        let snippets: Vec<_> = own.flat_map(|page| snippet::of(page)).collect();
        if snippets.is_empty() {
            continue;
        }
        let runner = skeptic::Runner::new(&build(shell)?)?;
        let outcomes =
            snippets.par_iter().map(|snippet| Ok(snippet.judge(&runner.run(&snippet.program())?)));
        problems.extend(outcomes.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        checked += snippets.len();
    }

    if fix {
        pages.iter().try_for_each(|page| page.rewrite(&problems))?;
        problems.retain(|problem| problem.fix.is_none());
    }
    for Problem { page, line, message, fix } in &problems {
        eprintln!(
            "{page}:{line}: {message}{}\n",
            if fix.is_some() { "\n`cargo xtask verify --fix` rewrites it" } else { "" }
        );
    }
    ensure!(problems.is_empty(), "the book and the code disagree in {} place(s)", problems.len());
    println!("{checked} snippets on {} pages agree with the code", chosen.len());
    Ok(())
}

/// One test program with every snippet that runs and needs no MPI, for other spaces and other machines.
pub fn build_all_snippets(shell: &Shell, libraries: &[Artifact]) -> Result<PathBuf> {
    let pages = Page::all()?;
    let folder = shell.create_dir(cargo::target_folder().join("snippets"))?;
    let (source, program) = (folder.join("snippets.rs"), folder.join("snippets"));
    shell.write_file(
        &source,
        snippet::test_program(pages.iter().filter(|page| !needs_mpi(page)).flat_map(snippet::of)),
    )?;

    let linking = skeptic::linking(libraries)?;
    cmd!(shell, "rustc --test -C opt-level=2 -A warnings {linking...} {source} -o {program}")
        .quiet()
        .run()?;
    Ok(program)
}
