//! Each kind of node, and what a graph keeps between replays.

use std::{
    ffi::{c_int, c_void},
    sync::{Mutex, mpsc},
    time::Duration,
};

use sokko::{Diagram, ErrorKind, Result, prelude::*};

use crate::{space, tabulated};

fn counting(space: &Space, n: usize) -> View<u64, 1> {
    tabulated(space, "counting", [n], |[i]| i as u64)
}

#[test]
fn an_empty_graph_runs() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let mut nothing = graph.buffer::<u8, 1>("nothing", [0])?;
    assert_eq!(graph.last_node(), None);
    Graph::new(&space).build()?.run()?;

    nothing.fill(1)?;
    parallel_for!(graph, 0..0, each(&mut nothing), |_, element| *element = 1)?;
    graph.repeat(3, || Ok(()))?;
    graph.when_all([])?;
    let mut graph = graph.build()?;
    graph.run()?;
    assert!(graph.native_handles().is_empty());
    Ok(())
}

#[test]
fn reductions_on_sibling_branches_are_all_right() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let x = graph.bind(counting(&space, 100_000))?;
    let factor = graph.parameter("factor", 0)?;
    // Up to 256 blocks of a GPU hand their results over in one way, and more in another.
    let mut sums = Vec::new();
    for n in [257, 9000, 65_536, 65_537, 100_000, 100_000] {
        let mut sum = graph.buffer("sum", [])?;
        parallel_reduce!(graph, 0..n, (Sum, Max) => &mut sum, |i| (factor[[]] * x[i], x[i]))?;
        sums.push((sum, n as u64));
    }
    let mut graph = graph.build()?;
    for value in 1..=3 {
        graph.set(&factor, value).and_then(|()| graph.run())?;
        for (sum, n) in &sums {
            assert_eq!(graph.view(sum)?.value()?, (value * n * (n - 1) / 2, n - 1));
        }
    }
    Ok(())
}

#[test]
fn buffers_outlive_their_handles_and_the_space() -> Result<()> {
    struct Solver {
        graph: ExecutableGraph<'static>,
        total: View<u64, 0>,
    }

    fn solver() -> Result<Solver> {
        let space = space();
        let graph = Graph::new(&space);
        let (x, mut y) = (graph.bind(counting(&space, 1000))?, graph.buffer("y", [1000])?);
        let pieces = Segments::new(View::from_slice(&space, "offsets", &[0, 400, 1000])?)?;
        let mut total = graph.buffer("total", [])?;
        parallel_for!(graph, 0..2, segments(&mut y, &pieces), |piece, mut y| y[0] += x[piece + 5])?;
        parallel_reduce!(graph, 0..1000, Sum => &mut total, |i| y[i])?;
        drop((x, y, pieces));
        Ok(Solver { graph: graph.build()?, total })
    }

    let mut solver = solver()?;
    // These would take the memory if it were free.
    let _others = [3, 1000, 1000].map(|n| tabulated(&space(), "other", [n], |_| u64::MAX));
    std::thread::scope(|scope| scope.spawn(|| solver.graph.run()).join().unwrap())?;
    solver.graph.run()?;
    assert_eq!(solver.graph.view(&solver.total)?.value()?, 22);
    Ok(())
}

#[test]
fn two_crates_record_the_same_kernels_and_names() -> Result<()> {
    #[kernel]
    fn scaled(value: u32) -> u32 {
        value * 10
    }

    let space = space();
    let (mut theirs, mut ours) =
        (View::from_slice(&space, "v", &[1])?, View::from_slice(&space, "v", &[1])?);
    let mut their_graph = sokko_programs::graph_of(&space, &mut theirs)?;
    let graph = Graph::new(&space);
    let mut values = graph.bind(&mut ours)?;
    sokko_programs::record_offset(&graph, &mut values)?;
    parallel_for!("step", graph, 0..1, each(&mut values), |_, value| *value = scaled(*value))?;
    parallel_for!("step", graph, 0..1, each(&mut values), |_, value| *value =
        sokko_programs::scaled(*value))?;
    let mut graph = graph.build()?;
    their_graph.run().and_then(|()| graph.run())?;

    drop((their_graph, graph));
    assert_eq!((theirs.to_vec()?, ours.to_vec()?), (vec![6], vec![60]));
    Ok(())
}

