// A tile: a short sequence whose items lie in the registers of a group's threads.
//
// Each collective here and in tile_*.hpp is the device form of one in src/block/. Generated code
// gives it the group and the type of its result, and has checked every bound that it relies on.
#pragma once
#include "team.hpp"

#define SOKKO_COLLECTIVE(...)                    \
  template <class Group, class Out, __VA_ARGS__> \
  SOKKO_FUNCTION Out

namespace sokko {
namespace tile {

// Tiles take a warp to be 32 threads on every device. A wider one holds two such strips.
constexpr u32 STRIP = 32;

// A thread's items lie at `first`, and then a `step` apart.
struct Blocked {
  static SOKKO_FUNCTION u32 first(u32 thread, u32, u32 items) { return thread * items; }
  static SOKKO_FUNCTION u32 step(u32, u32) { return 1; }
};

struct Striped {
  static SOKKO_FUNCTION u32 first(u32 thread, u32, u32) { return thread; }
  static SOKKO_FUNCTION u32 step(u32, u32 threads) { return threads; }
};

struct WarpStriped {
  static SOKKO_FUNCTION u32 first(u32 thread, u32, u32 items) {
    return thread / STRIP * STRIP * items + thread % STRIP;
  }
  static SOKKO_FUNCTION u32 step(u32 thread, u32 threads) {
    return threads % STRIP == 0 || thread < threads / STRIP * STRIP ? STRIP : threads % STRIP;
  }
};

// Where no call in a kernel can make a partial tile, the code for those is not even compiled.
template <u32 SIZE>
struct Length {
  // A function that fails returns the default, which must not hide that some tile is always full.
  u32 count = SIZE;

  Length() = default;
  SOKKO_FUNCTION Length(u32 count) : count(count) {}
  SOKKO_FUNCTION operator u32() const { return SOKKO_PARTIAL_TILES ? count : SIZE; }
};

// Items past the length hold some value that nothing depends on.
template <class T, u32 THREAD_COUNT, u32 ITEM_COUNT, class Arranged>
struct Tile {
  using Item = T;
  using Arrangement = Arranged;
  template <class Other, class Rearranged = Arranged>
  using Of = Tile<Other, THREAD_COUNT, ITEM_COUNT, Rearranged>;

  static constexpr u32 THREADS = THREAD_COUNT, ITEMS = ITEM_COUNT, SIZE = THREADS * ITEMS;

  template <class Wanted>
  static constexpr bool IS = ITEMS == 1 || IS_SAME<Arranged, Wanted>;

  Length<SIZE> length;
  Array<T, ITEMS> items;

  // Only a function that fails returns this, and zeros would be set up on its other path too.
  SOKKO_FUNCTION Tile() {}
  SOKKO_FUNCTION Tile(u32 length, Array<T, ITEMS> items = {}) : length(length), items(items) {}

  // The threads of the group beyond the tile's own have positions past its end.
  template <class Group>
  static SOKKO_FUNCTION u32 first() {
    __builtin_assume(Group::member() < Group::MEMBERS);
    const bool is_idle = THREADS < Group::MEMBERS && Group::member() >= THREADS;
    return is_idle ? SIZE : Arranged::first(Group::member(), THREADS, ITEMS);
  }

  template <class Group>
  static SOKKO_FUNCTION u32 offset(u32 item) {
    return item * Arranged::step(Group::member(), THREADS);
  }

