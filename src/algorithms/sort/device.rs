//! The sort of a GPU: one pass over memory for each 8 bits, from the lowest.
//!
//! 1. One pass counts the keys of every digit, for all passes to come.
//! 2. A scan of those counts gives the place where each digit's keys start, and shows which passes
//!    would move nothing because all keys have the same digit.
//! 3. In each other pass, a team ranks a tile and looks back at the counts of earlier tiles to learn
//!    where its own keys go. So the keys are read once and written once.

use super::{Bits, Columns};
use crate::{
    Atomic, Bin, FixedBits, Result, algorithms::checks::new_view, parallel::access::whole,
    prelude::*,
};

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;

/// What a tile shows later ones for each digit is a count, in these low bits.
const COUNT_BITS: u32 = 29;
/// Above it, whether it includes all earlier tiles.
const IS_PREFIX: u32 = 1 << COUNT_BITS;
/// Above that, the number of the launch, which tells it from what the last launches left there.
const LAUNCH_SHIFT: u32 = COUNT_BITS + 1;

/// How many earlier tiles a member looks at in one go.
const WINDOW: usize = 4;

/// The tiles are as large as registers and 60 KiB of shared memory allow, since each leaves a partly
/// written sector at both ends of each digit's keys.
pub fn sort<const HAS_VALUES: bool, K: Element + RadixKey, V: Element>(
    space: &Space,
    home: Columns<'_, '_, K, V>,
    bits: Bits,
) -> Result<()> {
    const fn fits<const HAS_VALUES: bool, K, V>(row_bytes: usize, column_bytes: usize) -> bool {
        let are_values_narrow = size_of::<(K, V)>() <= row_bytes && size_of::<V>() <= column_bytes;
        size_of::<K>() <= column_bytes && (!HAS_VALUES || are_values_narrow)
    }
    macro_rules! by_size {
        ($($sizes:tt => $threads:literal x $items:literal or $few:literal,)*) => {
            $(if const { fits::<HAS_VALUES, K, V>$sizes } {
                match home.keys.len() <= DIGITS * $few {
                    true => in_one_tile::<HAS_VALUES, $few, _, _>(space, home, bits),
                    false => in_tiles::<HAS_VALUES, $threads, $items, _, _>(space, home, bits),
                }
            } else)* { unreachable!("no row is larger") }
        };
    }
    by_size! {
        (4, 4) => 384 x 24 or 16,
        (8, 8) => 256 x 24 or 16,
        (16, 8) => 256 x 20 or 8,
        (24, 16) => 256 x 12 or 8,
        (48, 48) => 256 x 4 or 4,
        (usize::MAX, usize::MAX) => 256 x 1 or 1,
    }
}

fn in_one_tile<const HAS_VALUES: bool, const ITEMS: usize, K: Element + RadixKey, V: Element>(
    space: &Space,
    Columns { keys, values }: Columns<'_, '_, K, V>,
    bits: Bits,
) -> Result<()> {
    let direction =
        if bits.flip == 0 { BlockRadixSort::ascending() } else { BlockRadixSort::descending() };
    let (sort, team) = (direction.bits(bits.start, bits.end), teams(0..1).of::<DIGITS>());
    if const { !HAS_VALUES } {
        return parallel_for!("sort", space, team, whole(keys), |(team, _), mut keys| {
            let tile: Tile<K, DIGITS, ITEMS, WarpStriped> = team.load(keys.reader(), 0);
            sort.sort(&tile).store(&mut keys, 0);
        });
    }
    parallel_for!(
        "sort",
        space,
        team,
        whole(keys),
        whole(values),
        |(team, _), mut keys, mut values| {
            let tile: Tile<K, DIGITS, ITEMS, WarpStriped> = team.load(keys.reader(), 0);
            let pairs = sort.sort_pairs(&tile.zip(&team.load(values.reader(), 0)));
            pairs.map(|_, (key, _)| key).store(&mut keys, 0);
            pairs.map(|_, (_, value)| value).store(&mut values, 0);
        }
    )
}

fn in_tiles<
    const HAS_VALUES: bool,
    const THREADS: usize,
    const ITEMS: usize,
    K: Element + RadixKey,
    V: Element,
