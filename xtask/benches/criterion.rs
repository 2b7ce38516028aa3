//! The rows of `cargo xtask bench` under criterion, which tracks them from one change to the next.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use sokko::Space;
use sokko_bench::{ROWS, timing::once};

fn rows(criterion: &mut Criterion) {
    let space = Space::best().unwrap();
    let mut group = criterion.benchmark_group(space.to_string());
    for row in ROWS.iter().filter(|row| row.bar(&space).is_some()) {
        let mut workload = None;
        group.sample_size(11).bench_function(row.id, |bencher| {
            let workload = workload.get_or_insert_with(|| (row.workload)(&space).unwrap());
            bencher.iter_custom(|runs| {
                (0..runs).map(|_| once(&mut **workload).unwrap()).sum::<Duration>()
                    / workload.operations()
            });
        });
    }
}

criterion_group!(benches, rows);
criterion_main!(benches);
