//! A page of the book, as the parts of it that are checked.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

use crate::root;

pub const FOLDER: &str = "book/src/";

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub text: String,
    pub fences: Vec<Fence>,
    pub links: Vec<Link>,
    pub headings: Vec<Heading>,
    pub html: Vec<Range<usize>>,
}

pub struct Fence {
    pub tag: String,
    /// That of the opening backticks.
    pub line: usize,
    pub code: String,
    /// Where `code` stands in the page.
    pub span: Range<usize>,
    /// The same with the backticks.
    pub whole: Range<usize>,
}

pub struct Link {
    pub target: String,
    pub is_image: bool,
    pub span: Range<usize>,
}

pub struct Heading {
    pub anchor: String,
    pub start: usize,
}

/// Some of a page, and what should stand there.
pub type Edit = (Range<usize>, String);

pub struct Problem {
    pub file: String,
    pub line: usize,
    pub message: String,
    pub fix: Option<Edit>,
}

impl Page {
    /// The book's pages and the README.
    pub fn all() -> Result<Vec<Self>> {
        let files = WalkDir::new(root().join(FOLDER))
            .sort_by_file_name()
            .into_iter()
            .map(|entry| entry.map(|entry| entry.into_path()));
        let files = files.chain([Ok(root().join("README.md"))]).collect::<Result<Vec<_>, _>>()?;
        let pages = files.iter().filter(|file| file.extension().is_some_and(|kind| kind == "md"));
        pages
            .map(|file| {
                let path = file.strip_prefix(root())?.to_string_lossy();
                let text = fs::read_to_string(file).with_context(|| format!("reading {path}"))?;
                Ok(Self::parse(&path, &text))
            })
            .collect()
    }

    fn parse(path: &str, text: &str) -> Self {
        // An editor on Windows may have saved it.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut page = Self { path: path.to_owned(), text: text.clone(), ..Self::default() };
        let (mut fence, mut heading) = (None::<Fence>, None::<String>);

        for (event, span) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => fence = Some(page.open_fence(kind, span)),
                Event::End(TagEnd::CodeBlock) => page.fences.extend(fence.take()),
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::End(TagEnd::Heading(_)) => {
                    let anchor = page.new_anchor(&heading.take().unwrap_or_default());
                    page.headings.push(Heading { anchor, start: span.start });
                }
                Event::Text(words) | Event::Code(words) => {
                    if let Some(fence) = &mut fence {
                        fence.code.push_str(&words);
                        fence.span.end = span.end;
                    }
                    heading.iter_mut().for_each(|heading| heading.push_str(&words));
                }
                Event::Start(Tag::Link { dest_url, .. }) => {
                    page.links.push(Link { target: dest_url.to_string(), is_image: false, span });
                }
                Event::Start(Tag::Image { dest_url, .. }) => {
                    page.links.push(Link { target: dest_url.to_string(), is_image: true, span });
                }
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => page.html.push(span),
                _ => {}
            }
        }
        page
    }

    fn open_fence(&self, kind: CodeBlockKind<'_>, whole: Range<usize>) -> Fence {
        let tag = match kind {
            CodeBlockKind::Fenced(tag) => tag.into_string(),
            CodeBlockKind::Indented => String::new(),
        };
        let first_line = self.text[whole.start..].find('\n');
        let start = first_line.map_or(whole.end, |length| whole.start + length + 1);
        Fence {
            tag,
            line: self.line_at(whole.start),
            code: String::new(),
            span: start..start,
            whole,
        }
    }

    /// As mdbook makes it, with a number after one that is taken.
    fn new_anchor(&self, heading: &str) -> String {
        let words = heading.trim().to_lowercase().replace(char::is_whitespace, "-");
        let stem =
            words.replace(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter), "");
        let numbered = (1..).map(|number| format!("{stem}-{number}"));
        let mut anchors = [stem.clone()].into_iter().chain(numbered);
        anchors.find(|anchor| !self.has_anchor(anchor)).expect("the numbers do not end")
    }

    pub fn has_anchor(&self, anchor: &str) -> bool {
        self.headings.iter().any(|heading| heading.anchor == anchor)
    }

    /// Such as `guide/views`.
    pub fn name(&self) -> &str {
        self.path.trim_start_matches(FOLDER).trim_end_matches(".md")
    }

    /// The file that a relative path on this page means.
    pub fn beside(&self, path: &str) -> PathBuf {
        root().join(Path::new(&self.path).with_file_name(path))
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.text[..offset].matches('\n').count()
    }

    pub fn fence_at(&self, offset: usize) -> Option<&Fence> {
        self.fences.iter().find(|fence| fence.whole.contains(&offset))
    }

    pub fn problem(&self, line: usize, message: impl Into<String>) -> Problem {
        Problem { file: self.path.clone(), line, message: message.into(), fix: None }
    }

    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> String {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut copied) = (String::new(), 0);
        for (span, replacement) in edits {
            // An edit within another one is lost in it.
            if span.start >= copied {
                text.extend([&self.text[copied..span.start], &replacement]);
                copied = span.end;
            }
        }
        text + &self.text[copied..]
    }

    /// Applies the fixes that are meant for this page.
    pub fn rewrite(&self, problems: &[Problem]) -> Result<()> {
        let own = problems.iter().filter(|problem| problem.file == self.path);
        let text = self.edited(own.filter_map(|problem| problem.fix.clone()));
        if text != self.text {
            fs::write(root().join(&self.path), text)?;
        }
        Ok(())
    }
}
