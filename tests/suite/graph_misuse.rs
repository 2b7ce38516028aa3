//! What a graph refuses, and how a replay fails.

use sokko::{Error, ErrorKind, Result, prelude::*};

use crate::space;

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.err().expect("it should be refused");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
    assert_eq!(error.location().map(|(file, _)| file), Some(file!()), "{error}");
}

#[test]
fn a_handle_works_in_its_own_graph_only() -> Result<()> {
    let space = space();
    let (graph, other) = (Graph::new(&space), Graph::new(&space));
    let (mut handle, mut plain) =
        (graph.buffer::<u8, 1>("handle", [4])?, View::zeros(&space, "plain", [4])?);
    let mismatch = ErrorKind::SpaceMismatch;

    for space in [&space, &other] {
        assert_refused(
            parallel_for!(space, 0..4, each(&mut handle), |_, x| *x = 1),
            ErrorKind::Graph,
            "\"handle\"",
        );
    }
    assert_refused(
        parallel_for!(graph, 0..4, each(&mut plain), |_, x| *x = 1),
        ErrorKind::Graph,
        "bind",
    );
    assert_refused(handle.to_vec(), ErrorKind::Graph, "\"handle\"");
    assert_refused(deep_copy(&mut plain, &handle), ErrorKind::Graph, "\"handle\"");
    assert_refused(deep_copy(&mut handle, &plain), ErrorKind::Graph, "\"plain\"");
    assert_refused(
        other.bind(graph.buffer::<u8, 0>("handle", [])?),
        ErrorKind::Graph,
        "\"handle\"",
    );
    assert_refused(other.on_host("look", &handle, |_| {}), ErrorKind::Graph, "\"handle\"");
    assert_refused(other.build()?.view(&handle).map(drop), ErrorKind::Graph, "\"handle\"");
    if space.is_gpu() {
        assert_refused(graph.bind(HostView::<u8, 1>::zeros("host", [4])?), mismatch, "\"host\"");
    }

    let recorder = Space::clone(&graph);
    let built = graph.build()?;
    assert_refused(handle.fill(1), ErrorKind::Graph, "records no more");
    assert_refused(
        View::<u8, 0>::zeros(&recorder, "late", []),
        ErrorKind::Graph,
        "records no more",
    );
    assert_refused(built.dual(&handle).map(drop), ErrorKind::Graph, "`DualView`");
    Ok(())
}

#[test]
fn what_cannot_be_recorded_is_refused() -> Result<()> {
    let space = space();
    let shared = View::from_slice(&space, "shared", &[0_usize])?;
    let graph = Graph::new(&space);
    let (mut handle, mut flag) = (graph.bind(&shared)?, graph.parameter("flag", false)?);
    let kind = ErrorKind::Graph;

    assert_refused(handle.fill(1), kind, "\"shared\"");
    assert_refused(
        parallel_for!(graph, 0..1, each(&mut handle), |_, x| *x = 1),
        kind,
        "\"shared\"",
    );
    assert_refused(graph.on_host("write", &mut handle, |_| {}), kind, "\"shared\"");
    assert_refused(parallel_reduce!(graph, 0..1, Sum, |i| handle[i]), kind, "=> &mut view");
    assert_refused(DualView::<u8, 1>::zeros(&graph, "dual", [1]), kind, "bound to the graph");
    assert_refused(View::from_slice(&graph, "copied", &[1]), kind, "\"copied\"");

    assert_refused(handle.resize([2]), kind, "keeps its extents");
    assert_refused(graph.repeat_until(&mut flag, |_| Ok(())), kind, "could not end");
    assert_refused(Permutation::new(graph.buffer("table", [1])?), kind, "\"table\"");
    let never = |flag: &mut View<bool, 0>| graph.repeat(0, || flag.fill(true)).map(drop);
    assert_refused(graph.repeat_until(&mut flag, never), kind, "could not end");
    assert_eq!(graph.last_node(), None);

    let temporary = View::zeros(&graph, "temporary", [])?;
    let mut graph = graph.build()?;
    assert_refused(graph.view_mut(&handle).map(drop), kind, "\"shared\"");
    assert_refused(graph.set(&temporary, 1), kind, "afresh");
    assert_eq!(shared.to_vec()?, [0]);
    Ok(())
}

#[test]
fn bad_edges_are_refused() -> Result<()> {
    let space = space();
    let (graph, other) = (Graph::new(&space), Graph::new(&space));
    let mut x = graph.parameter("x", 0)?;
    let mut write = |label| graph.on_host(label, &mut x, |_| {});
    let (first, second) = (write("first")?, write("second")?);
    write("downstream")?;

    assert_refused(graph.then(other.when_all([])?, first), ErrorKind::Graph, "another graph");
    assert_refused(
        graph.child("child", || graph.when_all([first]).map(drop)),
        ErrorKind::Graph,
        "enter or leave",
    );
    graph.then(second, first)?;
    assert_refused(graph.build(), ErrorKind::Graph, "cycle: node \"second\"");
    Ok(())
}

