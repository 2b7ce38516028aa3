//! Renders `book/` into the folder that it is given. Standard input has each page's text, as JSON.

use std::{collections::HashMap, env, io, path::PathBuf};

use anyhow::{Context, Result};
use mdbook_driver::MDBook;

fn main() -> Result<()> {
    let mut texts: HashMap<PathBuf, String> = serde_json::from_reader(io::stdin().lock())?;
    let mut book = MDBook::load("book")?;
    book.config.build.build_dir = env::args_os().nth(1).context("name a folder")?.into();
    book.book.for_each_chapter_mut(|chapter| {
        if let Some(text) = chapter.path.as_ref().and_then(|path| texts.remove(path)) {
            chapter.content = text;
        }
    });
    book.build()
}
