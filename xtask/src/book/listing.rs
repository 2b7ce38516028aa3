//! The public items, from rustdoc's JSON.

use std::{collections::HashSet, fs, path::Path, sync::LazyLock};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

static MODULES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:[a-z_][a-z_0-9]*::)+").unwrap());

pub struct Item {
    /// As the book writes it, without module paths.
    pub signature: String,
    /// Such as `algorithms::sort` or `ViewBase::fill`.
    pub path: String,
    pub deprecated_since: Option<String>,
    pub file: String,
    pub line: usize,
}

/// Trait impls are left to rustdoc.
pub fn read(json: &Path) -> Result<Vec<Item>> {
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .omit_auto_trait_impls(true)
        .include_function_parameter_names(true)
        .build()?;
    let documented: Value = serde_json::from_slice(&fs::read(json)?)?;

    let is_impl = |line: &str| line.starts_with("impl") || line.starts_with("unsafe impl");
    let trait_impls: HashSet<_> = api
        .items()
        .filter(|item| is_impl(&item.to_string()) && item.to_string().contains(" for "))
        .map(|item| item.id())
        .collect();
    let own =
        api.items().filter(|item| item.parent_id().is_none_or(|id| !trait_impls.contains(&id)));

    let items = own.filter_map(|item| {
        let line = item.to_string().replace("pub proc macro ", "").replace("#[repr(C)] ", "");
        let is_crate = line.starts_with("pub mod ") && !line.contains("::");
        if is_impl(&line) || is_crate || line.starts_with("pub use") || line.contains("::prelude::")
        {
            return None;
        }
        let Value::Object(details) = &documented["index"][item.id().0.to_string()] else {
            return None;
        };
        let (deprecation, span) = (&details["deprecation"], &details["span"]);
        Some(Item {
            signature: as_written(&line),
            path: name_of(&line.replace("sokko_macros::", "").replace("sokko::", "")),
            deprecated_since: deprecation
                .is_object()
                .then(|| deprecation["since"].as_str().unwrap_or_default().to_owned()),
            file: span["filename"].as_str().unwrap_or_default().to_owned(),
            line: span["begin"][0].as_u64().unwrap_or(1) as usize,
        })
    });
    Ok(items.collect())
}

fn as_written(line: &str) -> String {
    // rustdoc spells out the aliases that the constructors of views are written for.
    const ALIASES: [(&str, &str); 5] = [
        ("fn ViewBase<Owned, T, 1, InSpace>", "fn View<T, 1>"),
        ("fn ViewBase<Owned, T, R, InSpace>", "fn View<T, R>"),
        ("fn ViewBase<Owned, T, R, OnHost>", "fn HostView<T, R>"),
        ("fn ViewBase<Shared<'a>, T, R, OnHost>", "fn HostRef<'a, T, R>"),
        ("fn ViewBase<Unique<'a>, T, R, OnHost>", "fn HostMut<'a, T, R>"),
    ];
    let plain = without_modules(&line.replace("sokko::ops::", "OPS!")).replace("OPS!", "ops::");
    ALIASES.iter().fold(plain, |signature, (spelled, alias)| signature.replace(spelled, alias))
}

pub fn without_modules(path: &str) -> String {
    MODULES.replace_all(path, "").into_owned()
}

pub fn without_generics(text: &str) -> String {
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0 && letter != '>'
    };
    text.replace("->", "").chars().filter(is_outside).collect()
}

/// The path in a signature: `Type::method`, `name!` or `#[name]`.
pub fn name_of(signature: &str) -> String {
    const KEYWORDS: [&str; 9] =
        ["pub", "unsafe", "const", "fn", "struct", "enum", "trait", "type", "mod"];

    if signature.starts_with("#[") && signature.ends_with(']') {
        return signature.to_owned();
    }
    let plain = without_generics(signature);
    let mut words = plain.split_whitespace();
    let word = words.find(|word| !KEYWORDS.contains(word) && !word.starts_with("#["));
    word.and_then(|word| word.split('(').next())
        .unwrap_or_default()
        .trim_end_matches(':')
        .to_owned()
}
