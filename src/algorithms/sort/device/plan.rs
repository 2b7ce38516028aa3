//! Picks each job's digits from a sample of its keys, so that any input splits evenly.

use super::{
    DIGITS,
    code::{Coding, Scale, bounds_of},
    levels::Level,
    lists::{Bucket, CHUNKS, Chunk, JOBS, Job, PER_LEVEL, PLANNED},
};
use crate::{Result, prelude::*, team::gpu_only_teams};

const THREADS: usize = 512;
const ITEMS: usize = 8;
const SAMPLES: usize = THREADS * ITEMS;
const PER_DIGIT: usize = SAMPLES / DIGITS;

/// Of the squares of the digits' counts. Chance adds one `SAMPLES`, and a search's digits one more.
const MOST_SQUARES: u32 = (SAMPLES * PER_DIGIT + 2 * SAMPLES) as u32;

/// A number below `length` in the sample's own stretch of them.
#[kernel]
fn position_of(sample: usize, length: usize, seed: u32) -> usize {
    let mut bits = (sample as u32 ^ seed).wrapping_mul(0x9e37_79b9);
    bits = (bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b);
    let fraction = (sample as u64) << 32 | u64::from(bits ^ bits >> 13);
    ((u128::from(fraction) * length as u128) >> (32 + SAMPLES.ilog2())) as usize
}

/// Sets how the job's digits are found. If that is by search, `splitters` gets the end of each digit's samples.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "a kernel cannot put views in a struct")]
fn sample<K: Element + RadixKey>(
    team: Team<THREADS>,
    job: &mut Job,
    keys: Reader<'_, K, 1>,
    coding: Coding,
    seed: u32,
    harmless: usize,
    counts: &mut Writer<'_, u32, 1>,
    splitters: &mut Writer<'_, u64, 1>,
) {
    let Bucket { start, end, low, high } = job.bucket;
    let codes: Tile<u64, THREADS, ITEMS> = team.tile(|sample| {
        // SAFETY: a job lies within the keys.
        coding.of(unsafe { keys.read_unchecked(start + position_of(sample, end - start, seed)) })
    });

    // The margin takes in the whole bucket if the samples nearly span it, or each code can have a digit.
    let (least, greatest) = bounds_of::<K, u64, THREADS, ITEMS, Blocked>(&codes, Coding::NONE);
    let margin = if high - low < DIGITS as u64 { u64::MAX } else { (greatest - least) / 256 + 1 };
    let scale = Scale::new(
        least.saturating_sub(margin).max(low),
        greatest.saturating_add(margin).min(high),
    );
    team.update(&mut *counts, |_, count| *count = 0);
    codes.map(|_, code| scale.digit::<K>(code)).histogram(counts);
    let counts: Tile<u32, THREADS, 1> =
        team.tile(|digit| if digit < DIGITS { counts[digit] } else { 0 });
    job.scale = scale;
    job.is_even = counts.map(|_, count| count * count).reduce(Sum) <= MOST_SQUARES
        || scale.high - scale.low < DIGITS as u64
        || counts.reduce(Max) as usize * ((end - start) / SAMPLES) <= harmless;

    if !job.is_even {
        let sorted = if const { K::WIDTH <= 32 } {
            codes
                .map(|_, code| code as u32)
                .merge_sorted(|left, right| left < right)
                .map(|_, code| u64::from(code))
        } else {
            codes.merge_sorted(|left, right| left < right)
        };
        let ends = sorted.map(|digit, _| ((digit + 1) * PER_DIGIT - 1) as u32);
        sorted.gather(&ends.first(DIGITS)).store(splitters, 0);
    }
}

/// The greatest code of a digit.
#[kernel]
fn last_of(job: Job, splitters: Reader<'_, u64, 1>, digit: usize) -> u64 {
    let Bucket { low, high, .. } = job.bucket;
    if job.is_even {
        job.scale.last_of(digit).unwrap_or(high).min(high)
    } else if digit + 1 == DIGITS {
        high
    } else {
        // A code that fills a whole digit of the samples gets one to itself.
        let own = splitters[digit];
        let repeats = digit + 2 < DIGITS && own == splitters[digit + 1];
        own - u64::from(repeats && own > low)
    }
}

