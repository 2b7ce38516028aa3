//! The results as Markdown.

use anyhow::Result;
use itertools::Itertools;

use super::{Results, Row};

const HEADLINES: [(&str, &str); 12] = [
    ("triad", "Triad, at the memory's limit"),
    ("dot-small", "A small dot product"),
    ("stencil", "A 7-point stencil"),
    ("reduce-3d", "A 3-D sum"),
    ("transpose", "A transposing copy"),
    ("cg", "NAS CG as a graph"),
    ("md", "Molecular dynamics"),
    ("dual-sync", "A `DualView` sync"),
    ("rank-8", "A stable 8-bit `BlockRadixRank`"),
    ("sort-u32", "Sorting `u32`"),
    ("sort-u64", "Sorting `u64`"),
    ("sort-worst", "The worst of 120 sorts"),
];

fn table(head: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|---|{}\n", "--:|".repeat(head.len() - 1));
    line(head.iter().map(|cell| cell.as_ref().to_owned()).collect())
        + &rule
        + &rows.map(line).join("")
}

fn peer_name(row: &Row) -> &str {
    match row.bar.0.as_str() {
        "kokkos" => "Kokkos",
        "cub" => "CUB",
        "cuda-graph" => "CUDA",
        "best-cpu" => "Rust's best",
        "limit" => "Limit",
        other => other,
    }
}

/// At least three digits.
fn time(micros: f64) -> String {
    let decimals = (2.0 - micros.log10().floor()).max(0.0) as usize;
    format!("{micros:.decimals$}")
}

/// Rounded down, so that no miss looks like a hit.
pub fn ratio(speed_up: f64) -> String {
    format!("{:.2}", (speed_up * 100.0).floor() / 100.0)
}

fn marked(text: String, is_missed: bool) -> String {
    if is_missed { format!("**{text}**") } else { text }
}

/// The hardware and the peers' versions, then the rows.
pub fn of(rows: &[&Row]) -> String {
    let versions = rows.iter().filter_map(|row| row.peer_version.as_ref()).unique().join("; ");
    let table = if rows[0].is_member() { by_size(rows) } else { in_full(rows) };
    let peers = if versions.is_empty() { versions } else { format!(" Peers: {versions}.") };
    format!("{}.{peers}\n\n{table}{}", rows[0].machine, beside_cubecl(rows))
}

/// A second table, if CubeCL ran any of the rows. It sets no bar.
fn beside_cubecl(rows: &[&Row]) -> String {
    let cells = |row: &&Row| {
        let theirs = *row.peers.get("cubecl")?;
        let speed_up = marked(ratio(theirs / row.micros), theirs < row.micros);
        Some(vec![format!("`{}`", row.id), speed_up, time(row.micros), time(theirs)])
    };
    let mut lines = rows.iter().filter_map(cells).peekable();
    if lines.peek().is_none() {
        return String::new();
    }
    format!("\n{}", table(&["Row", "Speed-up", "sokko, µs", "CubeCL, µs"], lines))
}

fn in_full(rows: &[&Row]) -> String {
    let cells = |row: &&Row| {
        vec![
            format!("`{}`", row.id),
            marked(row.speed_up().map(ratio).unwrap_or_default(), row.misses()),
            format!("{}{}", if row.misses() { "**missed** " } else { "" }, row.bar.1),
            time(row.micros),
            format!("{} {}", peer_name(row), row.peer_micros().map_or("absent".into(), time)),
            row.peers.get("floor").copied().map(time).unwrap_or_default(),
        ]
    };
    table(&["Row", "Speed-up", "Bar", "sokko, µs", "Peer, µs", "Floor, µs"], rows.iter().map(cells))
}

/// A column for each size. A cell has the range of speed-ups over the cases that share it.
fn by_size(rows: &[&Row]) -> String {
    let place = |row: &Row| {
        let parts =
            row.id.trim_start_matches("sort/").trim_start_matches("wide/").split('/').collect_vec();
        (parts[0].to_owned(), parts[parts.len() - 1].to_owned())
    };
    let (names, logs): (Vec<_>, Vec<_>) = rows.iter().map(|row| place(row)).unzip();
    let logs = logs.into_iter().unique().collect_vec();

    let cell = |name: &String, log: &String| {
        let cases = || rows.iter().filter(|row| place(row) == (name.clone(), log.clone()));
        let ends = cases().filter_map(|row| row.speed_up()).minmax().into_option();
        let text = ends.into_iter().flat_map(<[f64; 2]>::from).map(ratio).dedup().join(" to ");
        marked(text, cases().any(|row| row.misses()))
    };
    let line = |name: String| {
        [format!("`{name}`")].into_iter().chain(logs.iter().map(|log| cell(&name, log))).collect()
    };
    let sizes = logs.iter().map(|log| format!("2{}", superscript(log)));
    table(
        &["Items".to_owned()].into_iter().chain(sizes).collect_vec(),
        names.into_iter().unique().map(line),
    )
}

fn superscript(digits: &str) -> String {
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
    digits.chars().filter_map(raised).collect()
}

pub fn headlines(results: &Results, file: &str) -> Result<String> {
    let rows = results.file(file)?;
    let cell = |id: &str, space: &str| {
        let row = rows.iter().find(|row| row.id == id && row.space == space)?;
        Some(format!("{} × {}", ratio(row.speed_up()?), peer_name(row)))
    };
    let lines = HEADLINES.into_iter().filter_map(|(id, work)| {
        Some(vec![work.to_owned(), cell(id, "cuda")?, cell(id, "threads").unwrap_or_default()])
    });
    let missed = rows.iter().filter(|row| !row.is_member()).map(Row::misses).collect_vec();
    let count = missed.iter().filter(|is_missed| **is_missed).count();
    let table = table(&["Work", "GPU", "CPU"], lines);
    Ok(format!("{table}\n{count} of the {} rows of that run miss their bar.\n", missed.len()))
}