fn failure(graph: &mut ExecutableGraph<'_>, space: &Space) -> Error {
    graph.run().and_then(|()| space.fence()).unwrap_err()
}

#[test]
fn a_panic_in_a_callback_is_an_error_and_the_graph_runs_again() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let mut count = graph.parameter("count", 0)?;
    single!(graph, &mut count, |mut count| count[[]] += 1)?;
    let line = line!() + 1;
    graph.on_host("check", &count, |count| assert!(count[[]] > 1, "too few"))?;
    let mut graph = graph.build()?;

    let error = failure(&mut graph, &space);
    assert_eq!((error.kind(), error.message()), (ErrorKind::Panic, "callback \"check\": too few"));
    assert_eq!(error.location(), Some((file!(), line)));
    graph.run()
}

#[test]
fn an_error_in_a_fused_node_names_its_own_launch() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let (table, bad) = (graph.buffer::<u32, 1>("table", [5])?, graph.parameter("bad", 0)?);
    let (mut x, mut sum) = (graph.buffer("x", [3000])?, graph.buffer("sum", [])?);
    let line = line!() + 1;
    parallel_for!("first", graph, 0..3000, each(&mut x), |_, x| *x = table[bad[[]] & 8])?;
    parallel_for!("second", graph, 0..3000, each(&mut x), |_, x| *x += table[bad[[]] & 16])?;
    parallel_reduce!("third", graph, 0..3000, Sum => &mut sum, |i| x[i] + table[bad[[]] & 32])?;
    let mut graph = graph.build()?;
    assert!(graph.diagram().to_dot().contains("first + second + third"));

    for (stage, label) in (0..).zip(["first", "second", "third"]) {
        graph.set(&bad, 8 << stage)?;
        let error = failure(&mut graph, &space);
        assert_eq!(
            error.message(),
            format!(
                "kernel {label:?}: index {} is out of bounds for view \"table\", whose axis 0 has extent 5",
                8 << stage
            )
        );
        assert_eq!(error.location(), Some((file!(), line + stage)));
    }
    graph.set(&bad, 0)?;
    graph.run().and_then(|()| space.fence())
}

#[test]
fn another_stream_does_not_take_a_replays_error_from_its_own() -> Result<()> {
    let space = space();
    let other = space.new_stream()?;
    // After a replay that was not waited for, either may be at fault, and `other` may hear of it too.
    for follows_replay in [false, true] {
        let graph = Graph::new(&space);
        let limit = graph.parameter("limit", 0)?;
        single!("check", graph, || assert!(limit[[]] == 0, "too high"))?;
        let mut graph = graph.build()?;
        follows_replay.then(|| graph.run()).transpose()?;
        let mut good = View::<u32, 1>::zeros(&space, "good", [1])?;
        good.fill(1)?;
        single!(other, || assert!(good[0] == 1))?;
        let replayed = graph.set(&limit, 1).and_then(|()| graph.run());
        // Waits for the replay, and takes no error.
        drop(graph);

        assert!(other.fence().is_ok() || follows_replay);
        other.fence()?;
        let error = replayed.and_then(|()| space.fence()).unwrap_err();
        assert_eq!(error.message(), "kernel \"check\": too high");
    }
    Ok(())
}

#[test]
fn a_failing_kernel_ends_its_loop() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let (mut rounds, mut is_done) =
        (graph.parameter("rounds", 0)?, graph.parameter("is done", false)?);
    graph.repeat_until(&mut is_done, |is_done| {
        single!("count", graph, &mut rounds, is_done, |mut rounds, mut is_done| {
            assert!(rounds[[]] < 5, "diverged");
            (rounds[[]], is_done[[]]) = (rounds[[]] + 1, false);
        })
    })?;
    assert_eq!(failure(&mut graph.build()?, &space).message(), "kernel \"count\": diverged");
    Ok(())
}

#[test]
fn children_nest_64_deep_and_no_deeper() -> Result<()> {
    fn nest(graph: &Graph<'_>, depth: usize, x: &mut View<u8, 1>) -> Result<()> {
        match depth {
            0 => parallel_for!(graph, 0..1, each(x), |_, x| *x += 1),
            _ => graph.child("level", || nest(graph, depth - 1, x)).map(drop),
        }
    }
    let graph = Graph::new(&space());
    let mut x = graph.buffer("x", [1])?;
    assert_refused(nest(&graph, usize::MAX, &mut x), ErrorKind::TooLarge, "64 deep");
    nest(&graph, 64, &mut x)?;
    let mut graph = graph.build()?;
    graph.run()?;
    assert_eq!(graph.view(&x)?.to_vec()?, [1]);
    Ok(())
}
