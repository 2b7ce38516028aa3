//! The benchmark's results, as the book keeps them.

pub mod chart;
pub mod tables;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::root;

pub const FOLDER: &str = "book/src/results";

#[derive(Deserialize)]
pub struct Row {
    id: String,
    space: String,
    micros: f64,
    peers: BTreeMap<String, f64>,
    /// The peer by which the row is judged, and the speed-up that it is meant to reach.
    bar: (String, f64),
    machine: String,
    peer_version: Option<String>,
}

impl Row {
    fn peer_micros(&self) -> Option<f64> {
        self.peers.get(&self.bar.0).copied()
    }

    fn speed_up(&self) -> Option<f64> {
        Some(self.peer_micros()? / self.micros)
    }

    fn misses(&self) -> bool {
        self.speed_up().is_some_and(|speed_up| speed_up < self.bar.1)
    }

    /// One of the many cases of a row like `sort-worst`, such as `sort/u8/few/20`.
    fn is_member(&self) -> bool {
        self.id.contains('/')
    }

    fn group(&self) -> &'static str {
        match self.id.split(['-', '/']).next().unwrap_or_default() {
            "sort" if self.id.starts_with("sort/") => "all-sorts",
            "wide" if self.is_member() => "wide",
            "wait" => "waits",
            _ if self.is_member() => "all-algorithms",
            "rank" | "block" | "warp" => "collectives",
            "sort" | "segmented" | "histogram" | "select" | "algorithms" => "algorithms",
            _ => "patterns",
        }
    }
}

/// The rows of each file, by its stem.
pub struct Results(BTreeMap<String, Vec<Row>>);

impl Results {
    pub fn read() -> Result<Self> {
        let mut files = BTreeMap::new();
        for file in WalkDir::new(root().join(FOLDER)).min_depth(1) {
            let path = file?.into_path();
            let rows = serde_json::from_slice(&fs::read(&path)?)
                .with_context(|| format!("{} is not the benchmark's JSON", path.display()))?;
            files.insert(path.file_stem().unwrap_or_default().to_string_lossy().into(), rows);
        }
        Ok(Self(files))
    }

    fn file(&self, file: &str) -> Result<&[Row]> {
        Ok(self.0.get(file).with_context(|| format!("{FOLDER} has no {file}.json"))?)
    }

    pub fn rows(&self, file: &str, space: &str, group: &str) -> Result<Vec<&Row>> {
        let rows = self.file(file)?.iter().filter(|row| row.space == space && row.group() == group);
        let rows = Vec::from_iter(rows);
        ensure!(!rows.is_empty(), "{file}.json has no {group} on {space}");
        Ok(rows)
    }

    /// Each file, space and group that has rows.
    pub fn tables(&self) -> BTreeSet<[&str; 3]> {
        let rows = self.0.iter().flat_map(|(file, rows)| rows.iter().map(move |row| (file, row)));
        rows.map(|(file, row)| [file, &row.space[..], row.group()]).collect()
    }
}
