//! Prints each row's time beside its peers', all from this one run.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde::Serialize;
use sokko::Space;
use sokko_bench::{
    Bar, ROWS, SURVEYS, Survey, best_cpu, copy, survey::Member, timing::median_micros,
};

const PEERS: [&str; 3] = ["kokkos", "cub", "cuda-graph"];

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
}

impl Options {
    fn wants(&self, id: &str) -> bool {
        self.filter.split(',').any(|part| format!("{id}$").contains(part))
    }

    fn members_of(&self, (id, members): Survey) -> Vec<Member> {
        members().into_iter().filter(|(own, _)| self.wants(id) || self.wants(own)).collect()
    }
}

#[derive(Clone, Serialize)]
struct Measured {
    id: String,
    space: String,
    micros: f64,
    peers: BTreeMap<&'static str, f64>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(
        ROWS.iter().any(|row| options.wants(row.id))
            || SURVEYS.into_iter().any(|survey| !options.members_of(survey).is_empty()),
        "no row's id contains {:?}",
        options.filter
    );
    let best = Space::best()?;
    let cpu = (best.is_gpu() && env::var_os("SOKKO_SPACE").is_none()).then(Space::threads);

    let mut results = Vec::new();
    for space in [best].into_iter().chain(cpu) {
        measure(&space, &options, &mut results)?;
    }
    match &options.json {
        Some(file) => fs::write(file, serde_json::to_string_pretty(&results)? + "\n")
            .with_context(|| format!("writing {}", file.display())),
        None => Ok(()),
    }
}

fn measure(space: &Space, options: &Options, results: &mut Vec<Measured>) -> Result<()> {
    let kind = space.to_string().split(':').next().unwrap_or_default().to_owned();
    let bytes_per_micro = copy(space)
        .map_err(anyhow::Error::from)
        .and_then(|mut copy| Ok(copy.bytes().unwrap_or(0) as f64 / median_micros(&mut *copy)?))?;
    println!("\n{space}: {}, copying at {:.0} GB/s", space.description(), bytes_per_micro / 1e3);
    println!(
        "{:<28}{:>12}{:>12}{:>12}{:>15}{:>13}{:>12}{:>10}  bar",
        "id",
        "sokko us",
        "kokkos us",
        "cub us",
        "cuda-graph us",
        "best-cpu us",
        "floor us",
        "speed-up"
    );

    for row in ROWS.iter().filter(|row| options.wants(row.id)) {
        let Some(bar) = row.bar(space) else { continue };
        let mut workload = (row.workload)(space)?;
        let micros = median_micros(&mut *workload).context(row.id)?;
        let mut peers = BTreeMap::from_iter(
            workload.bytes().map(|bytes| ("floor", bytes as f64 / bytes_per_micro)),
        );
        let checksum = workload.checksum()?;
        drop(workload);
        space.release_memory()?;

        for peer in PEERS {
            peers.extend(
                time_peer(&options.peers.join(format!("{peer}-{kind}")), &[(row.id, checksum)])?
                    .first()
                    .map(|micros| (peer, *micros)),
            );
        }
        if bar.0 == "best-cpu" {
            peers.extend(best_cpu::time(row.id).transpose()?.map(|micros| (bar.0, micros)));
        }
        let measured = Measured { id: row.id.into(), space: kind.clone(), micros, peers };
        print_row(&measured, bar);
        results.push(measured);
    }
    for (id, members) in SURVEYS.into_iter().filter(|_| space.is_gpu()) {
        let members = survey(space, &kind, options.members_of((id, members)), &options.peers)?;
        members.iter().for_each(|member| print_row(member, ("cub", 1.0)));
        if !options.wants(id) {
            results.extend(members);
            continue;
        }
        let ratio =
            |member: &&Measured| member.peers.get("cub").map_or(0.0, |cub| cub / member.micros);
        let worst = members.iter().min_by(|left, right| ratio(left).total_cmp(&ratio(right)));
        let worst = Measured { id: id.into(), ..worst.context("a survey has members")?.clone() };
        print_row(&worst, ("cub", 1.0));
        results.extend(members.into_iter().chain([worst]));
    }
    Ok(())
}

/// One process of the peer times them all.
fn survey(space: &Space, kind: &str, members: Vec<Member>, peers: &Path) -> Result<Vec<Measured>> {
    let (mut results, mut checked) = (Vec::new(), Vec::new());
    for (id, build) in &members {
        let mut workload = build(space)?;
        let micros = median_micros(&mut *workload).with_context(|| id.clone())?;
        results.push(Measured {
            id: id.clone(),
            space: kind.into(),
            micros,
            peers: BTreeMap::new(),
        });
        checked.push((&id[..], workload.checksum()?));
    }
    space.release_memory()?;
    for (result, micros) in
        results.iter_mut().zip(time_peer(&peers.join(format!("cub-{kind}")), &checked)?)
    {
        result.peers.insert("cub", micros);
    }
    Ok(results)
}

/// Gives a time for each id, or none. Each comes with the checksum that the peer must print.
fn time_peer(program: &Path, rows: &[(&str, Option<u64>)]) -> Result<Vec<f64>> {
    if rows.is_empty() || !program.exists() {
        return Ok(Vec::new());
    }
    // The binding that Kokkos asks for.
    let output = Command::new(program)
        .args(rows.iter().map(|(id, _)| id))
        .envs([("OMP_PROC_BIND", "spread"), ("OMP_PLACES", "threads")])
        .output()?;
    ensure!(
        output.status.success(),
        "{} {} failed: {}",
        program.display(),
        rows[0].0,
        String::from_utf8_lossy(&output.stderr)
    );
    let printed = String::from_utf8(output.stdout)?;
    let lines = printed.lines().skip(printed.lines().count().saturating_sub(rows.len()));
    lines
        .zip(rows)
        .map(|(line, (id, checksum))| {
            let (micros, theirs) = line.split_once(' ').unwrap_or((line, ""));
            ensure!(
                theirs.parse().ok() == *checksum,
                "{} has other results for {id}",
                program.display()
            );
            Ok(micros.parse()?)
        })
        .collect()
}

fn print_row(Measured { id, micros, peers, .. }: &Measured, (peer, bar): Bar) {
    let time = |name| {
        peers.get(name).map_or(if name == peer { "absent" } else { "" }.to_owned(), |micros| {
            format!("{micros:.2}")
        })
    };
    let (speed_up, verdict) = match peers.get(peer).map(|theirs| theirs / micros) {
        Some(ratio) => (format!("{ratio:.2}"), if ratio >= bar { "met" } else { "MISSED" }),
        None => (String::new(), "not judged"),
    };
    println!(
        "{id:<28}{micros:>12.2}{:>12}{:>12}{:>15}{:>13}{:>12}{speed_up:>10}  {bar} x {peer}: {verdict}",
        time("kokkos"),
        time("cub"),
        time("cuda-graph"),
        time("best-cpu"),
        time("floor")
    );
}
