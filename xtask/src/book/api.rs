//! The public items, and the lines of the book's `rust,api` blocks that must equal them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use regex::Regex;
use xshell::{Shell, cmd};

use super::page::{Page, Problem};
use crate::cargo;

/// One line for each public item, without its module paths. Trait impls are left to rustdoc.
pub fn listing(shell: &Shell, has_mpi: bool) -> Result<BTreeSet<String>> {
    // rustdoc's JSON is unstable, and the switch for that would spoil the main folder's builds.
    let folder = cargo::target_folder().join("api");
    let module_paths = Regex::new(r"\b(?:[a-z_][a-z_0-9]*::)+")?;
    let mut lines = BTreeSet::new();

    let features =
        format!("--features=complex,cudarc,half,ndarray,npy{}", if has_mpi { ",mpi" } else { "" });
    for (package, file, features) in
        [("sokko", "sokko.json", Some(features)), ("sokko-macros", "sokko_macros.json", None)]
    {
        cmd!(shell, "cargo rustdoc --quiet --package {package} {features...} --lib --target-dir {folder} -- -Z unstable-options --output-format json")
            .env("RUSTC_BOOTSTRAP", "1")
            .quiet()
            .run()?;
        let api = public_api::Builder::from_rustdoc_json(folder.join("doc").join(file))
            .omit_blanket_impls(true)
            .omit_auto_trait_impls(true)
            .include_function_parameter_names(true)
            .build()?;

        let is_impl = |line: &str| line.starts_with("impl") || line.starts_with("unsafe impl");
        let trait_impls: HashSet<_> = api
            .items()
            .filter(|item| is_impl(&item.to_string()) && item.to_string().contains(" for "))
            .map(|item| item.id())
            .collect();
        let own = api
            .items()
            .filter(|item| item.parent_id().is_none_or(|parent| !trait_impls.contains(&parent)))
            .map(ToString::to_string);
        let is_listed = |line: &String| {
            !(is_impl(line)
                || line.starts_with("pub use")
                || line.contains("sokko::prelude::")
                || line.starts_with("pub mod sokko") && !line.contains("::"))
        };
        for line in own.filter(is_listed) {
            let kept_module = line
                .replace("sokko::ops::", "OPS!")
                .replace("pub proc macro ", "")
                .replace("#[repr(C)] ", "");
            let plain = module_paths.replace_all(&kept_module, "").replace("OPS!", "ops::");
            lines.insert(with_aliases(&plain));
        }
    }
    Ok(lines)
}

/// rustdoc spells out the aliases that the constructors of views are written for.
fn with_aliases(signature: &str) -> String {
    const ALIASES: [(&str, &str); 5] = [
        ("fn ViewBase<Owned, T, 1, InSpace>", "fn View<T, 1>"),
        ("fn ViewBase<Owned, T, R, InSpace>", "fn View<T, R>"),
        ("fn ViewBase<Owned, T, R, OnHost>", "fn HostView<T, R>"),
        ("fn ViewBase<Shared<'a>, T, R, OnHost>", "fn HostRef<'a, T, R>"),
        ("fn ViewBase<Unique<'a>, T, R, OnHost>", "fn HostMut<'a, T, R>"),
    ];
    ALIASES
        .iter()
        .fold(signature.to_owned(), |signature, (spelled, alias)| signature.replace(spelled, alias))
}

/// The path in a signature: `Type::method`, `name!` or `#[name]`.
fn name_of(signature: &str) -> String {
    const KEYWORDS: [&str; 11] = [
        "#[non_exhaustive]",
        "#[repr(transparent)]",
        "pub",
        "unsafe",
        "const",
        "fn",
        "struct",
        "enum",
        "trait",
        "type",
        "mod",
    ];

    if signature.starts_with("#[") && signature.ends_with(']') {
        return signature.to_owned();
    }
    let mut depth = 0;
    let outside_generics = signature
        .replace("->", "")
        .chars()
        .filter(|&letter| {
            depth += i32::from(letter == '<') - i32::from(letter == '>');
            depth == 0 && letter != '>'
        })
        .collect::<String>();
    let word = outside_generics
        .split_whitespace()
        .find(|word| !KEYWORDS.contains(word))
        .unwrap_or_default();
    word.split('(').next().unwrap_or_default().trim_end_matches(':').to_owned()
}

pub fn compare(listing: &BTreeSet<String>, pages: &[Page]) -> Vec<Problem> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    listing.iter().for_each(|signature| {
        by_name.entry(name_of(signature)).or_default().push(signature.as_str())
    });
    let fences = || {
        pages.iter().flat_map(|page| {
            page.fences
                .iter()
                .filter(|fence| fence.tag == "rust,api")
                .map(move |fence| (page, fence))
        })
    };
    let written: HashSet<_> = fences().flat_map(|(_, fence)| fence.code.lines()).collect();

    let (mut problems, mut mended) = (Vec::new(), HashSet::new());
    for (page, fence) in fences() {
        let mut start = fence.span.start;
        for (number, line) in fence.code.lines().enumerate() {
            let (span, line_number, name) =
                (start..start + line.len() + 1, fence.line + 1 + number, name_of(line));
            start = span.end;
            if line.is_empty() || listing.contains(line) {
                continue;
            }
            problems.push(match by_name.get(&name) {
                Some(signatures) => {
                    let missing: String = signatures
                        .iter()
                        .filter(|real| !written.contains(**real) && mended.insert(**real))
                        .map(|real| format!("{real}\n"))
                        .collect();
                    let problem = page.problem(
                        line_number,
                        format!(
                            "the code has another signature for `{name}`:\n{}",
                            signatures.join("\n")
                        ),
                    );
                    Problem { fix: Some((span, missing)), ..problem }
                }
                None => page
                    .problem(line_number, format!("`{name}` is gone or private; remove its entry")),
            });
        }
    }

    let absent = listing.iter().filter(|signature| {
        !written.contains(signature.as_str()) && !mended.contains(signature.as_str())
    });
    problems.extend(absent.map(|signature| {
        let message = format!(
            "a public item has no entry; add this line to a `rust,api` block:\n{signature}"
        );
        Problem { page: "book/src/SUMMARY.md".into(), line: 1, message, fix: None }
    }));
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILL: &str = "pub fn View<T, R>::fill(&mut self, value: T) -> Result<()>";

    fn problems(entries: &str) -> Vec<Problem> {
        let listing = [FILL, "#[kernel]"].map(String::from).into();
        compare(
            &listing,
            &[Page::parse("page.md", format!("```rust,api\n#[kernel]\n{entries}```\n"))],
        )
    }

    #[test]
    fn equal_signatures_pass() {
        assert!(problems(&format!("{FILL}\n")).is_empty());
    }

    #[test]
    fn an_item_with_no_entry_is_found() {
        assert!(matches!(&problems("")[..], [only] if only.message.ends_with(FILL)));
    }

    #[test]
    fn a_signature_that_differs_is_found_and_mended() {
        let found = problems("pub fn View<T, R>::fill(&self)\n");
        assert!(
            matches!(&found[..], [only] if only.line == 3 && only.fix == Some((22..53, format!("{FILL}\n"))))
        );
    }

    #[test]
    fn an_entry_for_an_item_that_is_gone_is_found() {
        assert!(
            matches!(&problems(&format!("{FILL}\npub struct Old\n"))[..], [only] if only.message.contains("`Old` is gone"))
        );
    }
}
