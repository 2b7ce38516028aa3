// The inputs and the checksum that CUB's algorithms share with xtask/benches/src/algorithms.rs.
#pragma once
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>

#include <cub/cub.cuh>

#include "cub_timing.hpp"

using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
struct Uniform {
  __device__ T operator()(u64 i) const { return random_bits(i); }
};

struct IsOdd {
  __device__ bool operator()(u32 word) const { return word % 2 == 1; }
};

// The low word of a key's encoding, by its index.
template <class T>
struct Weighed {
  const T* items;

  __device__ u64 operator()(u32 i) const {
    if constexpr (std::is_same_v<T, double>) {
      const long long bits = __double_as_longlong(items[i]);
      return u32(bits ^ bits >> 63) * (2 * i + 1);
    } else {
      return u32(items[i]) * (2 * i + 1);
    }
  }
};

template <class T>
u64 checksum(const T* items, u32 count) {
  const thrust::counting_iterator<u32> first(0);
  return thrust::transform_reduce(first, first + count, Weighed<T>{items}, u64(0),
                                  cuda::std::plus<>{});
}

inline void report(double micros, u64 checksum) {
  std::printf("%f %llu\n", micros, static_cast<unsigned long long>(checksum));
}

template <class T>
T* raw(thrust::device_vector<T>& vector) {
  return vector.data().get();
}

template <class T, class ItemAt>
thrust::device_vector<T> tabulated(int count, ItemAt item_at) {
  thrust::device_vector<T> items(count);
  thrust::tabulate(items.begin(), items.end(), item_at);
  return items;
}
