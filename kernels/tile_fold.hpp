// Reductions, scans and counts over a tile: within each thread, then its warp, then the block.
#pragma once
#include "tile.hpp"

namespace sokko {
namespace tile {

SOKKO_COLLECTIVE(class In, class Single, class Combine)
reduce(Context& context, const In& in, Out total, Single single, Combine combine) {
  for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    total = combine(total, single(in.items[item]));
  });
  total = Lanes::fold(total, combine);
  if constexpr (!IS_ONE_WARP<Group>) {
    const Out* of_warps = share(context, total, Lanes::member() == 0);
    total = of_warps[0];
#pragma unroll
    for (int warp = 1; warp < BLOCK_WARPS; ++warp) total = combine(total, of_warps[warp]);
  }
  return total;
}

// The fold of the items since the last head, and whether there was a head.
template <bool IS_SEGMENTED, class T>
struct Span {
  T value;
  static constexpr bool has_head = false;

  SOKKO_FUNCTION void mark(bool) {}
};

template <class T>
struct Span<true, T> {
  T value;
  bool has_head;

  SOKKO_FUNCTION void mark(bool is_head) { has_head |= is_head; }
};

template <class Group, class Out, bool IS_SEGMENTED, class In, class T, class Single, class Combine,
          class IsHead>
SOKKO_FUNCTION Out scan_spans(Context& context, const In& in, const T identity, Single single,
                              Combine combine, T& running, IsHead is_head) {
  using Part = Span<IS_SEGMENTED, T>;
  const auto extend = [&](T before, Part part) SOKKO_INLINED {
    return part.has_head ? part.value : combine(before, part.value);
  };
  const u32 lane = Lanes::member();

  Part own{identity};
  for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    own.value = combine(is_head(item) ? identity : own.value, single(in.items[item]));
    own.mark(is_head(item));
  });

  // A lane takes in those back to the nearest one with a head.
  const LaneMask heads = IS_SEGMENTED ? warp::ballot(own.has_head) : 0;
  const LaneMask heads_so_far = heads & ((LaneMask(2) << lane) - 1);
  const u32 reach = lane - integer::ilog2(heads_so_far | 1);
  Part through{Lanes::inclusive(own.value, combine, reach)};
  Part before{IS_SEGMENTED ? Lanes::previous(through.value, identity)
                           : Lanes::exclusive(through.value, own.value, identity, combine)};
  through.mark(heads_so_far != 0);
  before.mark((heads & ((LaneMask(1) << lane) - 1)) != 0);

  T before_warp = running;
  if constexpr (IS_ONE_WARP<Group>) {
    running = read_lane(extend(running, through), WARP_WIDTH - 1);
  } else {
    const Part* of_warps = share(context, through, lane == WARP_WIDTH - 1);
#pragma unroll
    for (int warp = 0; warp < BLOCK_WARPS; ++warp) {
      if (warp == Warps::member()) before_warp = running;
      running = extend(running, of_warps[warp]);
    }
  }

  T inclusive = extend(before_warp, before);
  return tabulate<Group, Out>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    const T exclusive = is_head(item) ? identity : inclusive;
    // A caller that wants only this half then needs no lane's exclusive prefix.
    inclusive =
        In::ITEMS == 1 ? extend(before_warp, through) : combine(exclusive, single(in.items[item]));
    return bit_cast<typename Out::Item>(Pair<T, T>{exclusive, inclusive});
  });
}

SOKKO_COLLECTIVE(class In, class T, class Single, class Combine)
scan_from(Context& context, const In& in, T identity, Single single, Combine combine, T* running) {
  return scan_spans<Group, Out, false>(context, in, identity, single, combine, *running,
                                       [](u32) { return false; });
}

SOKKO_COLLECTIVE(class In, class T, class Single, class Combine, class Heads)
scan_between(Context& context, const In& in, T identity, Single single, Combine combine,
             const Heads& heads) {
  T running = identity;
  return scan_spans<Group, Out, true>(context, in, identity, single, combine, running,
                                      [&](u32 item) SOKKO_INLINED { return heads.items[item]; });
}

SOKKO_COLLECTIVE(class In) ballot(Context&, const In& in) {
  return u32(warp::ballot(Lanes::member() < in.length && in.items[0]));
}

// Gives whether every item had a bin.
SOKKO_COLLECTIVE(class In) count_items(Context&, const In& in, View<u32, 1> bins) {
  bool has_strays = false;
  Group::barrier();
  for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    if (in.items[item] < bins.extents[0]) {
      atomicAdd(&bins[usize(in.items[item])], 1u);
    } else {
      has_strays = true;
    }
  });
  if constexpr (IS_SAME<Group, Lanes>) Lanes::barrier();
  return !Group::any(has_strays);
}

}  // namespace tile
}  // namespace sokko
