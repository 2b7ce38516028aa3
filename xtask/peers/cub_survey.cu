// The side of CUB, or where it has none of Thrust, of `others` in xtask/benches/src/survey.rs.
#include <thrust/binary_search.h>
#include <thrust/gather.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>

#include <string>

#include "cub_items.hpp"

namespace {

struct Rising {
  u64 half;
  __device__ u32 operator()(u64 i) const { return i % half * 16 + u32(random_bits(i)) % 16; }
};

struct Runs {
  __device__ u32 operator()(u64 i) const { return (i + random_bits(i / 32) % 16) / 16; }
};

struct Flags {
  __device__ bool operator()(u64 i) const { return random_bits(i) % 2 == 1; }
};

struct Permutation {
  u64 length;
  __device__ u64 operator()(u64 i) const { return i * 0x9e3779b9 % length; }
};

struct IsEven {
  __device__ bool operator()(u32 word) const { return word % 2 == 0; }
};

struct OneIfOdd {
  __device__ u64 operator()(u32 word) const { return word % 2; }
};

struct Third {
  __device__ u32 operator()(u32 word) const { return word / 3; }
};

}  // namespace

void time_survey(const std::string& name, int n) {
  auto random_items = tabulated<u32>(n, Uniform<u32>{}), run_items = tabulated<u32>(n, Runs{});
  auto rising_items = tabulated<u32>(n, Rising{u64(n) / 2});
  auto flags = tabulated<bool>(n, Flags{});
  auto permutation = tabulated<u64>(n, Permutation{u64(n)});
  thrust::device_vector<u32> out_items(n), second_items(n), unchecked(n);
  thrust::device_vector<u64> wide_items(n), answers(2);
  u32 *random = raw(random_items), *runs = raw(run_items), *rising = raw(rising_items);
  u32 *out = raw(out_items), *second = raw(second_items);
  u64 *wide = raw(wide_items), *answer = raw(answers);
  const cuda::maximum<> greater;
  const cuda::std::less<> less;
  const auto unsynchronised = thrust::cuda::par_nosync;

  double micros = 0;
  const auto refill = [&] {
    out_items = random_items;
    cudaDeviceSynchronize();
  };
#define CUB(id, function, ...)                                   \
  if (name == id) {                                              \
    micros = cub_micros([&](void* scratch, std::size_t& bytes) { \
      return cub::function(scratch, bytes, __VA_ARGS__);         \
    });                                                          \
  }
#define THRUST(id, prepare, function, ...)           \
  if (name == id) {                                  \
    micros = median_micros(prepare, [&] {            \
      thrust::function(unsynchronised, __VA_ARGS__); \
      cudaDeviceSynchronize();                       \
    });                                              \
  }

  CUB("reduce", DeviceReduce::Max, random, reinterpret_cast<u32*>(answer), n)
  CUB("arg-min", DeviceReduce::ArgMin, random, raw(unchecked), answer, n)
  CUB("count", DeviceReduce::Sum, thrust::make_transform_iterator(random, OneIfOdd{}), answer, n)
  CUB("scan", DeviceScan::ExclusiveScan, random, out, greater, u32(0), n)
  CUB("scan-by-key", DeviceScan::InclusiveScanByKey, runs, random, out, greater, n)
  CUB("reduce-by-key", DeviceReduce::ReduceByKey, runs, out, random, second, answer, greater, n)
  CUB("run-lengths", DeviceRunLengthEncode::Encode, runs, out, wide, answer, n)
  CUB("filter", DeviceSelect::If, random, out, answer, n, IsOdd{})
  CUB("select", DeviceSelect::Flagged, random, raw(flags), out, answer, n)
  CUB("dedup", DeviceSelect::Unique, runs, out, answer, n)
  // The form that keeps both parts in order.
  CUB("partition", DevicePartition::If, random, out, second, thrust::make_discard_iterator(),
      answer, n, IsOdd{}, IsEven{})
  CUB("histogram-edges", DeviceHistogram::HistogramRange, runs, out, 256, rising, n)
  CUB("merge", DeviceMerge::MergeKeys, rising, n / 2, rising + n / 2, n / 2, out, less)
  CUB("differences", DeviceAdjacentDifference::SubtractLeftCopy, rising, out, n,
      cuda::std::minus<>{})
  CUB("map", DeviceTransform::Transform, random, out, n, Third{})
  // CUB 3.0 has no top-k, so it sorts a copy.
  CUB("top-k", DeviceRadixSort::SortKeys, random, raw(unchecked), n)
  if (name == "top-k") thrust::copy_n(unchecked.begin(), 100, out_items.begin());
  if (name == "sort-by") {
    micros = cub_micros(refill, [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, out, n, less);
    });
  }
  THRUST("lower-bounds", [] {}, lower_bound, rising, rising + n / 2, runs, runs + n, wide)
  THRUST("gather", [] {}, gather, raw(permutation), raw(permutation) + n, random, out)
  THRUST("scatter", [] {}, scatter, random, random + n, raw(permutation), out)
  THRUST("reverse", refill, reverse, out, out + n)
  report(micros, u64(answers[0]) + checksum(out, n) + checksum(second, n) + checksum(wide, n));
}
