//! The lines of the book's `rust,api` blocks, which must equal the public items' signatures.

use std::{collections::HashSet, ops::Range};

use super::{
    listing::{Item, name_of},
    page::{Page, Problem},
};

pub const TAG: &str = "rust,api";

pub struct Entry<'p> {
    pub page: &'p Page,
    pub signature: &'p str,
    /// With the line's end.
    pub span: Range<usize>,
}

impl Entry<'_> {
    pub fn problem(&self, message: String) -> Problem {
        self.page.problem(self.page.line_at(self.span.start), message)
    }

    pub fn item<'i>(&self, items: &'i [Item]) -> Option<&'i Item> {
        items.iter().find(|item| item.signature == self.signature)
    }
}

pub fn of(pages: &[Page]) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for page in pages {
        for fence in page.fences.iter().filter(|fence| fence.tag == TAG) {
            let mut start = fence.span.start;
            for signature in fence.code.lines() {
                let span = start..start + signature.len() + 1;
                start = span.end;
                entries.extend((!signature.is_empty()).then_some(Entry { page, signature, span }));
            }
        }
    }
    entries
}

pub fn problems(entries: &[Entry<'_>], items: &[Item]) -> Vec<Problem> {
    let mut written: HashSet<_> = entries.iter().map(|entry| entry.signature).collect();
    let mut problems = Vec::new();

    for entry in entries.iter().filter(|entry| entry.item(items).is_none()) {
        let name = name_of(entry.signature);
        let signatures = items.iter().map(|item| item.signature.as_str());
        let namesakes = Vec::from_iter(signatures.filter(|real| name_of(real) == name));
        problems.push(if namesakes.is_empty() {
            entry.problem(format!("`{name}` is gone or private; remove its entry"))
        } else {
            let missing = namesakes.iter().filter(|real| written.insert(real));
            let fix = (entry.span.clone(), missing.map(|real| format!("{real}\n")).collect());
            let message = format!("the code has another signature:\n{}", namesakes.join("\n"));
            Problem { fix: Some(fix), ..entry.problem(message) }
        });
    }

    let absent = items.iter().filter(|item| !written.contains(item.signature.as_str()));
    problems.extend(absent.map(|Item { signature, file, line, .. }| Problem {
        file: file.clone(),
        line: *line,
        message: format!("this public item has no entry; add to a `{TAG}` block:\n{signature}"),
        fix: None,
    }));
    problems
}
