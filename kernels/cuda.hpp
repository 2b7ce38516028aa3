// What NVIDIA spells its own way. Every other header includes this one as "vendor.hpp".
#pragma once

#define SOKKO_FUNCTION __device__ __forceinline__
#define SOKKO_COLD __device__ __noinline__

namespace sokko {

constexpr int WARP_WIDTH = 32;

// One bit for each lane of a warp.
using LaneMask = unsigned long long;

// All lanes of the warp must make these calls together.
namespace warp {

constexpr unsigned ALL_LANES = 0xffffffffu;

SOKKO_FUNCTION unsigned read_lane(unsigned word, int lane) {
  return __shfl_sync(ALL_LANES, word, lane);
}

SOKKO_FUNCTION LaneMask ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }

// Also makes the lanes' earlier stores to shared memory visible to each other.
SOKKO_FUNCTION void barrier() { __syncwarp(); }

}  // namespace warp

// A kernel that may be started early calls this before it touches memory.
SOKKO_FUNCTION void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Hides a value from NVRTC's optimiser, at no cost in machine code. See `integer::hidden`.
SOKKO_FUNCTION unsigned opaque(unsigned bits) {
  asm("" : "+r"(bits));
  return bits;
}

SOKKO_FUNCTION unsigned long long opaque(unsigned long long bits) {
  asm("" : "+l"(bits));
  return bits;
}

// For a loop that waits on another block.
SOKKO_FUNCTION void back_off() { __nanosleep(300); }

}  // namespace sokko