#[test]
fn teams_boxes_and_every_mode_replay() -> Result<()> {
    fn work(space: &Space, a: &View<u32, 2>, out: &mut View<u32, 2>) -> Result<()> {
        let (mut columns, mut sums) = (
            View::zeros(space, "columns", Layout::column_major([70, 90]))?,
            View::<u32, 1>::zeros(space, "sums", [70])?,
        );
        let mut total = View::zeros(space, "total", [])?;
        deep_copy(&mut columns, a)?;
        parallel_for!(space, [70, 90], each(&mut columns), |[i, j], cell| *cell += (i * j) as u32)?;
        parallel_for!(space, [70, 90], each(&mut columns), |index, cell| *cell ^= a[index])?;
        parallel_for!(
            space,
            teams(0..70),
            each(&mut sums),
            large_scratch::<u32, 1>([90]),
            |(team, i), sum, mut row| {
                team.update(&mut row, |[j], row| *row = columns[[i, j]]);
                *sum = team.reduce(0..90, Sum, |j| row[89 - j]);
            }
        )?;
        parallel_reduce!(space, teams(0..70), Max => &mut total, |(_, i)| sums[i])?;
        parallel_for!(space, 0..70, accumulate(out.subview_mut((0, ..))?), |i, bins| bins
            .add(i % 7, total[[]]))?;
        parallel_reduce!(space, [70, 90], Sum => out.subview_mut((1, 0))?, |index| columns[index])?;
        parallel_scan!(space, 0..70, each(out.subview_mut((2, ..))?), Sum => &mut total, |i| sums[i], |_, sum, prefix| *sum = prefix.exclusive)?;
        parallel_for!(space, 0..70, atomic(out), |i, out| {
            out[[3, i % 2]].fetch_add(total[[]] % 100);
        })
    }

    let space = space();
    let a = tabulated(&space, "a", [70, 90], |[i, j]| (3 * i + j) as u32);
    let [mut direct, replayed] = [(); 2].map(|()| View::zeros(&space, "out", [4, 70]).unwrap());
    let graph = Graph::new(&space);
    let mut replayed = graph.bind(replayed)?;
    work(&graph, &graph.bind(&a)?, &mut replayed)?;
    let mut graph = graph.build()?;
    for _ in 0..3 {
        work(&space, &a, &mut direct).and_then(|()| graph.run())?;
        assert_eq!(graph.view(&replayed)?.to_vec()?, direct.to_vec()?);
    }
    Ok(())
}

#[test]
fn parameters_and_host_writes_are_seen_by_the_next_replay() -> Result<()> {
    let space = space();
    let mut dual = DualView::from_slice(&space, "dual", &[1, 2, 3])?;
    let graph = Graph::new(&space);
    let (mut x, factor) = (graph.bind(&mut dual)?, graph.parameter("factor", 2)?);
    parallel_for!(graph, 0..3, each(&mut x), |_, x| *x *= factor[[]])?;
    let mut graph = graph.build()?;

    graph.run()?;
    assert_eq!(graph.dual(&x)?.view_host()?.as_slice().unwrap(), [2, 4, 6]);
    graph.dual_mut(&x)?.view_host_mut()?[1] = 7;
    graph.set(&factor, 10)?;
    graph.run()?;
    graph.run()?;
    drop(graph);
    assert_eq!(dual.view_host()?.as_slice().unwrap(), [200, 700, 600]);
    assert_eq!(dual.transfers().to_host, if space.is_gpu() { 2 } else { 0 });
    Ok(())
}

