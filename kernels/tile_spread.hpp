// Sorts a warp-striped tile of numbers in one step, if they are spread evenly.
//
// The numbers are counted in about as many bins as there are numbers, and moved to their bins. Each
// is then a few places from where it belongs. As many rounds of exchanges between neighbours as the
// fullest bin has numbers put it there. For those a strip takes a margin of its neighbours' numbers
// too, which is as far as anything at the edge of its window can reach in those rounds.
#pragma once
#include "tile_rank.hpp"

namespace sokko {
namespace tile {
namespace spread {

template <class T, u32 COUNT>
SOKKO_FUNCTION void exchange_twice(T (&items)[COUNT]) {
  const auto order = [](T& low, T& high) SOKKO_INLINED {
    const T first = low, second = high;
    const bool falls = second < first;
    low = falls ? second : first;
    high = falls ? first : second;
  };
#pragma unroll
  for (u32 item = 0; item < COUNT; item += 2) order(items[item], items[item + 1]);
  T previous = read_earlier_lane(items[COUNT - 1], 1);
  T next = read_lane(items[0], (Lanes::member() + 1) % WARP_WIDTH);
#pragma unroll
  for (u32 item = 1; item + 1 < COUNT; item += 2) order(items[item], items[item + 1]);
  order(previous, items[0]);
  order(items[COUNT - 1], next);
}

// Turns a thread's counts into starts, and gives the greatest count of the team.
template <u32 MOST_VECTORS>
SOKKO_FUNCTION u32 scan_counts(Context& context, Vector<16>* own, u32 vectors) {
  u32 total = 0, fullest = 0;
#pragma unroll
  for (u32 vector = 0; vector < MOST_VECTORS; ++vector) {
    if (vector >= vectors) break;
    const Vector<16> counts = own[vector];
    for (u32 count : counts.words) total += count, fullest = integer::max(fullest, count);
  }
  const auto greater = known<Operation::Max>(
      [](u32 left, u32 right) SOKKO_INLINED { return integer::max(left, right); });
  const u32 through = Lanes::inclusive(total, rank::add());
  const u32* of_warps = share(context, Lanes::fold(fullest, greater) << 16 | through,
                              Lanes::member() == WARP_WIDTH - 1);
  const u32 of_warp = Lanes::member() < BLOCK_WARPS ? of_warps[Lanes::member()] : 0;
  u32 start = through - total +
              Lanes::fold(Lanes::member() < Warps::member() ? of_warp & 0xffff : 0, rank::add());
#pragma unroll
  for (u32 vector = 0; vector < MOST_VECTORS; ++vector) {
    if (vector >= vectors) break;
    Vector<16> bins = own[vector];
    for (u32& bin : bins.words) {
      const u32 count = bin;
      bin = start;
      start += count;
    }
    own[vector] = bins;
  }
  return Lanes::fold(of_warp, greater) >> 16;
}

}  // namespace spread

// `fractions` rise with the numbers, up to `greatest`. Gives an empty tile if too many
// share a bin and are not all equal.
SOKKO_COLLECTIVE(class In, class Fractions)
sorted_by_fractions(Context& context, const In& in, const Fractions& fractions, u32 greatest) {
  using T = typename In::Item;
  struct alignas(2 * sizeof(T)) Two {
    T items[2];
  };
  // With an odd number of vectors or of pairs for each thread, no two threads meet in a bank.
  constexpr u32 MOST_VECTORS = (In::ITEMS + 3) / 4 | 1, WINDOW = 2 * ((In::ITEMS / 2 + 1) | 1);
  constexpr u32 MARGIN = (WINDOW - In::ITEMS) * STRIP / 2;
  static_assert(IS_SAME<Group, Threads> && In::THREADS == Group::MEMBERS);
  static_assert(16 * MOST_VECTORS * In::THREADS <= 1 << 16, "a bin's offset has 16 bits");

  Vector<16>* table = workspace<Group, Vector<16>, MOST_VECTORS * In::THREADS>();
  T* stage = workspace<Group, T, WINDOW * In::THREADS>();
  const auto bin_at = [&](u32 offset) SOKKO_INLINED {
    return reinterpret_cast<u32*>(reinterpret_cast<u8*>(table) + offset);
  };
  const u32 thread = Group::member(), length = in.length;
  // So the caller's code for an empty result keeps no registers while this goes on.
  __builtin_assume(length > 0);
  const u32 vectors = (length + 4 * In::THREADS - 1) / (4 * In::THREADS) | 1;
  const u32 factor = (4 * In::THREADS * vectors << 16) / ((greatest >> 16) + 1);

  // Count, and note each number's bin and how many came before it there.
  Group::barrier();
#pragma unroll
  for (u32 vector = 0; vector < MOST_VECTORS; ++vector) {
    if (vector < vectors) table[vector * In::THREADS + thread] = {};
  }
  Group::barrier();
  Array<u32, In::ITEMS> places = fractions.items;
  for_items<Group, In>(length, [&](u32 item, u32) SOKKO_INLINED {
    const u32 offset = opaque(u32(u64(places[item]) * factor >> 32)) * 4;
    places[item] = opaque((atomicAdd(bin_at(offset), 1u) << 16) + offset);
  });
  Group::barrier();
  u32 rounds = spread::scan_counts<MOST_VECTORS>(context, table + thread * vectors, vectors);

  // Move the numbers to their bins, between two margins that no number passes.
  Group::barrier();
  for_items<Group, In>(length, [&](u32 item, u32) SOKKO_INLINED {
    places[item] = *bin_at(places[item] & 0xffff) + (places[item] >> 16);
  });
  Group::barrier();
  for_items<Group, In>(
      length, [&](u32 item, u32) SOKKO_INLINED { stage[MARGIN + places[item]] = in.items[item]; });
  if (thread < MARGIN) stage[thread] = 0, stage[MARGIN + length + thread] = ~T(0);
  Group::barrier();

  const u32 strip = thread / STRIP, lane = thread % STRIP;
  const bool has_numbers = Warps::member() * WARP_WIDTH * In::ITEMS < length;
  const Two* given = reinterpret_cast<Two*>(stage + strip * STRIP * In::ITEMS + lane * WINDOW);
  T window[WINDOW];
#pragma unroll
  for (u32 pair = 0; pair < WINDOW / 2; ++pair) {
    const Two two = (has_numbers ? given : reinterpret_cast<Two*>(stage))[pair];
    window[2 * pair] = two.items[0], window[2 * pair + 1] = two.items[1];
  }
  if (rounds > MARGIN / 2) {
    const i32 left = MARGIN + length - (strip * STRIP * In::ITEMS + lane * WINDOW);
    bool falls = false;
    const T previous = read_earlier_lane(window[WINDOW - 1], 1);
#pragma unroll
    for (i32 item = 0; item < i32(WINDOW); ++item) {
      const bool has_previous = item > 0 || lane > 0;
      falls |=
          item < left && has_previous && window[item] < (item > 0 ? window[item - 1] : previous);
    }
    if (!Group::any(falls)) rounds = 0;
    if (rounds > MARGIN) return {0};
  }
  Group::barrier();
  if (has_numbers) {
#pragma unroll 1
    for (u32 round = 0; round < rounds; round += 2) spread::exchange_twice(window);
    Two* own = reinterpret_cast<Two*>(stage + thread * WINDOW);
#pragma unroll
    for (u32 pair = 0; pair < WINDOW / 2; ++pair)
      own[pair] = {{window[2 * pair], window[2 * pair + 1]}};
    Lanes::barrier();
#pragma unroll
    for (u32 item = 0; item < In::ITEMS; ++item)
      window[item] = stage[strip * STRIP * WINDOW + MARGIN + lane + item * STRIP];
  }
  Out out{length};
#pragma unroll
  for (u32 item = 0; item < In::ITEMS; ++item) out.items[item] = window[item];
  return out;
}

}  // namespace tile
}  // namespace sokko
