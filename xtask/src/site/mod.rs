//! Builds the site: the book as mdbook renders it, with what only a browser can show, and rustdoc.

mod kernels;
mod rustdoc;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use html_escape::encode_double_quoted_attribute as attribute;
use xshell::{Shell, cmd};

use self::rustdoc::Rustdoc;
use crate::{
    book::{
        code::{Code, Library},
        entries, generated,
        page::{Edit, FOLDER, Page},
        snippet::{self, Snippet},
    },
    cargo,
    figures::{Results, chart},
};

pub fn folder() -> PathBuf {
    cargo::target_folder().join("site")
}

pub fn build(shell: &Shell) -> Result<()> {
    let (mut pages, library, results) = (Page::all()?, Library::build(shell)?, Results::read()?);
    pages.retain(|page| page.path.starts_with(FOLDER));
    let code = Code::of(shell, &library)?;
    let rustdoc = Rustdoc::build(shell, &library, &code.items)?;
    let kernels = kernels::of(&pages, &library)?;

    let mut texts = BTreeMap::new();
    for page in &pages {
        let signatures = page.fences.iter().filter(|fence| fence.tag == entries::TAG);
        let mut edits =
            Vec::from_iter(signatures.map(|it| (it.whole.clone(), rustdoc.linked(page, &it.code))));
        for snippet in snippet::of(page) {
            edits.extend(dressed(&snippet, kernels.get(&snippet.name())));
        }
        for region in generated::regions(page) {
            if let ["table", file, space, group] = region.source[..] {
                let chart = chart::of(&results.rows(file, space, group)?);
                edits.extend(chart.map(|chart| (region.start..region.start, chart)));
            }
        }
        texts.insert(format!("{}.md", page.name()), page.edited(edits));
    }

    let site = folder();
    cmd!(shell, "cargo run --quiet --package sokko-site -- {site}")
        .stdin(serde_json::to_vec(&texts)?)
        .quiet()
        .run()?;
    rustdoc.install(shell, &site, &entries::of(&pages))?;
    println!("the site starts at {}", site.join("index.html").display());
    Ok(())
}

pub fn serve(shell: &Shell, port: u16) -> Result<()> {
    let (site, port) = (folder(), port.to_string());
    let server = cmd!(shell, "python3 -m http.server --bind 127.0.0.1 --directory {site} {port}");
    Ok(server.quiet().run()?)
}

/// Gives a snippet the rest of its program as hidden lines, and a foot that `sokko.js` fills.
fn dressed(snippet: &Snippet<'_>, kernels: Option<&String>) -> [Edit; 3] {
    let hide = |code: String| code.lines().map(|line| format!("# {line}\n")).collect();
    let [before, after] = snippet.surroundings().map(hide);
    let (code, end) = (&snippet.fence.span, snippet.output.unwrap_or(snippet.fence).whole.end);

    // In attributes, it all stays out of the search's index.
    let kernels =
        kernels.map(|source| attribute(source).replace('\n', "&#10;")).unwrap_or_default();
    let name = snippet.name();
    let foot =
        format!("\n\n<div class=\"foot\" data-name=\"{name}\" data-kernels=\"{kernels}\"></div>");
    [(code.start..code.start, before), (code.end..code.end, after), (end..end, foot)]
}
