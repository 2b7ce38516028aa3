//! `BlockRadixRank` against a naive model, across shapes, keys and bit ranges.

use sokko::{Arrangement, Bin, ErrorKind, FixedBits, Ranks, prelude::*};

use crate::{pieces, space};

/// What one team ranks by.
#[derive(Clone, Copy, Debug, Element)]
struct Request {
    start: u32,
    width: u32,
    is_descending: bool,
}

/// The contract, word for word.
fn model(digits: &[u32], is_descending: bool, bins: u32) -> (Vec<u32>, Vec<Bin>) {
    let count = |digits: &[u32], test: &dyn Fn(u32) -> bool| {
        digits.iter().filter(|&&digit| test(digit)).count() as u32
    };
    let bins: Vec<_> = (0..bins)
        .map(|own| Bin {
            start: count(digits, &|digit| if is_descending { digit > own } else { digit < own }),
            count: count(digits, &|digit| digit == own),
        })
        .collect();
    let mut earlier = vec![0; bins.len()];
    let ranks = digits.iter().map(|&digit| {
        earlier[digit as usize] += 1;
        bins[digit as usize].start + earlier[digit as usize] - 1
    });
    (ranks.collect(), bins)
}

/// `decode` makes a key from its encoding.
fn agrees<
    K: RadixKey + Element,
    const BITS: u32,
    const THREADS: usize,
    const ITEMS: usize,
    A: Arrangement,
>(
    decode: fn(u128) -> K,
) {
    let (space, mut rng) = (space(), fastrand::Rng::with_seed((THREADS * ITEMS) as u64));
    let (segments, ranges) = pieces(&space, THREADS * ITEMS, &mut rng);
    let (count, total) = (ranges.len(), ranges[ranges.len() - 1].end);

    let mut encodings = Vec::new();
    let requests: Vec<_> = (ranges.iter().enumerate())
        .map(|(team, range)| {
            // Random, two-valued and equal keys.
            let (few, kind) = ([rng.u128(..), rng.u128(..)], team % 4);
            encodings.extend(
                range
                    .clone()
                    .map(|_| if kind < 2 { rng.u128(..) } else { few[rng.usize(..kind - 1)] }),
            );
            let width = if kind == 1 { rng.u32(0..=BITS) } else { BITS }.min(K::WIDTH);
            Request { start: rng.u32(0..=K::WIDTH - width), width, is_descending: rng.bool() }
        })
        .collect();
    let keys: Vec<_> = encodings.iter().map(|&bits| decode(bits)).collect();
    let mut keys = View::from_slice(&space, "keys", &keys).unwrap();
    let asked = View::from_slice(&space, "requests", &requests).unwrap();
    let mut ranks = View::<[u32; 2], 1>::zeros(&space, "ranks", [total]).unwrap();
    let mut bins =
        [(); 2].map(|()| View::<Bin, 2>::zeros(&space, "bins", [count, 1 << BITS]).unwrap());
    let [stable_bins, unordered_bins] = &mut bins;

    parallel_for!(
        space,
        teams(0..count).of::<THREADS>(),
        sokko::segments(&mut keys, &segments),
        sokko::segments(&mut ranks, &segments),
        rows(stable_bins),
        rows(unordered_bins),
        |(team, i), keys, mut ranks, mut stable_bins, mut unordered_bins| {
            let Request { start, width, is_descending } = asked[i];
            let rank = if is_descending {
                BlockRadixRank::<BITS>::descending()
            } else {
                BlockRadixRank::ascending()
            };
            let keys: Tile<K, THREADS, ITEMS, A> = team.load(keys.reader(), 0);
            let stable = rank.rank_and_count(&keys, BitField::new(start, width), &mut stable_bins);
            let unordered = rank.unordered().rank_and_count(
                &keys,
                BitField::new(start, width),
                &mut unordered_bins,
            );
            stable
                .tile()
                .zip_map(&unordered.tile(), |stable, unordered| [stable, unordered])
                .store(&mut ranks, 0);
        },
    )
    .unwrap();

    let ranks = ranks.to_vec().unwrap();
    for (team, (range, request)) in ranges.into_iter().zip(requests).enumerate() {
        let digit =
            |bits: &u128| bits.unbounded_shr(request.start) as u32 & ((1 << request.width) - 1);
        let digits: Vec<_> = encodings[range.clone()].iter().map(digit).collect();
        let (expected, expected_bins) = model(&digits, request.is_descending, 1 << BITS);
        let case = format!("{THREADS} x {ITEMS}, {BITS} bits, {} keys, {request:?}", range.len());

        let with_digits =
            |which: usize| ranks[range.clone()].iter().map(move |both| both[which]).zip(&digits);
        assert!(with_digits(0).map(|(rank, _)| rank).eq(expected), "{case}");
        let [stable, unordered] =
            [0, 1].map(|which| with_digits(which).collect::<std::collections::BTreeSet<_>>());
        assert!(stable == unordered, "{case}");
        for bins in &bins {
            assert_eq!(
                bins.subview((team, ..)).unwrap().to_vec().unwrap(),
                expected_bins,
                "{case}"
            );
        }
    }
}

#[test]
fn ranks_of_eight_bits() {
    agrees::<u32, 8, 256, 16, WarpStriped>(|bits| bits as u32);
    agrees::<i128, 8, 64, 4, Blocked>(|bits| (bits ^ 1 << 127) as i128);
    agrees::<i16, 7, 96, 3, Striped>(|bits| (bits ^ 1 << 15) as i16);
}

#[test]
fn ranks_of_few_bits() {
    agrees::<u64, 5, 256, 16, Blocked>(|bits| bits as u64);
    agrees::<u8, 4, 192, 2, Blocked>(|bits| bits as u8);
    agrees::<bool, 1, 64, 5, Blocked>(|bits| bits & 1 == 1);
}

