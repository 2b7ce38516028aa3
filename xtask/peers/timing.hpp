// What all peers share: the method of xtask/benches/src/timing.rs, and the inputs.
//
// A peer takes a row's id and prints its time in microseconds, or nothing if it lacks that row.
// CUB's takes many ids, and prints a line for each.
// Where its results must equal sokko's exactly, their checksum follows.
// For the id `version` it says what it was built from.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __CUDACC__
#define PEER_FUNCTION __host__ __device__ inline
#else
#define PEER_FUNCTION inline
#endif

// `work` includes its fence; `prepare` is not timed.
template <class Prepare, class Work>
double median_micros(Prepare prepare, Work work) {
  constexpr int WARM_UPS = 2, FEWEST_RUNS = 11, MOST_RUNS = 2001;
  constexpr double ENOUGH_MICROS = 200e3;

  std::vector<double> runs;
  double spent = 0;
  for (int run = -WARM_UPS; run < FEWEST_RUNS || (run < MOST_RUNS && spent < ENOUGH_MICROS);
       ++run) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    if (run < 0) continue;
    runs.push_back(taken.count());
    spent += taken.count();
  }
  std::sort(runs.begin(), runs.end());
  return runs[runs.size() / 2];
}

template <class Work>
double median_micros(Work work) {
  return median_micros([] {}, work);
}

// SplitMix64's output function.
PEER_FUNCTION std::uint64_t random_bits(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

PEER_FUNCTION double random_real(std::uint64_t position) {
  return (random_bits(position) >> 11) * 0x1p-53;
}

// Small enough that 2^28 of them add up within 32 bits.
PEER_FUNCTION std::uint32_t random_count(std::uint64_t position) {
  return random_bits(position) % 16;
}

inline void print_version(const char* library, int major, int minor, int patch) {
  std::printf("%s %d.%d.%d, built by ", library, major, minor, patch);
#ifdef __CUDACC_VER_MAJOR__
  std::printf("nvcc %d.%d\n", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
#elif defined __clang__
  std::printf("Clang %d\n", __clang_major__);
#else
  std::printf("GCC %d\n", __GNUC__);
#endif
}

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong result: %s\n", what);
  std::exit(1);
}
