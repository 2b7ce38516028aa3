// Ranks a tile of digits. Each method counts digits in shared memory, noting for every item how
// many came before it on its counter. A scan turns the counts into starts, and each item adds its
// own.
//
// - `by_threads`: each thread has counters of its own. For few digits in a blocked tile.
// - `by_strips`: 32 threads share counters, and ballots tell a row's equal digits apart.
// - `by_atomics`: the whole group shares counters, so ties fall in any order.
//
// No stable method has two threads' atomics on one counter, since no vendor documents their order.
// Stable methods give the items past a tile's length the last digit, so that those rank last.
#pragma once
#include "tile_exchange.hpp"
#include "tile_fold.hpp"
#include "tile_memory.hpp"

namespace sokko {
namespace tile {
namespace rank {

// Times this, the low half of a word is in both halves.
constexpr u32 BOTH_HALVES = 0x10001;
constexpr u32 MOST_THREAD_COUNTER_BYTES = 32 << 10;

SOKKO_FUNCTION u32 sum_of_halves(u32 word) { return word * BOTH_HALVES >> 16; }

SOKKO_FUNCTION auto add() {
  return known<Operation::Sum>([](u32 left, u32 right) SOKKO_INLINED { return left + right; });
}

SOKKO_FUNCTION u32 strip_ballot(bool vote) {
  return u32(warp::ballot(vote) >> Lanes::member() / STRIP * STRIP);
}

template <class Group, u32 DIGITS, class Visit>
SOKKO_FUNCTION void for_digits(Visit visit) {
#pragma unroll
  for (u32 first = 0; first < DIGITS; first += Group::MEMBERS) {
    if (DIGITS % Group::MEMBERS == 0 || first + Group::member() < DIGITS)
      visit(first + Group::member());
  }
}

// While the counts are scanned, one register holds an item's count and its counter's offset.
struct Noted {
  u32 both;

