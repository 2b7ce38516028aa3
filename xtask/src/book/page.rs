//! A page of the book, as a list of its fenced blocks.

use std::{fs, ops::Range};

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use walkdir::WalkDir;

use crate::root;

/// Any other tag could hide code from the checks, as `ignore` and `no_run` do.
const TAGS: [&str; 9] =
    ["rust", "rust,compile_fail", "rust,api", "output", "sh", "toml", "text", "cpp", "json"];

pub struct Page {
    /// From the repository's root.
    pub path: String,
    text: String,
    pub fences: Vec<Fence>,
}

pub struct Fence {
    pub tag: String,
    /// That of the opening backticks.
    pub line: usize,
    pub code: String,
    /// Where `code` stands in the page.
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Problem {
    pub page: String,
    pub line: usize,
    pub message: String,
    /// Some of the page, and what should stand there.
    pub fix: Option<(Range<usize>, String)>,
}

impl Page {
    /// The book's pages and the README.
    pub fn all() -> Result<Vec<Self>> {
        let files = WalkDir::new(root().join("book/src"))
            .sort_by_file_name()
            .into_iter()
            .map(|entry| entry.map(|entry| entry.into_path()));
        let files = files.chain([Ok(root().join("README.md"))]).collect::<Result<Vec<_>, _>>()?;
        let pages = files.iter().filter(|file| file.extension().is_some_and(|kind| kind == "md"));
        pages
            .map(|file| {
                Ok(Self::parse(
                    &file.strip_prefix(root())?.to_string_lossy(),
                    fs::read_to_string(file)?,
                ))
            })
            .collect()
    }

    pub fn parse(path: &str, text: String) -> Self {
        let (mut fences, mut open) = (Vec::new(), None);
        for (event, span) in Parser::new(&text).into_offset_iter() {
            match (event, &mut open) {
                (Event::Start(Tag::CodeBlock(kind)), _) => {
                    let tag = if let CodeBlockKind::Fenced(tag) = kind {
                        tag.into_string()
                    } else {
                        String::new()
                    };
                    let start = text[span.start..]
                        .find('\n')
                        .map_or(span.end, |length| span.start + length + 1);
                    open = Some(Fence {
                        tag,
                        line: 1 + text[..span.start].matches('\n').count(),
                        code: String::new(),
                        span: start..start,
                    });
                }
                (Event::Text(code), Some(fence)) => {
                    fence.code.push_str(&code);
                    fence.span.end = span.end;
                }
                (Event::End(TagEnd::CodeBlock), _) => fences.extend(open.take()),
                _ => {}
            }
        }
        Self { path: path.to_owned(), text, fences }
    }

    pub fn problem(&self, line: usize, message: String) -> Problem {
        Problem { page: self.path.clone(), line, message, fix: None }
    }

    pub fn unchecked_fences(&self) -> impl Iterator<Item = Problem> {
        self.fences.iter().enumerate().filter_map(|(position, fence)| {
            let follows_snippet = || {
                position.checked_sub(1).is_some_and(|before| {
                    matches!(self.fences[before].tag.as_str(), "rust" | "rust,compile_fail")
                })
            };
            let message = match fence.tag.as_str() {
                "output" if !follows_snippet() => {
                    "this output follows no snippet; tag it `text`".to_owned()
                }
                tag if !TAGS.contains(&tag) => {
                    format!("a block tagged {tag:?} escapes checking; use one of {TAGS:?}")
                }
                _ => return None,
            };
            Some(self.problem(fence.line, message))
        })
    }

    /// Applies the fixes that are meant for this page.
    pub fn rewrite(&self, problems: &[Problem]) -> Result<()> {
        let mut fixes: Vec<_> = problems
            .iter()
            .filter(|problem| problem.page == self.path)
            .filter_map(|problem| problem.fix.clone())
            .collect();
        fixes.sort_by_key(|(span, _)| span.start);
        let mut text = self.text.clone();
        fixes
            .into_iter()
            .rev()
            .for_each(|(span, replacement)| text.replace_range(span, &replacement));
        if text != self.text {
            fs::write(root().join(&self.path), text)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_would_escape_checking_are_found() {
        let text = "```\na\n```\n\n```rust,ignore\nb\n```\n\n```output\nc\n```\n\n    indented\n\n```rust\nd\n```\n\n```output\n```\n";
        let lines: Vec<_> = Page::parse("page.md", text.into())
            .unchecked_fences()
            .map(|problem| problem.line)
            .collect();
        assert_eq!(lines, [1, 5, 9, 13]);
    }
}
