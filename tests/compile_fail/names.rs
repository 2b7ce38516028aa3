use sokko::prelude::*;

#[allow(non_snake_case)]
fn a_variable_named_like_a_constant(space: Space, N: usize) {
    let _ = parallel_reduce!(space, 0..1, Sum, |i| i + N);
}

macro_rules! sum_of {
    ($space:expr, $value:expr) => {
        parallel_reduce!($space, 0..8, Sum, |i| $value + i)
    };
}

fn two_variables_of_one_name(space: Space, i: usize) {
    let _ = sum_of!(space, i);
}

fn main() {}