  SOKKO_FUNCTION u32 rank(const u8* table) const {
    return (both >> 16) + *reinterpret_cast<const u16*>(table + (both & 0xffff));
  }
};

// The sum of the earlier warps' `total`, which the last lane of each has.
template <u32 THREADS>
SOKKO_FUNCTION u32 before_warp(Context& context, u32 total) {
  if constexpr (THREADS <= WARP_WIDTH) {
    return 0;
  } else {
    const u32* totals = share(context, total, Lanes::member() == WARP_WIDTH - 1);
    return fold_warps(totals, Warps::member(), 0u, add());
  }
}

// Hands each of `COUNT` sums the total of those before it. A thread has a few adjacent ones.
template <class Group, u32 COUNT, class Read, class Write>
SOKKO_FUNCTION void scan_columns(Context& context, Read read, Write write) {
  constexpr u32 EACH = (COUNT + Group::MEMBERS - 1) / Group::MEMBERS;
  constexpr u32 THREADS = (COUNT + EACH - 1) / EACH;
  const u32 first = Group::member() * EACH;

  decltype(read(0)) columns[EACH]{};
  u32 own = 0, through = 0;
  Group::barrier();
  if (THREADS == Group::MEMBERS || warp::ballot(Group::member() < THREADS) != 0) {
#pragma unroll
    for (u32 column = 0; column < EACH; ++column) {
      if (first + column < COUNT) columns[column] = read(first + column);
      own += columns[column].first;
    }
    through = Lanes::inclusive(own, add());
  }
  u32 start = before_warp<THREADS>(context, through) + through - own;
#pragma unroll
  for (u32 column = 0; column < EACH; ++column) {
    if (first + column < COUNT) write(first + column, start, columns[column].second);
    start += columns[column].first;
  }
  Group::barrier();
}

template <class Group, u32 BITS, class Digits>
SOKKO_FUNCTION Digits padded_with_last(const Digits& digits) {
  Digits all{digits.length, decltype(digits.items)::filled((1 << BITS) - 1)};
  for_items<Group, Digits>(
      digits.length, [&](u32 item, u32) SOKKO_INLINED { all.items[item] = digits.items[item]; });
  return all;
}

// A word holds a counter of one thread from each of a pair of strips, so no two lanes share a bank.
template <class Group, u32 BITS, class Digits, class Report>
SOKKO_FUNCTION Digits by_threads(Context& context, const Digits& given, Report report) {
  constexpr u32 DIGITS = 1 << BITS, PAIRS = Group::MEMBERS / (2 * STRIP);
  // Each thread scans this many words, in vectors, and so many threads scan one row of 32.
  constexpr u32 WORDS = DIGITS / 2, WIDTH = WORDS < 4 ? WORDS : 4, VECTORS = WORDS / WIDTH;
  constexpr u32 ROW_THREADS = STRIP / WORDS;
  using Chunk = Vector<4 * WIDTH>;

  u8* table = workspace<Group, u8, 4 * DIGITS * PAIRS * STRIP>();
  Chunk* chunks = reinterpret_cast<Chunk*>(table);
  const u32 thread = Group::member(), pair = thread / (2 * STRIP), half = thread / STRIP % 2;
  // A row's vectors are permuted by its number, or the scan's would share banks.
  const auto offset_of = [&](u32 digit, u32 pair, u32 lane) SOKKO_INLINED {
    const u32 twist = (PAIRS % VECTORS == 0 ? pair : digit * PAIRS + pair) % VECTORS;
    return opaque(4 * (pair * STRIP + (lane ^ twist * WIDTH))) + digit * (4 * PAIRS * STRIP);
  };
  const auto own_chunk = [&](u32 vector) SOKKO_INLINED -> Chunk& {
    return chunks[thread * VECTORS + (vector ^ thread / ROW_THREADS % VECTORS)];
  };

  Group::barrier();
#pragma unroll
  for (u32 vector = 0; vector < VECTORS; ++vector) chunks[vector * Group::MEMBERS + thread] = {};
  Group::barrier();

  const Digits digits = padded_with_last<Group, BITS>(given);
  Noted noted[Digits::ITEMS];
#pragma unroll
  for (u32 item = 0; item < Digits::ITEMS; ++item) {
    const u32 offset = offset_of(digits.items[item], pair, thread % STRIP);
    const u32 counts = atomicAdd(reinterpret_cast<u32*>(table + offset), 1u << 16 * half);
    noted[item] = {join_halves(offset, counts, half)};
  }
  Group::barrier();

  // Both halves are scanned at once. In each row all low halves come before the high ones.
  Chunk before[VECTORS];
  u32 own = 0;
#pragma unroll
  for (u32 vector = 0; vector < VECTORS; ++vector) {
    const Chunk counts = own_chunk(vector);
#pragma unroll
    for (u32 word = 0; word < WIDTH; ++word) {
      before[vector].words[word] = own;
      own += counts.words[word];
    }
  }
  const u32 through = Lanes::inclusive(own, add());
  const u32 row_start = Lanes::member() / ROW_THREADS * ROW_THREADS;
  const u32 before_row = read_lane(through - own, row_start);
  const u32 through_row = read_lane(through, row_start + ROW_THREADS - 1);
  const u32 start = through - own + (before_row >> 16) + (through_row << 16) +
                    before_warp<Group::MEMBERS>(context, sum_of_halves(through)) * BOTH_HALVES;
#pragma unroll
  for (u32 vector = 0; vector < VECTORS; ++vector) {
#pragma unroll
    for (u32 word = 0; word < WIDTH; ++word) before[vector].words[word] += start;
    own_chunk(vector) = before[vector];
  }
  Group::barrier();

  Digits ranks{digits.length};
#pragma unroll
  for (u32 item = 0; item < Digits::ITEMS; ++item)
    ranks.items[item] = noted[item].rank(table + 2 * half);
  report([&](u32 digit) SOKKO_INLINED { return Noted{offset_of(digit, 0, 0)}.rank(table); });
  return ranks;
}

// The tile is warp-striped, so each item of a strip is a row of adjacent positions.
template <class Group, u32 BITS, class Digits, class Report>
SOKKO_FUNCTION Digits by_strips(Context& context, const Digits& given, Report report) {
  constexpr u32 DIGITS = 1 << BITS, STRIPS = Group::MEMBERS / STRIP;
  // The scan takes two digits at a time, as one word.
  constexpr u32 WORDS = DIGITS / 2, WIDTH = WORDS < 4 ? WORDS : 4;

  u32* words = workspace<Group, u32, STRIPS * WORDS>();
  const u32 lane = Group::member() % STRIP, strip = Group::member() / STRIP;
  u8* table = reinterpret_cast<u8*>(words);
  const u32 own_offset = opaque(4 * WORDS * strip);

  Group::barrier();
  if (lane < WORDS / WIDTH) reinterpret_cast<Vector<4 * WIDTH>*>(table + own_offset)[lane] = {};
  Lanes::barrier();

  // Idle lanes of a short strip would come between its rows.
  const bool takes_part = Digits::THREADS % STRIP == 0 || Group::member() < Digits::THREADS;
  const u32 taking_part = Digits::THREADS % STRIP == 0 ? ~0u : strip_ballot(takes_part);
  const u32 up_to_own = (2u << lane) - 1;
  const Digits digits = padded_with_last<Group, BITS>(given);
  Noted noted[Digits::ITEMS];
#pragma unroll
  for (u32 item = 0; item < Digits::ITEMS; ++item) {
    const u32 offset = own_offset + 2 * digits.items[item];
    u16& counter = *reinterpret_cast<u16*>(table + offset);
    const u32 equals =
        u32(warp::agreeing<BITS>(digits.items[item]) >> Lanes::member() / STRIP * STRIP) &
        taking_part;
    const u32 count = (item == 0 ? 0 : counter) + __popc(equals & up_to_own);
    Lanes::barrier();
    if (takes_part && equals <= up_to_own) counter = count;
    Lanes::barrier();
    noted[item] = {opaque((count << 16) + offset)};
  }

  scan_columns<Group, WORDS>(
      context,
      [&](u32 column) SOKKO_INLINED {
        Array<u32, STRIPS> before;
        u32 totals = 0;
#pragma unroll
        for (u32 strip = 0; strip < STRIPS; ++strip) {
          before[strip] = totals;
          totals += words[strip * WORDS + column];
        }
        return Pair<u32, Pair<u32, Array<u32, STRIPS>>>{sum_of_halves(totals), {totals, before}};
      },
      [&](u32 column, u32 start, auto read) SOKKO_INLINED {
        const u32 starts = start * BOTH_HALVES + (read.first << 16);
#pragma unroll
        for (u32 strip = 0; strip < STRIPS; ++strip)
          words[strip * WORDS + column] = starts + read.second[strip];
      });

  Digits ranks{digits.length};
#pragma unroll
  for (u32 item = 0; item < Digits::ITEMS; ++item) ranks.items[item] = noted[item].rank(table) - 1;
  report([&](u32 digit) SOKKO_INLINED { return reinterpret_cast<u16*>(words)[digit]; });
  return ranks;
}

template <class Group, u32 BITS, class Digits, class Report>
SOKKO_FUNCTION Digits by_atomics(Context& context, const Digits& digits, Report report) {
  constexpr u32 DIGITS = 1 << BITS;
  // Starts of half the size meet in fewer banks.
  struct Table {
    u32 counts[DIGITS];
    u16 starts[DIGITS];
  }& table = *workspace<Group, Table, 1>();

  for_digits<Group, DIGITS>([&](u32 digit) SOKKO_INLINED { table.counts[digit] = 0; });
  Group::barrier();
  Digits ranks = tabulate<Group, Digits>(digits.length, [&](u32 item, u32) SOKKO_INLINED {
    return atomicAdd(&table.counts[digits.items[item]], 1u);
  });
  scan_columns<Group, DIGITS>(
      context, [&](u32 digit) SOKKO_INLINED { return Pair<u32, Unit>{table.counts[digit], {}}; },
      [&](u32 digit, u32 start, Unit) SOKKO_INLINED { table.starts[digit] = start; });
  for_items<Group, Digits>(digits.length, [&](u32 item, u32) SOKKO_INLINED {
    ranks.items[item] += table.starts[digits.items[item]];
  });
  report([&](u32 digit) SOKKO_INLINED { return table.starts[digit]; });
  return ranks;
}

// Digits and ranks change threads as 16 bits.
template <class Group, class Out, class In>
SOKKO_FUNCTION Out rearranged(const In& in) {
  if constexpr (In::template IS<typename Out::Arrangement>) return {in.length, in.items};
  const auto narrow =
      map<Group, typename In::template Of<u16>>(in, [](usize, u32 number) { return u16(number); });
  return map<Group, Out>(arranged<Group, typename Out::template Of<u16>>(narrow),
                         [](usize, u16 number) { return u32(number); });
}

// Calls `report` with a function from a digit to its start.
template <class Group, u32 BITS, bool IS_STABLE, class Digits, class Report>
SOKKO_FUNCTION Digits by_best(Context& context, const Digits& digits, Report report) {
  constexpr u32 FEW_BITS = 5;
  constexpr bool SUITS_THREADS = BITS <= FEW_BITS &&
                                 IS_SAME<typename Digits::Arrangement, Blocked> &&
                                 Digits::ITEMS > 1 && Group::MEMBERS % (2 * STRIP) == 0 &&
                                 (Group::MEMBERS * 2 << BITS) <= MOST_THREAD_COUNTER_BYTES;
  using Strips = typename Digits::template Of<u32, WarpStriped>;

  if constexpr (SUITS_THREADS) {
    return by_threads<Group, BITS>(context, digits, report);
  } else if constexpr (IS_STABLE || BITS <= FEW_BITS) {
    return rearranged<Group, Digits>(
        by_strips<Group, BITS>(context, rearranged<Group, Strips>(digits), report));
  } else {
    // Atomics on one counter queue up, and ballots take the same time for any digits.
    constexpr u32 CROWD = 8;
    const u32 sample = digits.items[0];
    const bool is_crowded = __popc(strip_ballot(sample == read_lane(sample, 0))) >= CROWD;
    if constexpr (IS_SAME<Group, Lanes>) Lanes::barrier();
    if (Group::any(is_crowded) && Digits::template is_full<Group>(digits.length)) {
      const Strips as_they_lie{digits.length, digits.items};
      return {digits.length, by_strips<Group, BITS>(context, as_they_lie, report).items};
    }
    return by_atomics<Group, BITS>(context, digits, report);
  }
}

}  // namespace rank

SOKKO_COLLECTIVE(u32 BITS, bool IS_STABLE, class Digits)
rank_digits(Context& context, const Digits& digits) {
  return rank::by_best<Group, BITS, IS_STABLE>(context, digits, [](auto) {});
}

SOKKO_COLLECTIVE(u32 BITS, bool IS_STABLE, class Digits, class Bin)
rank_digits_into(Context& context, const Digits& digits, u32 flip, View<Bin, 1> bins) {
  constexpr u32 DIGITS = 1 << BITS;
  return rank::by_best<Group, BITS, IS_STABLE>(context, digits, [&](auto start_of) SOKKO_INLINED {
    rank::for_digits<Group, DIGITS>([&](u32 digit) SOKKO_INLINED {
      const u32 start = start_of(digit);
      const u32 end = digit + 1 < DIGITS ? start_of(digit + 1) : u32(digits.length);
      bins[usize(digit ^ flip)] = {start, end - start};
    });
    Group::barrier();
  });
}

}  // namespace tile
}  // namespace sokko
