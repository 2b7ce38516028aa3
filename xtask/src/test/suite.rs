//! The programs that run on any space, and what tells them which.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Result, anyhow};
use xshell::{Shell, cmd};

use super::report::tests;
use crate::{
    book,
    cargo::{self, Profile},
};

/// The test programs of one profile.
#[derive(Clone)]
pub struct Suite {
    programs: Vec<PathBuf>,
    filter: &'static [&'static str],
    pub hip: PathBuf,
    pub probe: PathBuf,
}

pub type Variable = (&'static str, OsString);
pub type Environment = Vec<Variable>;

/// Which of the tests that are ignored by default also run.
#[derive(Clone, Copy)]
pub enum Extent {
    Quick,
    Large,
    Gpu,
}

impl Suite {
    fn build(profile: Profile) -> Result<Self> {
        let shell = &crate::shell()?;
        let built = cargo::build_suite(shell, profile)?;
        let find = |name| cargo::find(&built, name).map(Path::to_owned);
        let mut programs = vec![find("suite")?, find("examples")?];
        if profile == Profile::Release {
            programs.push(book::build_all_snippets(shell, &built)?);
        }
        Ok(Self { programs, filter: &[], hip: find("hip")?, probe: find("npb_ep")? })
    }

    /// Between them, the book's snippets use every public item.
    pub fn only_snippets(&self) -> Self {
        Self { programs: self.programs[2..].to_vec(), ..self.clone() }
    }

    /// The tests of the algorithms, which have the largest kernels, and all the others.
    pub fn halves(&self) -> [Self; 2] {
        let has_some = |program: &&PathBuf| {
            !program
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"examples"))
        };
        let programs = self.programs.iter().filter(has_some).cloned().collect();
        [
            Self { programs, filter: &["algorithms"], ..self.clone() },
            Self { filter: &["--skip", "algorithms"], ..self.clone() },
        ]
    }

    /// This one test needs a GPU to itself.
    pub fn exhaust_memory(&self, shell: &Shell, environment: Environment) -> Result<usize> {
        let suite = &self.programs[0];
        tests(cmd!(shell, "{suite} --ignored child_memory_runs_out").envs(environment))
    }

    pub fn run(&self, shell: &Shell, environment: &Environment, extent: Extent) -> Result<usize> {
        let choice: &[_] = match extent {
            Extent::Quick => &[],
            Extent::Large => &["--include-ignored", "--skip", "child_", "--skip", "gpu_"],
            Extent::Gpu => &["--include-ignored", "--skip", "child_"],
        };
        let filter = self.filter;
        self.programs
            .iter()
            .map(|program| {
                tests(cmd!(shell, "{program} {choice...} {filter...}").envs(environment.clone()))
            })
            .sum()
    }
}

pub fn on(space: &str) -> Environment {
    vec![("SOKKO_SPACE", space.into())]
}

pub fn library_path(folder: &Path) -> Variable {
    let present = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    (
        "LD_LIBRARY_PATH",
        env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&present)))
            .unwrap_or_default(),
    )
}

/// Each is built once, by the first thread that asks.
static DEBUG: LazyLock<Result<Suite>> = LazyLock::new(|| Suite::build(Profile::Debug));
static RELEASE: LazyLock<Result<Suite>> = LazyLock::new(|| Suite::build(Profile::Release));

pub fn debug() -> Result<&'static Suite> {
    DEBUG.as_ref().map_err(|error| anyhow!("{error:#}"))
}

pub fn release() -> Result<&'static Suite> {
    RELEASE.as_ref().map_err(|error| anyhow!("{error:#}"))
}
