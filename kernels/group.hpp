// The threads that work together, and what they can work out between them.
//
// Every function here is called by all threads of its group, with none left behind in a branch.
#pragma once
#include "exchange.hpp"
#include "integer.hpp"

namespace sokko {

// Mirrors `Operation` in src/kernel/tree.rs.
enum class Operation { Other, Sum, Min, Max };

// A reducer's `combine` that is known to be this operation on numbers, with no check.
template <Operation OPERATION, class Combine>
struct Known : Combine {};

template <Operation OPERATION, class Combine>
SOKKO_FUNCTION Known<OPERATION, Combine> known(Combine combine) {
  return {combine};
}

template <class Combine>
constexpr Operation OPERATION_OF = Operation::Other;
template <Operation OPERATION, class Combine>
constexpr Operation OPERATION_OF<Known<OPERATION, Combine>> = OPERATION;

// The lanes of one warp.
struct Lanes {
  static constexpr int MEMBERS = WARP_WIDTH;

  static SOKKO_FUNCTION u32 member() { return threadIdx.x % WARP_WIDTH; }
  static SOKKO_FUNCTION void barrier() { warp::barrier(); }
  static SOKKO_FUNCTION bool any(bool vote) { return warp::ballot(vote) != 0; }

  // The first member's value.
  template <class T>
  static SOKKO_FUNCTION T broadcast(T value) {
    return read_lane(value, 0);
  }

  template <class T>
  static constexpr bool IS_WORD = IS_SAME<T, u32> || IS_SAME<T, i32>;
  template <class T, class Combine>
  static constexpr bool FOLDS_AT_ONCE =
      SOKKO_WARP_FOLDS_WORDS && IS_WORD<T> && OPERATION_OF<Combine> != Operation::Other;

  template <class T, class Combine>
  static SOKKO_FUNCTION T fold(T value, Combine combine) {
    constexpr Operation OPERATION = OPERATION_OF<Combine>;
#if SOKKO_WARP_FOLDS_WORDS
    if constexpr (FOLDS_AT_ONCE<T, Combine>) {
      if (OPERATION == Operation::Sum) return warp::sum(value);
      return OPERATION == Operation::Min ? warp::min(value) : warp::max(value);
    }
#endif
#pragma unroll
    for (int distance = WARP_WIDTH / 2; distance != 0; distance /= 2) {
      const T other = read_lane(value, member() ^ distance);
      if constexpr (OPERATION == Operation::Sum && !IS_FLOAT<T>) {
        value = integer::wrapping_add(value, other);
      } else {
        // Both lanes of a pair combine in the same order, so all end with the same bits.
        const bool is_upper = member() & distance;
        value = combine(is_upper ? other : value, is_upper ? value : other);
      }
    }
    return value;
  }

  // The fold of the values of the members from `first` up to this one.
  template <class T, class Combine>
  static SOKKO_FUNCTION T inclusive(T value, Combine combine, u32 first = 0) {
#pragma unroll
    for (int distance = 1; distance < WARP_WIDTH; distance *= 2) {
      if constexpr (IS_WORD<T> && OPERATION_OF<Combine> == Operation::Sum) {
        value = warp::add_earlier_lane(value, distance, first);
      } else {
        const T earlier = read_earlier_lane(value, distance);
        if (member() - first >= distance) value = combine(earlier, value);
      }
    }
    return value;
  }

  template <class T>
  static SOKKO_FUNCTION T previous(T value, T before_first) {
    const T before = read_earlier_lane(value, 1);
    return member() == 0 ? before_first : before;
  }

  // The fold of the values of all earlier members.
  template <class T, class Combine>
  static SOKKO_FUNCTION T exclusive(T inclusive, T own, T identity, Combine) {
    if constexpr (OPERATION_OF<Combine> == Operation::Sum && !IS_FLOAT<T>) {
      return integer::wrapping_sub(inclusive, own);
    } else {
      return previous(inclusive, identity);
    }
  }

  // The same from each member's own value. `total` gets the fold of all.
  template <class T, class Combine>
  static SOKKO_FUNCTION T scan(T value, T identity, T& total, Combine combine) {
    const T through = inclusive(value, combine);
    total = read_lane(through, WARP_WIDTH - 1);
    return exclusive(through, value, identity, combine);
  }
};

constexpr int BLOCK_WARPS = BLOCK_THREADS / WARP_WIDTH;

// The threads of one block. Another barrier must follow a broadcast, fold or scan before the next.
struct Threads {
  static constexpr int MEMBERS = BLOCK_THREADS;

  static SOKKO_FUNCTION u32 member() { return threadIdx.x; }
  static SOKKO_FUNCTION void barrier() { __syncthreads(); }
  static SOKKO_FUNCTION bool any(bool vote) { return __syncthreads_or(vote); }

  template <class T>
  static SOKKO_FUNCTION T broadcast(T value) {
    __shared__ T first;
    if (member() == 0) first = value;
    barrier();
    return first;
  }

  // Shows each warp's value to the whole block.
  template <class T>
  static SOKKO_FUNCTION const T* gather(T of_warp) {
    __shared__ T of_warps[BLOCK_WARPS];
    if (Lanes::member() == 0) of_warps[threadIdx.x / WARP_WIDTH] = of_warp;
    barrier();
    return of_warps;
  }

  template <class T, class Combine>
  static SOKKO_FUNCTION T fold_warps(T of_warp, Combine combine) {
    const T* of_warps = gather(of_warp);
    T total = of_warps[0];
    for (int warp = 1; warp < BLOCK_WARPS; ++warp) total = combine(total, of_warps[warp]);
    return total;
  }

  template <class T, class Combine>
  static SOKKO_FUNCTION T fold(T value, Combine combine) {
    return fold_warps(Lanes::fold(value, combine), combine);
  }

  template <class T, class Combine>
  static SOKKO_FUNCTION T scan(T value, T identity, T& total, Combine combine) {
    const T in_warp = Lanes::scan(value, identity, total, combine);
    const T* of_warps = gather(total);

    T before_warp = identity;
    total = identity;
    for (int warp = 0; warp < BLOCK_WARPS; ++warp) {
      if (warp == threadIdx.x / WARP_WIDTH) before_warp = total;
      total = combine(total, of_warps[warp]);
    }
    return combine(before_warp, in_warp);
  }
};

// The warps of one block. All lanes of a warp hold the same values.
struct Warps : Threads {
  static constexpr int MEMBERS = BLOCK_WARPS;

  static SOKKO_FUNCTION u32 member() { return threadIdx.x / WARP_WIDTH; }

  template <class T, class Combine>
  static SOKKO_FUNCTION T fold(T value, Combine combine) {
    return fold_warps(value, combine);
  }
};

}  // namespace sokko
