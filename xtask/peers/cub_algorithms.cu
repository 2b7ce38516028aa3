// CUB's side of xtask/benches/src/algorithms.rs.
#include <sstream>
#include <string>

#include "cub_items.hpp"

void time_survey(const std::string& name, int length);

namespace {

constexpr int MANY = 1 << 28;

struct Normal {
  __device__ double operator()(u64 i) const {
    double total = -6;
    for (int term = 0; term < 12; ++term) total += random_real(12 * i + term);
    return total;
  }
};

// As `shaped` in xtask/benches/src/survey.rs.
template <class Key>
struct Shaped {
  enum Shape { UNIFORM, SKEWED, FEW, SORTED } shape;
  int log, width;

  __device__ Key operator()(u64 i) const {
    const u64 bits = random_bits(i) >> (64 - width);
    if (shape == UNIFORM) return bits;
    if (shape == SKEWED) return bits >> random_bits(~i) % width;
    if (shape == FEW) return random_bits(bits % 16) >> (64 - width);
    return i << (64 - log) >> (64 - width);
  }
};

thrust::device_vector<u32> random_words(int count) { return tabulated<u32>(count, Uniform<u32>{}); }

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
    cudaDeviceSynchronize();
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
  if (HAS_VALUES) return report(micros, checksum(value_sides.Current(), count));
  report(micros, checksum(key_sides.Current(), count));
}

void select_half() {
  thrust::device_vector<u32> items = random_words(MANY), out(MANY), count(1);
  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, raw(items), raw(out), raw(count), MANY, IsOdd{});
  });
  report(micros, checksum(raw(out), MANY));
}

void even_bins(int bins) {
  thrust::device_vector<u32> items = random_words(MANY), counts(bins);
  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, raw(items), raw(counts), bins + 1,
                                               u64(0), u64(1) << 32, MANY);
  });
  report(micros, checksum(raw(counts), bins));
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
  report(micros, checksum(raw(totals), count));
}

// The faster of its two segmented sorts.
void segmented_sort(int length) {
  const int items = 1 << 26, count = items / length;
  thrust::device_vector<u32> keys = random_words(items), sorted(items);
  thrust::device_vector<int> offsets(count + 1);
  thrust::sequence(offsets.begin(), offsets.end(), 0, length);
  const double by_radix = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedRadixSort::SortKeys(scratch, bytes, raw(keys), raw(sorted), items,
                                                   count, raw(offsets), raw(offsets) + 1);
  });
  const double by_size = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, raw(keys), raw(sorted), items, count,
                                              raw(offsets), raw(offsets) + 1);
  });
  report(std::min(by_radix, by_size), checksum(raw(sorted), items));
}

template <class Key, bool HAS_VALUES = false>
void sort_shaped(const std::string& shape, int log, int width) {
  using Keys = Shaped<Key>;
  const auto kind = shape == "uniform"  ? Keys::UNIFORM
                    : shape == "skewed" ? Keys::SKEWED
                    : shape == "few"    ? Keys::FEW
                                        : Keys::SORTED;
  sort<Key, HAS_VALUES>(1 << log, Keys{kind, log, width});
}

// An id of a survey is `name/log` or `sort/key/shape/log`.
void time_member(const std::string& id) {
  std::vector<std::string> parts;
  std::istringstream text(id);
  for (std::string part; std::getline(text, part, '/');) parts.push_back(part);
  const int log = std::stoi(parts.back());
  if (parts[0] != "sort") return time_survey(parts[0], 1 << log);
  if (parts[1] == "u8") sort_shaped<std::uint8_t>(parts[2], log, 8);
  if (parts[1] == "u16") sort_shaped<std::uint16_t>(parts[2], log, 16);
  if (parts[1] == "u32") sort_shaped<u32>(parts[2], log, 32);
  if (parts[1] == "u64") sort_shaped<u64>(parts[2], log, 64);
  if (parts[1] == "f64") sort_shaped<double>(parts[2], log, 52);
  if (parts[1] == "pairs") sort_shaped<u32, true>(parts[2], log, 32);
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
  if (id == "segmented-sort-256") segmented_sort(256);
  if (id == "segmented-sort-2k") segmented_sort(2048);
  if (id.find('/') != std::string::npos) time_member(id);
  if (id == "select") select_half();
  if (id == "histogram-256") even_bins(256);
  if (id == "histogram-4k") even_bins(4096);
  if (id == "segmented-reduce-32") segmented_reduce(32);
  if (id == "segmented-reduce-64k") segmented_reduce(1 << 16);
}
