use sokko::prelude::*;

#[derive(Clone, Copy, Element)]
struct Point<T>(T);

impl<T: Number> Point<T> {
    fn norm(self) -> T {
        self.0
    }
}

#[kernel]
trait Norm<T: Number> {
    fn norm(self) -> T;
}

#[kernel]
impl<T: Number> Norm<T> for Point<T> {
    fn norm(self) -> T {
        self.0 * self.0
    }
}

fn hides_the_index(space: Space, x: View<f64, 1>, mut picks: View<usize, 1>) {
    let _ = parallel_reduce!(space, 0..1, each(&mut picks), Sum, |i, &mut i| x[i]);
}

#[kernel]
trait Bytes {
    fn to_le_bytes(self) -> u32;
    fn count_ones(self) -> u32;
}

#[kernel]
impl Bytes for u32 {
    fn to_le_bytes(self) -> u32 {
        self
    }

    fn count_ones(self) -> u32 {
        0
    }
}

fn main() {}