>(
    space: &Space,
    mut home: Columns<'_, '_, K, V>,
    bits: Bits,
) -> Result<()> {
    let (mut spare_keys, mut spare_values) = home.spare(space)?;
    let (length, passes) = (home.keys.len(), (bits.end - bits.start).div_ceil(DIGIT_BITS) as usize);
    // A launch takes a portion, within which counts fit in their bits.
    let tiles_per_portion =
        ((IS_PREFIX as usize - 1) / (THREADS * ITEMS)).min(length.div_ceil(THREADS * ITEMS));
    let portion_length = tiles_per_portion * THREADS * ITEMS;
    let portions = length.div_ceil(portion_length);
    let portion =
        |number: usize| number * portion_length..length.min((number + 1) * portion_length);

    let counted = passes * DIGITS;

    // One view, which one call zeroes. Its first rows are there for a window to reach into.
    let sizes =
        [(WINDOW + tiles_per_portion) * DIGITS, portions * counted, passes * portions, passes + 1];
    let mut zeros = View::<u32, 1>::zeros(space, "a sort's counts", [sizes.iter().sum()])?;
    let (mut states, rest) = zeros.view_mut().split_at(0, sizes[0])?;
    let (mut counts, rest) = rest.split_at(0, sizes[1])?;
    let (mut tickets, mut moves) = rest.split_at(0, sizes[2])?;
    let mut starts = new_view(space, "starts of digits", [passes, portions + 1, DIGITS])?;

    for number in 0..portions {
        let own = counts.subview_mut(number * counted..(number + 1) * counted)?;
        count_digits::<ITEMS, _>(space, own, home.keys.subview(portion(number))?, bits)?;
    }
    plan(space, starts.view_mut(), moves.view_mut(), counts.view(), length)?;

    for (pass, number) in
        (0..passes).flat_map(|pass| (0..portions).map(move |number| (pass, number)))
    {
        let (digit, (start, end)) = (
            bits.digit(bits.start + DIGIT_BITS * pass as u32, DIGIT_BITS),
            (portion(number).start, portion(number).end),
        );
        let tiles = (end - start).div_ceil(THREADS * ITEMS);
        let moves = moves.subview(pass..)?;
        parallel_for!(
            "sort",
            space,
            teams(0..tiles).of::<THREADS>(),
            unchecked(&mut home.keys),
            unchecked(&mut spare_keys),
            unchecked(&mut home.values),
            unchecked(&mut spare_values),
            unchecked(starts.subview_mut((pass, number..number + 2, ..))?),
            atomic(&mut states),
            atomic(tickets.subview_mut(pass * portions + number)?),
            scratch::<Bin, 1>([DIGITS]),
            scratch::<usize, 1>([DIGITS]),
            |(team, _),
             keys,
             spare_keys,
             values,
             spare_values,
             starts,
             states,
             tickets,
             mut bins,
             mut shifts| {
                let [earlier_moves, own_moves] = [moves[0], moves[1]];
                // Tiles with earlier tickets are running, so waiting for them will end.
                let tile = tickets[[]].fetch_add(1) as usize;
                if earlier_moves == own_moves {
                    return;
                }
                let (keys_in, keys_out, values_in, values_out) = if earlier_moves % 2 == 0 {
                    (keys, spare_keys, values, spare_values)
                } else {
                    (spare_keys, keys, spare_values, values)
                };
                let launch =
                    earlier_moves.wrapping_mul(portions as u32).wrapping_add(number as u32 + 1)
                        << LAUNCH_SHIFT;

                let first = start + tile * THREADS * ITEMS;
                let held = (end - first).min(THREADS * ITEMS) as u32;
                let is_full = held as usize == THREADS * ITEMS;

                // The last tile is filled up with its last key, ranked after all others and not written.
                let last = held as usize - 1;
                let own: Tile<K, THREADS, ITEMS, WarpStriped>;
                let digits;
                // SAFETY: these are within the portion, and a pass does not write the side that it reads.
                unsafe {
                    if is_full {
                        own = team.tile(|position| keys_in.read_unchecked(first + position));
                        digits = own.map(|_, key| digit.of(key));
                    } else {
                        own = team
                            .tile(|position| keys_in.read_unchecked(first + position.min(last)));
                        digits = own.map(|position, key| {
                            if (position as u32) < held { digit.of(key) } else { u32::MAX }
                        });
                    }
                }
                let ranks = BlockRadixRank::<DIGIT_BITS>::ascending().rank_and_count(
                    &digits,
                    FixedBits::<0, DIGIT_BITS>,
                    &mut bins,
                );
                let (row, kind) = ((WINDOW + tile) * DIGITS, if tile == 0 { IS_PREFIX } else { 0 });
                team.for_each(0..DIGITS, |digit| {
                    states[row + digit].store(launch | kind | bins[digit].count)
                });
                // SAFETY: as for the keys.
                let own_values = unsafe {
                    if !HAS_VALUES {
                        team.tile(|_| V::ZERO)
                    } else if is_full {
                        team.tile(|position| values_in.read_unchecked(first + position))
                    } else {
                        team.tile(|position| values_in.read_unchecked(first + position.min(last)))
                    }
                };
                let sorted = own.scatter(&ranks);
                let sorted_values =
                    if HAS_VALUES { own_values.scatter(&ranks) } else { own_values };

                team.update(&mut shifts, |[digit], shift| {
                    let Bin { start, count } = bins[digit];
                    // SAFETY: an earlier launch wrote the first row.
                    let digit_start = unsafe { starts.read_unchecked([0, digit]) };
                    let before = if tile == 0 { 0 } else { look_back(states, row + digit, launch) };
                    states[row + digit].store(launch | IS_PREFIX | (before + count));
                    if tile + 1 == tiles {
                        // SAFETY: only this member writes it, for the next portion to read.
                        unsafe {
                            starts.write_unchecked(
                                [1, digit],
                                digit_start + (before + count) as usize,
                            )
                        };
                    }
                    *shift = (digit_start + before as usize).wrapping_sub(start as usize);
                });

                sorted.zip(&sorted_values).for_each(|position, (key, value)| {
                    let place = shifts[digit.of(key) as usize % DIGITS].wrapping_add(position);
                    if (position as u32) < held {
                        // SAFETY: the counts of all digits give each key a place of its own.
                        unsafe {
                            keys_out.write_unchecked(place, key);
                            if HAS_VALUES {
                                values_out.write_unchecked(place, value);
                            }
                        }
                    }
                });
            }
        )?;
    }

    let moves = moves.subview(passes)?;
    bring_home(space, home.keys, spare_keys.view(), moves)?;
    if HAS_VALUES { bring_home(space, home.values, spare_values.view(), moves) } else { Ok(()) }
}

