//! Rows that stand for many cases, each beside CUB's or Thrust's. The worst ratio is the row's.

use sokko::{Result, algorithms::*, prelude::*};

use crate::{
    algorithms::{checksum, sorting, tabulated},
    case::{Built, Case, case, random_bits},
};

/// An id, and what makes its workload.
pub type Member = (String, Box<dyn Fn(&Space) -> Built>);

const SHAPES: [&str; 4] = ["uniform", "skewed", "few", "sorted"];

/// A number of `width` bits.
#[kernel]
fn shaped(shape: usize, i: usize, log: u32, width: u32) -> u64 {
    let bits = random_bits(i) >> (64 - width);
    match shape {
        0 => bits,
        1 => bits >> (random_bits(!i) % u64::from(width)),
        2 => random_bits(bits as usize % 16) >> (64 - width),
        _ => (i as u64) << (64 - log) >> (64 - width),
    }
}

pub fn sorts() -> Vec<Member> {
    let mut members = Vec::<Member>::new();
    macro_rules! add {
        ($($name:literal $key:ident $width:literal $has_values:literal,)*) => {$(
            for (log, shape) in [12, 16, 20, 24, 28].into_iter().flat_map(|log| (0..SHAPES.len()).map(move |shape| (log, shape))) {
                let build = move |space: &Space| {
                    let key_at = function!(|i: usize| shaped(shape, i, log, $width) as $key);
                    sorting(space, tabulated(space, 1 << log, key_at)?, $has_values)
                };
                members.push((format!("sort/{}/{}/{log}", $name, SHAPES[shape]), Box::new(build)));
            }
        )*};
    }
    add!("u8" u8 8 false, "u16" u16 16 false, "u32" u32 32 false, "u64" u64 64 false, "f64" f64 52 false, "pairs" u32 32 true,);
    members
}

/// What any of the algorithms reads and writes.
struct Data {
    space: Space,
    random: View<u32, 1>,
    rising: View<u32, 1>,
    runs: View<u32, 1>,
    flags: View<bool, 1>,
    permutation: View<usize, 1>,
    out: View<u32, 1>,
    second: View<u32, 1>,
    wide: View<usize, 1>,
    answer: Box<dyn Fn() -> Result<u64>>,
}

impl Data {
    fn new(space: &Space, length: usize) -> Result<Self> {
        let half = length / 2;
        Ok(Self {
            space: space.clone(),
            random: tabulated(space, length, function!(|i| random_bits(i) as u32))?,
            // Each half rises.
            rising: tabulated(
                space,
                length,
                function!(|i: usize| (i % half * 16) as u32 + random_bits(i) as u32 % 16),
            )?,
            runs: tabulated(
                space,
                length,
                function!(|i: usize| ((i as u64 + random_bits(i / 32) % 16) / 16) as u32),
            )?,
            flags: tabulated(space, length, function!(|i| random_bits(i) % 2 == 1))?,
            permutation: tabulated(
                space,
                length,
                function!(|i: usize| i.wrapping_mul(0x9e37_79b9) % length),
            )?,
            out: View::zeros(space, "out", [length])?,
            second: View::zeros(space, "second", [length])?,
            wide: View::zeros(space, "wide", [length])?,
            answer: Box::new(|| Ok(0)),
        })
    }

    fn keep<T: Element>(&mut self, answer: View<T, 0>, number: fn(T) -> u64) {
        self.answer = Box::new(move || answer.value().map(number));
    }
}

type Run = fn(&Space, &mut Data) -> Result<()>;

/// The name, whether `out` starts as the random items, and the call.
fn calls() -> Vec<(&'static str, bool, Run)> {
    macro_rules! table {
        ($space:ident, $data:ident; $($name:literal $($in_place:ident)?: $call:expr $(=> $number:expr)?;)*) => {
            vec![$(($name, !stringify!($($in_place)?).is_empty(), |$space: &Space, $data: &mut Data| {
                let _answer = $call?;
                $($data.keep(_answer, $number);)?
                $space.fence()
            })),*]
        };
    }
    fn odd() -> impl Function<u32, bool> {
        function!(|word: u32| word % 2 == 1)
    }
    fn less() -> impl Function<(u32, u32), bool> {
        function!(|left: u32, right: u32| left < right)
    }
    table! {
        space, data;
        "reduce": reduce(space, &data.random, Max) => u64::from;
        "arg-min": arg_min(space, &data.random) => |(_, index)| index as u64;
        "count": count(space, &data.random, odd()) => |count| count as u64;
        "scan": scan(space, &mut data.out, &data.random, Max, Prefixes::Exclusive);
        "scan-by-key": scan_by_key(space, &mut data.out, &data.runs, &data.random, Max, Prefixes::Inclusive);
        "reduce-by-key": reduce_by_key(space, &mut data.out, &mut data.second, &data.runs, &data.random, Max) => |count| count as u64;
        "run-lengths": run_lengths(space, &mut data.out, &mut data.wide, &data.runs) => |count| count as u64;
        "filter": filter(space, &mut data.out, &data.random, odd()) => |count| count as u64;
        "select": select(space, &mut data.out, &data.random, &data.flags) => |count| count as u64;
        "dedup": dedup(space, &mut data.out, &data.runs) => |count| count as u64;
        "partition": partition(space, &mut data.out, &mut data.second, &data.random, odd()) => |count| count as u64;
        "histogram-edges": histogram_with_edges(space, data.out.subview_mut(..255)?, &data.runs, data.rising.subview(..256)?);
        "merge": merge(space, &mut data.out, data.rising.subview(..data.rising.len() / 2)?, data.rising.subview(data.rising.len() / 2..)?, less());
        "sort-by" in_place: sort_by(space, &mut data.out, less());
        "top-k": top_k(space, data.out.subview_mut(..100)?, &data.random, Ascending);
        "lower-bounds": lower_bounds(space, &mut data.wide, data.rising.subview(..data.rising.len() / 2)?, &data.runs, less());
        "differences": differences(space, &mut data.out, &data.rising);
        "map": map(space, &mut data.out, &data.random, function!(|word: u32| word / 3));
        "gather": gather(space, &mut data.out, &data.random, &data.permutation);
        "scatter": scatter_to(space, &mut data.out, &data.random, &data.permutation);
        "reverse" in_place: reverse(space, &mut data.out);
    }
}

pub fn others() -> Vec<Member> {
    let member = |(name, is_in_place, run): (&str, bool, Run), log: u32| -> Member {
        let build = move |space: &Space| -> Built {
            let refill = |data: &mut Data| {
                deep_copy(&mut data.out, &data.random).and_then(|()| data.space.fence())
            };
            let checksum = |data: &Data| {
                let [out, second] =
                    [&data.out, &data.second].map(|words| checksum(&data.space, words.view()));
                let sums = [out?, second?, checksum(&data.space, data.wide.view())?];
                Ok(Some(sums.into_iter().flatten().fold((data.answer)()?, u64::wrapping_add)))
            };
            // The peer's checksum is the check.
            let case = case(space, Data::new(space, 1 << log)?, run, |_, _| Ok(true));
            Ok(Box::new(Case {
                prepare: if is_in_place { refill } else { case.prepare },
                checksum,
                ..case
            }))
        };
        (format!("{name}/{log}"), Box::new(build))
    };
    calls().into_iter().flat_map(|call| [12, 20, 28].map(|log| member(call, log))).collect()
}
