//! The C++ that the snippets' kernels become.

use std::{collections::HashMap, sync::LazyLock};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use crate::book::{code::Library, needs_mpi, page::Page, snippet};

const END: &str = "}  // namespace sokko\n";

static LAUNCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\b(?:parallel_\w+|single)!\(\s*(?:"([^"]*)")?"#).unwrap());
static ENTRY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+)_0_kernel\(").unwrap());

/// By the snippet's name. The kernels that the library launches for it are left out.
pub fn of(pages: &[Page], library: &Library) -> Result<HashMap<String, String>> {
    let pages = pages.iter().filter(|page| library.has_mpi || !needs_mpi(page));
    let mut snippets = pages.flat_map(snippet::of).collect_vec();
    snippets.retain(|snippet| snippet.must_compile() && LAUNCH.is_match(&snippet.fence.code));

    let sources = snippets.par_iter().map(|snippet| {
        let environment = [("SOKKO_SPACE", "threads"), ("SOKKO_PRINT_SOURCE", "1")];
        let outcome = library.runner.run(&snippet.program(), &environment)?;
        ensure!(outcome.succeeded, "{} fails; run `cargo xtask verify`", snippet.name());

        // An entry point is named after the label, or without one after the pattern's header.
        let labels = LAUNCH.captures_iter(&snippet.fence.code).filter_map(|launch| launch.get(1));
        let labels = labels.map(|label| label.as_str().replace([' ', '-'], "_")).collect_vec();
        let is_own = |kernel: &&str| {
            ENTRY.captures(kernel).is_some_and(|entry| {
                labels.iter().any(|label| *label == entry[1])
                    || kernel.contains(&format!("#include \"{}.hpp\"", &entry[1]))
            })
        };
        let own = outcome.errors.split_inclusive(END).map(str::trim).filter(is_own);
        Ok((snippet.name(), own.unique().join("\n\n")))
    });
    sources.collect()
}
