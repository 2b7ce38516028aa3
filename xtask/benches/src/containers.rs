//! The rows of the containers, of random numbers, and of the example `md`.

#[path = "../../../examples/md/melt.rs"]
#[allow(dead_code, reason = "only the example prints every reading")]
mod melt;
#[path = "../../../examples/md/neighbours.rs"]
mod neighbours;

use sokko::{
    Result,
    containers::{HashMap, concurrent},
    prelude::*,
};

use crate::{
    algorithms::tabulated,
    case::{Built, Case, case, random_bits},
};

/// A CPU gets a quarter as many.
fn count_on(space: &Space, on_gpu: usize) -> usize {
    if space.is_gpu() { on_gpu } else { on_gpu / 4 }
}

pub fn md(space: &Space) -> Built {
    let case = case(
        space,
        melt::Melt::new(space, if space.is_gpu() { 64 } else { 20 })?,
        |space, melt| {
            (0..melt::STEPS_OF_A_LIST).try_for_each(|_| melt.step()).and_then(|()| space.fence())
        },
        |_, melt| Ok((melt.readings()?.total_energy + 4.62).abs() < 0.01),
    );
    Ok(Box::new(Case { operations: melt::STEPS_OF_A_LIST, ..case }))
}

struct Hashing {
    space: Space,
    /// The first two thirds are inserted, and the last two looked up.
    keys: View<u64, 1>,
    map: HashMap<u64, u32>,
    found: usize,
}

impl Hashing {
    fn new(space: &Space) -> Result<Self> {
        let count = count_on(space, 1 << 24);
        let keys = tabulated(space, count / 2 * 3, function!(|i| random_bits(i)))?;
        Ok(Self { space: space.clone(), keys, map: HashMap::new(space, "map", count)?, found: 0 })
    }

    fn insert(space: &Space, Self { keys, map, .. }: &mut Self) -> Result<()> {
        parallel_for!(space, 0..map.capacity(), concurrent(map), |i, map| _ =
            map.insert(keys[i], i as u32))?;
        space.fence()
    }
}

pub fn hash_insert(space: &Space) -> Built {
    let case = case(space, Hashing::new(space)?, Hashing::insert, |_, data| {
        Ok(data.map.count()? == data.map.capacity())
    });
    Ok(Box::new(Case {
        prepare: |data: &mut Hashing| data.map.clear().and_then(|()| data.space.fence()),
        ..case
    }))
}

pub fn hash_find(space: &Space) -> Built {
    let mut data = Hashing::new(space)?;
    Hashing::insert(space, &mut data)?;
    Ok(Box::new(case(
        space,
        data,
        |space, Hashing { keys, map, found, .. }| {
            *found =
                parallel_reduce!(space, map.capacity() / 2..keys.len(), Sum, |i| usize::from(
                    map.get(keys[i]) == Some(i as u32)
                ))?;
            Ok(())
        },
        |_, data| Ok(data.found == data.map.capacity() / 2),
    )))
}

pub fn scatter_add<const CELLS: usize>(space: &Space) -> Built {
    let targets = tabulated(
        space,
        count_on(space, 1 << 26),
        function!(|i| (random_bits(i) % CELLS as u64) as u32),
    )?;
    Ok(Box::new(case(
        space,
        (targets, View::<f64, 1>::zeros(space, "sums", [CELLS])?, 0),
        |space, (targets, sums, runs)| {
            *runs += 1;
            parallel_for!(space, 0..targets.len(), accumulate(sums), |i, sums| sums
                .add(targets[i] as usize, 0.5))?;
            space.fence()
        },
        |space, (targets, sums, runs)| {
            Ok(parallel_reduce!(space, 0..CELLS, Sum, |i| sums[i])?
                == 0.5 * (targets.len() * runs) as f64)
        },
    )))
}

pub fn random<const IS_NORMAL: bool>(space: &Space) -> Built {
    let count = count_on(space, 1 << 28);
    let case = case(
        space,
        View::<f64, 1>::zeros(space, "numbers", [count])?,
        |space, numbers| {
            let half = numbers.len() / 2;
            let (low, high) = numbers.view_mut().split_at(0, half)?;
            parallel_for!(space, 0..half, each(low), each(high), |i, low, high| {
                let mut random = Random::new(12_345, i);
                let [first, second] =
                    if IS_NORMAL { random.normals() } else { [random.f64(), random.f64()] };
                *low = first;
                *high = second;
            })?;
            space.fence()
        },
        |space, numbers| {
            let squares =
                parallel_reduce!(space, 0..numbers.len(), Sum, |i| numbers[i] * numbers[i])?;
            Ok((squares / numbers.len() as f64 - if IS_NORMAL { 1.0 } else { 1.0 / 3.0 }).abs()
                < 1e-3)
        },
    );
    case.moving(count * size_of::<f64>())
}
