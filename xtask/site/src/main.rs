//! Renders `book/` into the folder that its `book.toml` names.

fn main() -> anyhow::Result<()> {
    mdbook_driver::MDBook::load("book")?.build()
}
