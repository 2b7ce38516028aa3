//! The fastest of the parallel sorts that Rust's crates offer.

use anyhow::Result;
use rayon::slice::ParallelSliceMut;
use rdst::RadixSort as _;
use sokko::Space;
use voracious_radix_sort::Voracious as _;

use crate::{
    algorithms::CPU_KEYS,
    case::{Case, case, random_bits},
    timing::median_micros,
};

pub const VERSION: &str = "the fastest of voracious_radix_sort 3.0, rdst 0.20 and rayon 1";

type Sort<K> = fn(&mut Vec<K>);

fn fastest<K: Copy + Ord>(key_at: fn(usize) -> K, sorts: [Sort<K>; 3]) -> Result<f64> {
    let input = Vec::from_iter((0..CPU_KEYS).map(key_at));
    sorts.into_iter().try_fold(f64::INFINITY, |least, sort| {
        let case = case(
            &Space::threads(),
            (input.clone(), &input, sort),
            |_, (keys, _, sort)| {
                sort(keys);
                Ok(())
            },
            |_, (keys, ..)| Ok(keys.is_sorted()),
        );
        let prepare = |(keys, input, _): &mut (Vec<K>, &Vec<K>, _)| {
            keys.clone_from(input);
            Ok(())
        };
        Ok(median_micros(&mut Case { prepare, ..case })?.min(least))
    })
}

/// `None` for a row that is no sort on the CPU.
pub fn time(id: &str) -> Option<Result<f64>> {
    macro_rules! of {
        ($key:ty) => {
            Some(fastest(
                |i| random_bits(i) as $key,
                [
                    |keys| keys.voracious_mt().sort(),
                    |keys| keys.radix_sort_unstable(),
                    |keys| keys.par_sort_unstable(),
                ],
            ))
        };
    }
    match id {
        "sort-u32" => of!(u32),
        "sort-u64" => of!(u64),
        _ => None,
    }
}
