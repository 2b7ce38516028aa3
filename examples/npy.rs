//! Runs an algorithm on a NumPy file of one axis, and gives what NumPy would.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser};
use half::f16;
use sokko::{
    Float,
    algorithms::*,
    interop::npy::{self, NpyElement},
    prelude::*,
};

/// Runs an algorithm on a .npy file, on the space that SOKKO_SPACE names or on the best one.
/// Floats of 16 bits are added and binned as floats of 32
#[derive(Parser)]
enum Command {
    /// Sorts the numbers, floats as `total_cmp` does
    Sort(Files),
    /// Writes the indices that would sort the numbers, with ties in their order
    Argsort(Files),
    /// Writes the running sums. Floats are added in parallel, and so round differently from NumPy's
    Cumsum(Files),
    /// Counts the numbers in even bins, the last of which includes --max
    Histogram {
        #[command(flatten)]
        files: Files,
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
        bins: u32,
        #[arg(long, allow_hyphen_values = true)]
        min: f64,
        #[arg(long, allow_hyphen_values = true)]
        max: f64,
    },
    /// Prints the first index of the number that would be sorted first
    Argmin { input: PathBuf },
}

#[derive(Args)]
struct Files {
    input: PathBuf,
    output: PathBuf,
}

/// What the numbers of a file are widened to. NumPy adds integers in these too.
#[kernel]
trait Wide: Number + RadixKey {
    /// What NumPy bins them as.
    type Real: Float + Sample;

    fn real(self) -> Self::Real;
    fn plus(self, other: Self) -> Self;
}

macro_rules! wide {
    ($($wide:ident as $real:ident, |$left:ident, $right:ident| $sum:expr;)*) => {$(
        #[kernel]
        impl Wide for $wide {
            type Real = $real;

            fn real(self) -> $real {
                self as _
            }

            fn plus(self, $right: Self) -> Self {
                let $left = self;
                $sum
            }
        }
    )*};
}

wide! {
    i64 as f64, |left, right| left.wrapping_add(right);
    u64 as f64, |left, right| left.wrapping_add(right);
    f32 as f32, |left, right| left + right;
    f64 as f64, |left, right| left + right;
}

/// A sum that wraps, as NumPy's does.
#[derive(Clone, Copy, Value)]
struct Plus;

#[kernel]
impl<W: Wide> Reducer<W> for Plus {
    type Output = W;

    fn identity(&self) -> W {
        W::ZERO
    }

    fn single(&self, value: W) -> W {
        value
    }

    fn combine(&self, left: W, right: W) -> W {
        left.plus(right)
    }
}

fn save<T: NpyElement>(path: &Path, items: impl IntoIterator<Item = T>) -> Result<()> {
    let items = Vec::from_iter(items);
    Ok(npy::save(path, HostRef::over("output", &items, [items.len()])?)?)
}

type Save<'a, W> = &'a dyn Fn(&Path, Vec<W>) -> Result<()>;

/// `save_narrow` writes numbers in the type of the input, and `save_sums` in that of its sums.
fn run<W: Wide>(
    command: &Command,
    numbers: &[W],
    [save_narrow, save_sums]: [Save<'_, W>; 2],
) -> Result<()> {
    let (space, length) = (&Space::best()?, numbers.len());
    let mut numbers = View::from_slice(space, "numbers", numbers)?;
    match command {
        Command::Sort(files) => {
            sort(space, &mut numbers, Ascending)?;
            save_narrow(&files.output, numbers.to_vec()?)
        }
        Command::Argsort(files) => {
            let mut indices = View::zeros(space, "indices", [length])?;
            argsort(space, &mut indices, &numbers, Ascending)?;
            save(&files.output, indices.to_vec()?.into_iter().map(|index| index as i64))
        }
        Command::Cumsum(files) => {
            let mut sums = View::zeros(space, "sums", [length])?;
            scan(space, &mut sums, &numbers, Plus, Prefixes::Inclusive)?;
            save_sums(&files.output, sums.to_vec()?)
        }
        &Command::Histogram { ref files, bins, min, max } => {
            // NumPy gives a range of no width one of 1.
            let margin = if min == max { 0.5 } else { 0.0 };
            let [low, high] = [min - margin, max + margin].map(W::Real::from_f64);
            let (mut reals, mut counts) = (
                View::zeros(space, "reals", [length])?,
                View::zeros(space, "counts", [bins as usize])?,
            );
            map(space, &mut reals, &numbers, function!(|number: W| number.real()))?;
            histogram(space, &mut counts, &reals, low..=high)?;
            save(&files.output, counts.to_vec()?.into_iter().map(i64::from))
        }
        Command::Argmin { input } => {
            ensure!(length > 0, "{} has no numbers, so none is the least", input.display());
            // `arg_min` would pass over NaN, and let the two zeros tie.
            let (_, index) = parallel_reduce!(space, 0..length, MinLoc, |i| {
                let high = if const { W::WIDTH > 32 } { numbers[i].bits_from(32) } else { 0 };
                (u64::from(high) << 32 | u64::from(numbers[i].bits_from(0)), i)
            })?;
            println!("index = {index}");
            Ok(())
        }
    }
}

fn main() -> Result<()> {
    let command = Command::parse();
    let (Command::Sort(Files { input, .. })
    | Command::Argsort(Files { input, .. })
    | Command::Cumsum(Files { input, .. })
    | Command::Histogram { files: Files { input, .. }, .. }
    | Command::Argmin { input }) = &command;
    let dtype = npy::header(input)?.element;
    macro_rules! by_type {
        ($($code:literal $narrow:ident as $wide:ident by $narrowed:expr, sums as $sum:ident;)*) => {
            match dtype.as_str() {
                $($code => {
                    let numbers = Vec::from_iter(npy::load::<$narrow, 1>(input)?.iter().copied().map($wide::from));
                    let save_narrow = |path: &Path, items: Vec<$wide>| save::<$narrow>(path, items.into_iter().map($narrowed));
                    let save_wide = |path: &Path, items: Vec<$wide>| save(path, items);
                    let are_sums_wide = size_of::<$sum>() == size_of::<$wide>();
                    run(&command, &numbers, [&save_narrow, if are_sums_wide { &save_wide } else { &save_narrow }])
                })*
                _ => bail!("{} has the type {dtype}, and not integers or floats of up to 64 bits", input.display()),
            }
        };
    }
    by_type! {
        "i1" i8 as i64 by |wide| wide as _, sums as i64;
        "i2" i16 as i64 by |wide| wide as _, sums as i64;
        "i4" i32 as i64 by |wide| wide as _, sums as i64;
        "i8" i64 as i64 by |wide| wide, sums as i64;
        "u1" u8 as u64 by |wide| wide as _, sums as u64;
        "u2" u16 as u64 by |wide| wide as _, sums as u64;
        "u4" u32 as u64 by |wide| wide as _, sums as u64;
        "u8" u64 as u64 by |wide| wide, sums as u64;
        "f2" f16 as f32 by f16::from_f32, sums as f16;
        "f4" f32 as f32 by |wide| wide, sums as f32;
        "f8" f64 as f64 by |wide| wide, sums as f64;
    }
}
