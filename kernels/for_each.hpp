// Spreads a range of any rank over blocks and threads.
//
// The range is cut into tiles, one for a block at a time. The threads of a block form a box with
// the fastest axis across the lanes, and each thread repeats along one axis. Repeats are unrolled,
// so their loads overlap and a stencil keeps its neighbours in registers.
#pragma once
#include "access.hpp"

namespace sokko {

template <int... VALUES>
struct List {
  static constexpr SOKKO_FUNCTION int at(int position) {
    int index = 0, found = 0;
    ((found = index++ == position ? VALUES : found), ...);
    return found;
  }
};

// Mirrors `Tiling::pack` in src/parallel/device/tiling.rs. Offsets count from `origin`, which lies
// `skipped` indices before the range on the fastest axis, so that warps start on whole cache lines.
template <int RANK>
struct Tiles {
  Array<usize, RANK> origin, limit, count;
  usize skipped, total;
};

// `Order` lists the axes from the fastest, and `Spread` the threads along each of those. A kernel
// that `STARTS_EARLY` finds its indices while the one before it still runs.
template <class Order, class Spread, int REPEAT_AXIS, int REPEATS, bool UNROLLED,
          bool STARTS_EARLY = false, int RANK, class Body>
SOKKO_FUNCTION void for_each(const Tiles<RANK>& tiles, Body body) {
  auto is_inside = [&](int axis, usize offset) {
    return offset < tiles.limit[axis] && (axis != Order::at(0) || offset >= tiles.skipped);
  };

#pragma unroll 1
  for (usize tile = blockIdx.x; tile < tiles.total; tile += gridDim.x) {
    // Find this thread's first index.
    Array<usize, RANK> index;
    usize tiles_left = tile, first = 0;
    u32 threads_left = threadIdx.x, step = 0;
    bool has_work = true;
#pragma unroll
    for (int position = 0; position < RANK; ++position) {
      const int axis = Order::at(position), threads = Spread::at(position);
      usize coordinate = tiles_left;
      if (position + 1 < RANK) {
        tiles_left /= tiles.count[axis];
        coordinate -= tiles_left * tiles.count[axis];
      }
      // Repeats are neighbours, unless the lanes of a warp need those places.
      const int repeats = axis == REPEAT_AXIS ? REPEATS : 1;
      const bool are_adjacent = position > 0 && Spread::at(0) >= 32;
      usize offset =
          coordinate * (threads * repeats) + threads_left % threads * (are_adjacent ? repeats : 1);
      threads_left /= threads;
      index[axis] = tiles.origin[axis] + offset;
      if (axis == REPEAT_AXIS) {
        first = offset;
        step = are_adjacent ? 1 : threads;
      } else {
        has_work &= is_inside(axis, offset);
      }
    }
    if (!has_work) continue;

    // Run its repeats, with no test between them unless it stands at an edge.
    auto repeat = [&](int number) SOKKO_INLINED {
      Array<usize, RANK> moved = index;
      moved[REPEAT_AXIS] += number * step;
      if (STARTS_EARLY) await_earlier_kernels();
      body(moved);
    };
    if (UNROLLED && REPEATS > 1 && is_inside(REPEAT_AXIS, first) &&
        is_inside(REPEAT_AXIS, first + (REPEATS - 1) * step)) {
#pragma unroll
      for (int number = 0; number < REPEATS; ++number) repeat(number);
    } else {
#pragma unroll 1
      for (int number = 0; number < REPEATS; ++number) {
        if (is_inside(REPEAT_AXIS, first + number * step)) repeat(number);
      }
    }
  }
}

}  // namespace sokko
