//! The rows of the collectives. Each loads a tile of random `u32`, puts it through many rounds in
//! registers, and stores it. `xtask/peers/cub_collectives.cu` does the same with CUB.

use std::collections::BTreeSet;

use sokko::{Result, prelude::*};

use crate::case::{Built, Case, case, random_bits};

const THREADS: usize = 256;
const WARPS: usize = THREADS / 32;
/// Whole waves on an H100, for any likely number of teams on a multiprocessor.
const TEAMS: usize = 132 * 48;
const ROUNDS: u32 = 128;
const COPIED: usize = 1 << 28;

/// Takes the input, the output and the number of rounds.
type Launch = fn(&Space, &View<u32, 1>, &mut View<u32, 1>, u32) -> Result<()>;

struct Rounds {
    input: View<u32, 1>,
    output: View<u32, 1>,
    launch: Launch,
    rounds: u32,
}

fn random(space: &Space, length: usize) -> Result<View<u32, 1>> {
    let mut keys = View::zeros(space, "keys", [length])?;
    parallel_for!(space, 0..length, each(&mut keys), |i, key| *key = random_bits(i) as u32)?;
    Ok(keys)
}

/// Enough for a few teams of any row.
const SAMPLE: usize = 4 * THREADS * 16;

fn sample(space: &Space, launch: Launch, rounds: u32) -> Result<Vec<u32>> {
    let mut output = View::zeros(space, "sample", [SAMPLE])?;
    launch(space, &random(space, SAMPLE)?, &mut output, rounds)?;
    output.to_vec()
}

fn rounds(space: &Space, length: usize, rounds: u32, launch: Launch) -> Result<Case<Rounds>> {
    let (input, output) = (random(space, length)?, View::zeros(space, "output", [length])?);
    let case = case(
        space,
        Rounds { input, output, launch, rounds },
        |space, data| {
            (data.launch)(space, &data.input, &mut data.output, data.rounds)
                .and_then(|()| space.fence())
        },
        |_, data| {
            Ok(data.output.subview(..SAMPLE)?.to_vec()?
                == sample(&Space::serial(), data.launch, data.rounds)?)
        },
    );
    let checksum = |data: &Rounds| {
        let weighted = data
            .output
            .to_vec()?
            .into_iter()
            .zip(0..)
            .map(|(key, i): (_, u64)| u64::from(key) * (2 * i + 1));
        Ok(Some(weighted.fold(0, u64::wrapping_add)))
    };
    Ok(Case { checksum, ..case })
}

/// Gives the next round new keys, which depend on this one's results.
#[kernel]
fn mix(key: u32, result: u32) -> u32 {
    key.wrapping_mul(0x9e37_79b1).wrapping_add(result)
}

/// The body of a [`Launch`] in which each round gives a team's next keys.
macro_rules! by_teams {
    ($space:ident, $input:ident, $output:ident, $rounds:ident; $items:literal, $arrangement:ty, |$keys:ident| $round:expr) => {{
        const SIZE: usize = THREADS * $items;
        let league = teams(0..$input.len() / SIZE).of::<THREADS>();
        parallel_for!($space, league, chunks($output, SIZE), |(team, i), mut target| {
            let mut $keys: Tile<u32, THREADS, $items, $arrangement> =
                team.load_full($input, i * SIZE);
            for _ in 0..$rounds {
                $keys = $round;
            }
            $keys.store(&mut target, 0);
        })
    }};
}

/// Ranks by `WIDTH` of the top `BITS` bits, which the kernel learns only when it runs.
macro_rules! ranking {
    ($bits:literal, $width:expr, $arrangement:ty $(, $form:ident)?) => {
        |space, input, output, rounds| {
            let digit = BitField::new(32 - $bits, $width);
            by_teams!(space, input, output, rounds; 16, $arrangement, |keys| {
                let ranks = BlockRadixRank::<$bits>::ascending()$(.$form())?.rank(&keys, digit);
                keys.zip_map(&ranks.tile(), |key, rank| mix(key, rank))
            })
        }
    };
}

fn team_row(space: &Space, items: usize, launch: Launch) -> Built {
    Ok(Box::new(rounds(space, TEAMS * THREADS * items, ROUNDS, launch)?))
}

pub fn rank_8<const WIDTH: u32>(space: &Space) -> Built {
    team_row(space, 16, ranking!(8, WIDTH, WarpStriped))
}

