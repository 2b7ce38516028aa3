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

// Merges `start..middle` with `middle..end`, from the output's position `first` on.
template <class Staged, class T, usize ITEMS, class Precedes>
SOKKO_FUNCTION void merge_share(const Staged& stage, u32 start, u32 middle, u32 end, u32 first,
                                Array<T, ITEMS>& items, Precedes precedes) {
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

  u32 right = sum - left;
  const auto read = [&](u32 position)
                        SOKKO_INLINED { return stage[integer::min(position, end - 1)]; };
  T of_left = read(left), of_right = read(right);
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const bool takes_right = right < end && (left >= middle || precedes(of_right, of_left));
    items[item] = takes_right ? of_right : of_left;
    right += takes_right;
    left += !takes_right;
    const T next = read(takes_right ? right : left);
    of_right = takes_right ? next : of_right;
    of_left = takes_right ? of_left : next;
  }
}

SOKKO_COLLECTIVE(class In, class Precedes)
merge_sorted(const In& in, Precedes precedes) {
  Out out = in;
  const u32 first = In::template first<Group>(), length = in.length;
  const bool is_full = In::template is_full<Group>(length);
  sort_own(out.items, is_full ? In::ITEMS : team::length(first, length), precedes);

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
    if (is_full || first < length)
      merge_share(stage, start, middle, end, first, out.items, precedes);
  }
  return out;
}

}  // namespace tile
}  // namespace sokko
