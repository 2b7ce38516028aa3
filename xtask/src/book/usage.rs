//! Finds the public items that no running snippet uses.
//!
//! A name in a snippet's text could be any type's `len`. So the snippets are checked against a build
//! of the library in which all is deprecated, and rustc's warnings say which item each use means.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::LazyLock,
};

use anyhow::Result;
use rayon::prelude::*;
use regex::Regex;
use xshell::{Shell, cmd};

use super::{
    code::Code,
    entries::Entry,
    listing::{Item, without_generics, without_modules},
    page::{Page, Problem},
    snippet,
};

static WARNING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"use of deprecated [a-z ]+`([^`]+)`").unwrap());
static IMPL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<impl ([\w:]+).*>::").unwrap());
static DECLARES_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"pub (unsafe )?(struct|enum|trait|type) ").unwrap());

pub fn problems(entries: &[Entry<'_>], pages: &[Page], code: &Code) -> Result<Vec<Problem>> {
    let programs =
        Vec::from_iter(pages.iter().map(|page| snippet::test_program(snippet::of(page))));
    let warnings = programs.par_iter().map(|program| warnings(program, code));
    let warnings = warnings.collect::<Result<Vec<_>>>()?.concat();
    let paths: BTreeSet<_> =
        WARNING.captures_iter(&warnings).map(|found| found.extract::<1>().1[0]).collect();
    let named: Vec<_> = paths
        .iter()
        .map(|path| without_generics(&IMPL.replace(path, "$1::")).replace("::::", "::"))
        .map(|path| without_modules(&path))
        .collect();

    // Items such as the two `ViewBase::fill` differ only in their generics, so each needs a path.
    let is_named = |item: &Item| {
        let name = without_modules(&item.path);
        let namesakes = code.items.iter().filter(|other| without_modules(&other.path) == name);
        named.iter().filter(|used| **used == name).count() >= namesakes.count()
    };
    let text = programs.concat();
    let is_used =
        |item: &&Item| spelling(item).map_or_else(|| is_named(item), |it| it.is_match(&text));
    let (mut used, mut unused): (Vec<_>, Vec<_>) = code.items.iter().partition(is_used);

    // To call a function is to use the types and traits of its signature, and theirs in turn.
    while !used.is_empty() {
        let seen: HashSet<_> = used.iter().flat_map(|item| words(&item.signature)).collect();
        (used, unused) = unused.into_iter().partition(|item| {
            DECLARES_TYPE.is_match(&item.signature)
                && words(&without_modules(&item.path)).all(|word| seen.contains(word))
        });
    }

    let lacks_example = |entry: &&Entry<'_>| {
        unused
            .iter()
            .any(|item| item.signature == entry.signature && item.deprecated_since.is_none())
    };
    let problem = |entry: &Entry<'_>| {
        entry.problem(format!("no running snippet uses this; write one:\n{}", entry.signature))
    };
    Ok(entries.iter().filter(lacks_example).map(problem).collect())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// rustc does not warn of macros from another crate, nor of the modules in a path.
fn spelling(item: &Item) -> Option<Regex> {
    let name = words(&item.path).last()?;
    let pattern = match &item.signature {
        derive if derive.starts_with("#[derive") => format!(r"#\[derive\([^)]*\b{name}\b"),
        attribute if attribute.ends_with(']') && attribute.starts_with("#[") => {
            format!(r"#\[{name}\]")
        }
        call if call.ends_with("!()") => format!(r"\b{name}!"),
        module if module.starts_with("pub mod ") => format!(r"\b{name}::"),
        _ => return None,
    };
    Some(Regex::new(&pattern).expect("a name is no pattern"))
}

fn warnings(program: &str, code: &Code) -> Result<String> {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(program);
    let (kept, linking) = (code.folder.join(format!("{hash:x}.warnings")), &code.all_deprecated);
    if let Ok(warnings) = fs::read_to_string(&kept) {
        return Ok(warnings);
    }
    let (shell, metadata) = (Shell::new()?, kept.with_extension("rmeta"));
    let rustc = cmd!(
        shell,
        "rustc - --test --emit=metadata={metadata} {linking...} --force-warn=deprecated --error-format=short"
    );
    // A snippet that does not compile is reported when it is run.
    let warnings = rustc.stdin(program).ignore_status().read_stderr()?;
    fs::write(kept, &warnings)?;
    Ok(warnings)
}
