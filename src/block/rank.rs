//! Ranks the keys of a tile by one digit.

use super::{Arrangement, Extractor, Ranks, Tile};
use crate::{Element, Value, Writer, kernel};

pub const MOST_BITS: u32 = 8;

/// Ranks keys by one digit of 1 to 8 bits. Equal digits keep their order if it is `STABLE`.
#[derive(Clone, Copy, Debug, Value)]
pub struct BlockRadixRank<const BITS: u32, const STABLE: bool = true> {
    /// The bits of a digit to invert: none, or all for descending order.
    flip: u32,
}

/// The ranks of the keys with one digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
#[repr(C)]
pub struct Bin {
    /// The first of them.
    pub start: u32,
    /// How many there are.
    pub count: u32,
}

#[kernel]
impl<const BITS: u32> BlockRadixRank<BITS> {
    /// Lower digits get lower ranks.
    pub fn ascending() -> Self {
        Self { flip: 0 }
    }

    /// Higher digits get lower ranks.
    pub fn descending() -> Self {
        Self { flip: Self::LAST_DIGIT }
    }

    /// The same, but equal digits are ranked in any order, which is faster on a GPU.
    pub fn unordered(self) -> BlockRadixRank<BITS, false> {
        BlockRadixRank { flip: self.flip }
    }
}

#[kernel]
impl<const BITS: u32, const STABLE: bool> BlockRadixRank<BITS, STABLE> {
    const LAST_DIGIT: u32 = {
        assert!(BITS >= 1 && BITS <= MOST_BITS, "a rank has 1 to 8 bits");
        (1 << BITS) - 1
    };

    /// The position that each key would have if the tile were sorted by digit.
    pub fn rank<
        K: Value,
        E: Extractor<K>,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
    >(
        self,
        keys: &Tile<K, THREADS, ITEMS, A>,
        extractor: E,
    ) -> Ranks<THREADS, ITEMS, A> {
        Ranks { places: self.digits(keys, extractor).rank_digits(BITS, STABLE) }
    }

    /// The same, and it writes each digit's [`Bin`] to `bins[digit]`.
    pub fn rank_and_count<
        K: Value,
        E: Extractor<K>,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
    >(
        self,
        keys: &Tile<K, THREADS, ITEMS, A>,
        extractor: E,
        bins: &mut Writer<'_, Bin, 1>,
    ) -> Ranks<THREADS, ITEMS, A> {
        let _last = &bins[Self::LAST_DIGIT as usize];
        Ranks {
            places: self.digits(keys, extractor).rank_digits_into(BITS, STABLE, self.flip, bins),
        }
    }

    /// In ascending order, and within the counters whatever the extractor claims.
    fn digits<
        K: Value,
        E: Extractor<K>,
        const THREADS: usize,
        const ITEMS: usize,
        A: Arrangement,
    >(
        self,
        keys: &Tile<K, THREADS, ITEMS, A>,
        extractor: E,
    ) -> Tile<u32, THREADS, ITEMS, A> {
        const {
            let is_too_wide = matches!(E::LEAST_WIDTH, Some(width) if width > BITS);
            assert!(!is_too_wide, "a digit is wider than the rank's bits");
        };
        assert!(extractor.width() <= BITS, "a digit is wider than the rank's bits");
        keys.map(|_, key| {
            let digit = extractor.digit(key);
            if const { E::LEAST_WIDTH.is_none() } {
                assert!(digit <= Self::LAST_DIGIT, "a digit is wider than the rank's bits");
            }
            (digit ^ self.flip) & Self::LAST_DIGIT
        })
    }
}

/// `bits` and `is_stable` are constants, by which a GPU picks its method.
impl<const THREADS: usize, const ITEMS: usize, A: Arrangement> Tile<u32, THREADS, ITEMS, A> {
    #[inline(always)]
    fn rank_digits(&self, bits: u32, _is_stable: bool) -> Self {
        self.rank_reporting(bits, |_, _| ())
    }

    #[inline(always)]
    fn rank_digits_into(
        &self,
        bits: u32,
        _is_stable: bool,
        flip: u32,
        bins: &mut Writer<'_, Bin, 1>,
    ) -> Self {
        self.rank_reporting(bits, |digit, bin| bins[digit ^ flip as usize] = bin)
    }

    #[inline(always)]
    fn rank_reporting(&self, bits: u32, mut report: impl FnMut(usize, Bin)) -> Self {
        let (digits, mut counters) = (&self.items[..], [0; 1 << MOST_BITS]);
        let digit_at = |position: usize| usize::from(digits[position] as u8);
        let mut ranks = Self::tabulate(digits.len(), |position| {
            counters[digit_at(position)] += 1;
            counters[digit_at(position)] - 1
        });

        let mut start = 0;
        for (digit, counter) in counters[..1 << bits].iter_mut().enumerate() {
            report(digit, Bin { start, count: *counter });
            start += std::mem::replace(counter, start);
        }
        for (position, rank) in ranks.items.iter_mut().enumerate() {
            *rank += counters[digit_at(position)];
        }
        ranks
    }
}
