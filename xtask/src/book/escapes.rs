//! The ways in which a page could show code that nothing checks.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    page::{Fence, Page, Problem},
    snippet,
};

/// Any other tag could hide code from the checks, as `ignore`, `no_run` and `should_panic` do.
const OTHER_TAGS: [&str; 7] = ["rust,api", "output", "sh", "toml", "text", "cpp", "json"];

static SKIPS_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#!?\[\s*(cfg|cfg_attr|allow|expect|test)\b|\bexit\(").unwrap());
static LOOKS_LIKE_RUST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)\bfn main\(|^use sokko|\)\?;$").unwrap());

pub fn problems(page: &Page) -> Vec<Problem> {
    let fences = page.fences.iter().enumerate().filter_map(|(position, fence)| {
        Some(page.problem(fence.line, escape(fence, &page.fences[..position])?))
    });
    let html = page.html.iter().filter(|span| {
        let html = page.text[(*span).clone()].trim();
        !(html.starts_with("<!--") && html.find("-->") == Some(html.len() - 3))
    });
    let html = html.map(|span| {
        page.problem(page.line_at(span.start), "HTML escapes checking; write it in Markdown")
    });
    fences.chain(html).collect()
}

fn escape(fence: &Fence, before: &[Fence]) -> Option<String> {
    let tag = fence.tag.as_str();
    if snippet::TAGS.contains(&tag) {
        if tag == snippet::CONTINUED && !before.iter().any(|fence| fence.tag == snippet::RUNS) {
            return Some("this snippet continues none; tag it `rust`".into());
        }
        let skip = SKIPS_CODE.find(&fence.code)?.as_str();
        return Some(format!("`{skip}` lets code escape checking; take it out of the snippet"));
    }
    if !OTHER_TAGS.contains(&tag) {
        let tags = [&snippet::TAGS[..], &OTHER_TAGS].concat();
        return Some(format!("a block tagged {tag:?} escapes checking; use one of {tags:?}"));
    }
    if tag == "output" {
        let follows_snippet =
            before.last().is_some_and(|fence| snippet::TAGS.contains(&fence.tag.as_str()));
        return (!follows_snippet).then(|| "this output follows no snippet; tag it `text`".into());
    }
    LOOKS_LIKE_RUST
        .is_match(&fence.code)
        .then(|| format!("Rust in a block tagged {tag:?} escapes checking; tag it `rust`"))
}
