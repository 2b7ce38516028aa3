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

#[kernel]
trait Area {
    fn area(self) -> f32;

    fn is_flat(self) -> bool {
        self.area() == 0.0
    }
}

#[derive(Clone, Copy, Element)]
struct Side<T>(T);

impl Side<f32> {
    fn area(self) -> f32 {
        self.0
    }

    fn is_flat(self) -> bool {
        true
    }
}

#[kernel]
impl<T> Area for Side<T>
where
    T: sokko::Float,
{
    fn area(self) -> f32 {
        1.0
    }
}

#[derive(Clone, Copy, Element)]
struct Dot(u8);

impl Dot {
    fn is_flat(self) -> bool {
        false
    }
}

#[kernel]
impl Area for Dot {
    fn area(self) -> f32 {
        0.0
    }
}

#[kernel]
trait Any {}

#[kernel]
impl<T: Value> Any for T {}

fn main() {}