impl Level {
    /// With a `root`, that is the one job, and this also clears the counters. A bucket of `harmless` rows or fewer costs no extra pass. `previewed` is empty unless there is a preview.
    #[allow(clippy::too_many_arguments, reason = "they are what the kernel reads")]
    pub fn plan<K: Element + RadixKey>(
        &mut self,
        space: &Space,
        keys: ViewRef<'_, K, 1>,
        coding: Coding,
        counters: &mut View<u32, 1>,
        root: Option<Bucket>,
        (parents, previewed): (&View<Job, 1>, &View<u32, 2>),
        [capacity, harmless]: [usize; 2],
    ) -> Result<()> {
        // No input can be made to mislead the samples. They never change the result.
        let seed = fastrand::u32(..);
        let (level, chunk_length, league) =
            (PER_LEVEL * self.number, self.chunk_length, self.league_of_jobs(space));
        let parts = previewed.extent(1);
        parallel_for!(
            "plan sort",
            space,
            gpu_only_teams::<THREADS, 1>(league),
            atomic(counters),
            unchecked(&mut self.jobs),
            unchecked(&mut self.lasts),
            unchecked(&mut self.chunks),
            unchecked(&mut self.cursors),
            scratch::<u32, 1>([DIGITS]),
            scratch::<u64, 1>([DIGITS]),
            |(team, first), counters, jobs, lasts, chunks, cursors, mut counts, mut splitters| {
                if root.is_some() {
                    team.for_each(0..counters.len(), |list| counters[list].store(0));
                }
                let count = if root.is_some() { 1 } else { counters[JOBS + level].load() as usize };
                for number in (first..count).step_by(league) {
                    let mut job = match root {
                        Some(bucket) => Job { bucket, ..Job::ZERO },
                        // SAFETY: an earlier launch listed it, for this team alone.
                        None => unsafe { jobs.read_unchecked(number) },
                    };
                    let (Bucket { start, end, low, .. }, mut row) = (job.bucket, 0);
                    if parts > 0 && root.is_none() && parents[0].is_previewed {
                        row = parents[0].scale.digit::<K>(low) as usize;
                        job.scale = parents[0].scale.refined(parts as u32, row as u32);
                        job.is_even = true;
                        job.is_previewed = team.reduce(0..parts, Max, |part| previewed[[row, part]])
                            as usize
                            <= capacity;
                    }
                    let has_counts = job.is_previewed;
                    if !has_counts {
                        sample(
                            team,
                            &mut job,
                            keys,
                            coding,
                            seed,
                            harmless,
                            &mut counts,
                            &mut splitters,
                        );
                        job.is_previewed = parts > 0 && root.is_some() && job.is_even;
                    }
                    job.chunks = (end - start).div_ceil(chunk_length);

                    // SAFETY: each job has its own rows of these, and its chunks were reserved for it.
                    unsafe {
                        team.for_each(0..DIGITS, |digit| {
                            lasts.write_unchecked(
                                [number, digit],
                                last_of(job, splitters.reader(), digit),
                            );
                            let count = if has_counts && digit < parts {
                                previewed[[row, digit]]
                            } else {
                                0
                            };
                            for lane in 0..cursors.extent(1) {
                                cursors.write_unchecked([number, lane, digit], count as usize);
                            }
                        });
                        jobs.write_unchecked(number, job);
                        team.for_each(0..job.chunks, |chunk| {
                            let start = start + chunk * chunk_length;
                            let own = Chunk {
                                start,
                                length: chunk_length.min(end - start) as u32,
                                job: number as u32,
                            };
                            chunks.write_unchecked(job.first_chunk + chunk, own)
                        });
                    }
                    if root.is_some() {
                        counters[CHUNKS].store(job.chunks as u32);
                        counters[JOBS].store(1);
                    }
                    counters[PLANNED + level].fetch_add(1);
                }
            }
        )
    }
}