#[test]
fn loops_nest_and_end_on_a_value_of_the_device() -> Result<()> {
    let space = space();
    // A callback in the loop leaves it to the host on every space.
    for has_callback in [false, true] {
        let mut calls = 0;
        let graph = Graph::new(&space);
        let (mut value, mut steps) =
            (graph.parameter("value", 27_u64)?, graph.parameter("steps", 0)?);
        let mut is_one = graph.buffer("is one", [])?;
        graph.repeat(2, || {
            graph
                .repeat_until(&mut is_one, |is_one| {
                    graph.repeat(3, || single!(graph, &mut steps, |mut steps| steps[[]] += 1))?;
                    single!(graph, &mut value, is_one, |mut value, mut is_one| {
                        value[[]] =
                            if value[[]] % 2 == 0 { value[[]] / 2 } else { 3 * value[[]] + 1 };
                        is_one[[]] = value[[]] == 1;
                    })?;
                    has_callback
                        .then(|| graph.on_host("count", (), |()| calls += 1))
                        .transpose()
                        .map(drop)
                })
                .map(drop)
        })?;
        let mut graph = graph.build()?;
        graph.run()?;
        assert_eq!(graph.view(&steps)?.value()?, 3 * (111 + 3));
        drop(graph);
        assert_eq!(calls, if has_callback { 114 } else { 0 });
    }
    Ok(())
}

#[test]
fn a_function_with_a_temporary_means_the_same_in_a_graph() -> Result<()> {
    fn add_ten(space: &Space, total: &mut View<u32, 0>) -> Result<()> {
        let (other, mut sum) = (space.new_stream()?, View::zeros(space, "sum", [])?);
        deep_copy(&mut View::zeros(space, "unused", [])?, &*total)?;
        parallel_for!(other, 0..10, accumulate(&mut sum), |_, sum| sum.add([], 1))?;
        single!(space, total, |mut total| total[[]] += sum[[]])
    }

    let graph = Graph::new(&space());
    let (mut total, mut before) = (graph.parameter("total", 0)?, graph.buffer("before", [3])?);
    deep_copy(before.subview_mut(1)?, &total)?;
    graph.repeat(3, || add_ten(&graph, &mut total))?;
    let mut graph = graph.build()?;
    graph.run().and_then(|()| graph.run())?;
    assert_eq!(graph.view(&total)?.value()?, 60);
    assert_eq!(graph.view(&before.subview(1..)?)?.to_vec()?, [30, 0]);
    Ok(())
}

/// With two pointers to one view, a GPU's compiler may read through one before the other is written.
#[test]
fn a_fused_kernel_has_one_pointer_to_a_view_that_it_captures_twice() -> Result<()> {
    let (sender, sources) = mpsc::channel();
    let space = space().with_source_hook(move |source| sender.send(source.to_string()).unwrap());
    let (graph, n) = (Graph::new(&space), 1 << 18);
    let (mut x, mut dot) = (graph.buffer::<u64, 1>("x", [n])?, graph.buffer("dot", [])?);
    parallel_for!(graph, 0..n, each(&mut x), |_, x| *x += 2)?;
    let (left, right) = (&x, &x);
    parallel_reduce!(graph, 0..n, Sum => &mut dot, |i| left[i] * right[i])?;
    let mut graph = graph.build()?;

    assert_eq!(sources.try_iter().last().unwrap().matches("__restrict__").count(), 1);
    graph.run()?;
    assert_eq!(graph.view(&dot)?.value()?, 4 << 18);
    Ok(())
}

#[test]
fn fusion_takes_fills_and_conditional_reads_but_not_fast_math() -> Result<()> {
    let graph = Graph::new(&space());
    let [mut x, mut y] = ["x", "y"].map(|label| graph.buffer::<f32, 2>(label, [2, 3]).unwrap());
    x.fill(2.0)?;
    parallel_for!("clip", graph, [2, 3], each(&mut y), |[i, j], y| {
        *y = if x[[i, j]] > 0.0 { x[[i, j]] } else { 0.0 };
    })?;
    parallel_for!(
        "square",
        graph,
        [2, 3],
        each(&mut y),
        #[fast_math]
        |_, y| *y *= *y
    )?;
    parallel_for!(
        "less",
        graph,
        [2, 3],
        each(&mut y),
        #[fast_math]
        |_, y| *y -= 1.0
    )?;
    let mut graph = graph.build()?;

    let text = graph.diagram().to_mermaid();
    assert!(text.contains("\"fill + clip\"") && text.contains("\"square\""), "{text}");
    graph.run()?;
    assert_eq!(graph.view(&y)?.to_vec()?, [3.0; 6]);
    Ok(())
}

