use sokko::prelude::*;

fn on_the_host_only(x: f64) -> f64 {
    x
}

#[derive(Clone, Copy, Element)]
struct Meters(f64);

impl std::ops::Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[derive(Clone, Copy, Element)]
struct Sparse(Option<u8>);

#[kernel]
trait Shape {
    fn area(&self) -> f64 {
        0.0
    }
}

impl Shape for Meters {}

fn function(space: Space) {
    let _ = parallel_reduce!(space, 0..1, Sum, |_| on_the_host_only(1.0));
}

fn method(space: Space) {
    let _ = parallel_reduce!(space, 0..1, Sum, |i| i.to_be());
}

fn operator(space: Space) {
    let _ = parallel_for!(space, 0..1, |_| _ = Meters(1.0) + Meters(2.0));
}

fn vector(space: Space, values: Vec<f64>) {
    let _ = parallel_for!(space, 0..1, |_| _ = values);
}

fn main() {}
