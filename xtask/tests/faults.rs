//! Plants each fault that `verify` must find in a small project, and sees it caught.

use std::sync::LazyLock;

use xshell::{Shell, TempDir, cmd};

const MANIFEST: &str = "[package]\nname = 'sokko'\nversion = '0.1.0'\nedition = '2024'\n\n[workspace]\n\n\
    [lints.rust]\nunexpected_cfgs = 'allow'\n";

const LIBRARY: &str = r#"#![cfg_attr(all_deprecated, deprecated)]
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::Space;
}
pub struct Space;
impl Space {
    pub fn best() -> Result<Self, std::fmt::Error> { Ok(Self) }
    pub fn len(&self) -> usize { 1 }
}
"#;

const SOUND_PAGE: &str = "# Sound

```rust
let length = space.len();
println!(\"{length}\");
```

```output
1
```

```rust,continued
println!(\"{}\", length + 1);
```

```output
2
```

```rust,compile_fail
space.width();
```

```output
error[E0599]: no method named `width`
```

## Items

```rust,api
pub mod prelude
pub struct Space
pub fn Space::best() -> Result<Self, Error>
pub fn Space::len(&self) -> usize
```

[`Space::len`](sound.md#items)

```toml
{{#include ../../Cargo.toml}}
```

<!-- generated: table run cuda patterns -->

A GPU. Peers: Kokkos 4.

| Row | Speed-up | Bar | sokko, µs | Peer, µs | Floor, µs |
|---|--:|--:|--:|--:|--:|
| `triad` | **1.50** | **missed** 2 | 2.00 | Kokkos 3.00 |  |

<!-- end -->
";

const ROW: &str = r#""micros": 2, "peers": {"kokkos": 3}, "bar": ["kokkos", 2], "machine": "A GPU", "peer_version": "Kokkos 4""#;

struct Fault {
    name: &'static str,
    /// What is added to the library.
    code: &'static str,
    page: &'static str,
}

struct Project {
    shell: Shell,
    _folder: TempDir,
}

impl Project {
    fn with(faults: &[Fault]) -> Self {
        let shell = Shell::new().unwrap();
        let folder = shell.create_temp_dir().unwrap();
        shell.change_dir(folder.path());
        let write = |path: &str, text: &str| shell.write_file(path, text).unwrap();

        let (mut library, mut summary) = (LIBRARY.to_owned(), "[Sound](sound.md)\n".to_owned());
        for Fault { name, code, page } in faults {
            library += &format!("{code}\n");
            if *name != "a_page_that_the_summary_lacks" {
                summary += &format!("[{name}]({name}.md)\n");
            }
            write(&format!("book/src/{name}.md"), page);
        }
        write("Cargo.toml", MANIFEST);
        write("src/lib.rs", &library);
        write("examples/tour.rs", "fn main() {}");
        write("README.md", "");
        write("book/src/SUMMARY.md", &summary);
        write("book/src/sound.md", SOUND_PAGE);
        write(
            "book/src/results/run.json",
            &format!(r#"[{{"id": "triad", "space": "cuda", {ROW}}}]"#),
        );
        Self { shell, _folder: folder }
    }

    /// Whether the task succeeded, and all that it printed.
    fn xtask(&self, arguments: &str) -> (bool, String) {
        let (program, arguments) = (env!("CARGO_BIN_EXE_xtask"), arguments.split(' '));
        let task = cmd!(self.shell, "{program} {arguments...}").env_remove("CARGO_TARGET_DIR");
        let task = task.env("SOKKO_XTASK_ROOT", self.shell.current_dir());
        let output = task.ignore_status().output().unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.shell.read_file(path).unwrap();
        assert!(text.contains(old));
        self.shell.write_file(path, text.replace(old, new)).unwrap();
    }
}

fn assert_reports((has_passed, report): &(bool, String), place: &str, remedy: &str) {
    let problem = report.split_once(place).and_then(|(_, rest)| rest.split("\n\nbook/src/").next());
    assert!(!has_passed && problem.is_some_and(|problem| problem.contains(remedy)), "{report}");
}

/// One run finds them all, each on a page of its own.
static REPORT: LazyLock<(bool, String)> = LazyLock::new(|| Project::with(FAULTS).xtask("verify"));

macro_rules! faults {
    ($($name:ident: $page:literal $(with $code:literal)? => $line:literal, $remedy:literal;)*) => {
        const FAULTS: &[Fault] =
            &[$(Fault { name: stringify!($name), code: concat!($($code)?), page: $page }),*];
        $(
            #[test]
            fn $name() {
                let place = concat!("book/src/", stringify!($name), ".md:", $line, ": ");
                assert_reports(&REPORT, place, $remedy);
            }
        )*
    };
}

faults! {
    a_snippet_that_does_not_compile: "text\n\n```rust\nspace.width();\n```\n" => 3, "E0599";
    a_snippet_with_a_warning: "```rust\nlet unused = 1;\n```\n" => 1, "unused variable";
    a_snippet_that_panics: "```rust\nassert!(space.len() == 2);\n```\n" => 1, "assertion failed";
    a_snippet_with_other_output: "```rust\nprintln!(\"1\");\n```\n\n```output\n2\n```\n" => 1, "must hold:\n1";
    a_snippet_whose_output_is_not_shown: "```rust\nprintln!(\"1\");\n```\n" => 1, "--fix";
    a_continuation_with_other_output: "```rust\n```\n\n```rust,continued\nprintln!(\"1\");\n```\n" => 4, "must hold:\n1";
    a_continuation_of_nothing: "```rust,continued\n```\n" => 1, "tag it `rust`";
    an_error_that_only_code_generation_finds:
        "```rust\nfn f<const N: u8>() { const { assert!(N > 0) } }\nf::<0>();\n```\n" => 1, "E0080";
    a_crate_that_is_no_dependency: "```rust\nlet _ = libc::EINTR;\n```\n" => 1, "E0433";
    a_failure_for_another_reason: "```rust,compile_fail\nnothing();\n```\n\n```output\nE0502\n```\n" => 1, "must fail";
    a_failure_with_no_reason: "```rust,compile_fail\nnothing();\n```\n" => 1, "must fail";
    a_failure_that_is_a_panic:
        "```rust,compile_fail\nassert!(space.len() == 2, \"E0502\");\n```\n\n```output\nE0502\n```\n" => 1, "must fail";

    should_panic: "```rust,should_panic\nnothing();\n```\n" => 1, "use one of";
    no_run: "```rust,no_run\nnothing();\n```\n" => 1, "use one of";
    ignore: "```rust,ignore\nnothing();\n```\n" => 1, "use one of";
    a_bare_compile_fail: "```compile_fail\nnothing();\n```\n" => 1, "use one of";
    a_block_with_no_tag: "```\nnothing();\n```\n" => 1, "use one of";
    an_indented_block: "text\n\n    nothing();\n" => 3, "use one of";
    a_block_in_a_quote: "> ```rust\n> nothing();\n> ```\n" => 1, "E0425";
    a_block_in_html: "<pre>nothing();</pre>\n" => 1, "write it in Markdown";
    rust_that_is_called_text: "```text\nnothing()?;\n```\n" => 1, "tag it `rust`";
    code_that_is_configured_out: "```rust\n#[cfg(any())]\nnothing();\n```\n" => 1, "take it out";
    output_under_no_snippet: "```output\n1\n```\n" => 1, "tag it `text`";
    an_included_snippet: "```rust\n{{#include ../../examples/tour.rs}}\n```\n" => 2, "write the snippet on the page";

    an_entry_for_an_item_that_is_gone: "```rust,api\npub struct Gone\n```\n" => 2, "remove its entry";
    an_entry_for_a_private_item: "```rust,api\npub fn private()\n```\n" with "fn private() {}" => 2, "remove its entry";
    another_signature: "```rust,api\n\npub fn changed()\n```\n" with "pub fn changed(_a: u8) {}" => 3, "changed(_a: u8)";
    an_item_whose_name_only_another_type_uses: "```rust,api\npub struct Other\npub fn Other::len(&self)\n```\n"
        with "pub struct Other; impl Other { pub fn len(&self) {} }" => 3, "write one";
    an_item_that_only_a_failing_snippet_uses:
        "```rust,api\npub fn lone()\n```\n\n```rust,compile_fail\nsokko::lone(1);\n```\n\n```output\nE0061\n```\n"
        with "pub fn lone() {}" => 2, "write one";

    an_attribute_with_no_note: "```rust,api\npub fn quiet()\n```\n"
        with "#[deprecated(since = \"0.2.0\")] pub fn quiet() {}" => 2, "Deprecated since 0.2.0:** `quiet`";
    a_note_with_no_attribute: "> **Deprecated since 0.2.0:** `Space::len`.\n" => 1, "remove the note";
    a_note_with_another_version: "> **Deprecated since 0.3.0:** `old`.\n\n```rust,api\npub fn old()\n```\n"
        with "#[deprecated(since = \"0.2.0\")] pub fn old() {}" => 1, "since = \"0.2.0\"";
    a_note_in_other_words: "Deprecated: `Space::len`.\n" => 1, "write this as";

    a_link_to_no_page: "a\n[b](none.md)\n" => 2, "correct its path";
    a_link_to_no_anchor: "[a](sound.md#none)\n" => 1, "use one of [\"sound\", \"items\"]";
    a_link_to_no_anchor_on_its_page: "[a](#none)\n" => 1, "has no anchor";
    a_link_out_of_the_site: "[a](../../README.md)\n" => 1, "include it";
    a_link_that_names_no_item: "[`Space::height`](sound.md)\n" => 1, "correct the name";
    a_picture_that_is_missing: "![a](none.svg)\n" => 1, "correct its path";
    a_picture_from_the_network: "![a](https://example.org/a.svg)\n" => 1, "use a local file";
    an_include_of_no_file: "{{#include none.md}}\n" => 1, "correct its path";
    an_include_of_no_part: "```toml\n{{#include ../../Cargo.toml:none}}\n```\n" => 2, "ANCHOR: none";
    a_page_that_the_summary_lacks: "text\n" => 1, "add it to SUMMARY.md";
    a_generated_part_with_no_source: "<!-- generated: table none cuda patterns -->\n<!-- end -->\n" => 1, "no none.json";
}

#[test]
fn the_sound_page_has_no_problem_among_the_faults() {
    assert!(!REPORT.1.contains("book/src/sound.md:"), "{}", REPORT.1);
}

#[test]
fn a_sound_project_passes_and_runs_its_examples() {
    let page = "> **Deprecated since 0.2.0:** `old`. Use `Space`.\r\n\r\n```rust,api\r\npub fn old()\r\n```\r\n";
    let code = "#[deprecated(since = \"0.2.0\")] pub fn old() {}";
    let project = Project::with(&[Fault { name: "noted", code, page }]);

    let (has_passed, report) = project.xtask("verify");
    assert!(has_passed, "{report}");
    assert_eq!(project.xtask("example sound/2"), (true, "1\n2\n".into()));
    assert_reports(&project.xtask("example sound"), "sound/3", "name one of these");
}

#[test]
fn an_item_with_no_entry_and_a_row_on_no_page_are_named_at_their_source() {
    let project = Project::with(&[Fault { name: "empty", code: "pub fn secret() {}", page: "" }]);
    let row = format!(r#"[{{"id": "rank-8", "space": "cuda", {ROW}}}, "#);
    project.replace("book/src/results/run.json", "[{", &(row + "{"));

    let report = project.xtask("verify");
    assert_reports(&report, "src/lib.rs:11: ", "pub fn secret()");
    assert_reports(&report, "run.json:1: ", "table run cuda collectives");
    assert!(project.xtask("verify sound").0, "one page is checked alone");
}

#[test]
fn fix_rewrites_signatures_outputs_and_what_differs_from_its_source() {
    let project = Project::with(&[]);
    let readme = "<!-- generated: snippet sound/1 -->\n<!-- end -->\n\n<!-- generated: headlines run -->\n<!-- end -->\n";
    project.shell.write_file("README.md", readme).unwrap();
    assert!(project.xtask("verify --fix").0);
    let readme = project.shell.read_file("README.md").unwrap();

    project.replace("README.md", "let length =", "let length: usize =");
    project.replace("README.md", "1.50 × Kokkos", "2.50 × Kokkos");
    project.replace("book/src/sound.md", "len(&self) -> usize", "len()");
    project.replace("book/src/sound.md", "```output\n2\n", "```output\n3\n");
    project.replace("book/src/sound.md", "Kokkos 3.00", "Kokkos 9.00");
    let report = project.xtask("verify");
    assert_reports(&report, "README.md:1: ", "differs from its source, `snippet sound/1`");
    assert_reports(&report, "README.md:14: ", "differs from its source, `headlines run`");

    assert!(project.xtask("verify --fix").0);
    assert_eq!(project.shell.read_file("book/src/sound.md").unwrap(), SOUND_PAGE);
    assert_eq!(project.shell.read_file("README.md").unwrap(), readme);
}
