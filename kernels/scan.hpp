// A scan in one pass over memory.
//
// A block takes a ticket for the next tile, scans that tile in shared memory and publishes its
// total. Its first warp then looks back for the nearest tile that knows its own inclusive prefix,
// and adds the totals from there on from left to right. Every prefix is thus the plain left fold of
// the totals, however far each tile had to look, so floats give the same bits on every run.
#pragma once
#include "access.hpp"
#include "group.hpp"

namespace sokko {

constexpr u32 TILE_TOTAL = 1;
constexpr u32 TILE_PREFIX = 2;

// With a memory sector to itself, a tile's stores do not queue behind its neighbours' polls.
template <class T>
struct alignas(32) TileState : Tagged<T> {};

// `tickets` and `tiles` start out as zeros.
template <class T>
struct Scan {
  usize start, count;
  u64* tickets;
  TileState<T>* tiles;
  T* total;
};

// The fold of all tiles before `tile`, in lane 0. The whole of one warp calls this.
template <class T, class Combine>
SOKKO_FUNCTION T look_back(const TileState<T>* tiles, usize tile, T identity, Combine combine) {
  // Prefixes advance by at most one window for each round trip to memory.
  // Wider values come in smaller tiles, and need more of them; beyond that, polls only add traffic.
  constexpr int WANTED = sizeof(T) <= 4 ? 64 : sizeof(T) <= 16 ? 96 : 32;
  constexpr int ROWS = (WANTED + WARP_WIDTH - 1) / WARP_WIDTH, WIDTH = ROWS * WARP_WIDTH;
  __shared__ T window[WIDTH];

  // Poll until the window holds a prefix with no gap after it. A tile with an earlier ticket is
  // already running, so this ends.
  int nearest;
  while (true) {
    Pair<u32, T> seen[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      const usize distance = WIDTH - row * WARP_WIDTH - threadIdx.x;
      seen[row] =
          distance <= tile ? tiles[tile - distance].read() : Pair<u32, T>{TILE_PREFIX, identity};
    }
    nearest = -1;
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      const LaneMask prefixes = warp::ballot(seen[row].first == TILE_PREFIX);
      const LaneMask gaps = warp::ballot(seen[row].first == Tagged<T>::EMPTY);
      if (prefixes > gaps)
        nearest = row * WARP_WIDTH + integer::ilog2(prefixes);
      else if (gaps != 0)
        nearest = -1;
      window[row * WARP_WIDTH + threadIdx.x] = seen[row].second;
    }
    if (nearest >= 0) break;
    back_off();
  }

  warp::barrier();
  T prefix = identity;
  if (threadIdx.x == 0) {
    prefix = window[nearest];
#pragma unroll 8
    for (int position = nearest + 1; position < WIDTH; ++position)
      prefix = combine(prefix, window[position]);
  }
  return prefix;
}

enum class Unrolled { Never, IfFull, Always };

// Calls `visit` with the number of each of this thread's items. Neighbours in the tile go to
// neighbouring lanes.
template <int ITEMS, Unrolled UNROLLED, class Visit>
SOKKO_FUNCTION void across_tile(u32 length, Visit visit) {
  if (UNROLLED != Unrolled::Never && length == ITEMS * BLOCK_THREADS) {
#pragma unroll
    for (u32 item = 0; item < ITEMS; ++item) visit(item);
  } else if constexpr (UNROLLED == Unrolled::Always) {
#pragma unroll
    for (u32 item = 0; item < ITEMS; ++item) {
      if (i32(item * BLOCK_THREADS) < i32(length - threadIdx.x)) visit(item);
    }
  } else {
#pragma unroll 1
    for (u32 item = 0; item * BLOCK_THREADS + threadIdx.x < length; ++item) visit(item);
  }
}

