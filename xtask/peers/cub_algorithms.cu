// CUB's side of xtask/benches/src/algorithms.rs.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>

#include <cub/cub.cuh>
#include <string>

#include "cub_timing.hpp"

namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
constexpr int MANY = 1 << 28;

template <class T>
struct Uniform {
  __device__ T operator()(u64 i) const { return random_bits(i); }
};

struct Normal {
  __device__ double operator()(u64 i) const {
    double total = -6;
    for (int term = 0; term < 12; ++term) total += random_real(12 * i + term);
    return total;
  }
};

struct Skewed {
  __device__ u32 operator()(u64 i) const { return u32(random_bits(i)) >> (random_bits(i) >> 59); }
};

struct IsOdd {
  __device__ bool operator()(u32 word) const { return word % 2 == 1; }
};

// The low word of a key's encoding, by its index.
template <class T>
struct Weighed {
  const T* items;

  static __device__ u32 low_word(double key) {
    const long long bits = __double_as_longlong(key);
    return bits ^ bits >> 63;
  }
  static __device__ u32 low_word(u64 key) { return key; }
  static __device__ u32 low_word(u32 key) { return key; }
  __device__ u64 operator()(u32 i) const { return low_word(items[i]) * (2 * i + 1); }
};

template <class T>
void report(double micros, const T* items, u32 count) {
  const thrust::counting_iterator<u32> first(0);
  const u64 checksum = thrust::transform_reduce(first, first + count, Weighed<T>{items}, u64(0),
                                                cuda::std::plus<>{});
  std::printf("%f %llu\n", micros, static_cast<unsigned long long>(checksum));
}

template <class T>
T* raw(thrust::device_vector<T>& vector) {
  return vector.data().get();
}

thrust::device_vector<u32> random_words(int count) {
  thrust::device_vector<u32> words(count);
  thrust::tabulate(words.begin(), words.end(), Uniform<u32>{});
  return words;
}

// With double buffers, which spare it a copy.
template <class Key, bool HAS_VALUES, class KeyAt>
void sort(int count, KeyAt key_at) {
  thrust::device_vector<Key> keys(count), spare_keys(count);
  thrust::device_vector<u32> values(count * HAS_VALUES), spare_values(values);
  cub::DoubleBuffer<Key> key_sides;
  cub::DoubleBuffer<u32> value_sides;
  const auto prepare = [&] {
    thrust::tabulate(keys.begin(), keys.end(), key_at);
    thrust::sequence(values.begin(), values.end());
    key_sides = {raw(keys), raw(spare_keys)};
    value_sides = {raw(values), raw(spare_values)};
  };
  const double micros = cub_micros(prepare, [&](void* scratch, std::size_t& bytes) {
    if constexpr (HAS_VALUES) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_sides, value_sides, count);
    } else {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, key_sides, count);
    }
  });
  if (HAS_VALUES) return report(micros, value_sides.Current(), count);
  report(micros, key_sides.Current(), count);
}

void select_half() {
  thrust::device_vector<u32> items = random_words(MANY), out(MANY), count(1);
  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, raw(items), raw(out), raw(count), MANY, IsOdd{});
  });
  report(micros, raw(out), MANY);
}

void even_bins(int bins) {
  thrust::device_vector<u32> items = random_words(MANY), counts(bins);
  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, raw(items), raw(counts), bins + 1,
                                               u64(0), u64(1) << 32, MANY);
  });
  report(micros, raw(counts), bins);
}

void segmented_reduce(int length) {
  const int count = (1 << 26) / length;
  thrust::device_vector<u32> items = random_words(1 << 26), totals(count);
  thrust::device_vector<int> offsets(count + 1);
  thrust::sequence(offsets.begin(), offsets.end(), 0, length);
  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, raw(items), raw(totals), count,
                                           raw(offsets), raw(offsets) + 1);
  });
  report(micros, raw(totals), count);
}

}  // namespace

void time_algorithm(const std::string& id) {
  if (id == "sort-u32") sort<u32, false>(MANY, Uniform<u32>{});
  if (id == "sort-u64") sort<u64, false>(MANY, Uniform<u64>{});
  if (id == "sort-f64-normal") sort<double, false>(MANY, Normal{});
  if (id == "sort-pairs-u32") sort<u32, true>(MANY, Uniform<u32>{});
  if (id == "sort-pairs-u64") sort<u64, true>(MANY, Uniform<u64>{});
  if (id == "sort-u32-1m") sort<u32, false>(1 << 20, Uniform<u32>{});
  if (id == "sort-u32-64k") sort<u32, false>(1 << 16, Uniform<u32>{});
  if (id == "sort-u32-4k") sort<u32, false>(1 << 12, Uniform<u32>{});
  if (id == "sort-u32-skewed") sort<u32, false>(MANY, Skewed{});
  if (id == "select") select_half();
  if (id == "histogram-256") even_bins(256);
  if (id == "histogram-4k") even_bins(4096);
  if (id == "segmented-reduce-32") segmented_reduce(32);
  if (id == "segmented-reduce-64k") segmented_reduce(1 << 16);
}
