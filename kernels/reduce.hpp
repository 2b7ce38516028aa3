// A reduction in one launch, along the tree of src/parallel/tree.rs.
//
// A block holds eight runs of 32 lanes, and each thread folds the rows of one lane of one run.
// The block adds up its runs lane by lane and then halves the lanes. The last block folds the
// results of all blocks in the same way.
#pragma once
#include "exchange.hpp"
#include "for_each.hpp"

namespace sokko {

constexpr int LANES = 32;
constexpr int RUNS = BLOCK_THREADS / LANES;

// Where a reduction's values go. The result goes to the host if there is a mailbox. With no
// `partials` there is one block, or the host takes the results of all blocks and folds them.
template <class T>
struct Results {
  T* partials;
  T* result;
  Tagged<T>* mailbox;
  // A node of a graph may run beside other reductions, and so has a counter of its own.
  u32* counter;
  // Stand in for its `partials` if it has no more blocks than threads. Empty between launches.
  Tagged<T>* posts;
};

// The block with the last ticket may wait for the others' posts, since they have all started. That
// takes no fence, and the ticket arrives while the block works.
template <class T>
SOKKO_FUNCTION u32 take_ticket(Results<T> results) {
  return results.posts != nullptr && threadIdx.x == 0 ? atomicAdd(results.counter, 1u) : 0;
}

template <class T>
SOKKO_FUNCTION T collect(Tagged<T>& post) {
  Pair<u32, T> seen;
  do seen = post.read();
  while (seen.first == Tagged<T>::EMPTY);
  post.write(Tagged<T>::EMPTY, T{});
  return seen.second;
}

// This thread's part of the block that starts at `start`, of positions below `count`.
template <bool UNROLLED, class T, class ValueAt, class Combine>
SOKKO_FUNCTION T fold_lane(usize start, usize count, usize rows, T total, ValueAt value_at,
                           Combine combine) {
  constexpr int BATCH = UNROLLED && sizeof(T) <= 16 ? 8 : 1;
  usize position = start + threadIdx.x / LANES * rows * LANES + threadIdx.x % LANES;
  usize rows_left = position < count ? integer::min(rows, (count - position - 1) / LANES + 1) : 0;

  if constexpr (BATCH > 1) {
#pragma unroll 1
    for (; rows_left >= BATCH; rows_left -= BATCH, position += BATCH * LANES) {
      T values[BATCH];
#pragma unroll
      for (int row = 0; row < BATCH; ++row) values[row] = value_at(position + row * LANES);
#pragma unroll
      for (int row = 0; row < BATCH; ++row) total = combine(total, values[row]);
    }
  }
#pragma unroll 1
  for (; rows_left != 0; --rows_left, position += LANES) total = combine(total, value_at(position));
  return total;
}

// The result is in thread 0.
template <class T, class Combine>
SOKKO_FUNCTION T fold_block(T total, Combine combine) {
  // Large values pass through shared memory one run at a time.
  constexpr int RUNS_AT_ONCE = RUNS > 1 && sizeof(T) * (RUNS - 1) <= 448 ? RUNS - 1 : 1;
  __shared__ T passed[RUNS_AT_ONCE][LANES];
  const int run = threadIdx.x / LANES, lane = threadIdx.x % LANES;

#pragma unroll 1
  for (int first = 1; first < RUNS; first += RUNS_AT_ONCE) {
    if (first > 1) __syncthreads();
    if (run >= first && run < first + RUNS_AT_ONCE) passed[run - first][lane] = total;
    __syncthreads();
    if (run == 0) {
      for (int next = 0; next < RUNS_AT_ONCE; ++next) total = combine(total, passed[next][lane]);
    }
  }

  if (threadIdx.x < WARP_WIDTH) {
    for (int half = LANES / 2; half != 0; half /= 2) {
      T upper = read_lane(total, lane ^ half);
      if (threadIdx.x < half) total = combine(total, upper);
    }
  }
  return total;
}

// Takes every thread's total, and delivers the total of the whole launch.
template <class T, class Combine>
SOKKO_FUNCTION void finish_reduction(Control control, Results<T> results, u32 ticket, T total,
                                     T identity, Combine combine) {
  total = fold_block(total, combine);

  const bool folds_blocks = results.partials != nullptr;
  if (folds_blocks) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
      u32* counter = results.counter ? results.counter : &control.counters->finished_blocks;
      if (results.posts != nullptr) {
        results.posts[blockIdx.x].write(1, total);
      } else {
        results.partials[blockIdx.x] = total;
        __threadfence();
        ticket = atomicAdd(counter, 1u);
        if (ticket == gridDim.x - 1) __threadfence();
      }
      is_last = ticket == gridDim.x - 1;
      if (is_last) *counter = 0;
    }
    __syncthreads();
    if (!is_last) return;

    total = identity;
    if (results.posts == nullptr) {
      const usize rows = (gridDim.x + BLOCK_THREADS - 1) / BLOCK_THREADS;
      auto partial = [&](usize block) { return results.partials[block]; };
      total = fold_lane<true>(0, gridDim.x, rows, total, partial, combine);
    } else if (threadIdx.x < gridDim.x) {
      total = combine(total, collect(results.posts[threadIdx.x]));
    }
    total = fold_block(total, combine);
  }

  if (threadIdx.x != 0) return;
  if (results.mailbox != nullptr) {
    results.mailbox[folds_blocks ? 0 : blockIdx.x].write(1, total);
  } else {
    *results.result = total;
  }
}

// The one axis of a reduction that follows the tree exactly.
struct Line {
  usize start, count, rows;
};

template <bool UNROLLED, class T, class Body, class Combine>
SOKKO_FUNCTION T fold_line(Line line, T identity, Body body, Combine combine) {
  auto value_at = [&](usize position)
                      SOKKO_INLINED { return body(Array<usize, 1>{{line.start + position}}); };
  return fold_lane<UNROLLED>(blockIdx.x * line.rows * BLOCK_THREADS, line.count, line.rows,
                             identity, value_at, combine);
}

}  // namespace sokko
