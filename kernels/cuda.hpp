// What NVIDIA spells its own way. Every other header includes this one as "vendor.hpp".
#pragma once

#define SOKKO_FUNCTION __device__ __forceinline__
#define SOKKO_COLD __device__ __noinline__
#define SOKKO_RESIDENT(blocks) __launch_bounds__(BLOCK_THREADS, blocks)

namespace sokko {

constexpr int WARP_WIDTH = 32;

// One bit for each lane of a warp.
using LaneMask = unsigned;

// All lanes of the warp must make these calls together.
namespace warp {

constexpr unsigned ALL_LANES = 0xffffffffu;

SOKKO_FUNCTION unsigned read_lane(unsigned word, int lane) {
  return __shfl_sync(ALL_LANES, word, lane);
}

SOKKO_FUNCTION unsigned read_earlier_lane(unsigned word, int distance) {
  return __shfl_up_sync(ALL_LANES, word, distance);
}

// Adds that lane's word unless the lane is before `first`, which the shuffle tells for free.
SOKKO_FUNCTION unsigned add_earlier_lane(unsigned word, int distance, unsigned first) {
  asm volatile(
      "{ .reg .u32 earlier; .reg .pred counts; shfl.sync.up.b32 earlier|counts, %0, %1, %2, -1;"
      "  @counts add.u32 %0, %0, earlier; }"
      : "+r"(word)
      : "r"(distance), "r"(first));
  return word;
}

SOKKO_FUNCTION LaneMask ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }

// Of a mask that is not empty. Counting leading zeros takes two more instructions.
SOKKO_FUNCTION unsigned last_lane(LaneMask lanes) {
  asm("bfind.u32 %0, %0;" : "+r"(lanes));
  return lanes;
}

// The lanes whose `number`, which has this many bits, equals this lane's.
//
// The pace is set by the integer unit, so the work is spread. The match instruction takes two
// cycles for each distinct value, on a unit of its own, and gets the top two bits of many. A ballot
// is inverted on the multiplier, by a -1 that the compiler cannot see.
template <unsigned BITS>
SOKKO_FUNCTION LaneMask agreeing(unsigned number) {
  constexpr unsigned VOTED = BITS >= 7 ? BITS - 2 : BITS;
  const unsigned minus_one = -gridDim.y;
  const auto agreeing_on = [&](unsigned bit) {
    unsigned lanes;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "  vote.sync.ballot.b32 %0, set, -1; @!set mad.lo.u32 %0, %0, %3, %3; }"
        : "=&r"(lanes)
        : "r"(number), "r"(1u << bit), "r"(minus_one));
    return lanes;
  };

  unsigned lanes = VOTED < BITS ? __match_any_sync(ALL_LANES, number >> VOTED) : agreeing_on(0);
#pragma unroll
  for (unsigned bit = VOTED < BITS ? 0 : 1; bit < VOTED; bit += 2) {
    const unsigned first = agreeing_on(bit),
                   second = bit + 1 < VOTED ? agreeing_on(bit + 1) : first;
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(first), "r"(second));
  }
  return lanes;
}

#define SOKKO_WARP_FOLDS_WORDS (__CUDA_ARCH__ >= 800)
#if SOKKO_WARP_FOLDS_WORDS
template <class T>
SOKKO_FUNCTION T sum(T number) {
  return __reduce_add_sync(ALL_LANES, number);
}
template <class T>
SOKKO_FUNCTION T min(T number) {
  return __reduce_min_sync(ALL_LANES, number);
}
template <class T>
SOKKO_FUNCTION T max(T number) {
  return __reduce_max_sync(ALL_LANES, number);
}
#endif

// Also makes the lanes' earlier stores to shared memory visible to each other.
SOKKO_FUNCTION void barrier() { __syncwarp(); }

}  // namespace warp

// Hides a value from NVRTC's optimiser, at no cost in machine code. See `integer::hidden`.
SOKKO_FUNCTION unsigned opaque(unsigned bits) {
  asm("" : "+r"(bits));
  return bits;
}

SOKKO_FUNCTION unsigned long long opaque(unsigned long long bits) {
  asm("" : "+l"(bits));
  return bits;
}

// Keeps the terms of an address in shared memory from being mixed with those added later.
template <class T>
SOKKO_FUNCTION T* settled(T* shared) {
  unsigned address = __cvta_generic_to_shared(shared);
  asm("" : "+r"(address));
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

SOKKO_FUNCTION void end_thread() {
  asm volatile("exit;");
  __builtin_unreachable();
}

// The low half of `low`, and above it the low or the high half of `word`.
SOKKO_FUNCTION unsigned join_halves(unsigned low, unsigned word, unsigned half) {
  return opaque(__byte_perm(low, word, 0x5410 + 0x2200 * half));
}

// In a kernel that has a fence anywhere, as one that can fail does, the compiler would have memory
// answer even an `atomicAdd` whose result is not used.
#define SOKKO_ADD_UNANSWERED(T, type, constraint)                                           \
  SOKKO_FUNCTION void add_unanswered(T* cell, T value) {                                    \
    if (!__isGlobal(cell)) return void(atomicAdd(cell, value));                             \
    asm volatile("red.global.add." type " [%0], %1;" ::"l"(__cvta_generic_to_global(cell)), \
                 constraint(value));                                                        \
  }
SOKKO_ADD_UNANSWERED(unsigned, "u32", "r")
SOKKO_ADD_UNANSWERED(unsigned long long, "u64", "l")
SOKKO_ADD_UNANSWERED(float, "f32", "f")
SOKKO_ADD_UNANSWERED(double, "f64", "d")

SOKKO_FUNCTION float widen_f16(unsigned short bits) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
  return wide;
}

SOKKO_FUNCTION unsigned short narrow_to_f16(float wide) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
  return bits;
}

// Lets the next kernel start and wait beside this one, if it is of the kind that may start early.
SOKKO_FUNCTION void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A kernel that may start early calls this before it touches memory.
SOKKO_FUNCTION void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// For a loop that waits on another block.
SOKKO_FUNCTION void back_off() { __nanosleep(300); }

}  // namespace sokko
