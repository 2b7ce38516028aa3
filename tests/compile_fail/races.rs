use sokko::prelude::*;

fn writes_a_captured_view(space: Space, y: View<f64, 1>) {
    let _ = parallel_for!(space, 0..8, |i| y[i / 2] = 1.0);
}

fn writes_a_captured_variable(space: Space, mut total: usize) {
    let _ = parallel_for!(space, 0..8, |i| total += i);
}

fn reads_what_it_writes(space: Space, mut y: View<f64, 1>) {
    let _ = parallel_for!(space, 1..8, each(&mut y), |i, out| *out = y[i - 1]);
}

fn writes_one_view_twice(space: Space, mut y: View<f64, 1>) {
    let _ = parallel_for!(space, 0..8, each(&mut y), each(&mut y), |_, a, b| *a = *b);
}

fn skips_a_check_safely(space: Space, mut y: View<f64, 1>) {
    let _ = parallel_for!(space, 0..8, unchecked(&mut y), |i, y| y.write_unchecked(i, 1.0));
}

fn main() {}

fn _containers(space: &Space, bits: &mut sokko::containers::Bitset) {
    let _ = parallel_for!(space, 0..8, sokko::containers::concurrent(bits), |i, set| _ = set.set(usize::from(bits.test(i))));
}