/// Adds up the states of one digit in the tiles before `own`, as far back as one that is a prefix.
#[kernel]
fn look_back(states: Reader<'_, Atomic<u32>, 1>, own: usize, launch: u32) -> u32 {
    let (mut total, mut reached) = (0_u32, own as u32);
    loop {
        let (mut window, first) = ([0; WINDOW], reached as usize - WINDOW * DIGITS);
        for step in 0..WINDOW {
            window[step] = states[first + (WINDOW - 1 - step) * DIGITS].load() ^ launch;
        }
        for state in window {
            if state >= 2 * IS_PREFIX {
                break;
            }
            total = total.wrapping_add(state);
            if state >= IS_PREFIX {
                return total % IS_PREFIX;
            }
            reached = reached.wrapping_sub(DIGITS as u32);
        }
    }
}

/// `counts` has a row of digits for each pass.
fn count_digits<const ITEMS: usize, K: Element + RadixKey>(
    space: &Space,
    counts: ViewMut<'_, u32, 1>,
    keys: ViewRef<'_, K, 1>,
    bits: Bits,
) -> Result<()> {
    /// Enough to fill a GPU, and few enough that adding up their counts takes no time.
    const MOST_TEAMS: usize = 2048;

    let (size, rows) = (DIGITS * ITEMS, K::WIDTH.div_ceil(DIGIT_BITS) as usize);
    let league = keys.len().div_ceil(size).min(MOST_TEAMS);
    let own = scratch::<u32, 1>([rows.next_power_of_two() * DIGITS]);
    parallel_for!(
        "count digits",
        space,
        teams(0..league).of::<DIGITS>(),
        atomic(counts),
        own,
        |(team, number), counts, mut own| {
            for first in (number * size..keys.len()).step_by(league * size) {
                let tile: Tile<K, DIGITS, ITEMS, Striped> = team.load(keys, first);
                for pass in 0..(bits.end - bits.start).div_ceil(DIGIT_BITS) {
                    let digit = bits.digit(bits.start + pass * DIGIT_BITS, DIGIT_BITS);
                    tile.map(|_, key| pass * DIGITS as u32 + digit.of(key)).histogram(&mut own);
                }
            }
            team.for_each(0..counts.len(), |bin| {
                counts[bin].fetch_add(own[bin]);
            });
        }
    )
}

/// Writes where each digit starts in each pass, and before each pass how many have moved the keys.
fn plan(
    space: &Space,
    starts: ViewMut<'_, usize, 3>,
    moves: ViewMut<'_, u32, 1>,
    counts: ViewRef<'_, u32, 1>,
    length: usize,
) -> Result<()> {
    let passes = starts.extent(0);
    let starts = starts.into_subview((.., 0, ..))?;
    parallel_for!(
        "plan sort",
        space,
        teams(0..passes).of::<DIGITS>(),
        rows(starts),
        atomic(moves),
        |(team, pass), mut starts, moves| {
            let totals: Tile<usize, DIGITS, 1> = team.tile(|digit| {
                let mut total = 0;
                for place in (pass * DIGITS + digit..counts.len()).step_by(passes * DIGITS) {
                    total += counts[place] as usize;
                }
                total
            });
            totals.scan(Sum).map(|_, prefix| prefix.exclusive).store(&mut starts, 0);
            if totals.reduce(Max) < length {
                team.for_each(pass + 1..passes + 1, |later| {
                    moves[later].fetch_add(1);
                });
            }
        }
    )
}

/// Copies a column back if an odd number of passes has moved it. Few teams, since most often none has work.
fn bring_home<T: Element>(
    space: &Space,
    home: ViewMut<'_, T, 1>,
    spare: ViewRef<'_, T, 1>,
    moves: ViewRef<'_, u32, 0>,
) -> Result<()> {
    let piece = home.len().div_ceil(4096).next_multiple_of(1024);
    parallel_for!(
        "end sort",
        space,
        teams(0..home.len().div_ceil(piece)),
        chunks(home, piece),
        |(team, number), mut home| {
            if moves[[]] % 2 == 1 {
                team.update(&mut home, |[i], element| *element = spare[number * piece + i]);
            }
        }
    )
}
