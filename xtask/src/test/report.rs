//! Counts what passed, failed and was skipped.

use std::{
    env,
    io::{self, Write},
    sync::{Mutex, MutexGuard},
    time::Instant,
};

use anyhow::{Result, bail};
use regex::Regex;
use xshell::Cmd;

pub struct Report<'a> {
    filter: &'a str,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: Vec<String>,
    skipped: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(filter: &'a str) -> Self {
        Self { filter, tally: Mutex::default() }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("counting does not panic")
    }

    pub fn wants(&self, name: &str) -> bool {
        name.contains(self.filter)
    }

    /// Runs a check, which gives the number of tests that it passed.
    pub fn check(&self, name: &str, check: impl FnOnce() -> Result<usize>) {
        if !self.wants(name) {
            return;
        }
        let start = Instant::now();
        match check() {
            Ok(tests) => {
                println!("ok       {name} ({tests} in {:.0} s)", start.elapsed().as_secs_f64());
                self.tally().passed += tests;
            }
            Err(error) => {
                println!("FAILED   {name}: {error:#}");
                self.tally().failed.push(name.to_owned());
            }
        }
    }

    /// Runs a check if what it needs can be had. In CI everything can.
    pub fn check_with<T>(
        &self,
        name: &str,
        need: impl FnOnce() -> Result<T>,
        check: impl FnOnce(T) -> Result<usize>,
    ) {
        match self.wants(name).then(need) {
            Some(Err(missing)) if env::var_os("CI").is_none() => {
                self.skip(name, &format!("{missing:#}"))
            }
            Some(needed) => self.check(name, || check(needed?)),
            None => {}
        }
    }

    pub fn skip(&self, name: &str, reason: &str) {
        if self.wants(name) {
            println!("skipped  {name}: {reason}");
            self.tally().skipped.push(name.to_owned());
        }
    }

    pub fn finish(self) -> Result<()> {
        let Tally { passed, failed, skipped } = &*self.tally();
        println!("\n{passed} passed, {} failed, {} skipped", failed.len(), skipped.len());
        match (&failed[..], passed + skipped.len()) {
            ([], 0) => bail!("no check's name contains {:?}", self.filter),
            ([], _) => Ok(()),
            (failed, _) => bail!("these failed: {}", failed.join("; ")),
        }
    }
}

/// Runs tests quietly unless they fail, and gives how many passed.
pub fn tests(command: Cmd<'_>) -> Result<usize> {
    let name = command.to_string();
    let output = command
        .env("INSTA_UPDATE", "no")
        .env("INSTA_WORKSPACE_ROOT", crate::root())
        .ignore_status()
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let passed = Regex::new(r"(?m)^test result: ok\. (\d+) passed")?
        .captures_iter(&printed)
        .filter_map(|found| found[1].parse::<usize>().ok())
        .sum();
    if !output.status.success() || passed == 0 {
        io::stdout().write_all(&[&output.stdout[..], &output.stderr].concat())?;
        bail!("`{name}` ended with {} after {passed} passed", output.status);
    }
    Ok(passed)
}
