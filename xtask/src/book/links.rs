//! Links, anchors, pictures and includes, none of which mdbook checks.

use std::{fs, sync::LazyLock};

use regex::{Captures, Regex};

use super::page::{FOLDER, Link, Page, Problem};
use crate::root;

/// A link whose text is one name, such as [`View::zeros`](..).
static NAMING_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\[`(?:\w+::)*(\w+)!?`\]").unwrap());
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[^\\])(\{\{\s*#(\w+)\s+([^}]*?)\s*\}\})").unwrap());

pub fn problems(page: &Page, pages: &[Page]) -> Vec<Problem> {
    let links = page.links.iter().map(|link| (link.span.start, broken_link(page, link, pages)));
    let includes = DIRECTIVE.captures_iter(&page.text).map(|directive| {
        let start = directive.get(1).expect("it is not optional").start();
        (start, broken_include(page, start, &directive))
    });
    let broken = links.chain(includes).chain([(0, left_out(page, pages))]);
    broken.filter_map(|(start, why)| Some(page.problem(page.line_at(start), why?))).collect()
}

fn linked<'p>(page: &'p Page, path: &str, pages: &'p [Page]) -> Option<&'p Page> {
    if path.is_empty() {
        return Some(page);
    }
    let file = page.beside(path).canonicalize().ok()?;
    pages.iter().find(|other| root().join(&other.path) == file)
}

fn broken_link(page: &Page, link: &Link, pages: &[Page]) -> Option<String> {
    let target = &link.target;
    if target.contains("//") {
        return link.is_image.then(|| format!("{target} loads from the network; use a local file"));
    }
    let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
    let Ok(file) = page.beside(path).canonicalize() else {
        return Some(format!("the link to {target} leads nowhere; correct its path"));
    };
    if page.path.starts_with(FOLDER) && !file.starts_with(root().join(FOLDER)) {
        return Some(format!("{target} is not part of the site; include it in a page"));
    }

    let other = linked(page, path, pages)?;
    if !anchor.is_empty() && !other.has_anchor(anchor) {
        let anchors = Vec::from_iter(other.headings.iter().map(|heading| &heading.anchor));
        return Some(format!("{} has no anchor {anchor:?}; use one of {anchors:?}", other.path));
    }
    let name = NAMING_LINK.captures(&page.text[link.span.clone()])?.extract::<1>().1[0];
    let mut words = other.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    (!words.any(|word| word == name))
        .then(|| format!("{} does not speak of `{name}`; correct the name or the link", other.path))
}

/// mdbook builds only the pages that the summary lists.
fn left_out(page: &Page, pages: &[Page]) -> Option<String> {
    let summary = pages.iter().find(|page| page.name() == "SUMMARY")?;
    let is_listed =
        || summary.links.iter().any(|link| format!("{FOLDER}{}", link.target) == page.path);
    (page.path.starts_with(FOLDER) && page.path != summary.path && !is_listed())
        .then(|| "the site lacks this page; add it to SUMMARY.md".into())
}

fn broken_include(page: &Page, start: usize, directive: &Captures<'_>) -> Option<String> {
    let (kind, target) = (&directive[2], &directive[3]);
    let (path, anchor) = target.split_once(':').unwrap_or((target, ""));
    let Ok(text) = fs::read_to_string(page.beside(path)) else {
        return Some(format!("{path} cannot be included; correct its path"));
    };
    let is_rust = page.fence_at(start).is_some_and(|fence| fence.tag.starts_with("rust"));
    if kind != "include" || is_rust || text.contains("```") {
        return Some(format!("code from {path} escapes checking; write the snippet on the page"));
    }
    let marks = [format!("ANCHOR: {anchor}"), format!("ANCHOR_END: {anchor}")];
    let has = |mark: &String| text.lines().any(|line| line.trim_end().ends_with(mark));
    (!anchor.is_empty() && !marks.iter().all(has))
        .then(|| format!("{path} has no such part; mark it with `{}` and `{}`", marks[0], marks[1]))
}
