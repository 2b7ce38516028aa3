// Rust's types in C++.
#pragma once
#include "vendor.hpp"

#define SOKKO_TABLE __device__ const
#define SOKKO_INLINED __attribute__((always_inline))

namespace sokko {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using usize = u64;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using isize = i64;
using f32 = float;
using f64 = double;

// A kernel of teams sets this before it includes anything.
#ifndef SOKKO_THREADS
#define SOKKO_THREADS 256
#endif

constexpr int BLOCK_THREADS = (SOKKO_THREADS + WARP_WIDTH - 1) / WARP_WIDTH * WARP_WIDTH;

struct Unit {};

template <class First, class Second>
struct Pair {
  First first;
  Second second;
};

template <class T>
struct Option {
  bool some;
  T value;
};

template <class T, usize LENGTH>
struct Array {
  T at[LENGTH > 0 ? LENGTH : 1];

  SOKKO_FUNCTION T& operator[](usize position) { return at[position]; }
  SOKKO_FUNCTION const T& operator[](usize position) const { return at[position]; }

  static SOKKO_FUNCTION Array filled(T item) {
    Array array{};
    for (usize position = 0; position != LENGTH; ++position) array.at[position] = item;
    return array;
  }
};

template <class T>
struct Atomic {
  T number;
};

// The part of a view that travels beside its pointer. The label is the host's name for it.
template <int RANK>
struct Shape {
  Array<usize, RANK> extents;
  Array<usize, RANK> strides;
  usize label;
};

template <class T, int RANK>
struct View : Shape<RANK> {
  T* data;

  SOKKO_FUNCTION T& operator[](Array<usize, RANK> index) const {
    usize offset = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) offset += index[axis] * this->strides[axis];
    return data[offset];
  }

  SOKKO_FUNCTION T& operator[](usize index) const { return data[index * this->strides[0]]; }
};

template <class A, class B>
constexpr bool IS_SAME = false;
template <class T>
constexpr bool IS_SAME<T, T> = true;

template <class T>
constexpr bool IS_FLOAT = IS_SAME<T, f32> || IS_SAME<T, f64>;

template <bool CONDITION, class Then, class Otherwise>
struct Choice {
  using Type = Then;
};
template <class Then, class Otherwise>
struct Choice<false, Then, Otherwise> {
  using Type = Otherwise;
};
template <bool CONDITION, class Then, class Otherwise>
using If = typename Choice<CONDITION, Then, Otherwise>::Type;

// The one of five types that has as many bytes as T.
template <class T, class One, class Two, class Four, class Eight, class Sixteen>
using BySize =
    If<sizeof(T) == 1, One,
       If<sizeof(T) == 2, Two, If<sizeof(T) == 4, Four, If<sizeof(T) == 8, Eight, Sixteen>>>>;

template <class T>
using Unsigned = BySize<T, u8, u16, u32, u64, u128>;
template <class T>
using Signed = BySize<T, i8, i16, i32, i64, i128>;

// Bytes that `To` has beyond `From` are zero.
template <class To, class From>
SOKKO_FUNCTION To bit_cast(const From& from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

// Any value, in the pieces that a shuffle or a tagged store can move.
template <class T>
constexpr int WORD_COUNT = (sizeof(T) + 3) / 4;
template <class T>
using Words = Array<u32, WORD_COUNT<T>>;

}  // namespace sokko
