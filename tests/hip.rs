//! What only HIP's libraries, or their stand-in, can show. `cargo xtask test` sets each group up.

use std::sync::mpsc;

use sokko::{ErrorKind, prelude::*};

mod injected {
    use std::ffi::{CStr, c_char};

    use super::*;

    fn stand_in<T: Copy>(name: &str) -> T {
        // SAFETY: the stand-in has no initialisers, and stays loaded once sokko has opened it.
        unsafe { *libloading::Library::new("libamdhip64.so").unwrap().get(name).unwrap() }
    }

    fn fail(function: &CStr, successes: usize) {
        stand_in::<extern "C" fn(*const c_char, usize)>("stand_in_fail")(
            function.as_ptr(),
            successes,
        );
    }

    fn live_objects(space: &Space) -> usize {
        space.release_memory().unwrap();
        stand_in::<extern "C" fn() -> usize>("stand_in_live_objects")()
    }

    /// Uses every kind of task, and two streams.
    fn scenario(space: &Space) -> sokko::Result<usize> {
        let (other, n) = (space.new_stream()?, 5000);
        let (x, mut sums) = (
            View::from_slice(space, "x", &vec![1; n])?,
            DualView::<usize, 1>::zeros(space, "sums", [n])?,
        );
        parallel_scan!(
            other,
            0..n,
            each(sums.view_device_mut()?),
            Sum,
            |i| x[i],
            |_, sum, prefix| *sum = prefix.inclusive
        )?;
        let last = sums.view_host()?[n - 1];
        let total = parallel_reduce!(space, 0..n, Sum, |i| x[i])?;
        let graph = Graph::new(space);
        let (x, mut y) = (graph.bind(x)?, graph.bind(sums)?);
        let mut largest = graph.buffer("largest", [])?;
        parallel_scan!(graph, 0..n, each(&mut y), Sum, |i| x[i], |_, y, prefix| *y +=
            prefix.inclusive)?;
        parallel_reduce!(graph, 0..n, Max => &mut largest, |i| y[i])?;
        let mut graph = graph.build()?;
        graph.run()?;
        let largest = graph.view(&largest)?.value()?;
        space.fence().map(|()| last + total + largest)
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn each_failing_call_gives_an_error_and_leaks_nothing() {
        let space = Space::hip(0).unwrap();
        let at_rest = live_objects(&space);
        let calls = [
            c"hipModuleLoadData",
            c"hipMalloc",
            c"hipHostMalloc",
            c"hipModuleLaunchKernel",
            c"hipMemcpyAsync",
            c"hipMemsetAsync",
            c"hipStreamCreateWithFlags",
            c"hipStreamWaitEvent",
            c"hipEventSynchronize",
            c"hipGraphCreate",
            c"hipGraphAddKernelNode",
            c"hipGraphAddMemsetNode",
            c"hipGraphInstantiateWithFlags",
            c"hipGraphLaunch",
        ];
        for call in calls {
            let successes_needed = (0..).find(|&successes| {
                fail(call, successes);
                let outcome = scenario(&space);
                fail(c"", 0);
                space.fence().unwrap();
                assert_eq!(live_objects(&space), at_rest, "{call:?} failing after {successes}");

                let expected = if call.to_bytes().ends_with(b"Malloc") {
                    ErrorKind::OutOfMemory
                } else {
                    ErrorKind::System
                };
                outcome
                    .map(|answer| assert_eq!(answer, 20_000))
                    .map_err(|error| assert_eq!(error.kind(), expected, "{error}"))
                    .is_ok()
            });
            assert_ne!(successes_needed, Some(0), "{call:?} never failed");
        }
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_failed_compilation_gives_an_error_and_is_tried_again() {
        let cache = tempfile::tempdir().unwrap();
        // SAFETY: this group runs on one thread.
        unsafe { std::env::set_var("SOKKO_CACHE_DIR", cache.path()) };
        let space = Space::hip(0).unwrap();
        let launch = || parallel_reduce!("odd", space, 0..10, Sum, |i| i % 2);

        fail(c"hiprtcCompileProgram", 0);
        assert_eq!(launch().unwrap_err().kind(), ErrorKind::Compile);
        fail(c"", 0);
        assert_eq!(launch().unwrap(), 5);
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_copy_that_runs_out_of_memory_leaves_a_dual_view_as_it_was() {
        let space = Space::hip(0).unwrap();
        let (mut dual, source) = (
            DualView::<u8, 1>::zeros(&space, "dual", [4]).unwrap(),
            View::zeros(&space, "source", [8]).unwrap(),
        );
        dual.view_device_mut().unwrap().fill(7).unwrap();
        space.release_memory().unwrap();

        fail(c"hipMalloc", 0);
        let outcome =
            deep_copy(dual.view_host_write_only().unwrap(), source.subview(step(.., 2)).unwrap());
        fail(c"", 0);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(dual.view_host().unwrap().as_slice().unwrap(), [7; 4]);
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_copy_has_ended_when_it_returns_another_streams_fault() {
        let [first, second] = [0, 0].map(|index| Space::hip(index).unwrap());
        let (a, b) = (
            View::from_slice(&first, "a", &[1]).unwrap(),
            View::from_slice(&second, "b", &[2]).unwrap(),
        );
        let mut mirror = a.to_host().unwrap();
        parallel_for!(first, 0..1, |i| assert!(i > 0)).unwrap();
        first.release_memory().and_then(|()| View::from_slice(&first, "waits", &[0])).unwrap();

        assert_eq!(deep_copy(&mut mirror, &b).unwrap_err().kind(), ErrorKind::Panic);
        assert_eq!(mirror[0], 2);
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn views_reach_a_second_device_by_copy_only() {
        let [first, second] = [0, 1].map(|index| Space::hip(index).unwrap());
        let x = View::from_slice(&first, "x", &[1, 2, 3]).unwrap();
        let error = parallel_reduce!(second, 0..3, Sum, |i| x[i]).unwrap_err();
        assert_eq!(
            error.message(),
            "view \"x\" is in the memory of hip:0, which a kernel on hip:1 cannot reach; `deep_copy` it there first"
        );
        assert_eq!(x.to_space(&second).unwrap().to_vec().unwrap(), [1, 2, 3]);
    }
}

mod real {
    use super::*;

    #[test]
    #[ignore = "needs ROCm"]
    fn a_missing_card_is_an_error() {
        let error = Space::hip(99).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unavailable
                && error.message().starts_with("there is no hip:99"),
            "{error}"
        );
    }

    #[test]
    #[ignore = "needs ROCm"]
    fn an_unknown_architecture_is_an_error() {
        let (sender, sources) = mpsc::channel();
        parallel_for!(
            Space::serial().with_source_hook(move |source| sender.send(source.clone()).unwrap()),
            0..1,
            |_| {}
        )
        .unwrap();
        let source = sources.recv().unwrap();

        assert!(source.compile("gfx90a").unwrap().starts_with(b"\x7fELF"));
        for unknown in ["gfx9999", "gfx90a:bogus"] {
            let error = source.compile(unknown).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Unavailable && error.message().contains("gfx942"),
                "{error}"
            );
        }
    }
}
