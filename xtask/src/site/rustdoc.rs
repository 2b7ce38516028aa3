//! Makes rustdoc part of the site, and links its items and the book's entries to each other.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use html_escape::encode_text;
use itertools::Itertools;
use regex::Regex;
use xshell::{Shell, cmd};

use crate::{
    book::{
        code::Library,
        entries::Entry,
        listing::{Item, name_of},
        page::Page,
    },
    cargo,
};

/// The folder in the site.
const API: &str = "api";

pub struct Rustdoc {
    folder: PathBuf,
    /// By signature: the item's file within the folder, and its anchor there.
    places: HashMap<String, (String, String)>,
}

impl Rustdoc {
    pub fn build(shell: &Shell, library: &Library, items: &[Item]) -> Result<Self> {
        let (folder, features) = (cargo::target_folder().join("doc"), &library.features);
        cmd!(shell, "cargo rustdoc --quiet --package sokko --lib {features} -- --deny warnings")
            .quiet()
            .run()?;
        let place = |item: &Item| {
            let place = place(&folder, item);
            Ok((
                item.signature.clone(),
                place.with_context(|| format!("rustdoc lacks {}", item.path))?,
            ))
        };
        Ok(Self { places: items.iter().map(place).collect::<Result<_>>()?, folder })
    }

    /// A block of signatures as HTML, in which each name is a link.
    pub fn linked(&self, page: &Page, signatures: &str) -> String {
        let top = "../".repeat(page.name().matches('/').count());
        let line = |signature: &str| {
            let (Some((file, anchor)), name) = (self.places.get(signature), name_of(signature))
            else {
                return encode_text(signature).into_owned();
            };
            let name = name.rsplit("::").next().unwrap_or_default();
            let member = signature.find(&format!("::{name}")).filter(|_| !anchor.is_empty());
            let start =
                member.map(|at| at + 2).or(signature.find(&format!(" {name}")).map(|at| at + 1));
            let (before, rest) = signature.split_at(start.unwrap_or(0));
            let [before, name, after] = [before, name, &rest[name.len()..]].map(encode_text);
            format!("{before}<a href=\"{top}{API}/{file}{anchor}\">{name}</a>{after}")
        };
        let lines = signatures
            .lines()
            .map(|signature| format!("<span class=\"entry\">{}</span>", line(signature)));
        format!(
            "<pre class=\"api\"><code class=\"language-rust\">{}</code></pre>",
            lines.format("\n")
        )
    }

    /// Copies it into the site. Each item's page there gets links to the book's pages on it.
    pub fn install(&self, shell: &Shell, site: &Path, entries: &[Entry<'_>]) -> Result<()> {
        let (folder, api) = (&self.folder, site.join(API));
        cmd!(shell, "cp -r {folder} {api}").quiet().run()?;
        shell
            .read_dir(&api)?
            .iter()
            .filter(|it| it.extension() == Some("json".as_ref()))
            .try_for_each(fs::remove_file)?;

        let mut links =
            BTreeMap::from([("sokko/index.html", vec![("index.html".into(), "Introduction")])]);
        for Entry { page, signature, span } in entries {
            let Some((file, _)) = self.places.get(*signature) else { continue };
            let heading = page.headings.iter().rfind(|heading| heading.start < span.start);
            let target = format!("{}.html#{}", page.name(), heading.map_or("", |it| &it.anchor));
            let title = page.text.lines().next().unwrap_or_default().trim_start_matches("# ");
            links.entry(file).or_default().push((target, title));
        }
        for (file, links) in links {
            let top = "../".repeat(1 + file.matches('/').count());
            let links = links.iter().unique_by(|(_, title)| title);
            let links = links.map(|(target, title)| {
                format!("<a href=\"{top}{target}\">{}</a>", encode_text(title))
            });
            let note = format!(
                "<p class=\"book\">In the book: {}</p><rustdoc-toolbar>",
                links.format(", ")
            );
            let html = shell.read_file(api.join(file))?.replacen("<rustdoc-toolbar>", &note, 1);
            shell.write_file(api.join(file), html)?;
        }
        Ok(())
    }
}

fn place(folder: &Path, item: &Item) -> Option<(String, String)> {
    let path = item.path.trim_start_matches("#[derive(").trim_matches(['#', '[', ']', ')', '!']);
    let mut names = path.split("::").collect_vec();
    let is_member = names.len() > 1 && names[names.len() - 2].starts_with(char::is_uppercase);
    let member = if is_member { names.pop() } else { None };
    let name = names.pop()?;
    let module = ["sokko"].into_iter().chain(names).join("/");

    let kinds: &[_] = match &item.signature {
        module_line if module_line.starts_with("pub mod") => {
            return Some((format!("{module}/{name}/index.html"), String::new()));
        }
        derive if derive.starts_with("#[derive") => &["derive"],
        call if call.ends_with("!()") => &["macro"],
        _ => &["struct", "enum", "trait", "type", "fn", "constant", "attr"],
    };
    let mut files = kinds.iter().map(|kind| format!("{module}/{kind}.{name}.html"));
    let file = files.find(|file| folder.join(file).exists())?;
    let Some(member) = member else { return Some((file, String::new())) };

    let html = fs::read_to_string(folder.join(&file)).ok()?;
    let anchor =
        Regex::new(&format!(r#"id="([a-z]+\.{member})""#)).ok()?.captures(&html)?[1].to_owned();
    Some((file, format!("#{anchor}")))
}
