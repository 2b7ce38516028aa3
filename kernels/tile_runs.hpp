// Run-length decoding. Each thread searches for the run of its first item, and walks on from there.
#pragma once
#include "tile.hpp"

namespace sokko {
namespace tile {

// `ends` never falls, and its last is at least `start + length`.
SOKKO_COLLECTIVE(class In, class Ends)
expand_runs(Context&, const In& values, const Ends& ends, u32 start, u32 length) {
  struct Runs {
    typename In::Item values[In::SIZE];
    u32 ends[In::SIZE];
  }& runs = *workspace<Group, Runs, 1>();

  Group::barrier();
  for_items<Group, In>(In::SIZE, [&](u32 item, u32 run) SOKKO_INLINED {
    runs.values[run] = values.items[item];
    runs.ends[run] = run < ends.length ? ends.items[item] : integer::HIGHEST<u32>;
  });
  Group::barrier();

  const auto run_at = [&](u32 index) SOKKO_INLINED {
    u32 run = 0;
#pragma unroll
    for (u32 left = In::SIZE; left > 1; left -= left / 2) {
      if (runs.ends[run + left / 2 - 1] <= index) run += left / 2;
    }
    return run;
  };
  u32 run = run_at(start + Out::template first<Group>()), end = runs.ends[run];
  auto value = runs.values[run];
  return tabulate<Group, Out>(length, [&](u32 item, u32 position) SOKKO_INLINED {
    if (item > 0 && start + position >= end) {
      // Only empty runs make this go round again.
      do end = runs.ends[++run];
      while (start + position >= end);
      value = runs.values[run];
    }
    return value;
  });
}

}  // namespace tile
}  // namespace sokko
