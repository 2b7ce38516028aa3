//! Names, streams, pools and caches.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, SystemTime},
};

use rayon::prelude::*;
use sokko::{ErrorKind, prelude::*};

use crate::{alone, space, tabulated};

#[test]
fn a_space_opens_by_its_own_name() {
    for name in ["serial", "threads", &space().to_string()] {
        assert_eq!(Space::named(&format!(" {} ", name.to_uppercase())).unwrap().to_string(), name);
    }
}

#[test]
fn missing_spaces_are_errors() {
    for name in ["gpu", "cuda:x", "threads:2", "cuda:99", "hip:99"] {
        assert_eq!(Space::named(name).unwrap_err().kind(), ErrorKind::Unavailable);
    }
    insta::assert_snapshot!(Space::named("gpu").unwrap_err());
}

#[test]
fn the_callers_pool_sets_the_thread_count() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap());
    assert_eq!(Space::threads_in(pool.clone()).description(), "5 CPU threads");
    assert_eq!(pool.install(|| Space::threads().description()), "5 CPU threads");
}

#[test]
fn close_launches_from_several_threads_share_the_helpers() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let space = Space::threads_in(pool.into());
    let count_up = || {
        let mut counts = View::<u32, 1>::zeros(&space, "counts", [9000]).unwrap();
        for round in 1..=200 {
            parallel_for!(space, 0..9000, each(&mut counts), |_, count| *count += 1).unwrap();
            assert_eq!(
                parallel_reduce!(space, 0..9000, MinMax, |i| counts[i]).unwrap(),
                (round, round)
            );
        }
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(count_up)));
}

#[test]
fn launches_from_inside_rayon() {
    let space = space();
    let sums: Vec<_> = (0..16_usize)
        .into_par_iter()
        .map(|n| parallel_reduce!(space, 0..20_000, Sum, |_| n).unwrap())
        .collect();
    assert_eq!(sums, Vec::from_iter((0..16).map(|n| 20_000 * n)));
}

#[test]
fn streams_wait_for_each_others_reads_and_writes() {
    #[kernel]
    fn slowly(value: u64) -> u64 {
        let mut mixed = value;
        for _ in 0..2001 {
            mixed = !mixed.rotate_left(32).swap_bytes();
        }
        (!mixed).swap_bytes().rotate_left(32)
    }

    let (first, n) = (space(), 512);
    let second = first.new_stream().unwrap();
    let (mut x, mut y) =
        (tabulated(&first, "x", [n], |_| 0_u64), tabulated(&second, "y", [n], |_| 0_u64));
    for _ in 0..4 {
        parallel_for!(first, 0..n, each(&mut x), |_, x| *x = slowly(*x) + 1).unwrap();
        parallel_for!(second, 0..n, each(&mut y), |i, y| *y = slowly(*y) + x[i]).unwrap();
    }
    assert_eq!(y.to_vec().unwrap(), vec![1 + 2 + 3 + 4; n]);
}

#[test]
fn a_view_outlives_its_space_and_work_outlives_its_view() {
    let result = {
        let space = space();
        let (input, mut result) = (
            tabulated(&space, "input", [100], |[i]| i),
            View::zeros(&space, "result", [100]).unwrap(),
        );
        parallel_for!(space, 0..100, each(&mut result), |i, result| *result = input[i]).unwrap();
        drop(input);
        View::<usize, 1>::zeros(&space.new_stream().unwrap(), "reused", [100])
            .unwrap()
            .to_vec()
            .unwrap();
        result
    };
    assert_eq!(result.to_vec().unwrap(), Vec::from_iter(0..100));
}

#[test]
#[ignore = "another test runs it"]
fn child_steady_state() {
    let space = space();
    let mut x = View::<f32, 1>::zeros(&space, "x", [10_000]).unwrap();
    let mut round = || {
        let mut scratch = View::<f32, 1>::zeros(&space, "scratch", [10_000]).unwrap();
        parallel_for!(space, 0..10_000, each(&mut x), |_, x| *x += 1.0).unwrap();
        parallel_scan!(space, 0..10_000, each(&mut scratch), Sum, |i| x[i], |_, sum, prefix| {
            *sum = prefix.inclusive
        })
        .unwrap();
        parallel_reduce!(space, 0..10_000, Max, |i| scratch[i]).unwrap()
    };
    // Each inlined copy of a launch may count as a kernel of its own.
    let round: &mut dyn FnMut() -> f32 = std::hint::black_box(&mut round);
    assert_eq!(round(), 10_000.0);
    let warm = space.statistics();
    assert_eq!((0..20).map(|_| round()).last(), Some(210_000.0));

    let steady = space.statistics();
    assert_eq!(
        (steady.allocations, steady.sources_generated),
        (warm.allocations, warm.sources_generated)
    );
    assert_eq!(steady.launches - warm.launches, if space.is_gpu() { 60 } else { 0 });
    println!("compiled {}.", steady.kernels_compiled);
}

#[test]
fn a_steady_state_allocates_nothing_and_a_warm_cache_compiles_nothing() {
    let (cache, kernels) = (tempfile::tempdir().unwrap(), if space().is_gpu() { 3 } else { 0 });
    let compiles = |count: usize| {
        alone("spaces::child_steady_state", cache.path()).contains(&format!("compiled {count}."))
    };
    assert!(compiles(kernels));
    assert!(compiles(0));

    // One file is cut off, one has a wrong bit, and one is empty.
    for (number, file) in fs::read_dir(cache.path()).unwrap().flatten().enumerate() {
        assert_eq!(file.metadata().unwrap().mode() & 0o077, 0);
        let mut contents = fs::read(file.path()).unwrap();
        let middle = contents.len() / 2;
        contents[middle] ^= u8::from(number == 1);
        fs::write(file.path(), &contents[..[middle, contents.len(), 0][number]]).unwrap();
    }
    assert!(compiles(kernels));
}

#[test]
fn the_cache_drops_what_was_used_least_recently_and_survives_a_crowd() {
    if !space().is_gpu() {
        return;
    }
    let cache = tempfile::tempdir().unwrap();
    let names = ["newer.sokko-kernel", "older.sokko-kernel", "not ours"];
    for (name, days) in names.into_iter().zip(1..) {
        let file = fs::File::create(cache.path().join(name)).unwrap();
        file.set_len(300 << 20).unwrap();
        file.set_modified(SystemTime::now() - days * Duration::from_hours(24)).unwrap();
    }
    let run = |cache: &Path| alone("spaces::child_steady_state", cache);
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| run(cache.path()))));

    assert_eq!(names.map(|name| cache.path().join(name).exists()), [true, false, true]);
    assert!(run(cache.path()).contains("compiled 0."));
    // No one can make the first folder, or write to the second.
    for folder in [&cache.path().join("not ours/no folder"), Path::new("/proc/self")] {
        assert!(run(folder).contains("compiled 3."));
    }
}
