use std::fmt::Debug;

use sokko::{Result, algorithms::*, prelude::*};

use super::{room, view};
use crate::space;

#[track_caller]
fn refusal<T: Debug>(outcome: Result<T>) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.location(), Some((file!(), std::panic::Location::caller().line())), "{error}");
    format!("{:?}: {}\n", error.kind(), error.message())
}

#[test]
fn what_does_not_fit_is_refused_at_the_call_and_changes_nothing() -> Result<()> {
    let space = &space();
    let (mut items, mut short) = (view(space, &[1_u32, 2, 3]), view(space, &[8_u32, 9]));
    let (long, reals) = (Segments::new(view(space, &[0, 1, 4]))?, view(space, &[1.0]));
    let refusals = [
        refusal(dedup(space, &mut short, &items)),
        refusal(differences(space, &mut short, &items)),
        refusal(reduce_segments(space, &mut short, &items, &long, Sum)),
        refusal(reduce_segments(space, &mut items, &short, &long, Sum)),
        refusal(rotate_left(space, &mut items, 4)),
        refusal(copy_within(space, &mut items, 0..2, 2)),
        refusal(copy_within(space, &mut items, 2..4, 0)),
        refusal(histogram(space, &mut short, &items, 3..3)),
        refusal(histogram(space, &mut short, &reals, 0.0..)),
        refusal(histogram(space, &mut short, &reals, 0.0..f64::NAN)),
        refusal(histogram_with_edges(space, &mut short, &reals, &reals)),
        refusal(sort_segments(space, &mut items, &long, Ascending)),
        refusal(top_k(space, &mut items, &short, Ascending)),
        refusal(merge(space, &mut short, &items, &items, Ascending)),
        refusal(reverse(&Graph::new(space), &mut items)),
    ];
    insta::assert_snapshot!(refusals.concat());
    assert_eq!((items.to_vec()?, short.to_vec()?), (vec![1, 2, 3], vec![8, 9]));
    Ok(())
}

#[test]
fn a_failure_names_the_line_of_the_function_or_the_view() {
    let space = &space();
    let (items, mut out) = (view(space, &[1_u32, 0]), room(space, 2));
    let (line, inverse) = (line!(), function!(|item: u32| 1 / item));
    let error = map(space, &mut out, &items, inverse).and_then(|()| space.fence()).unwrap_err();
    assert_eq!(error.location(), Some((file!(), line)));

    let error = gather(space, &mut out, &items, &view(space, &[0, 2])).and_then(|()| space.fence());
    let expected =
        "kernel \"gather\": index 2 is out of bounds for view \"items\", whose axis 0 has extent 2";
    assert_eq!(error.unwrap_err().message(), expected);
}

#[test]
fn a_key_or_a_comparison_that_fails_is_an_error_and_harms_nothing_else() -> Result<()> {
    #[derive(Clone, Copy, Element)]
    struct Picky(u32);

    // SAFETY: its bits follow from its value.
    unsafe impl sokko::__private::DerivedKey for Picky {}

    #[kernel]
    impl sokko::__private::RadixKey for Picky {
        const WIDTH: u32 = 32;

        fn bits_from(self, start: u32) -> u32 {
            assert!(self.0 != 0, "no zeros");
            self.0 >> start
        }
    }

    let space = &space();
    // The samples see many zeros, and most likely not one.
    for period in [3, 1 << 20] {
        let keys = (0..70_001_u32).map(|i| Picky((i % period).wrapping_mul(0x9e37_79b9)));
        let mut keys = view(space, &Vec::from_iter(keys));
        let is_less = function!(|left: Picky, right: Picky| Ascending.apply((left, right)));
        for is_by_bits in [true, false] {
            let sorted = if is_by_bits {
                sort(space, &mut keys, Ascending)
            } else {
                sort_by(space, &mut keys, is_less)
            };
            let (error, rest) = (sorted.and_then(|()| space.fence()).unwrap_err(), space.fence());
            assert!(error.message().ends_with("no zeros") && rest.is_ok(), "{error} {rest:?}");
            keys.subview_mut(..1)?.fill(Picky(0))?;
        }
    }
    assert_eq!(reduce(space, &view(space, &[1, 2]), Sum)?.value()?, 3);
    Ok(())
}

#[test]
fn a_comparison_that_fails_leaves_valid_bools() -> Result<()> {
    let space = &space();
    let mut flags = view(space, &Vec::from_iter((0..70_001).map(|i| i % 3 == 0)));
    // The pool hands these bytes out next.
    drop(view(space, &[0xa5_u8; 70_001]));
    let fails = function!(|left: bool, right: bool| {
        assert!(left == right, "they differ");
        false
    });
    assert!(sort_by(space, &mut flags, fails).and_then(|()| space.fence()).is_err());
    let flags = flags.to_vec()?;
    // SAFETY: a `bool` is one byte.
    let bytes = unsafe { std::slice::from_raw_parts(flags.as_ptr().cast::<u8>(), flags.len()) };
    assert!(bytes.iter().all(|byte| *byte <= 1));
    Ok(())
}
