use sokko::prelude::*;

#[kernel]
fn factorial(n: u64) -> u64 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[kernel]
fn first(pair: &(u8, u8)) -> &u8 {
    &pair.0
}

#[derive(Clone, Copy, Element)]
enum Colour {
    Red,
}

fn main() {
    let space = Space::serial();
    let _ = parallel_for!(space, 0..1, |i| dbg!(i));
    let _ = parallel_for!(space, 0..1, |_| _ = "text");
    let _ = parallel_for!(space, 0..1, |i| _ = [i].map(|x| x + 1));
    let _ = parallel_for!(space, 0..1, |i| _ = (0..i).sum::<usize>());
    let _ = parallel_for!(space, 0..1, |i| assert!(i == 0, "i is {i}"));
    let _ = parallel_for!(space, 0..1, |_| {
        const LOCAL: u8 = 1;
    });
    let _ = parallel_for!(space, 0..1, |_| {
        #[cfg(unix)]
        return;
    });
    let _ = parallel_for!(space, 0..1, |i| match (i, 1) {
        (x, _) | (_, x) if x > 0 => {}
        _ => {}
    });
    let _ = parallel_for!(space, 0..1, |i, extra| {});
    let _ = parallel_reduce!(space, 0..1, |i| i);
    let label = "label";
    let _ = parallel_for!(label, space, 0..1, |_| {});
}

macro_rules! negated {
    ([] $($signs:tt)*) => { #[kernel] fn deep(x: bool) -> bool { $($signs)* x } };
    ([$_:tt $($rest:tt)*] $($signs:tt)*) => { negated!([$($rest)*] $($signs)* $($signs)*); };
}
negated!([1 2 3 4 5 6 7] !);