#[test]
fn ranks_in_teams_that_are_not_whole_warps() {
    let float = |bits: u128| {
        f32::from_bits(if bits as i32 >= 0 { !(bits as u32) } else { bits as u32 ^ 1 << 31 })
    };
    agrees::<f32, 2, 45, 3, WarpStriped>(float);
    agrees::<u16, 3, 100, 2, Blocked>(|bits| bits as u16);
    agrees::<usize, 8, 1, 7, Blocked>(|bits| bits as usize);
}

#[test]
fn a_digit_may_straddle_fields() {
    #[derive(Clone, Copy, Element, RadixKey)]
    struct Key<T> {
        sign: bool,
        #[radix_key(skip)]
        payload: f64,
        pair: (i8, [T; 2]),
    }

    agrees::<Key<u16>, 6, 1024, 1, Blocked>(|bits| Key {
        sign: bits >> 40 & 1 == 1,
        payload: bits as f64,
        pair: ((bits >> 32) as i8 ^ i8::MIN, [(bits >> 16) as u16, bits as u16]),
    });
}

#[test]
fn the_known_cases() {
    let space = space();
    let cases = [
        ([16, 10, 9, 11], 0, 5, [[3, 1, 0, 2], [0, 2, 3, 1]]),
        ([16, 10, 9, 11], 0, 2, [[0, 2, 1, 3], [3, 1, 2, 0]]),
        ([33_u32, 18, 32, 17], 4, 4, [[2, 0, 3, 1], [0, 2, 1, 3]]),
    ];
    for (keys, start, width, expected) in cases {
        let mut ranks = View::<u32, 2>::zeros(&space, "ranks", [2, 4]).unwrap();
        parallel_for!(space, teams(0..2).of::<2>(), rows(&mut ranks), |(team, i), mut ranks| {
            let keys: Tile<u32, 2, 2> = team.tile(|position| keys[position]);
            let rank = [BlockRadixRank::<5>::ascending(), BlockRadixRank::descending()][i];
            rank.rank(&keys, sokko::Shift::new(start, width)).tile().store(&mut ranks, 0);
        })
        .unwrap();
        assert_eq!(ranks.to_vec().unwrap(), expected.as_flattened());
    }
}

#[derive(Clone, Copy, Value)]
struct Remainder(u32);

#[kernel]
impl Extractor<u32> for Remainder {
    fn digit(&self, key: u32) -> u32 {
        key % self.0
    }
}

#[test]
fn warps_rank_by_any_extractor() {
    let space = space();
    let mut sorted = View::<u32, 3>::zeros(&space, "sorted", [1, 3, 64]).unwrap();
    parallel_for!(space, teams(0..1), rows(&mut sorted), |(team, _), mut sorted| {
        team.warps().update_rows(&mut sorted, |(warp, row), mut sorted| {
            let keys: Tile<u32, 32, 2> = warp.tile(|position| position as u32);
            let keys =
                keys.scatter(&BlockRadixRank::<1>::descending().rank(&keys, FixedBits::<5, 1>));
            let ranks = BlockRadixRank::<3>::ascending().rank(&keys, Remainder(5 + row as u32));
            keys.scatter(&ranks).store(&mut sorted, 0);
        });
    })
    .unwrap();

    let expected = (5..8).flat_map(|divisor| {
        let mut keys: Vec<u32> = (32..64).chain(0..32).collect();
        keys.sort_by_key(|key| key % divisor);
        keys
    });
    assert_eq!(sorted.to_vec().unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn bad_digits_and_ranks_are_errors_at_the_launch() {
    const NO_PERMUTATION: &str = "ranks must hold each number below their length once";

    let space = space();
    let failure = |start: u32,
                   width: u32,
                   divisor: u32,
                   bins: usize,
                   [modulus, offset]: [u32; 2]| {
        let launched =
            parallel_for!(space, teams(0..3).of::<40>(), scratch([bins]), |(team, _), mut bins| {
                let keys: Tile<u32, 40, 1> = team.tile(|position| position as u32);
                BlockRadixRank::<2>::ascending().rank_and_count(
                    &keys,
                    BitField::new(start, width),
                    &mut bins,
                );
                BlockRadixRank::<2>::ascending().rank(&keys, Remainder(divisor));
                Ranks::new(keys.map(|_, key| key % modulus + offset));
            });
        launched.and_then(|()| space.fence()).err().map(|error| {
            assert_eq!(error.location().unwrap().0, file!());
            (error.kind(), error.to_string().split_once(": ").unwrap().1.to_owned())
        })
    };
    let panic = |message: &str| Some((ErrorKind::Panic, message.to_owned()));

    assert_eq!(failure(0, 3, 4, 5, [40, 0]), panic("a digit is wider than the rank's bits"));
    assert_eq!(failure(0, 2, 5, 5, [40, 0]), panic("a digit is wider than the rank's bits"));
    assert_eq!(failure(31, 2, 4, 5, [40, 0]), panic("a bit range goes past the end of the key"));
    assert_eq!(
        failure(u32::MAX, 2, 4, 5, [40, 0]),
        panic("a bit range goes past the end of the key")
    );
    assert_eq!(failure(0, 2, 4, 3, [40, 0]).unwrap().0, ErrorKind::OutOfBounds);
    assert_eq!(failure(0, 2, 4, 5, [40, 1]), panic(NO_PERMUTATION));
    assert_eq!(failure(0, 2, 4, 5, [39, 0]), panic(NO_PERMUTATION));
    assert_eq!(failure(30, 2, 4, 5, [40, 0]), None);
}
