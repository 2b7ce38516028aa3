// Moves the items of a tile between threads.
#pragma once
#include "tile.hpp"

namespace sokko {
namespace tile {

constexpr bool is_power_of_two(u32 number) { return (number & (number - 1)) == 0; }

// A tile in shared memory, in the order of its positions. Blocked threads would meet in a few
// banks, so for them each row of banks is followed by a gap.
template <class Group, class Shape, bool HAS_BLOCKED_SIDE = Shape::template IS<Blocked>>
struct Stage {
  using T = typename Shape::Item;

  static constexpr u32 ROW_BYTES = 128;
  static constexpr bool HAS_GAPS =
      HAS_BLOCKED_SIDE && Shape::ITEMS % 2 == 0 && sizeof(T) <= 16 && is_power_of_two(sizeof(T));
  static constexpr u32 ROW = HAS_GAPS ? ROW_BYTES / sizeof(T) : 1;
  static constexpr u32 GAP = !HAS_GAPS ? 0 : sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  static constexpr u32 SLOTS = Shape::SIZE + Shape::SIZE / ROW * GAP;

  T* slots = workspace<Group, T, SLOTS>();

  static SOKKO_FUNCTION u32 slot(u32 position) { return position + position / ROW * GAP; }

  SOKKO_FUNCTION T& operator[](u32 position) const { return slots[slot(position)]; }

  // With no carry between the two parts of a position, the second becomes a constant offset.
  template <class Side>
  SOKKO_FUNCTION T& own(u32 item) const {
    const u32 first = Side::template first<Group>(), offset = Side::template offset<Group>(item);
    return is_power_of_two(Side::SIZE) ? (slots + slot(first))[slot(offset)]
                                       : slots[slot(first + offset)];
  }

  SOKKO_FUNCTION void write(const Shape& in) const {
    for_items<Group, Shape>(
        Shape::SIZE, [&](u32 item, u32) SOKKO_INLINED { own<Shape>(item) = in.items[item]; });
  }

  template <class Out>
  SOKKO_FUNCTION Out read(u32 length) const {
    return tabulate<Group, Out>(length,
                                [&](u32 item, u32) SOKKO_INLINED { return own<Out>(item); });
  }
};

SOKKO_COLLECTIVE(class In) arranged(const In& in) {
  if constexpr (In::template IS<typename Out::Arrangement>) {
    return {in.length, in.items};
  } else {
    constexpr bool STAYS_IN_WARP = !In::template IS<Striped> && !Out::template IS<Striped>;
    const Stage<Group, In, In::template IS<Blocked> || Out::template IS<Blocked>> stage;
    Group::barrier();
    stage.write(in);
    If<STAYS_IN_WARP, Lanes, Group>::barrier();
    return {in.length, stage.template read<Out>(Out::SIZE).items};
  }
}

SOKKO_COLLECTIVE(class Places) is_permutation(const Places& places) {
  constexpr u32 WORDS = (Places::SIZE + 31) / 32;
  u32* taken = workspace<Group, u32, WORDS>();
  Group::barrier();
  for (u32 word = Group::member(); word < WORDS; word += Group::MEMBERS) taken[word] = 0;
  Group::barrier();

  bool is_wrong = false;
  for_items<Group, Places>(places.length, [&](u32 item, u32) SOKKO_INLINED {
    const u32 place = places.items[item], bit = 1u << place % 32;
    is_wrong |= place >= places.length || (atomicOr(&taken[place / 32], bit) & bit) != 0;
  });
  return !Group::any(is_wrong);
}

SOKKO_COLLECTIVE(class In, class Places) scatter_items(const In& in, const Places& to) {
  const Stage<Group, In> stage;
  Group::barrier();
  for_items<Group, In>(
      in.length, [&](u32 item, u32) SOKKO_INLINED { stage[to.items[item]] = in.items[item]; });
  Group::barrier();
  return stage.template read<Out>(in.length);
}

SOKKO_COLLECTIVE(class In, class Places) gather_items(const In& in, const Places& from) {
  if constexpr (IS_ONE_WARP<Group> && In::ITEMS == 1 && Out::ITEMS == 1) {
    return {from.length, {{read_lane(in.items[0], from.items[0])}}};
  } else {
    const Stage<Group, In> stage;
    Group::barrier();
    stage.write(in);
    Group::barrier();
    return tabulate<Group, Out>(
        from.length, [&](u32 item, u32) SOKKO_INLINED { return stage[from.items[item]]; });
  }
}

SOKKO_COLLECTIVE(class Places) inverse(const Places& places, u32 length) {
  const Stage<Group, Out> stage;
  Group::barrier();
  stage.write(Out(length));
  Group::barrier();
  for_items<Group, Places>(places.length, [&](u32 item, u32 position) SOKKO_INLINED {
    if (places.items[item] < length) stage[places.items[item]] = position;
  });
  Group::barrier();
  return {length, stage.template read<Out>(Out::SIZE).items};
}

// The value of the thread `STEP` further on, which is 1 or -1. At the group's end it is any value.
template <class Group, int STEP, class T>
SOKKO_FUNCTION T read_neighbour(Context& context, T value) {
  if constexpr (IS_ONE_WARP<Group>) {
    return read_lane(value, (Lanes::member() + STEP) % WARP_WIDTH);
  } else {
    T* own = next_buffer<T, Group::MEMBERS + 2>(context) + 1 + Group::member();
    *own = value;
    Group::barrier();
    return own[STEP];
  }
}

SOKKO_COLLECTIVE(class In, class Body)
map_with_previous(Context& context, const In& in, Body body) {
  using Neighbour = Option<typename In::Item>;
  const auto edge = read_neighbour<Group, -1>(context, in.items[In::ITEMS - 1]);
  return tabulate<Group, Out>(in.length, [&](u32 item, u32 position) SOKKO_INLINED {
    return body(item > 0 ? Neighbour{true, in.items[item - 1]} : Neighbour{position > 0, edge},
                in.items[item]);
  });
}

SOKKO_COLLECTIVE(class In, class Body) map_with_next(Context& context, const In& in, Body body) {
  using Neighbour = Option<typename In::Item>;
  const auto edge = read_neighbour<Group, 1>(context, in.items[0]);
  return tabulate<Group, Out>(in.length, [&](u32 item, u32 position) SOKKO_INLINED {
    const bool is_own = item + 1 < In::ITEMS;
    const bool exists = (is_own && in.length == In::SIZE) || position + 1 < in.length;
    return body(in.items[item], Neighbour{exists, is_own ? in.items[item + 1] : edge});
  });
}

}  // namespace tile
}  // namespace sokko
