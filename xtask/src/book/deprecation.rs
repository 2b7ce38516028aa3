//! Holds the book's notes of deprecation to the attributes, and the attributes to the notes.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    entries::Entry,
    listing::{Item, name_of},
    page::{Page, Problem},
};

/// Any paragraph that starts with the word counts, so that a misspelt note is not passed over.
static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mi)^[>*_ -]*deprecated\b(?: since ([^\s:*]+):\** `([^`]+)`)?").unwrap()
});

fn note(version: &str, name: &str) -> String {
    format!("> **Deprecated since {version}:** `{name}`.")
}

pub fn problems(page: &Page, entries: &[Entry<'_>], items: &[Item]) -> Vec<Problem> {
    let own = entries.iter().filter(|entry| entry.page.path == page.path);
    let attributes: Vec<_> = own
        .filter_map(|entry| {
            Some((entry, name_of(entry.signature), entry.item(items)?.deprecated_since.as_ref()?))
        })
        .collect();
    let notes: Vec<_> = NOTE
        .captures_iter(&page.text)
        .filter(|found| page.fence_at(found.get_match().start()).is_none())
        .map(|found| {
            let claim = found.get(1).zip(found.get(2));
            (page.line_at(found.get_match().start()), claim.map(|(a, b)| (a.as_str(), b.as_str())))
        })
        .collect();

    let untrue = notes.iter().filter_map(|&(line, claim)| {
        let Some((version, name)) = claim else {
            return Some(page.problem(line, format!("write this as: {}", note("VERSION", "NAME"))));
        };
        let message = match attributes.iter().find(|(_, deprecated, _)| deprecated == name) {
            Some((.., since)) if *since == version => return None,
            Some((.., since)) => format!("the code says `since = {since:?}`; make the two agree"),
            None => format!(
                "no entry `{name}` on this page is deprecated; remove the note, or give the item \
                 `#[deprecated(since = {version:?})]`"
            ),
        };
        Some(page.problem(line, message))
    });
    let is_noted =
        |name: &str| notes.iter().any(|(_, claim)| claim.is_some_and(|claim| claim.1 == name));
    let unnoted = attributes.iter().filter(|(_, name, _)| !is_noted(name));
    let unnoted = unnoted.map(|(entry, name, since)| {
        entry.problem(format!("the code deprecates this; add to the page:\n{}", note(since, name)))
    });
    untrue.chain(unnoted).collect()
}
