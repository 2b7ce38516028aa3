//! Every error has the same words on every space, names its line, and leaves the space working.

use sokko::{Error, ErrorKind, Result, prelude::*};

use crate::{space, tabulated};

/// Checks an error that was raised `lines_up` lines above the caller, and gives its message.
#[track_caller]
fn expect<T>(space: &Space, outcome: Result<T>, kind: ErrorKind, lines_up: u32) -> String {
    let error: Error = outcome.and_then(|_| space.fence()).expect_err("this should fail");
    assert_eq!(error.kind(), kind, "{error}");
    assert_eq!(
        error.location(),
        Some((file!(), std::panic::Location::caller().line() - lines_up)),
        "{error}"
    );
    assert_eq!(parallel_reduce!(space, 0..1000, Sum, |i| i).unwrap(), 499_500);
    error.message().to_owned() + "\n"
}

#[test]
#[rustfmt::skip]
fn indices_out_of_bounds() {
    let space = space();
    let (x, grid) = (tabulated(&space, "x", [10], |[i]| i), tabulated(&space, "a \"grid\"\n*/", [4, 5], |_| 0_u32));
    let (mut y, table, mut all) = (View::<usize, 2>::zeros(&space, "y", [3, 2]).unwrap(), [1, 2, 3], String::new());

    all += &expect(&space, parallel_reduce!("gather", space, 0..10, Sum, |i| x[x[i] + 1]), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_reduce!(space, 0..10, Sum, |i| x[i + 1]), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_reduce!(space, 0..10, Sum, |i| x[i - 1]), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_reduce!(space, [1, 6], Sum, |[i, j]| if j > 0 { grid[[i, j]] } else { 0 }), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_reduce!(space, [5, 5], Sum, |index| grid[index]), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_for!(space, 0..3, rows(&mut y), |i, mut row| row[i] = 1), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_for!(space, 0..4, accumulate(&mut y), |i, y| y.add([i, 0], 1)), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_for!(space, 0..3, scatter(&mut y), |i, y| y.set([0, i], 1)), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_scan!(space, 0..9000, Sum, |i| x[i / 8999 * 10], |_, _| {}), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, parallel_reduce!(space, 0..4, Sum, |i| table[i]), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_reduce!(space, 0..4, Sum, |i| table[x[i]]), ErrorKind::Panic, 0);
    insta::assert_snapshot!(all);
}

#[test]
#[rustfmt::skip]
fn assertions_and_rusts_own_checks() {
    #[kernel]
    fn inverse(value: usize) -> usize { 100 / value }

    let (space, mut all) = (space(), String::new());
    all += &expect(&space, parallel_for!("outer", space, 0..9000, |i| _ = inverse(i)), ErrorKind::Panic, 3);
    all += &expect(&space, parallel_for!(space, 0..9000, |i| assert!(i % 100 != 7)), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_for!(space, 0..9, |i| assert!(i < 5, "\"i\" is {{large}} */")), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_for!(space, 0..9, |i| assert_eq!(i / 8, 0)), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_for!(space, 0..9, |i| if i == 3 { unreachable!("three") }), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_reduce!(space, 0..9, Sum, |i| i.checked_sub(1).unwrap()), ErrorKind::Panic, 0);
    all += &expect(&space, parallel_for!(space, 0..1, |i| for _ in (0..5).step_by(i) {}), ErrorKind::Panic, 0);
    insta::assert_snapshot!(all);

    let checked = parallel_for!(space, 0..2, |i| debug_assert_ne!(i, 1)).and_then(|()| space.fence());
    assert_eq!(checked.is_err(), cfg!(debug_assertions));
}

#[test]
#[rustfmt::skip]
fn shapes_that_do_not_fit() {
    let (space, mut all) = (space(), String::new());
    let (mut x, mut grid) = (tabulated(&space, "x", [10], |[i]| i), View::<u8, 2>::zeros(&space, "grid", [4, 5]).unwrap());
    let table = |values: &[usize]| View::from_slice(&space, "table", values).unwrap();
    let (long, swap) = (Segments::new(table(&[0, 11])).unwrap(), Permutation::new(table(&[1, 0])).unwrap());

    all += &expect(&space, parallel_for!("step", space, 0..11, each(&mut x), |_, x| *x = 0), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, [0..4, 1..6], each(&mut grid), |_, x| *x = 0), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..9, overwrite(&mut x), |_, x| *x = 0), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..5, rows(&mut grid), |_, _| {}), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..5, chunks(&mut x, 3), |_, _| {}), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..5, chunks(&mut x, 0), |_, _| {}), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..1, segments(&mut x, &long), |_, _| {}), ErrorKind::Shape, 0);
    all += &expect(&space, parallel_for!(space, 0..2, permuted(&mut x, &swap), |_, _| {}), ErrorKind::Shape, 0);
    all += &expect(&space, Segments::new(table(&[0, 4, 3])), ErrorKind::Shape, 0);
    all += &expect(&space, Permutation::new(table(&[0, 2, 2])), ErrorKind::Shape, 0);
    all += &expect(&space, Permutation::new(table(&[0, 3, 1])), ErrorKind::Shape, 0);
    all += &expect(&space, deep_copy(&mut x, &table(&[1, 2])), ErrorKind::Shape, 0);
    all += &expect(&space, HostRef::over("short", &[1, 2, 3], [2, 2]), ErrorKind::Shape, 0);
    all += &expect(&space, View::<u8, 2>::zeros(&space, "alias", Layout::strided([3, 3], [0, 1])), ErrorKind::Shape, 0);
    all += &expect(&space, x.subview(step(.., 0)), ErrorKind::Shape, 0);
    all += &expect(&space, x.subview(4..11), ErrorKind::OutOfBounds, 0);
    all += &expect(&space, grid.subview((.., 5)), ErrorKind::OutOfBounds, 0);
    insta::assert_snapshot!(all);
    assert_eq!(x.to_vec().unwrap(), Vec::from_iter(0..10));
}

