// A stable merge sort of a tile.
//
// Each thread sorts its own items. Then pairs of runs merge until one is left: a thread finds where
// its share of the output starts in both runs by bisection, and merges that share alone.
#pragma once
#include "tile_exchange.hpp"

namespace sokko {
namespace tile {

// Exchanges of neighbours only, which keeps equal items in order.
template <class T, usize ITEMS, class Precedes>
SOKKO_FUNCTION void sort_own(Array<T, ITEMS>& items, u32 count, Precedes precedes) {
#pragma unroll
  for (u32 round = 0; round < ITEMS; ++round) {
#pragma unroll
    for (u32 later = 1 + round % 2; later < ITEMS; later += 2) {
      if (later < count && precedes(items[later], items[later - 1]))
        array::exchange(items[later], items[later - 1]);
    }
  }
}

// Merges `start..middle` with `middle..end`, from the output's position `first` on. Gives the
// range of the first run that it took.
template <class Staged, class T, usize ITEMS, class Precedes>
SOKKO_FUNCTION Pair<u32, u32> merge_share(const Staged& stage, u32 start, u32 middle, u32 end,
                                          u32 first, Array<T, ITEMS>& items, Precedes precedes) {
  // The two cursors add up to this.
  const u32 sum = first + middle;
  u32 left = integer::max(sum, end + start) - end, most = integer::min(first, middle);
  while (left < most) {
    const u32 probe = (left + most) / 2;
    if (precedes(stage[sum - 1 - probe], stage[probe])) {
      most = probe;
    } else {
      left = probe + 1;
    }
  }

  const u32 from = left;
  u32 right = sum - left;
  const auto read = [&](u32 position)
                        SOKKO_INLINED { return stage[integer::min(position, end - 1)]; };
  T of_left = read(left), of_right = read(right);
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const bool takes_right = (right < end) & ((left >= middle) | precedes(of_right, of_left));
    items[item] = takes_right ? of_right : of_left;
    right += takes_right;
    left += !takes_right;
    const T next = read(takes_right ? right : left);
    of_right = takes_right ? next : of_right;
    of_left = takes_right ? of_left : next;
  }
  return {from, left};
}

// Whether this thread's share does not end where the next one's starts. No order lets that happen.
template <class Group>
SOKKO_FUNCTION bool is_torn(Context& context, Pair<u32, u32> taken, bool has_next) {
  return has_next & (read_neighbour<Group, 1>(context, taken.first) != taken.second);
}

// Calls `check` after each round.
template <class Group, class Out, class In, class Precedes, class Check>
SOKKO_FUNCTION Out sort_in_rounds(const In& in, Precedes precedes, Check check) {
  Out out = in;
  const u32 first = In::template first<Group>(), length = in.length;
  const bool is_full = In::template is_full<Group>(length);
  if (is_full || first + In::ITEMS <= length) {
    sort_own(out.items, In::ITEMS, precedes);
  } else if constexpr (SOKKO_PARTIAL_TILES) {
    if (first < length) sort_own(out.items, length - first, precedes);
  }

  const Stage<Group, In> stage;
  Group::barrier();
#pragma unroll 1
  for (u32 threads = 1; threads * In::ITEMS < length; threads *= 2) {
    const auto wait_for = [](u32 threads) SOKKO_INLINED {
      threads <= WARP_WIDTH ? Lanes::barrier() : Group::barrier();
    };
    wait_for(threads);
    stage.write(out);
    wait_for(2 * threads);

    const u32 run = threads * In::ITEMS, start = (Group::member() & -(2 * threads)) * In::ITEMS;
    const u32 middle = integer::min(start + run, length), end = integer::min(middle + run, length);
    Pair<u32, u32> taken{};
    if (is_full || first < length)
      taken = merge_share(stage, start, middle, end, first, out.items, precedes);
    check(taken, first + In::ITEMS < end);
  }
  return out;
}

SOKKO_COLLECTIVE(class In, class Precedes) merge_sorted(const In& in, Precedes precedes) {
  return sort_in_rounds<Group, Out>(in, precedes, [](auto, bool) {});
}

SOKKO_COLLECTIVE(class In, class Precedes)
merge_sorted_or_none(Context& context, const In& in, Precedes precedes) {
  bool has_tear = false;
  const Out out =
      sort_in_rounds<Group, Out>(in, precedes, [&](auto taken, bool has_next) SOKKO_INLINED {
        has_tear |= is_torn<Group>(context, taken, has_next);
      });
  return {Group::any(has_tear) ? 0 : u32(out.length), out.items};
}

SOKKO_COLLECTIVE(class In, class Precedes)
merged(Context& context, const In& in, u32 middle, Precedes precedes) {
  using Shares = typename In::template Of<typename In::Item, Blocked>;
  const Stage<Group, In, true> given;
  Group::barrier();
  given.write(in);
  Group::barrier();

  Shares shares{In::SIZE, in.items};
  const u32 first = Shares::template first<Group>(), length = in.length;
  const auto taken =
      merge_share(given, 0, middle, length, integer::min(first, length), shares.items, precedes);

  // After a tear the items stay as they were given.
  const bool has_tear = is_torn<Group>(context, taken, first + In::ITEMS < length);
  const Stage<Group, Shares> stage;
  if (!Group::any(has_tear)) stage.write(shares);
  Group::barrier();
  return {length, stage.template read<Out>(Out::SIZE).items};
}

}  // namespace tile
}  // namespace sokko
