//! Many threads, long runs, and memory that runs out.

use std::{fs, thread};

use sokko::{ErrorKind, Result, algorithms::*, prelude::*};

use crate::{alone, space, tabulated};

#[test]
fn sixteen_threads_share_a_space_and_a_view() {
    let (space, n) = (space(), 3000);
    let shared = tabulated(&space, "shared", [n], |[i]| (n - i) as u32);
    let work = |own: u32| -> Result<()> {
        let graph = Graph::new(&space);
        let (input, mut tally) = (graph.bind(&shared)?, graph.buffer::<u32, 1>("tally", [n])?);
        parallel_for!(graph, 0..n, each(&mut tally), |i, tally| *tally += input[i])?;
        let mut graph = graph.build()?;

        for round in 1..=5 {
            let mut keys = View::zeros(&space, "keys", [n])?;
            parallel_for!(space, 0..n, each(&mut keys), |i, key| *key = shared[i] + own)?;
            sort(&space, &mut keys, Ascending)?;
            graph.run()?;
            assert_eq!(parallel_reduce!(space, 0..n, Min, |i| keys[i])?, own + 1);
            assert!(keys.to_vec()?.into_iter().eq(own + 1..=own + n as u32));
            assert_eq!(graph.view(&tally)?.to_vec()?[0], round * n as u32);
        }
        Ok(())
    };
    thread::scope(|scope| (0..16).for_each(|own| _ = scope.spawn(move || work(own).unwrap())));
}

fn resident_pages() -> usize {
    fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
#[ignore = "another test runs it"]
fn child_long_run() -> Result<()> {
    /// Less than 5 bytes for each launch, and 50 for each replay.
    const SLACK_PAGES: usize = 1024;

    let space = space();
    let mut counts = View::<u32, 1>::zeros(&space, "counts", [64])?;
    let graph = Graph::new(&space);
    let mut replays = graph.buffer::<u32, 1>("replays", [64])?;
    parallel_for!(graph, 0..64, each(&mut replays), |_, count| *count += 1)?;
    let mut graph = graph.build()?;

    let mut tenth = || -> Result<_> {
        for _ in 0..100_000 {
            parallel_for!(space, 0..64, each(&mut counts), |_, count| *count += 1)?;
        }
        (0..10_000).try_for_each(|_| graph.run())?;
        space.fence().map(|()| (resident_pages(), space.statistics().allocations))
    };
    let (pages, allocations) = tenth()?;
    for _ in 0..10 {
        let now = tenth()?;
        assert!(now.0 < pages + SLACK_PAGES && now.1 == allocations, "{now:?} after {pages} pages");
    }
    assert_eq!((counts.to_vec()?[63], graph.view(&replays)?.to_vec()?[63]), (1_100_000, 110_000));
    Ok(())
}

#[test]
#[ignore = "needs an optimised build"]
fn a_million_launches_and_100_000_replays_keep_memory_flat() {
    let cache = tempfile::tempdir().unwrap();
    assert!(alone("stress::child_long_run", cache.path()).contains("1 passed"));
}

#[test]
#[ignore = "takes all of a GPU's memory, so it runs alone"]
fn child_memory_runs_out() -> Result<()> {
    let space = space();
    assert!(space.is_gpu(), "a host would swap");
    let fill_up = |bytes: usize| {
        let mut held = Vec::new();
        loop {
            match View::<u8, 1>::zeros(&space, "block", [bytes]) {
                Ok(view) => held.push(view),
                Err(error) => break (held, error),
            }
        }
    };
    let mut keys = tabulated(&space, "keys", [1 << 28], |[i]| !(i as u32));
    let (held, error) = fill_up(1 << 30);
    assert!(error.kind() == ErrorKind::OutOfMemory && error.message().contains("\"block\""));

    // A sort needs as much again, and leaves the keys alone if it cannot have that.
    assert_eq!(sort(&space, &mut keys, Ascending).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(keys.subview(..2)?.to_vec()?, [!0, !1]);

    // The pool holds those blocks now, and must free them to serve another size.
    let count = held.len();
    drop(held);
    assert!(fill_up(3 << 28).0.len() > count);
    assert_eq!(parallel_reduce!(space, 0..100, Max, |i| keys[i])?, u32::MAX);
    Ok(())
}
