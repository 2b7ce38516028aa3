//! What a program prints from its kernels, and what profiles show of it.

use std::{env, fs, process::Command};

use serde_json::Value as Json;
use sokko::{Result, prelude::*};

use crate::space;

/// Its standard output, and its standard error.
fn child(name: &str, environment: &[(&str, &str)]) -> [String; 2] {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("observing::child_{name}"), "--ignored", "--nocapture"]);
    let output = command.envs(environment.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
#[ignore = "runs in a process of its own"]
fn child_prints() -> Result<()> {
    #[derive(Clone, Copy, Debug, Element)]
    struct Hit {
        layer: i8,
        energy: f32,
    }

    #[kernel]
    fn show(hit: Hit, width: usize) {
        println!(
            "> {hit:?} {{{:>width$.1}}} {:#x} {wide}",
            hit.energy,
            hit.layer,
            wide = u128::MAX
        );
    }

    let (space, layer) = (space(), -2);
    parallel_for!(space, 0..300, |i| {
        if i % 100 == 7 {
            show(Hit { layer, energy: i as f32 / 4.0 }, 6);
        }
    })?;
    space.fence()?;
    println!("> fenced");
    parallel_for!(space, teams(0..1), |(team, _)| {
        eprintln!("one for the team");
        team.for_each(0..2, |i| println!("> member {i} of {layer}"));
    })?;

    let graph = Graph::new(&space);
    single!(graph, || println!("> replay"))?;
    let mut graph = graph.build()?;
    graph.run().and_then(|()| graph.run())
}

#[test]
fn kernels_print_as_rust_does_by_the_next_wait() {
    let [printed, errors] = child("prints", &[]);
    let mut lines =
        Vec::from_iter(printed.lines().filter_map(|line| Some(line.split_once("> ")?.1)));
    lines[..3].sort_unstable();
    lines[4..6].sort_unstable();
    let hit = |energy: &str, rounded: &str| {
        format!("Hit {{ layer: -2, energy: {energy} }} {{{rounded}}} 0xfe {}", u128::MAX)
    };
    assert_eq!(lines[..3], [hit("1.75", "   1.8"), hit("26.75", "  26.8"), hit("51.75", "  51.8")]);
    assert_eq!(lines[3..], ["fenced", "member 0 of -2", "member 1 of -2", "replay", "replay"]);
    assert_eq!(errors, "one for the team\n");
}

const HOSTILE: &str = "a \"step\"\n</script>";

#[test]
#[ignore = "runs in a process of its own"]
fn child_works() -> Result<()> {
    let traced =
        tracing_subscriber::fmt().with_span_events(tracing_subscriber::fmt::format::FmtSpan::NEW);
    traced.with_max_level(tracing_subscriber::filter::LevelFilter::DEBUG).init();

    let space = space();
    let mut y = DualView::<u64, 1>::zeros(&space, "heights", [1 << 10])?;
    let _region = sokko::region(HOSTILE);
    for _ in 0..3 {
        y.view_host_mut()?[0] += 1;
        parallel_for!("grow", space, 0..1 << 10, each(y.view_device_mut()?), |_, y| *y += 1)?;
    }
    space.fence()
}

#[test]
fn kernels_and_regions_reach_tracing_the_summary_and_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("%p.json");
    let [traced, summary] =
        child("works", &[("SOKKO_PROFILE", "1"), ("SOKKO_TRACE", path.to_str().unwrap())]);
    let region = format!("region{{label={HOSTILE:?}}}");
    assert_eq!(
        traced.matches(&format!("{region}:kernel{{label=\"grow\"}}")).count(),
        3,
        "{traced}"
    );

    let row = |label: &str| {
        let line = summary.lines().find(|line| line.ends_with(&format!("  {label:?}")))?;
        Some(Vec::from_iter(line.split_whitespace().map_while(|word| word.parse::<f64>().ok())))
    };
    assert_eq!((row("grow").unwrap()[1], row(HOSTILE).unwrap()[1]), (3.0, 1.0), "{summary}");
    if space().is_gpu() {
        assert_eq!(row("heights").unwrap(), [2.0 * 8192.0, 3.0 * 8192.0]);
        assert!(
            summary.contains("loading: 1 kernels") && summary.contains("8704 on devices"),
            "{summary}"
        );
    } else {
        assert!(
            row("heights").is_none() && summary.contains("peak bytes: 8192 on the host"),
            "{summary}"
        );
    }

    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let events: Vec<Json> = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let span = |event: &Json| ["ts", "dur"].map(|field| event[field].as_f64().unwrap());
    let (whole, [start, length]) = events.last().map(|last| (last, span(last))).unwrap();
    assert!(whole["name"] == HOSTILE && file.ends_with(format!("{}.json", whole["pid"])));
    let kernels = events.iter().filter(|event| event["name"] == "grow").map(span);
    assert_eq!(
        kernels.filter(|[from, taken]| start <= *from && from + taken <= start + length).count(),
        3
    );

    let [_, errors] = child("works", &[("SOKKO_TRACE", "no/such/folder.json")]);
    assert!(errors.starts_with("sokko: cannot write the trace no/such/folder.json"), "{errors}");
}
