use std::cell::Cell;

use sokko::prelude::*;

mod library {
    use sokko::prelude::*;

    #[kernel]
    pub fn keep(_: Writer<u64, 1>) {}
}

#[allow(unused_imports)]
use library::*;

thread_local!(static KEPT: Cell<Option<Writer<'static, u64, 1>>> = const { Cell::new(None) });

fn keep(writer: Writer<'static, u64, 1>) {
    KEPT.set(Some(writer));
}

fn keeps_scratch(space: Space) {
    let _ = parallel_for!(space, teams(0..1), scratch([8]), |_, own| keep(own));
}

fn keeps_part_of_a_leaked_view(space: Space, view: &'static mut View<u64, 1>) {
    let _ = parallel_for!(space, 0..1, chunks(view, 8), |_, own| keep(own));
}

fn main() {}
