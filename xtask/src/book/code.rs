//! What the book is held to: the library's build, and its public items.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;
use xshell::{Shell, cmd};

use super::{
    listing::{self, Item},
    skeptic::{self, Runner},
};
use crate::{
    cargo::{self, MESSAGES, Profile},
    compilers, tools,
};

pub struct Code {
    pub items: Vec<Item>,
    /// What rustc needs to check a program against a library in which every item is deprecated.
    pub all_deprecated: Vec<String>,
    /// For whatever lasts as long as this build.
    pub folder: PathBuf,
}

/// The library with every feature that this machine can build.
pub struct Library {
    pub runner: Runner,
    pub has_mpi: bool,
    /// The packages that users get.
    pub packages: Vec<String>,
    pub features: String,
}

impl Library {
    pub fn build(shell: &Shell) -> Result<Self> {
        let has_mpi = tools::mpi(shell).is_ok();
        let metadata = cmd!(shell, "cargo metadata --no-deps --format-version 1").quiet().read()?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let members = metadata["packages"].as_array().context("a workspace has packages")?;
        let published = || members.iter().filter(|package| package["publish"].is_null());

        let features = published().filter_map(|package| package["features"].as_object());
        let features = features.flat_map(|features| features.keys().cloned());
        let features =
            features.filter(|name| has_mpi || !tools::NEED_LIBCLANG.contains(&&name[..]));
        let features = format!("--features={}", Vec::from_iter(features).join(","));

        // With an example, the build is the one that the tests use, and has their dependencies.
        let selection = ["--package", "sokko", "--lib", "--example", "tour", &features];
        Ok(Self {
            runner: Runner::new(shell, &cargo::build(shell, Profile::Debug, &selection)?)?,
            packages: published().filter_map(|it| Some(it["name"].as_str()?.into())).collect(),
            has_mpi,
            features,
        })
    }
}

impl Code {
    pub fn of(shell: &Shell, library: &Library) -> Result<Self> {
        let folder = cargo::target_folder().join("api");
        let stamp = folder.join("stamp");
        let is_stale = shell.read_file(&stamp).ok().as_ref() != Some(&library.runner.stamp);
        if is_stale {
            shell.remove_path(&folder)?;
            shell.create_dir(&folder)?;
        }

        let mut items = Vec::<Item>::new();
        for package in &library.packages {
            let file = format!("{}.json", package.replace('-', "_"));
            if is_stale {
                let features = (package == "sokko").then_some(&library.features);
                cmd!(shell, "cargo rustdoc --quiet --package {package} {features...} --lib")
                    .env("RUSTDOC", env::current_exe()?)
                    .env(compilers::WANTS_JSON, "1")
                    .quiet()
                    .run()?;
                shell.copy_file(cargo::target_folder().join("doc").join(&file), &folder)?;
            }
            items.extend(listing::read(&folder.join(file))?);
        }
        // An item is listed once for each way to reach it.
        let items = items.into_iter().unique_by(|item| item.signature.clone()).collect();

        let features = &library.features;
        let check = cmd!(
            shell,
            "cargo rustc --quiet --package sokko --lib --profile check {features} {MESSAGES} -- --cfg all_deprecated --allow deprecated"
        );
        let all_deprecated = skeptic::linking(&cargo::artifacts(check)?);
        shell.write_file(stamp, &library.runner.stamp)?;
        Ok(Self { items, all_deprecated, folder })
    }
}
