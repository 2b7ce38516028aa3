//! Prints each row's time beside its peers', all from this one run.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde::Serialize;
use sokko::Space;
use sokko_bench::{
    Bar, ROWS, SURVEYS, Survey, best_cpu, copy, survey::Member, timing::median_micros, waits,
};

const PEERS: [&str; 4] = ["kokkos", "cub", "cuda-graph", "cubecl"];
const COLUMNS: [&str; 7] = ["kokkos", "cub", "cuda-graph", "cubecl", "best-cpu", "limit", "floor"];

/// Times sokko on the GPU and the CPU, or only on the space that SOKKO_SPACE names
#[derive(Parser)]
struct Options {
    /// Runs only the rows whose id contains one of these comma-separated texts, or with a last `$` ends so
    #[arg(default_value = "")]
    filter: String,
    /// Also writes the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Where the peer programs are
    #[arg(long, value_name = "FOLDER")]
    peers: PathBuf,
    /// sokko's source, for the rows that time a build
    #[arg(long, value_name = "FOLDER")]
    checkout: Option<PathBuf>,
    #[arg(long, hide = true)]
    first_sort: bool,
}

impl Options {
    fn wants(&self, id: &str) -> bool {
        self.filter.split(',').any(|part| format!("{id}$").contains(part))
    }

    fn members_of(&self, &Survey { id, members, .. }: &Survey) -> Vec<Member> {
        members().into_iter().filter(|(own, _)| self.wants(id) || self.wants(own)).collect()
    }
}

#[derive(Clone, Serialize)]
struct Measured {
    id: String,
    space: String,
    micros: f64,
    peers: BTreeMap<&'static str, f64>,
    bar: Bar,
    machine: String,
    peer_version: Option<String>,
}

/// A space, and the peers that run on its kind.
struct Bench<'a> {
    space: &'a Space,
    kind: String,
    machine: String,
    options: &'a Options,
    versions: BTreeMap<&'static str, String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.first_sort {
        println!("{}", waits::first_sort()?.as_micros());
        return Ok(());
    }
    ensure!(
        ROWS.iter().any(|row| options.wants(row.id))
            || waits::BUILDS.iter().chain(&waits::FIRST_SORTS).any(|(id, _)| options.wants(id))
            || SURVEYS.iter().any(|survey| !options.members_of(survey).is_empty()),
        "no row's id contains {:?}",
        options.filter
    );
    let best = Space::best()?;
    let cpu = (best.is_gpu() && env::var_os("SOKKO_SPACE").is_none()).then(Space::threads);

    let mut results = Vec::new();
    for space in [best].into_iter().chain(cpu) {
        results.extend(Bench::new(&space, &options)?.measure()?);
    }
    let Some(file) = &options.json else { return Ok(()) };
    let lines = results.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    fs::write(file, format!("[\n{}\n]\n", lines.join(",\n")))
        .with_context(|| format!("writing {}", file.display()))
}

