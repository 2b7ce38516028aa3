//! Holds the book to the code.

pub mod code;
mod deprecation;
pub mod entries;
mod escapes;
pub mod generated;
mod links;
pub mod listing;
pub mod page;
pub mod skeptic;
pub mod snippet;
mod usage;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

use self::{
    code::{Code, Library},
    page::{Page, Problem},
};
use crate::{
    cargo::{self, Artifact},
    figures::Results,
};

pub fn needs_mpi(page: &Page) -> bool {
    page.name() == "reference/mpi"
}

/// Checks the pages whose path contains `filter`.
pub fn verify(shell: &Shell, filter: &str, fix: bool) -> Result<()> {
    let pages = Page::all()?;
    let mut chosen = Vec::from_iter(pages.iter().filter(|page| page.path.contains(filter)));
    ensure!(!chosen.is_empty(), "no page's path contains {filter:?}");

    let library = Library::build(shell)?;
    let (code, results) = (Code::of(shell, &library)?, Results::read()?);
    let mut entries = entries::of(&pages);
    if !library.has_mpi {
        println!("skipped  the page on MPI, which is not installed");
        chosen.retain(|page| !needs_mpi(page));
        entries.retain(|entry| !needs_mpi(entry.page));
    }

    let mut problems = entries::problems(&entries, &code.items);
    problems.extend(generated::unshown(&pages, &results));
    problems.retain(|problem| problem.file.contains(filter));
    entries.retain(|entry| entry.page.path.contains(filter));
    if !entries.is_empty() {
        problems.extend(usage::problems(&entries, &pages, &code)?);
    }
    for page in &chosen {
        problems.extend(escapes::problems(page));
        problems.extend(links::problems(page, &pages));
        problems.extend(deprecation::problems(page, &entries, &code.items));
        problems.extend(generated::problems(page, &pages, &results));
    }
    let snippets = Vec::from_iter(chosen.iter().flat_map(|page| snippet::of(page)));
    problems.extend(snippet::problems(&snippets, &library.runner)?);

    if fix {
        pages.iter().try_for_each(|page| page.rewrite(&problems))?;
        for Problem { file, line, .. } in problems.extract_if(.., |problem| problem.fix.is_some()) {
            println!("{file}:{line}: rewritten");
        }
    }
    problems.sort_by_key(|problem| (problem.file.clone(), problem.line));
    for Problem { file, line, message, fix } in &problems {
        let remedy = if fix.is_some() { "\n`cargo xtask verify --fix` rewrites it" } else { "" };
        eprintln!("{file}:{line}: {}{remedy}\n", message.trim_end());
    }
    ensure!(problems.is_empty(), "the book and the code disagree in {} place(s)", problems.len());
    println!("{} snippets on {} page(s) agree with the code", snippets.len(), chosen.len());
    Ok(())
}

/// Runs the snippet of this name, or the only one whose name contains it.
pub fn example(shell: &Shell, name: &str, space: Option<&str>) -> Result<()> {
    let pages = Page::all()?;
    let mut found = Vec::from_iter(pages.iter().flat_map(snippet::of));
    let is_exact = found.iter().any(|snippet| snippet.name() == name);
    found.retain(|it| if is_exact { it.name() == name } else { it.name().contains(name) });

    let [snippet] = &found[..] else {
        ensure!(!found.is_empty(), "no snippet is called {name:?}; give no name to list them");
        for snippet in &found {
            println!("{:<32}{}:{}", snippet.name(), snippet.page.path, snippet.fence.line);
        }
        ensure!(name.is_empty(), "{name:?} fits several snippets; name one of these");
        return Ok(());
    };
    let environment = space.map(|space| ("SOKKO_SPACE", space));
    let outcome = Library::build(shell)?.runner.run(&snippet.program(), environment.as_slice())?;
    print!("{}", outcome.printed);
    eprint!("{}", outcome.errors);
    match (outcome.succeeded, snippet.must_compile()) {
        (true, _) => Ok(()),
        (false, true) => bail!("{} failed", snippet.name()),
        (false, false) => bail!("{} does not compile, as its page says", snippet.name()),
    }
}

/// One test program with every snippet that runs and needs no MPI, for other spaces and other machines.
pub fn build_all_snippets(shell: &Shell, libraries: &[Artifact]) -> Result<PathBuf> {
    let pages = Page::all()?;
    let folder = shell.create_dir(cargo::target_folder().join("snippets"))?;
    let (source, program) = (folder.join("snippets.rs"), folder.join("snippets"));
    let pages = pages.iter().filter(|page| !needs_mpi(page));
    shell.write_file(&source, snippet::test_program(pages.flat_map(snippet::of)))?;

    let linking = skeptic::linking(libraries);
    cmd!(
        shell,
        "rustc --test -C opt-level=1 -C lto=off -A warnings {linking...} {source} -o {program}"
    )
    .quiet()
    .run()?;
    Ok(program)
}