pub fn rank_8_blocked(space: &Space) -> Built {
    team_row(space, 16, ranking!(8, 8, Blocked))
}

pub fn rank_5<const WIDTH: u32>(space: &Space) -> Built {
    team_row(space, 16, ranking!(5, WIDTH, Blocked))
}

/// Its keys depend on how ties fell, so one round is checked: each rank must go to the right digit.
pub fn rank_8_unordered<const WIDTH: u32>(space: &Space) -> Built {
    let is_right = |space: &Space, data: &Rounds| {
        let digits_by_rank = |space: &Space| -> Result<BTreeSet<_>> {
            let ranked =
                sample(space, data.launch, 1)?.into_iter().enumerate().map(|(i, mixed)| {
                    let key = random_bits(i) as u32;
                    (
                        i / (THREADS * 16),
                        mixed.wrapping_sub(mix(key, 0)),
                        BitField::new(24, WIDTH).digit(key),
                    )
                });
            Ok(ranked.collect())
        };
        Ok(digits_by_rank(space)? == digits_by_rank(&Space::serial())?)
    };
    let case =
        rounds(space, TEAMS * THREADS * 16, ROUNDS, ranking!(8, WIDTH, WarpStriped, unordered))?;
    Ok(Box::new(Case { is_right, checksum: |_| Ok(None), ..case }))
}

macro_rules! team_rows {
    ($($name:ident: $items:literal, |$keys:ident| $round:expr;)*) => {$(
        pub fn $name(space: &Space) -> Built {
            team_row(space, $items, |space, input, output, rounds| {
                by_teams!(space, input, output, rounds; $items, Blocked, |$keys| $round)
            })
        }
    )*};
}

team_rows! {
    block_exchange: 16, |keys| keys.arranged::<Striped>().map(|_, key| mix(key, 1)).arranged();
    block_reduce: 8, |keys| {
        let total = keys.reduce(Sum);
        keys.map(|position, key| mix(key, if position == 0 { total } else { 1 }))
    };
    block_scan: 8, |keys| keys.zip_map(&keys.scan(Sum), |key, prefix| mix(key, prefix.exclusive));
    block_radix_sort: 16, |keys| BlockRadixSort::ascending().sort(&keys).map(|_, key| mix(key, 1));
    block_radix_sort_pairs: 8, |keys| {
        let pairs = keys.map(|position, key| (key, position as u32));
        BlockRadixSort::ascending().sort_pairs(&pairs).map(|_, (key, value)| mix(key, value))
    };
    block_merge_sort: 8, |keys| keys.merge_sorted(|left, right| left < right).map(|_, key| mix(key, 1));
    block_discontinuity: 8, |keys| {
        keys.zip_map(&keys.map(|_, key| key >> 30).heads(), |key, is_head| mix(key, is_head.into()))
    };
    block_difference: 8, |keys| keys.differences().map(|_, difference| mix(difference, 1));
    block_shuffle: 8, |keys| keys.zip_map(&keys.shifted_up(0), |key, previous| mix(key, previous));
    block_run_length: 8, |keys| {
        let decoded = keys.run_length_decode(&keys.map(|_, key| 1 + (key >> 30)), 0).padded(0);
        keys.zip_map(&decoded, |key, item| mix(key, item))
    };
}

pub fn block_histogram(space: &Space) -> Built {
    const SIZE: usize = THREADS * 8;
    team_row(space, 8, |space, input, output, rounds| {
        let league = teams(0..input.len() / SIZE).of::<THREADS>();
        parallel_for!(
            space,
            league,
            chunks(output, SIZE),
            scratch([256]),
            |(team, i), mut output, mut bins| {
                let mut keys: Tile<u32, THREADS, 8> = team.load_full(input, i * SIZE);
                for _ in 0..rounds {
                    keys.map(|_, key| key >> 24).histogram(&mut bins);
                    keys = keys.map(|_, key| mix(key, 1));
                }
                keys.map(|position, key| mix(key, bins[position % 256])).store(&mut output, 0);
            }
        )
    })
}