#[test]
fn a_long_loop_is_not_unrolled() -> Result<()> {
    let graph = Graph::new(&space());
    let mut count = graph.parameter("count", 0)?;
    graph.repeat(2500, || single!(graph, &mut count, |mut count| count[[]] += 1))?;
    let mut graph = graph.build()?;
    graph.run()?;
    assert_eq!(graph.view(&count)?.value()?, 2500);
    Ok(())
}

#[test]
fn callbacks_read_and_write_between_kernels() -> Result<()> {
    let (space, mut seen) = (space(), Vec::new());
    let graph = Graph::new(&space);
    let (mut x, mut y) = (
        graph.bind(counting(&space, 4))?,
        graph.bind(DualView::<u64, 1>::zeros(&space, "y", [4])?)?,
    );
    graph.child("square", || parallel_for!(graph, 0..4, each(&mut x), |_, x| *x *= *x))?;
    graph.on_host("look", (&x, &mut y.subview_mut(step(.., 2))?), |(x, mut y)| {
        seen.push(x[3]);
        y[1] += x[2];
    })?;
    parallel_for!(graph, 0..4, each(&mut x), |i, x| *x += y[i])?;

    let mut graph = graph.build()?;
    graph.run().and_then(|()| graph.run())?;
    assert_eq!(graph.view(&x)?.to_vec()?, [0, 1, 132, 81]);
    assert_eq!(graph.dual(&y)?.view_host()?.as_slice().unwrap(), [0, 0, 68, 0]);
    assert_eq!(graph.native_handles().len(), if space.is_gpu() { 2 } else { 0 });
    drop(graph);
    assert_eq!(seen, [9, 81]);
    Ok(())
}

#[test]
fn captured_work_runs_between_its_neighbours() -> Result<()> {
    type Memset = unsafe extern "C" fn(*mut u8, c_int, usize, *mut c_void) -> c_int;

    let space = space();
    let graph = Graph::new(&space);
    let (mut bytes, mut total) =
        (graph.buffer::<u8, 1>("bytes", [1000])?, graph.buffer("total", [])?);
    bytes.fill(1)?;
    let memset = |stream, start| {
        let (library, name) = if space.to_string().starts_with("cuda") {
            ("libcuda.so.1", "cuMemsetD8Async")
        } else {
            ("libamdhip64.so", "hipMemsetAsync")
        };
        // SAFETY: sokko has opened the library already, and both functions take these arguments.
        let status = unsafe {
            let library = libloading::Library::new(library).unwrap();
            library.get::<Memset>(name).unwrap()(start, 3, 100, stream)
        };
        assert_eq!(status, 0);
    };
    // SAFETY: the work writes these hundred bytes alone.
    let captured = unsafe { graph.capture("memset", &mut bytes.subview_mut(900..)?, memset) };
    if !space.is_gpu() {
        assert_eq!(captured.unwrap_err().kind(), ErrorKind::Graph);
        return Ok(());
    }
    captured?;
    // SAFETY: there is no work.
    let panicked = unsafe { graph.capture("gives up", (), |_, ()| panic!("no handle")) };
    assert_eq!(panicked.unwrap_err().kind(), ErrorKind::Panic);
    parallel_reduce!(graph, 0..1000, Sum => &mut total, |i| u32::from(bytes[i]))?;

    let mut graph = graph.build()?;
    graph.run().and_then(|()| graph.run())?;
    assert_eq!(graph.view(&total)?.value()?, 1200);
    Ok(())
}

#[test]
fn an_edge_that_others_imply_is_dropped() -> Result<()> {
    let graph = Graph::new(&space());
    let (mut first, mut rest) = (graph.parameter("first", 0)?, graph.parameter("rest", 0)?);
    single!(graph, &mut first, |mut first| first[[]] = 2)?;
    for _ in 0..300 {
        single!(graph, &mut rest, |mut rest| rest[[]] += first[[]])?;
    }
    let edges = |diagram: &Diagram| diagram.to_dot().matches("->").count();
    assert_eq!(edges(&graph.diagram()), 599);

    let mut graph = graph.build()?;
    graph.run()?;
    assert_eq!((edges(graph.diagram()), graph.view(&rest)?.value()?), (300, 600));
    Ok(())
}