fn processor() -> Option<String> {
    let facts = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = facts.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

impl<'a> Bench<'a> {
    fn new(space: &'a Space, options: &'a Options) -> Result<Self> {
        let kind = space.to_string().split(':').next().unwrap_or_default().to_owned();
        let machine = match processor().filter(|_| !space.is_gpu()) {
            Some(model) => format!("{} of {model}", space.description()),
            None => space.description(),
        };
        let versions = BTreeMap::from([("best-cpu", best_cpu::VERSION.to_owned())]);
        let mut bench = Self { space, kind, machine, options, versions };
        for peer in PEERS {
            let version = ask(&bench.program(peer), &["version"])?.pop();
            bench.versions.extend(version.map(|version| (peer, version)));
        }
        Ok(bench)
    }

    fn program(&self, peer: &str) -> PathBuf {
        self.options.peers.join(format!("{peer}-{}", self.kind))
    }

    fn row(&self, id: &str, micros: f64, bar: Bar) -> Measured {
        let (space, machine) = (self.kind.clone(), self.machine.clone());
        let peer_version = self.versions.get(bar.0).cloned();
        Measured {
            id: id.into(),
            space,
            micros,
            peers: BTreeMap::new(),
            bar,
            machine,
            peer_version,
        }
    }

    fn measure(mut self) -> Result<Vec<Measured>> {
        let (space, options, mut results) = (self.space, self.options, Vec::new());
        let bytes_per_micro = copy(space).map_err(anyhow::Error::from).and_then(|mut copy| {
            Ok(copy.bytes().unwrap_or(0) as f64 / median_micros(&mut *copy)?)
        })?;
        self.machine += &format!(", copying at {:.0} GB/s", bytes_per_micro / 1e3);
        println!("\n{space}: {}", self.machine);
        let times = String::from_iter(COLUMNS.map(|name| format!("{:>14}", format!("{name} us"))));
        println!("{:<28}{:>14}{times}{:>10}  bar", "id", "sokko us", "speed-up");

        for row in ROWS.iter().filter(|row| options.wants(row.id)) {
            let Some(bar) = row.bar(space) else { continue };
            let mut workload = (row.workload)(space)?;
            let mut measured =
                self.row(row.id, median_micros(&mut *workload).context(row.id)?, bar);
            let peers = &mut measured.peers;
            peers.extend(workload.bytes().map(|bytes| ("floor", bytes as f64 / bytes_per_micro)));
            let checksum = workload.checksum()?;
            drop(workload);
            space.release_memory()?;

            for peer in PEERS {
                let micros = time_peer(&self.program(peer), &[(row.id, checksum)])?.pop();
                peers.extend(micros.map(|micros| (peer, micros)));
            }
            if bar.0 == "best-cpu" {
                peers.extend(best_cpu::time(row.id).transpose()?.map(|micros| (bar.0, micros)));
            }
            print_row(&measured);
            results.push(measured);
        }
        for survey @ &Survey { id, peer, .. } in &SURVEYS {
            if peer == "cub" && !space.is_gpu() {
                continue;
            }
            let mut members = self.survey(peer, options.members_of(survey))?;
            if options.wants(id) {
                let ratio = |member: &Measured| member.speed_up().unwrap_or(0.0);
                let worst =
                    members.iter().min_by(|left, right| ratio(left).total_cmp(&ratio(right)));
                members.push(Measured {
                    id: id.into(),
                    ..worst.context("a survey has members")?.clone()
                });
            }
            members.iter().for_each(print_row);
            results.extend(members);
        }
        let waits = match &options.checkout {
            _ if space.is_gpu() => {
                self.waits(waits::FIRST_SORTS, || waits::first_sorts("--first-sort"))
            }
            Some(checkout) => self.waits(waits::BUILDS, || waits::builds(checkout)),
            None => Ok(Vec::new()),
        };
        results.extend(waits?.into_iter().inspect(print_row));
        Ok(results)
    }

    fn waits(
        &self,
        limits: waits::Limits,
        time: impl Fn() -> Result<[Duration; 2]>,
    ) -> Result<Vec<Measured>> {
        if !limits.iter().any(|(id, _)| self.options.wants(id)) {
            return Ok(Vec::new());
        }
        let rows = limits.into_iter().zip(time()?).map(|((id, limit), taken)| Measured {
            peers: BTreeMap::from([("limit", limit.as_micros() as f64)]),
            ..self.row(id, taken.as_micros() as f64, ("limit", 1.0))
        });
        Ok(rows.collect())
    }

    /// One process of the peer times them all.
    fn survey(&self, peer: &'static str, members: Vec<Member>) -> Result<Vec<Measured>> {
        let (mut results, mut checked) = (Vec::new(), Vec::new());
        for (id, build) in &members {
            let mut workload = build(self.space)?;
            let micros = median_micros(&mut *workload).with_context(|| id.clone())?;
            results.push(self.row(id, micros, (peer, 1.0)));
            checked.push((&id[..], workload.checksum()?));
        }
        self.space.release_memory()?;
        for (result, micros) in results.iter_mut().zip(time_peer(&self.program(peer), &checked)?) {
            result.peers.insert(peer, micros);
        }
        Ok(results)
    }
}

/// A peer's line for each id, or none.
fn ask(program: &Path, ids: &[&str]) -> Result<Vec<String>> {
    if ids.is_empty() || !program.exists() {
        return Ok(Vec::new());
    }
    // The binding that Kokkos asks for.
    let binding = [("OMP_PROC_BIND", "spread"), ("OMP_PLACES", "threads")];
    let output = Command::new(program).args(ids).envs(binding).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} {} failed: {errors}", program.display(), ids[0]);
    let printed = String::from_utf8(output.stdout)?;
    let notices = printed.lines().count().saturating_sub(ids.len());
    Ok(printed.lines().skip(notices).map(String::from).collect())
}

/// Gives a time for each id, or none. Each comes with the checksum that the peer must print.
fn time_peer(program: &Path, rows: &[(&str, Option<u64>)]) -> Result<Vec<f64>> {
    let lines = ask(program, &Vec::from_iter(rows.iter().map(|(id, _)| *id)))?;
    let times = lines.iter().zip(rows).map(|(line, (id, checksum))| {
        let (micros, theirs) = line.split_once(' ').unwrap_or((line, ""));
        ensure!(
            theirs.parse().ok() == *checksum,
            "{} has other results for {id}",
            program.display()
        );
        Ok(micros.parse()?)
    });
    times.collect()
}

impl Measured {
    fn speed_up(&self) -> Option<f64> {
        Some(self.peers.get(self.bar.0)? / self.micros)
    }
}

fn print_row(row: &Measured) {
    let &Measured { ref id, micros, ref peers, bar: (peer, bar), .. } = row;
    let time = |name| {
        peers.get(name).map_or(if name == peer { "absent" } else { "" }.to_owned(), |micros| {
            format!("{micros:.2}")
        })
    };
    let (speed_up, verdict) = match row.speed_up() {
        Some(ratio) => (format!("{ratio:.2}"), if ratio >= bar { "met" } else { "MISSED" }),
        None => (String::new(), "not judged"),
    };
    let times = String::from_iter(COLUMNS.map(|name| format!("{:>14}", time(name))));
    println!("{id:<28}{micros:>14.2}{times}{speed_up:>10}  {bar} x {peer}: {verdict}");
}
