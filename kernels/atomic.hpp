// Relaxed atomics on numbers of 32 and 64 bits.
#pragma once
#include "real.hpp"

namespace sokko {
namespace atomic {

SOKKO_METHOD Unsigned<T>* word(Atomic<T>& cell) {
  return reinterpret_cast<Unsigned<T>*>(&cell.number);
}

SOKKO_METHOD T load(Atomic<T>& cell) { return *static_cast<volatile T*>(&cell.number); }

SOKKO_METHOD Unit store(Atomic<T>& cell, T value) {
  *static_cast<volatile T*>(&cell.number) = value;
  return {};
}

SOKKO_METHOD T swap(Atomic<T>& cell, T value) {
  return bit_cast<T>(atomicExch(word(cell), bit_cast<Unsigned<T>>(value)));
}

SOKKO_METHOD T compare_and_swap(Atomic<T>& cell, T expected, T value) {
  return bit_cast<T>(
      atomicCAS(word(cell), bit_cast<Unsigned<T>>(expected), bit_cast<Unsigned<T>>(value)));
}

SOKKO_METHOD T fetch_add(Atomic<T>& cell, T value) {
  if constexpr (IS_FLOAT<T>) {
    return atomicAdd(&cell.number, value);
  } else {
    return T(atomicAdd(word(cell), Unsigned<T>(value)));
  }
}

SOKKO_METHOD T fetch_sub(Atomic<T>& cell, T value) {
  if constexpr (IS_FLOAT<T>) {
    return fetch_add(cell, -value);
  } else {
    return fetch_add(cell, integer::wrapping_neg(value));
  }
}

template <bool LOWER, class T>
SOKKO_FUNCTION T fetch_extreme(Atomic<T>& cell, T value) {
  if constexpr (IS_FLOAT<T>) {
    for (T seen = load(cell);;) {
      if (!(LOWER ? value < seen : value > seen)) return seen;
      T before = compare_and_swap(cell, seen, value);
      if (real::to_bits(before) == real::to_bits(seen)) return seen;
      seen = before;
    }
  } else {
    return LOWER ? atomicMin(&cell.number, value) : atomicMax(&cell.number, value);
  }
}

SOKKO_METHOD T fetch_min(Atomic<T>& cell, T value) { return fetch_extreme<true>(cell, value); }
SOKKO_METHOD T fetch_max(Atomic<T>& cell, T value) { return fetch_extreme<false>(cell, value); }
SOKKO_METHOD T fetch_and(Atomic<T>& cell, T bits) {
  return T(atomicAnd(word(cell), Unsigned<T>(bits)));
}
SOKKO_METHOD T fetch_or(Atomic<T>& cell, T bits) {
  return T(atomicOr(word(cell), Unsigned<T>(bits)));
}
SOKKO_METHOD T fetch_xor(Atomic<T>& cell, T bits) {
  return T(atomicXor(word(cell), Unsigned<T>(bits)));
}

}  // namespace atomic
}  // namespace sokko