#[test]
#[rustfmt::skip]
fn sizes_past_every_memory() {
    let (space, mut all) = (space(), String::new());
    let mut kept = tabulated(&space, "kept", [2], |[i]| i);
    all += &expect(&space, View::<f64, 2>::zeros(&space, "huge", [1 << 40, 1 << 40]), ErrorKind::TooLarge, 0);
    all += &expect(&space, View::<f64, 3>::zeros(&space, "empty", [0, usize::MAX, 2]), ErrorKind::TooLarge, 0);
    all += &expect(&space, parallel_for!(space, [1 << 40, 1 << 40], |_| {}), ErrorKind::TooLarge, 0);
    insta::assert_snapshot!(all);

    let message = expect(&space, kept.resize([1 << 50]), ErrorKind::OutOfMemory, 0);
    assert!(message.ends_with("for the 9007199254740992 bytes of view \"kept\"\n"), "{message}");
    assert_eq!(kept.to_vec().unwrap(), [0, 1]);
}

#[test]
fn a_view_of_another_memory_is_refused() {
    let (space, host) = (space(), Space::serial());
    let (here, there) =
        (tabulated(&space, "here", [4], |[i]| i), tabulated(&host, "there", [4], |[i]| i));
    for (outcome, label) in [
        (parallel_reduce!(host, 0..4, Sum, |i| here[i]), "here"),
        (parallel_reduce!(space, 0..4, Sum, |i| there[i]), "there"),
    ] {
        match outcome {
            Ok(sum) => assert!(sum == 6 && !space.is_gpu()),
            Err(error) => assert!(
                error.kind() == ErrorKind::SpaceMismatch
                    && error.message().contains(label)
                    && space.is_gpu(),
                "{error}"
            ),
        }
    }
}

#[test]
fn a_host_read_reports_the_kernel_that_wrote_it_even_on_another_stream() {
    let space = space();
    let mut dual = DualView::<usize, 1>::zeros(&space, "dual", [4]).unwrap();
    let outcome = (|| {
        let (stream, gone) = (space.new_stream()?, tabulated(&space, "gone", [2], |[i]| i));
        parallel_for!(stream, 0..4, each(dual.view_device_mut()?), |i, x| *x = gone[i / 3 * 2])?;
        drop((gone, stream));
        dual.view_host().map(drop)
    })();
    assert!(outcome.unwrap_err().message().contains("view \"gone\""));
    space.fence().unwrap();
}

#[test]
fn a_fault_is_not_taken_by_an_upload_or_by_a_stream_that_it_did_not_reach() {
    let space = space();
    let (other, mut x) = (space.new_stream().unwrap(), tabulated(&space, "x", [4], |[i]| i));
    assert_eq!(parallel_reduce!(other, 0..4, Sum, |i| x[i]).unwrap(), 6);

    let launched = parallel_for!(space, 0..4, each(&mut x), |i, x| *x /= i);
    View::from_slice(&space, "upload", &[1, 2, 3]).unwrap();
    other.fence().unwrap();
    assert_eq!(launched.and_then(|()| space.fence()).unwrap_err().kind(), ErrorKind::Panic);
}

#[test]
#[ignore = "another test runs it"]
fn child_never_waits() {
    let space = space();
    let mut x = View::<usize, 1>::zeros(&space, "x", [4]).unwrap();
    if let Err(error) = parallel_for!(space, 0..4, each(&mut x), |i, x| *x /= i) {
        eprintln!("{error}");
    }
}

#[test]
fn an_error_that_no_call_returned_is_printed() {
    let cache = tempfile::tempdir().unwrap();
    assert!(
        crate::alone("errors::child_never_waits", cache.path())
            .contains("attempt to divide by zero")
    );
}

#[test]
fn a_panic_outside_a_kernel_still_unwinds() {
    parallel_for!(Space::serial(), 0..1, |_| {}).unwrap();
    let view = HostView::<u8, 1>::zeros("host", [2]).unwrap();
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| view[2])).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<String>().unwrap(),
        "index 2 is out of bounds for view \"host\", whose axis 0 has extent 2"
    );
}
