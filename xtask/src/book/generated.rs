//! The parts of pages that have their source elsewhere: the README's snippet, and all figures.

use std::{ops::Range, sync::LazyLock};

use anyhow::{Context, Result, bail};
use regex::Regex;

use super::{
    page::{Page, Problem},
    snippet,
};
use crate::figures::{self, Results};

static REGION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)^<!-- generated: ([^\n]*?) -->\n(?:(.*?)^<!-- end -->$)?").unwrap()
});

pub struct Region<'p> {
    pub source: Vec<&'p str>,
    pub start: usize,
    contents: Option<Range<usize>>,
}

pub fn regions(page: &Page) -> impl Iterator<Item = Region<'_>> {
    let regions = REGION.captures_iter(&page.text).map(|found| Region {
        source: found.get(1).map_or("", |source| source.as_str()).split(' ').collect(),
        start: found.get_match().start(),
        contents: found.get(2).map(|contents| contents.range()),
    });
    regions.filter(|region| page.fence_at(region.start).is_none())
}

fn generate(source: &[&str], pages: &[Page], results: &Results) -> Result<String> {
    match *source {
        ["snippet", name] => {
            let found = pages.iter().flat_map(snippet::of).find(|snippet| snippet.name() == name);
            let snippet = found.with_context(|| format!("no snippet is called {name}"))?;
            let last = snippet.output.unwrap_or(snippet.fence);
            Ok(snippet.page.text[snippet.fence.whole.start..last.whole.end].to_owned() + "\n")
        }
        ["headlines", file] => figures::tables::headlines(results, file),
        ["table", file, space, group] => {
            Ok(figures::tables::of(&results.rows(file, space, group)?))
        }
        _ => bail!("name `snippet NAME`, `table FILE SPACE GROUP` or `headlines FILE`"),
    }
}

pub fn problems(page: &Page, pages: &[Page], results: &Results) -> Vec<Problem> {
    let problems = regions(page).filter_map(|Region { source, start, contents }| {
        let problem = |message| page.problem(page.line_at(start), message);
        let Some(contents) = contents else {
            return Some(problem("this part does not end; add `<!-- end -->`".to_owned()));
        };
        match generate(&source, pages, results).map(|text| format!("\n{text}\n")) {
            Err(error) => Some(problem(format!("this part has no source: {error:#}"))),
            Ok(text) if text == page.text[contents.clone()] => None,
            Ok(text) => Some(Problem {
                fix: Some((contents, text)),
                ..problem(format!("this part differs from its source, `{}`", source.join(" ")))
            }),
        }
    });
    problems.collect()
}

/// A loss must not be left off the page.
pub fn unshown(pages: &[Page], results: &Results) -> Vec<Problem> {
    let shown = Vec::from_iter(pages.iter().flat_map(regions).map(|region| region.source));
    let tables =
        results.tables().into_iter().map(|[file, space, group]| ["table", file, space, group]);
    let problem = |source: [&str; 4]| Problem {
        file: format!("{}/{}.json", figures::FOLDER, source[1]),
        line: 1,
        message: format!("no page shows some rows; add `<!-- generated: {} -->`", source.join(" ")),
        fix: None,
    };
    tables.filter(|source| !shown.iter().any(|shown| shown == source)).map(problem).collect()
}
