//! A snippet, the program that it stands for, and what that must print.

use std::fmt::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::{
    page::{Fence, Page, Problem},
    skeptic::{Outcome, Runner},
};

pub const RUNS: &str = "rust";
/// Goes on from where the running snippet before it ends.
pub const CONTINUED: &str = "rust,continued";
pub const FAILS: &str = "rust,compile_fail";
pub const TAGS: [&str; 3] = [RUNS, CONTINUED, FAILS];

/// What stands around a snippet that has no `main`.
const FRAME: [&str; 2] = [
    "#[allow(unused_imports)]\nuse sokko::prelude::*;\n\
     fn main() -> Result<(), Box<dyn std::error::Error>> {\n\
     #[allow(unused_variables)]\nlet space = Space::best()?;\n",
    "Ok(())\n}\n",
];

pub struct Snippet<'a> {
    pub page: &'a Page,
    pub fence: &'a Fence,
    pub output: Option<&'a Fence>,
    /// From one, on its page.
    number: usize,
    /// The code that it continues, and what that prints.
    earlier: [String; 2],
    pub is_continued: bool,
}

pub fn of(page: &Page) -> impl Iterator<Item = Snippet<'_>> {
    let mut snippets = Vec::<Snippet<'_>>::new();
    for (position, fence) in page.fences.iter().enumerate() {
        if !TAGS.contains(&fence.tag.as_str()) {
            continue;
        }
        let number = snippets.len() + 1;
        let before = snippets.iter_mut().rfind(|it| fence.tag == CONTINUED && it.must_compile());
        let earlier = before.map(|before| {
            before.is_continued = true;
            [before.earlier[0].clone() + &before.code(), before.expected()]
        });
        let output = page.fences.get(position + 1).filter(|next| next.tag == "output");
        let earlier = earlier.unwrap_or_default();
        snippets.push(Snippet { page, fence, output, number, earlier, is_continued: false });
    }
    snippets.into_iter()
}

impl Snippet<'_> {
    /// Such as `guide/views/2`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.page.name(), self.number)
    }

    fn code(&self) -> String {
        let unhidden = |line: &str| line.strip_prefix("# ").unwrap_or(line).to_owned() + "\n";
        self.fence.code.lines().map(unhidden).collect()
    }

    /// What its program has before and after it.
    pub fn surroundings(&self) -> [String; 2] {
        if self.fence.code.contains("fn main(") {
            return Default::default();
        }
        [FRAME[0].to_owned() + &self.earlier[0], FRAME[1].to_owned()]
    }

    pub fn program(&self) -> String {
        self.surroundings().join(&self.code())
    }

    pub fn must_compile(&self) -> bool {
        self.fence.tag != FAILS
    }

    fn shown(&self) -> &str {
        self.output.map_or("", |output| &output.code)
    }

    pub fn expected(&self) -> String {
        self.earlier[1].clone() + self.shown()
    }

    /// `printed_before` is what the snippet that it continues printed.
    fn judge(&self, outcome: &Outcome, printed_before: &str) -> Option<Problem> {
        let Outcome { succeeded, printed, errors } = outcome;
        let (expected, problem) = (self.shown(), |why| self.page.problem(self.fence.line, why));
        if !self.must_compile() {
            let is_shown =
                !expected.trim().is_empty() && expected.lines().all(|it| errors.contains(it));
            return (!is_shown || !errors.contains("error: aborting due to")).then(|| {
                problem(format!(
                    "this snippet must fail to compile with the error shown under it; correct one \
                     of the two. rustc said:\n{errors}"
                ))
            });
        }
        if !succeeded {
            return Some(problem(format!(
                "this snippet does not compile or fails; mend it, and try it with \
                 `cargo xtask example {}`:\n{errors}",
                self.name()
            )));
        }
        let own = printed.strip_prefix(printed_before).unwrap_or(printed);
        if own == expected {
            return None;
        }
        let end = self.fence.whole.end;
        let fix = match self.output {
            Some(output) => (output.span.clone(), own.to_owned()),
            None => (end..end, format!("\n\n```output\n{own}```")),
        };
        let message = format!("the `output` block under this snippet must hold:\n{own}");
        Some(Problem { fix: Some(fix), ..problem(message) })
    }
}

pub fn problems(snippets: &[Snippet<'_>], runner: &Runner) -> Result<Vec<Problem>> {
    let outcomes = snippets.par_iter().map(|snippet| runner.run(&snippet.program(), &[]));
    let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
    let mut last_printed = "";
    let problems = snippets.iter().zip(&outcomes).filter_map(|(snippet, outcome)| {
        let printed_before = if snippet.fence.tag == CONTINUED { last_printed } else { "" };
        if snippet.must_compile() {
            last_printed = &outcome.printed;
        }
        snippet.judge(outcome, printed_before)
    });
    Ok(problems.collect())
}

/// The source of a test program in which each snippet runs in a process of its own.
pub fn test_program<'a>(snippets: impl Iterator<Item = Snippet<'a>>) -> String {
    let mut source = include_str!("../../snippet_harness.rs").to_owned();
    for snippet in snippets.filter(|snippet| snippet.must_compile() && !snippet.is_continued) {
        let name = snippet.name().replace(|letter: char| !letter.is_alphanumeric(), "_");
        let (program, expected) = (snippet.program(), snippet.expected());
        writeln!(source, "mod {name} {{\n{program}\n#[test]\nfn runs() {{ crate::check(\"{name}::runs\", main, {expected:?}) }}\n}}").unwrap();
    }
    source
}