#[test]
fn explicit_edges_order_nodes_that_share_no_buffer() -> Result<()> {
    let order = Mutex::new(Vec::new());
    let graph = Graph::new(&space());
    let [a, b, c] = ["a", "b", "c"].map(|name| {
        let order = &order;
        graph.on_host(name, (), move |()| order.lock().unwrap().push(name)).unwrap()
    });
    graph.then(c, b)?;
    graph.then(graph.when_all([b, c])?, a)?;
    graph.build()?.run()?;
    assert_eq!(*order.lock().unwrap(), ["c", "b", "a"]);
    Ok(())
}

#[test]
fn branches_run_together_on_the_cpu() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let graph = Graph::new(&Space::threads_in(pool.into()));
    let [(to_first, at_first), (to_second, at_second)] = [(); 2].map(|()| mpsc::channel());
    for (to_other, inbox) in [(to_second, at_first), (to_first, at_second)] {
        graph.on_host("meet", (), move |()| {
            to_other.send(()).unwrap();
            assert_eq!(inbox.recv_timeout(Duration::from_secs(60)), Ok(()));
        })?;
    }
    graph.build()?.run()
}

#[test]
fn a_replay_is_ordered_with_other_streams() -> Result<()> {
    let space = space();
    let (other, mut x) = (space.new_stream()?, counting(&space, 50_000));
    parallel_for!(other, 0..50_000, each(&mut x), |_, x| *x = 1)?;
    let graph = Graph::new(&space);
    let mut handle = graph.bind(x)?;
    parallel_for!(graph, 0..50_000, each(&mut handle), |_, x| *x *= 3)?;
    let mut graph = graph.build()?;
    graph.run()?;
    let x = graph.view(&handle)?;
    assert_eq!(parallel_reduce!(other, 0..50_000, Sum, |i| x[i])?, 150_000);
    Ok(())
}

#[test]
fn a_hundred_thousand_nodes_record_and_run() -> Result<()> {
    let graph = Graph::new(&space());
    let mut x = graph.buffer::<u32, 1>("x", [1])?;
    for _ in 0..100_000 {
        parallel_for!(graph, 0..1, each(&mut x), |_, x| *x += 1)?;
    }
    assert_eq!(graph.diagram().to_dot().lines().count(), 2 + 100_000 + 99_999);
    let mut graph = graph.build()?;
    graph.run()?;
    assert_eq!(graph.view(&x)?.to_vec()?, [100_000]);
    Ok(())
}

#[test]
fn diagrams_show_edges_and_fusion_with_labels_as_text() -> Result<()> {
    let graph = Graph::new(&space());
    let [mut x, mut y, mut z] =
        ["x", "y", "z"].map(|label| graph.buffer::<f32, 1>(label, [9]).unwrap());
    let mut total = graph.buffer("total", [])?;
    parallel_for!("a \"quoted\" \\N <b>&amp;\n]; `é` #1", graph, 0..9, each(&mut x), |_, x| *x =
        1.0)?;
    parallel_for!("own index", graph, 0..9, each(&mut y), |i, y| *y = x[i])?;
    parallel_reduce!("sum", graph, 0..9, Sum => &mut total, |i| y[i])?;
    graph.repeat(2, || {
        parallel_for!("other index", graph, 0..9, each(&mut z), |i, z| *z = x[8 - i])?;
        parallel_for!("", graph, 0..9, each(&mut x), |i, x| *x = z[i])
    })?;

    let recorded = graph.diagram();
    let fused = graph.build()?.diagram().clone();
    let texts = [recorded.to_dot(), recorded.to_mermaid(), fused.to_dot(), fused.to_mermaid()];
    insta::assert_snapshot!(texts.join("\n"));
    Ok(())
}