// ITEMS is odd, so threads that walk their own items never meet in one bank of shared memory.
template <int ITEMS, Unrolled UNROLLED, class T, class Body, class Combine, class Consume>
SOKKO_FUNCTION void scan(Scan<T> scan, T identity, Body body, Combine combine, Consume consume) {
  constexpr u32 TILE = ITEMS * BLOCK_THREADS;
  __shared__ T values[TILE];
  __shared__ T tile_prefix;
  __shared__ usize ticket;

  if (threadIdx.x == 0) ticket = gridDim.x == 1 ? 0 : atomicAdd(scan.tickets, 1ull);
  __syncthreads();
  const usize tile = ticket, first = scan.start + tile * TILE + threadIdx.x;
  const u32 length = u32(integer::min(usize(TILE), scan.count - tile * TILE));

  // Compute the tile's values.
  across_tile<ITEMS, UNROLLED>(length, [&](u32 item) SOKKO_INLINED {
    const u32 row = item * BLOCK_THREADS;
    // A body that looks at the index before its own then needs no care for zero.
    __builtin_assume(first + row >= row);
    values[row + threadIdx.x] = body(item, Array<usize, 1>{{first + row}});
  });
  for (u32 position = length + threadIdx.x; position < TILE; position += BLOCK_THREADS)
    values[position] = identity;
  __syncthreads();

  // Publish its total as early as possible.
  T* const own = values + threadIdx.x * ITEMS;
  T running = identity, total;
  for (int item = 0; item < ITEMS; ++item) running = combine(running, own[item]);
  running = Threads::scan(running, identity, total, combine);
  if (threadIdx.x == 0 && tile != 0) scan.tiles[tile].write(TILE_TOTAL, total);

  // Scan within the tile while earlier tiles publish theirs.
  for (int item = 0; item < ITEMS; ++item) own[item] = running = combine(running, own[item]);
  if (threadIdx.x < WARP_WIDTH) {
    const T prefix = tile == 0 ? identity : look_back(scan.tiles, tile, identity, combine);
    if (threadIdx.x == 0) {
      tile_prefix = prefix;
      if (tile + 1 < gridDim.x) scan.tiles[tile].write(TILE_PREFIX, combine(prefix, total));
    }
  }
  __syncthreads();

  const T prefix = tile_prefix;
  across_tile<ITEMS, UNROLLED>(length, [&](u32 item) SOKKO_INLINED {
    const u32 row = item * BLOCK_THREADS, position = row + threadIdx.x;
    const T exclusive = position == 0 ? prefix : combine(prefix, values[position - 1]);
    consume(item, Array<usize, 1>{{first + row}}, exclusive, combine(prefix, values[position]));
  });
  if (scan.total != nullptr && tile + 1 == gridDim.x && threadIdx.x == 0) {
    *scan.total = length == 0 ? identity : combine(prefix, values[length - 1]);
  }
}

template <int ITEMS, bool UNROLLED, class T, class Body, class Combine, class Consume>
SOKKO_FUNCTION void scan_whole(Scan<T> range, T identity, Body body, Combine combine,
                               Consume consume) {
  scan<ITEMS, UNROLLED ? Unrolled::IfFull : Unrolled::Never>(
      range, identity, [&](u32, auto index) SOKKO_INLINED { return body(index); }, combine,
      [&](u32, auto index, T exclusive, T inclusive)
          SOKKO_INLINED { consume(index, exclusive, inclusive); });
}

// Scans only the first bytes of each value. The rest waits in registers, to come with the inclusive
// prefix, so that the body's reads need not be repeated.
template <int ITEMS, usize BYTES, class T, class Body, class Combine, class Consume>
SOKKO_FUNCTION void scan_carrying(Scan<T> range, T identity, Body body, Combine combine,
                                  Consume consume) {
  using Word = If<BYTES % 8 == 0, u64, u32>;
  using Part = Array<Word, BYTES / sizeof(Word)>;
  const auto part_of = [](T value) SOKKO_INLINED {
    Part part;
    memcpy(&part, &value, BYTES);
    return part;
  };
  const auto with = [](Part part, T value) SOKKO_INLINED {
    memcpy(&value, &part, BYTES);
    return value;
  };

  T carried[ITEMS]{};
  scan<ITEMS, Unrolled::Always>(
      Scan<Part>{range.start, range.count, range.tickets,
                 reinterpret_cast<TileState<Part>*>(range.tiles), nullptr},
      part_of(identity),
      [&](u32 item, auto index) SOKKO_INLINED { return part_of(carried[item] = body(index)); },
      [&](Part left, Part right)
          SOKKO_INLINED { return part_of(combine(with(left, identity), with(right, identity))); },
      [&](u32 item, auto index, Part exclusive, Part inclusive) SOKKO_INLINED {
        consume(index, with(exclusive, identity), with(inclusive, carried[item]));
      });
}

}  // namespace sokko
