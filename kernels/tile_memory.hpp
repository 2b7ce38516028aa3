// Tiles to and from views. A thread whose items are adjacent moves them as vectors where it can.
#pragma once
#include "tile.hpp"

namespace sokko {
namespace tile {

template <u32 BYTES>
struct alignas(BYTES) Vector {
  u32 words[BYTES / 4];
};

// A thread's items, in the widest vectors that they fill.
template <class Shape>
struct Vectors {
  static constexpr u32 BYTES = sizeof(Shape::items);
  static constexpr u32 WIDTH = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;
  static constexpr u32 COUNT = BYTES / WIDTH;
  static constexpr bool ARE_WIDER = IS_SAME<typename Shape::Arrangement, Blocked> &&
                                    BYTES % WIDTH == 0 && WIDTH > alignof(typename Shape::Item);

  Vector<WIDTH> at[COUNT > 0 ? COUNT : 1];

  template <class Group, class T>
  static SOKKO_FUNCTION bool suit(const View<T, 1>& view, usize start, u32 length) {
    return ARE_WIDER && Shape::template is_full<Group>(length) && view.strides[0] == 1 &&
           usize(view.data + start) % WIDTH == 0;
  }

  template <class T>
  static SOKKO_FUNCTION Vector<WIDTH>* from(T* first) {
    return reinterpret_cast<Vector<WIDTH>*>(first);
  }
};

SOKKO_COLLECTIVE(class T) load_some(Unit, View<T, 1> source, usize start, usize length) {
  using Wide = Vectors<Out>;
  T* first = &source[start + Out::template first<Group>()];
  if (Wide::template suit<Group>(source, start, length)) {
    Wide vectors;
#pragma unroll
    for (u32 vector = 0; vector != Wide::COUNT; ++vector)
      vectors.at[vector] = Wide::from(first)[vector];
    return {u32(length), bit_cast<decltype(Out::items)>(vectors)};
  }
  return tabulate<Group, Out>(length, [&](u32 item, u32) SOKKO_INLINED {
    return first[Out::template offset<Group>(item) * source.strides[0]];
  });
}

SOKKO_COLLECTIVE(class T) load_all(Unit group, View<T, 1> source, usize start) {
  return load_some<Group, Out>(group, source, start, Out::SIZE);
}

SOKKO_COLLECTIVE(class In, class T)
store_items(const In& in, View<T, 1> target, usize start) {
  using Wide = Vectors<In>;
  T* first = &target[start + In::template first<Group>()];
  Group::barrier();
  if (Wide::template suit<Group>(target, start, in.length)) {
    const Wide vectors = bit_cast<Wide>(in.items);
#pragma unroll
    for (u32 vector = 0; vector != Wide::COUNT; ++vector)
      Wide::from(first)[vector] = vectors.at[vector];
  } else {
    for_items<Group, In>(in.length, [&](u32 item, u32) SOKKO_INLINED {
      first[In::template offset<Group>(item) * target.strides[0]] = in.items[item];
    });
  }
  Group::barrier();
  return {};
}

}  // namespace tile
}  // namespace sokko
