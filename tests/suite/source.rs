//! The generated source, which is the same on every space.

use std::sync::{Arc, Mutex};

use sokko::{ErrorKind, prelude::*};

use crate::space;

fn source_of(launch: impl FnOnce(&Space)) -> String {
    let sources = Arc::new(Mutex::new(String::new()));
    let sink = sources.clone();
    launch(
        &space().with_source_hook(move |source| sink.lock().unwrap().push_str(&source.to_string())),
    );
    sources.lock().unwrap().clone()
}

#[test]
fn of_a_for_with_a_hostile_label() {
    insta::assert_snapshot!(source_of(|space| {
        let (a, x) = (0.1, View::<f64, 1>::zeros(space, "x", [8]).unwrap());
        let mut y = View::<f64, 1>::zeros(space, "y", [8]).unwrap();
        for _ in 0..2 {
            parallel_for!("a x\"*/\n#y", space, 0..8, each(&mut y), |i, y| *y += a * x[i] + 0.3)
                .unwrap();
        }
    }));
}

#[test]
fn of_a_reduction_with_a_helper() {
    #[derive(Clone, Copy, Element)]
    struct Entry {
        column: u8,
        weight: f32,
    }

    #[kernel]
    fn weigh(entry: Entry, x: Reader<f32, 1>) -> f32 {
        match entry.column {
            0 => 0.0,
            column => entry.weight * x[column as usize],
        }
    }

    insta::assert_snapshot!(source_of(|space| {
        let (entries, x) = (
            View::<Entry, 2>::zeros(space, "entries", [4, 4]).unwrap(),
            View::zeros(space, "x", [4]).unwrap(),
        );
        parallel_reduce!(space, [4, 4], Max, |index| weigh(entries[index], x)).unwrap();
    }));
}

#[test]
fn of_a_scan() {
    insta::assert_snapshot!(source_of(|space| {
        let mut y = View::<f32, 1>::zeros(space, "y", [8]).unwrap();
        parallel_scan!(space, 0..8, each(&mut y), Sum, |_, y| *y, |_, y, prefix| *y =
            prefix.exclusive)
        .unwrap();
    }));
}

#[test]
fn what_no_gpu_can_run_is_refused() {
    #[kernel]
    #[inline]
    fn even(n: usize) -> bool {
        n == 0 || odd(n - 1)
    }

    #[kernel]
    #[inline]
    fn odd(n: usize) -> bool {
        n != 0 && even(n - 1)
    }

    let (space, large) = (space().with_source_hook(|_| {}), [1_u64; 600]);
    let recursive = parallel_reduce!(space, 0..4, All, |i| even(i)).unwrap_err();
    let oversized = parallel_reduce!(space, 0..4, Sum, |i| large[i]).unwrap_err();
    assert_eq!((recursive.kind(), oversized.kind()), (ErrorKind::Compile, ErrorKind::TooLarge));
    insta::assert_snapshot!(format!("{}\n{}", recursive.message(), oversized.message()));
}

mod library {
    #[sokko::kernel]
    pub fn twice(n: usize) -> usize {
        2 * n
    }
}

#[test]
fn a_plain_function_that_hides_a_kernel_function_is_refused() {
    use library::*;

    fn twice(n: usize) -> usize {
        3 * n
    }

    let space = space().with_source_hook(|_| {});
    let error = parallel_reduce!(space, 0..4, Sum, |i| twice(i)).unwrap_err();
    assert!(error.kind() == ErrorKind::Compile && error.message().contains("hides"), "{error}");
    assert_eq!(parallel_reduce!(space, 0..4, Sum, |i| library::twice(i)).unwrap(), 12);
}

#[test]
fn a_sort_shows_the_gpus_kernels() {
    let shown = source_of(|space| {
        let mut keys = View::from_slice(space, "keys", &[3_u32, 1, 2]).unwrap();
        algorithms::sort(space, &mut keys, algorithms::Descending).unwrap();
        assert_eq!(keys.to_vec().unwrap(), [3, 2, 1]);
    });
    assert!(shown.contains("sort_batches_0_kernel"), "{shown}");
}
