//! The NAS benchmark "integer sort": ten rounds of ranking keys, with the published ranks as checks.

mod nas;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use sokko::{
    algorithms::{Ascending, gather, is_sorted, lower_bounds, sort},
    prelude::*,
};

const ROUNDS: usize = 10;

/// Runs NAS IS on the space that SOKKO_SPACE names, or on the best one
#[derive(Parser)]
struct Options {
    /// The size of the problem
    #[arg(long, ignore_case = true, default_value = "S")]
    class: Class,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "verbatim")]
enum Class {
    S,
    W,
    A,
}

/// The verification values of the NAS Parallel Benchmarks 3.4.
struct Problem {
    keys: usize,
    key_bits: u32,
    probes: [usize; 5],
    ranks: [usize; 5],
    /// How many of the ranks rise with the round, while the others fall; and the delays of both.
    rising: usize,
    delays: [usize; 2],
}

#[rustfmt::skip]
const PROBLEMS: [Problem; 3] = [
    Problem { keys: 1 << 16, key_bits: 11, probes: [48427, 17148, 23627, 62548, 4431], ranks: [0, 18, 346, 64917, 65463], rising: 3, delays: [0, 0] },
    Problem { keys: 1 << 20, key_bits: 16, probes: [357773, 934767, 875723, 898999, 404505], ranks: [1249, 11698, 1039987, 1043896, 1048018], rising: 2, delays: [2, 0] },
    Problem { keys: 1 << 23, key_bits: 19, probes: [2112377, 662041, 5336171, 3642833, 4250760], ranks: [104, 17523, 123928, 8288932, 8388264], rising: 3, delays: [1, 1] },
];

impl Problem {
    fn random_keys(&self) -> Vec<u32> {
        let (mut draw, quarter) = (nas::draws(), f64::from(1 << (self.key_bits - 2)));
        (0..self.keys).map(|_| (quarter * (draw() + draw() + draw() + draw())) as u32).collect()
    }

    fn ranks_in(&self, round: usize) -> [usize; 5] {
        std::array::from_fn(|probe| match probe < self.rising {
            true => self.ranks[probe] + round - self.delays[0],
            false => self.ranks[probe] + self.delays[1] - round,
        })
    }
}

fn main() -> Result<()> {
    let (problem, space) = (&PROBLEMS[Options::parse().class as usize], Space::best()?);
    println!("{space}: {}", space.description());

    let mut keys = View::from_slice(&space, "keys", &problem.random_keys())?;
    let probes = View::from_slice(&space, "probes", &problem.probes)?;
    let mut sorted = View::zeros(&space, "sorted", keys.extents())?;
    let (mut probed, mut ranks) =
        (View::zeros(&space, "probed", [5])?, View::zeros(&space, "ranks", [5])?);

    let (began, limit, mut passed) = (Instant::now(), 1 << problem.key_bits, 0);
    for round in 1..=ROUNDS {
        single!(space, &mut keys, |mut keys| (keys[round], keys[round + ROUNDS]) =
            (round as u32, limit - round as u32))?;
        deep_copy(&mut sorted, &keys)?;
        sort(&space, &mut sorted, Ascending.bits(0..problem.key_bits))?;
        gather(&space, &mut probed, &keys, &probes)?;
        lower_bounds(&space, &mut ranks, &sorted, &probed, Ascending)?;
        passed += ranks
            .to_vec()?
            .into_iter()
            .zip(problem.ranks_in(round))
            .filter(|(rank, expected)| rank == expected)
            .count();
    }
    println!("checks passed = {passed} of {}", 5 * ROUNDS);
    println!("took {:.3} ms, with any compilation", began.elapsed().as_secs_f64() * 1e3);
    ensure!(
        passed == 5 * ROUNDS && is_sorted(&space, &sorted, Ascending)?.value()?,
        "the keys are not sorted right"
    );
    Ok(())
}
