// What AMD spells its own way. Every other header includes this one as "vendor.hpp".
#pragma once

#define SOKKO_FUNCTION __device__ __forceinline__
#define SOKKO_COLD __device__ __attribute__((noinline))
// HIP's second bound counts warps, not blocks, and nothing here is tuned for it.
#define SOKKO_RESIDENT(blocks) __launch_bounds__(BLOCK_THREADS)

namespace sokko {

// The compiler's default for each family: 64 on GCN and CDNA, 32 on RDNA.
#if defined(__GFX8__) || defined(__GFX9__)
constexpr int WARP_WIDTH = 64;
#else
constexpr int WARP_WIDTH = 32;
#endif

// One bit for each lane of a warp.
using LaneMask = unsigned long long;

// All lanes of the warp must make these calls together.
namespace warp {

SOKKO_FUNCTION unsigned read_lane(unsigned word, int lane) {
  return __shfl(word, lane, WARP_WIDTH);
}

SOKKO_FUNCTION unsigned read_earlier_lane(unsigned word, int distance) {
  return __shfl_up(word, distance, WARP_WIDTH);
}

// Adds that lane's word unless the lane is before `first`.
SOKKO_FUNCTION unsigned add_earlier_lane(unsigned word, int distance, unsigned first) {
  const unsigned earlier = read_earlier_lane(word, distance);
  return threadIdx.x % WARP_WIDTH >= first + distance ? word + earlier : word;
}

#define SOKKO_WARP_FOLDS_WORDS 0

SOKKO_FUNCTION LaneMask ballot(bool vote) { return __ballot(vote); }

// Of a mask that is not empty.
SOKKO_FUNCTION unsigned last_lane(LaneMask lanes) { return 63 - __clzll(lanes); }

// The lanes whose `number`, which has this many bits, equals this lane's.
template <unsigned BITS>
SOKKO_FUNCTION LaneMask agreeing(unsigned number) {
  LaneMask lanes = ~LaneMask(0);
#pragma unroll
  for (unsigned bit = 0; bit < BITS; ++bit) {
    const bool is_set = number >> bit & 1;
    lanes &= ballot(is_set) ^ (LaneMask(is_set) - 1);
  }
  return lanes;
}

// Also makes the lanes' earlier stores to shared memory visible to each other.
SOKKO_FUNCTION void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace warp

template <class T>
SOKKO_FUNCTION T* settled(T* shared) {
  return shared;
}

// Only a saving, so here the thread returns through its callers.
SOKKO_FUNCTION void end_thread() {}

// The low half of `low`, and above it the low or the high half of `word`.
SOKKO_FUNCTION unsigned join_halves(unsigned low, unsigned word, unsigned half) {
  return (low & 0xffff) | word >> 16 * half << 16;
}

template <class T>
SOKKO_FUNCTION void add_unanswered(T* cell, T value) {
  atomicAdd(cell, value);
}

SOKKO_FUNCTION float widen_f16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

SOKKO_FUNCTION unsigned short narrow_to_f16(float wide) {
  return __builtin_bit_cast(unsigned short, _Float16(wide));
}

// HIP starts no kernel early.
SOKKO_FUNCTION void admit_next_kernel() {}
SOKKO_FUNCTION void await_earlier_kernels() {}

// Only NVIDIA's compiler needs values hidden from it.
template <class Bits>
SOKKO_FUNCTION Bits opaque(Bits bits) {
  return bits;
}

// For a loop that waits on another block.
SOKKO_FUNCTION void back_off() { __builtin_amdgcn_s_sleep(2); }

}  // namespace sokko
