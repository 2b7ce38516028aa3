// Reductions, scans and counts over a tile: within each thread, then its warp, then the block.
#pragma once
#include "tile.hpp"

namespace sokko {
namespace tile {

// The fold of the first `count` warps' values.
template <class T, class Combine>
SOKKO_FUNCTION T fold_warps(const T* of_warps, u32 count, T identity, Combine combine) {
  if constexpr (Lanes::FOLDS_AT_ONCE<T, Combine>) {
    return Lanes::fold(Lanes::member() < count ? of_warps[Lanes::member()] : identity, combine);
  } else {
    T total = identity;
#pragma unroll
    for (u32 warp = 0; warp < BLOCK_WARPS; ++warp) {
      if (warp < count) total = combine(total, of_warps[warp]);
    }
    return total;
  }
}

SOKKO_COLLECTIVE(class In, class Single, class Combine)
reduce(Context& context, const In& in, const Out identity, Single single, Combine combine) {
  Out total = identity;
  for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    total = combine(total, single(in.items[item]));
  });
  total = Lanes::fold(total, combine);
  if constexpr (IS_ONE_WARP<Group>)
    return total;
  else
    return fold_warps(share(context, total, Lanes::member() == 0), BLOCK_WARPS, identity, combine);
}

// A block scans small values by raking: all threads put theirs in a buffer, and each lane of the
// first warp goes over a few adjacent ones. That saves the other warps their shuffles.
template <class T, class Combine>
SOKKO_FUNCTION T rake(Context& context, T own, T identity, Combine combine, T& total) {
  // A row has one value for each raking lane, and a gap that spreads a warp's own over the banks.
  constexpr u32 ROW = WARP_WIDTH + WARP_WIDTH / BLOCK_WARPS, TOTAL = BLOCK_WARPS * ROW;
  T* rows = next_buffer<T, TOTAL + 1>(context);
  T* own_slot = rows + opaque(threadIdx.x % BLOCK_WARPS * ROW + threadIdx.x / BLOCK_WARPS);
  *own_slot = own;
  Threads::barrier();
  if (threadIdx.x < WARP_WIDTH) {
    T before[BLOCK_WARPS], raked = identity;
#pragma unroll
    for (u32 row = 0; row < BLOCK_WARPS; ++row) {
      before[row] = raked;
      raked = combine(raked, rows[row * ROW + threadIdx.x]);
    }
    const T through = Lanes::inclusive(raked, combine);
    if (threadIdx.x == WARP_WIDTH - 1) rows[TOTAL] = through;
    const T start = Lanes::exclusive(through, raked, identity, combine);
#pragma unroll
    for (u32 row = 0; row < BLOCK_WARPS; ++row)
      rows[row * ROW + threadIdx.x] = combine(start, before[row]);
  }
  Threads::barrier();
  total = rows[TOTAL];
  return *own_slot;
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

// The fold of `running` and the earlier threads' spans, without and with this thread's own. Leaves
// the fold of all in `running`.
template <class Group, bool IS_SEGMENTED, class T, class Combine>
SOKKO_FUNCTION Pair<T, T> scan_threads(Context& context, Span<IS_SEGMENTED, T> own, T identity,
                                       Combine combine, T& running) {
  using Part = Span<IS_SEGMENTED, T>;
  const auto extend = [&](T before, Part part) SOKKO_INLINED {
    return part.has_head ? part.value : combine(before, part.value);
  };
  if constexpr (!IS_SEGMENTED && !IS_ONE_WARP<Group> && sizeof(T) <= 8) {
    T total;
    const T before = combine(running, rake(context, own.value, identity, combine, total));
    running = combine(running, total);
    return {before, extend(before, own)};
  } else {
    // A lane takes in those back to the nearest one with a head.
    const u32 lane = Lanes::member();
    const LaneMask heads = IS_SEGMENTED ? warp::ballot(own.has_head) : 0;
    const LaneMask heads_so_far = heads & ((LaneMask(2) << lane) - 1);
    const u32 first = IS_SEGMENTED ? warp::last_lane(heads_so_far | 1) : 0;
    Part through{Lanes::inclusive(own.value, combine, first)};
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
    return {extend(before_warp, before), extend(before_warp, through)};
  }
}

template <class Group, class Out, bool IS_SEGMENTED, class In, class T, class Single, class Combine,
          class IsHead>
SOKKO_FUNCTION Out scan_items(Context& context, const In& in, const T identity, Single single,
                              Combine combine, T& running, IsHead is_head) {
  Span<IS_SEGMENTED, T> own{identity};
  for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    own.value = combine(is_head(item) ? identity : own.value, single(in.items[item]));
    own.mark(is_head(item));
  });
  const Pair<T, T> around = scan_threads<Group>(context, own, identity, combine, running);

  T inclusive = around.first;
  return tabulate<Group, Out>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    const T exclusive = is_head(item) ? identity : inclusive;
    // A caller that wants only this half then needs no lane's exclusive prefix.
    inclusive = In::ITEMS == 1 ? around.second : combine(exclusive, single(in.items[item]));
    return bit_cast<typename Out::Item>(Pair<T, T>{exclusive, inclusive});
  });
}

SOKKO_COLLECTIVE(class In, class T, class Single, class Combine)
scan_from(Context& context, const In& in, T identity, Single single, Combine combine, T* running) {
  return scan_items<Group, Out, false>(context, in, identity, single, combine, *running,
                                       [](u32) { return false; });
}

SOKKO_COLLECTIVE(class In, class T, class Single, class Combine, class Heads)
scan_between(Context& context, const In& in, T identity, Single single, Combine combine,
             const Heads& heads) {
  T running = identity;
  return scan_items<Group, Out, true>(context, in, identity, single, combine, running,
                                      [&](u32 item) SOKKO_INLINED { return heads.items[item]; });
}

SOKKO_COLLECTIVE(class In) ballot(const In& in) {
  return u32(warp::ballot(Lanes::member() < in.length && in.items[0]));
}

// Gives whether every item had a bin.
SOKKO_COLLECTIVE(class In) count_items(const In& in, View<u32, 1> bins) {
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