  // Whether every item of every thread counts.
  template <class Group>
  static SOKKO_FUNCTION bool is_full(u32 length) {
    return THREADS == Group::MEMBERS && (!SOKKO_PARTIAL_TILES || length == SIZE);
  }
};

// Calls `visit(item, position)` for this thread's items below `length`. A sum that is wide from the
// start leaves each item's offset as a constant of its address.
template <class Group, class Shape, class Visit>
SOKKO_FUNCTION void for_items(u32 length, Visit visit) {
  const u32 first = Shape::template first<Group>();
  // All warps but one of a warp-striped tile have all their items, or none.
  constexpr bool BY_WARPS = SOKKO_PARTIAL_TILES && Shape::THREADS == Group::MEMBERS &&
                            Shape::THREADS % STRIP == 0 &&
                            IS_SAME<typename Shape::Arrangement, WarpStriped>;
  const u32 warp_start = first / STRIP * STRIP;
  if (Shape::template is_full<Group>(length) ||
      (BY_WARPS && warp_start + STRIP * Shape::ITEMS <= length)) {
#pragma unroll
    for (u32 item = 0; item < Shape::ITEMS; ++item)
      visit(item, usize(first) + Shape::template offset<Group>(item));
  } else if constexpr (SOKKO_PARTIAL_TILES || Shape::THREADS < Group::MEMBERS) {
    if (BY_WARPS && warp_start >= length) return;
    // Compared with constants, so that no register has to hold a position.
    const i32 left = opaque(length - first);
#pragma unroll
    for (u32 item = 0; item < Shape::ITEMS; ++item) {
      const u32 offset = Shape::template offset<Group>(item);
      if (i32(offset) < left) visit(item, usize(first) + offset);
    }
  }
}

template <class Group, class Out, class Make>
SOKKO_FUNCTION Out tabulate(u32 length, Make make) {
  Out out{length};
  for_items<Group, Out>(length, [&](u32 item, usize position)
                                    SOKKO_INLINED { out.items[item] = make(item, position); });
  return out;
}

// Shared memory that a collective may use once the group has passed a barrier. The sizes of this
// and of the buffers are from src/kernel/lower/tile.rs.
template <class Group, class T, u32 COUNT>
SOKKO_FUNCTION T* workspace() {
  constexpr bool IS_TEAM = IS_SAME<Group, Threads>;
  static_assert(COUNT * sizeof(T) <= (IS_TEAM ? SOKKO_TEAM_WORKSPACE : SOKKO_WARP_WORKSPACE));
  return reinterpret_cast<T*>(IS_TEAM ? team::workspace() : team::warp_workspace(Warps::member()));
}

// Shared memory for a team to write, wait and read. Calls take turns at two buffers, so that the
// barrier of one also ends the reads of the one before.
template <class T, u32 COUNT>
SOKKO_FUNCTION T* next_buffer(Context& context) {
  static_assert(COUNT * sizeof(T) <= SOKKO_TEAM_BUFFER);
  return reinterpret_cast<T*>(team::buffers() + (context.turn ^= SOKKO_TEAM_BUFFER));
}

template <class Group>
constexpr bool IS_ONE_WARP = Group::MEMBERS == WARP_WIDTH;

// Shows one lane's value from each warp to the block.
template <class T>
SOKKO_FUNCTION const T* share(Context& context, T value, bool is_shown) {
  T* of_warps = next_buffer<T, BLOCK_WARPS>(context);
  T* own = settled(of_warps + Warps::member());
  if (is_shown) *own = value;
  Threads::barrier();
  return of_warps;
}

SOKKO_COLLECTIVE(class Make) tile(Unit, Make make) {
  return tabulate<Group, Out>(Out::SIZE,
                              [&](u32, usize position) SOKKO_INLINED { return make(position); });
}

SOKKO_COLLECTIVE(class In) len(const In& in) { return in.length; }

SOKKO_COLLECTIVE(class In) first(const In& in, usize length) {
  return {u32(integer::min(usize(in.length), length)), in.items};
}

SOKKO_COLLECTIVE(class In) padded(const In& in, typename In::Item filler) {
  return tabulate<Group, Out>(Out::SIZE, [&](u32 item, u32 position) SOKKO_INLINED {
    return position < in.length ? in.items[item] : filler;
  });
}

// A closure that ends, cannot fail and touches no memory may as well run past the length. Without
// the guards, its results can take the registers of its inputs.
SOKKO_COLLECTIVE(bool IS_HARMLESS = false, class In, class Body) map(const In& in, Body body) {
  const auto make = [&](u32 item, usize position)
                        SOKKO_INLINED { return body(position, in.items[item]); };
  return {in.length, tabulate<Group, Out>(IS_HARMLESS ? In::SIZE : u32(in.length), make).items};
}

SOKKO_COLLECTIVE(class In, class Body) for_each(const In& in, Body body) {
  for_items<Group, In>(
      in.length, [&](u32 item, usize position) SOKKO_INLINED { body(position, in.items[item]); });
  return {};
}

SOKKO_COLLECTIVE(bool IS_HARMLESS, class In, class Other, class Body)
zip_map(const In& in, const Other& other, Body body) {
  const u32 length = integer::min<u32>(in.length, other.length);
  const auto make = [&](u32 item, u32)
                        SOKKO_INLINED { return body(in.items[item], other.items[item]); };
  return {length, tabulate<Group, Out>(IS_HARMLESS ? In::SIZE : length, make).items};
}

SOKKO_COLLECTIVE(class In) holders(const In& in) {
  return tabulate<Group, Out>(in.length, [&](u32 item, u32) SOKKO_INLINED {
    return Array<u32, 2>{{Group::member(), item}};
  });
}

SOKKO_COLLECTIVE(class In) item_at(Context& context, const In& in, usize wanted) {
  Out found{};
  bool is_here = false;
  for_items<Group, In>(In::SIZE, [&](u32 item, u32 position) SOKKO_INLINED {
    if (position == wanted) found = in.items[item], is_here = true;
  });
  const LaneMask holder = warp::ballot(is_here);
  found = read_lane(found, integer::trailing_zeros(holder) % WARP_WIDTH);
  if constexpr (!IS_ONE_WARP<Group>) {
    const auto* of_warps = share(context, Option<Out>{holder != 0, found}, Lanes::member() == 0);
    for (int warp = 0; warp < BLOCK_WARPS; ++warp) {
      if (of_warps[warp].some) found = of_warps[warp].value;
    }
  }
  return found;
}

}  // namespace tile
}  // namespace sokko
