// Moves values of any type between lanes, between blocks, and to the host.
#pragma once
#include "types.hpp"

namespace sokko {

template <class T, class Move>
SOKKO_FUNCTION T move_words(T value, Move move) {
  Words<T> words = bit_cast<Words<T>>(value);
#pragma unroll
  for (int word = 0; word < WORD_COUNT<T>; ++word) words[word] = move(words[word]);
  return bit_cast<T>(words);
}

template <class T>
SOKKO_FUNCTION T read_lane(T value, int lane) {
  if constexpr (IS_SAME<T, bool>)
    return warp::ballot(value) >> u32(lane) % WARP_WIDTH & 1;
  else
    return move_words(value, [&](u32 word) SOKKO_INLINED { return warp::read_lane(word, lane); });
}

// The first lanes get their own value.
template <class T>
SOKKO_FUNCTION T read_earlier_lane(T value, int distance) {
  return move_words(
      value, [&](u32 word) SOKKO_INLINED { return warp::read_earlier_lane(word, distance); });
}

// A value that needs no fence to be read whole: each 32 bits of it share one 64-bit store with a
// tag, and a reader that sees the same tag on all of them has one writer's value.
template <class T>
struct Tagged {
  static constexpr u32 EMPTY = 0;

  volatile u64 cells[WORD_COUNT<T>];

  SOKKO_FUNCTION void write(u32 tag, T value) {
    Words<T> words = bit_cast<Words<T>>(value);
#pragma unroll
    for (int word = 0; word < WORD_COUNT<T>; ++word) cells[word] = u64(tag) << 32 | words[word];
  }

  SOKKO_FUNCTION Pair<u32, T> read() const {
    Words<T> words;
    u32 tag = EMPTY;
#pragma unroll
    for (int word = 0; word < WORD_COUNT<T>; ++word) {
      u64 cell = cells[word];
      words[word] = u32(cell);
      tag = word == 0 || tag == u32(cell >> 32) ? u32(cell >> 32) : EMPTY;
    }
    return {tag, bit_cast<T>(words)};
  }
};

}  // namespace sokko
