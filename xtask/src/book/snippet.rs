//! A snippet, the program that it stands for, and what that must print.

use std::fmt::Write;

use super::{
    page::{Fence, Page, Problem},
    skeptic::Outcome,
};

pub struct Snippet<'a> {
    page: &'a Page,
    fence: &'a Fence,
    output: Option<&'a Fence>,
}

pub fn of(page: &Page) -> impl Iterator<Item = Snippet<'_>> {
    let snippets = page
        .fences
        .iter()
        .enumerate()
        .filter(|(_, fence)| matches!(fence.tag.as_str(), "rust" | "rust,compile_fail"));
    snippets.map(move |(position, fence)| Snippet {
        page,
        fence,
        output: page.fences.get(position + 1).filter(|next| next.tag == "output"),
    })
}

impl Snippet<'_> {
    /// A snippet with no `main` is the body of one that has the prelude and a space.
    pub fn program(&self) -> String {
        let shown = |line: &str| line.strip_prefix("# ").unwrap_or(line).to_owned() + "\n";
        let code: String = self.fence.code.lines().map(shown).collect();
        if code.contains("fn main(") {
            return code;
        }
        let head = "#[allow(unused_imports)]\nuse sokko::prelude::*;\nfn main() -> Result<(), Box<dyn std::error::Error>> {";
        format!(
            "{head}\n#[allow(unused_variables)]\nlet space = Space::best()?;\n{code}Ok(())\n}}\n"
        )
    }

    fn must_compile(&self) -> bool {
        self.fence.tag == "rust"
    }

    fn expected(&self) -> &str {
        self.output.map_or("", |output| &output.code)
    }

    pub fn judge(&self, outcome: &Outcome) -> Option<Problem> {
        let Outcome { succeeded, printed, errors } = outcome;
        let message = if !self.must_compile() {
            let is_shown = !self.expected().is_empty()
                && self.expected().lines().all(|line| errors.contains(line));
            if is_shown && errors.contains("error: aborting due to") {
                return None;
            }
            format!(
                "this snippet must fail to compile with the error shown under it, but rustc said:\n{errors}"
            )
        } else if !succeeded {
            format!("this snippet does not compile or fails:\n{errors}")
        } else if printed == self.expected() {
            return None;
        } else {
            let problem = self.page.problem(
                self.fence.line,
                format!("the `output` block under this snippet must hold:\n{printed}"),
            );
            return Some(Problem {
                fix: self.output.map(|output| (output.span.clone(), printed.clone())),
                ..problem
            });
        };
        Some(self.page.problem(self.fence.line, message))
    }
}

/// The source of a test program in which each snippet runs in a process of its own.
pub fn test_program<'a>(snippets: impl Iterator<Item = Snippet<'a>>) -> String {
    let mut source = include_str!("../../snippet_harness.rs").to_owned();
    for snippet in snippets.filter(Snippet::must_compile) {
        let page = snippet
            .page
            .path
            .trim_start_matches("book/src/")
            .replace(|letter: char| !letter.is_alphanumeric(), "_");
        let (name, program, expected) =
            (format!("{page}_{}", snippet.fence.line), snippet.program(), snippet.expected());
        writeln!(source, "mod {name} {{\n{program}\n#[test]\nfn runs() {{ crate::check(\"{name}::runs\", main, {expected:?}) }}\n}}").unwrap();
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(
        tag: &str,
        shown: &str,
        succeeded: bool,
        printed: &str,
        errors: &str,
    ) -> Option<Problem> {
        let page = Page::parse(
            "page.md",
            format!("text\n\n```{tag}\ncode\n```\n\n```output\n{shown}```\n"),
        );
        of(&page).next().unwrap().judge(&Outcome {
            succeeded,
            printed: printed.into(),
            errors: errors.into(),
        })
    }

    #[test]
    fn a_snippet_must_succeed_and_print_what_is_shown() {
        assert!(judged("rust", "1\n", true, "1\n", "").is_none());
        assert_eq!(judged("rust", "1\n", false, "1\n", "panic").unwrap().line, 3);
        assert_eq!(
            judged("rust", "1\n", true, "2\n", "").unwrap().fix,
            Some((34..36, "2\n".into()))
        );
    }

    #[test]
    fn a_compile_error_must_be_the_one_shown() {
        let failing = |shown, errors| judged("rust,compile_fail", shown, false, "", errors);
        assert!(failing("E0502\n", "error[E0502]\nerror: aborting due to 1").is_none());
        assert!(failing("E0502\n", "error[E0425]\nerror: aborting due to 1").is_some());
        assert!(failing("E0502\n", "panicked with E0502").is_some());
        assert!(failing("", "error: aborting due to 1").is_some());
    }
}
