// What AMD spells its own way. Every other header includes this one as "vendor.hpp".
#pragma once

#define SOKKO_FUNCTION __device__ __forceinline__
#define SOKKO_COLD __device__ __attribute__((noinline))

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

SOKKO_FUNCTION LaneMask ballot(bool vote) { return __ballot(vote); }

// Also makes the lanes' earlier stores to shared memory visible to each other.
SOKKO_FUNCTION void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace warp

// HIP starts no kernel early.
SOKKO_FUNCTION void await_earlier_kernels() {}

// Only NVIDIA's compiler needs values hidden from it.
template <class Bits>
SOKKO_FUNCTION Bits opaque(Bits bits) {
  return bits;
}

// For a loop that waits on another block.
SOKKO_FUNCTION void back_off() { __builtin_amdgcn_s_sleep(2); }

}  // namespace sokko