/// The body of a [`Launch`] in which each warp has a tile.
macro_rules! by_warps {
    ($space:ident, $input:ident, $output:ident, $rounds:ident; $items:literal, $arrangement:ty, |$keys:ident| $round:expr) => {{
        const SIZE: usize = 32 * $items;
        let count = $input.len() / (WARPS * SIZE);
        parallel_for!(
            $space,
            teams(0..count).of::<THREADS>(),
            chunks($output, WARPS * SIZE),
            |(team, i), mut whole| {
                team.warps().update_chunks(&mut whole, SIZE, |(warp, j), mut target| {
                    let mut $keys: Tile<u32, 32, $items, $arrangement> =
                        warp.load_full($input, (i * WARPS + j) * SIZE);
                    for _ in 0..$rounds {
                        $keys = $round;
                    }
                    $keys.store(&mut target, 0);
                });
            }
        )
    }};
}

macro_rules! warp_rows {
    ($($name:ident: $items:literal, |$keys:ident| $round:expr;)*) => {$(
        pub fn $name(space: &Space) -> Built {
            let launch: Launch = |space, input, output, rounds| {
                by_warps!(space, input, output, rounds; $items, Blocked, |$keys| $round)
            };
            Ok(Box::new(rounds(space, TEAMS * THREADS * $items, 32 * ROUNDS / ($items * $items), launch)?))
        }
    )*};
}

warp_rows! {
    warp_exchange: 8, |keys| keys.arranged::<Striped>().map(|_, key| mix(key, 1)).arranged();
    warp_reduce: 1, |keys| {
        let total = keys.reduce(Sum);
        keys.map(|lane, key| mix(key, if lane == 0 { total } else { 1 }))
    };
    warp_scan: 1, |keys| keys.zip_map(&keys.scan(Sum), |key, prefix| mix(key, prefix.exclusive));
    warp_segmented_reduce: 1, |keys| {
        let totals = keys.reduce_segments(Sum, &keys.map(|_, key| key >> 29 == 0));
        keys.zip_map(&totals, |key, total| mix(key, total.unwrap_or(1)))
    };
    warp_segmented_scan: 1, |keys| {
        let sums = keys.scan_segments(Sum, &keys.map(|_, key| key >> 29 == 0));
        keys.zip_map(&sums, |key, prefix| mix(key, prefix.inclusive))
    };
    warp_shuffle: 1, |keys| keys.zip_map(&keys.shuffle(&keys.map(|_, key| key >> 27)), |key, other| mix(key, other));
    warp_ballot: 1, |keys| {
        let votes = keys.map(|_, key| key >> 31 == 1).ballot();
        keys.map(|_, key| mix(key, votes))
    };
    warp_merge_sort: 8, |keys| keys.merge_sorted(|left, right| left < right).map(|_, key| mix(key, 1));
}

fn copy_row(space: &Space, length: usize, launch: Launch) -> Built {
    rounds(space, length, 0, launch)?.moving(8 * length)
}

pub fn block_copy(space: &Space) -> Built {
    copy_row(space, COPIED, |space, input, output, _| {
        let league = teams(0..input.len() / (THREADS * 4)).of::<THREADS>();
        parallel_for!(space, league, chunks(output, THREADS * 4), |(team, i), mut output| {
            let keys: Tile<u32, THREADS, 4> = team.load_full(input, i * THREADS * 4);
            keys.store(&mut output, 0);
        })
    })
}

pub fn block_copy_transposed(space: &Space) -> Built {
    copy_row(space, COPIED, |space, input, output, _| {
        let league = teams(0..input.len() / (THREADS * 16)).of::<THREADS>();
        parallel_for!(space, league, chunks(output, THREADS * 16), |(team, i), mut output| {
            let keys: Tile<u32, THREADS, 16, WarpStriped> = team.load_full(input, i * THREADS * 16);
            keys.arranged::<Blocked>().arranged::<WarpStriped>().store(&mut output, 0);
        })
    })
}

pub fn block_copy_guarded(space: &Space) -> Built {
    copy_row(space, COPIED - 7, |space, input, output, _| {
        let league = teams(0..input.len().div_ceil(THREADS * 8)).of::<THREADS>();
        parallel_for!(space, league, chunks(output, THREADS * 8), |(team, i), mut output| {
            let keys: Tile<u32, THREADS, 8, Striped> = team.load(input, i * THREADS * 8);
            keys.store(&mut output, 0);
        })
    })
}

pub fn warp_copy(space: &Space) -> Built {
    copy_row(
        space,
        COPIED,
        |space, input, output, rounds| by_warps!(space, input, output, rounds; 4, Blocked, |keys| keys.arranged()),
    )
}
