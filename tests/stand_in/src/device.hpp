// What hipRTC gives device code, for a C++ compiler that targets the CPU.

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __builtin_assume(holds) ((holds) ? void() : __builtin_trap())
// A block stays on one thread of the host.
#define __shared__ static thread_local
// Dynamic shared memory becomes an array of 64 KiB.
#define STAND_IN_SHARED_WORDS 4096

// Declared by hand, since the C++ library's headers take longer to read than a kernel to compile.
extern "C" {
#define STAND_IN_UNARY(name) \
  double name(double);       \
  float name##f(float);
#define STAND_IN_BINARY(name)  \
  double name(double, double); \
  float name##f(float, float);
// clang-format off
STAND_IN_UNARY(fabs) STAND_IN_UNARY(acos) STAND_IN_UNARY(acosh) STAND_IN_UNARY(asin)
STAND_IN_UNARY(asinh) STAND_IN_UNARY(atan) STAND_IN_UNARY(atanh) STAND_IN_UNARY(cbrt)
STAND_IN_UNARY(ceil) STAND_IN_UNARY(cos) STAND_IN_UNARY(cosh) STAND_IN_UNARY(exp)
STAND_IN_UNARY(exp2) STAND_IN_UNARY(expm1) STAND_IN_UNARY(floor) STAND_IN_UNARY(log)
STAND_IN_UNARY(log10) STAND_IN_UNARY(log2) STAND_IN_UNARY(log1p) STAND_IN_UNARY(round)
STAND_IN_UNARY(rint) STAND_IN_UNARY(sin) STAND_IN_UNARY(sinh) STAND_IN_UNARY(sqrt)
STAND_IN_UNARY(tan) STAND_IN_UNARY(tanh) STAND_IN_UNARY(trunc)
STAND_IN_BINARY(atan2) STAND_IN_BINARY(copysign) STAND_IN_BINARY(hypot) STAND_IN_BINARY(fmax)
STAND_IN_BINARY(fmin) STAND_IN_BINARY(pow) STAND_IN_BINARY(fmod)
    // clang-format on
    double fma(double, double, double);
float fmaf(float, float, float);
void* memcpy(void*, const void*, unsigned long);
}

namespace stand_in {

#ifdef __GFX9__
constexpr int WARP_WIDTH = 64;
#else
constexpr int WARP_WIDTH = 32;
#endif

enum class Scope { Block, Warp, Grid };
using Word = unsigned long long;

struct Index {
  unsigned x;
};

struct Thread {
  Index index, block, blocks, threads;
  const Word* (*wait)(const Thread*, Scope, Word);
};

static thread_local const Thread* running;

// Gives the words of all lanes of the warp.
inline const Word* wait(Scope scope, Word word = 0) {
  const Thread* self = running;
  const Word* lanes = self->wait(self, scope, word);
  running = self;
  return lanes;
}

struct Entry {
  void (*run)(const char* parameters, const Thread*);
  unsigned long parameter_bytes, warp_width;
};

// Parameters lie in their buffer as the fields of a struct would.
struct Reader {
  const char* buffer;
  unsigned long offset;

  template <class T>
  constexpr unsigned long skip() {
    offset = (offset + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
    return offset - sizeof(T);
  }

  template <class T>
  T next() {
    T value;
    memcpy(&value, buffer + skip<T>(), sizeof(T));
    return value;
  }
};

template <class... Parameters>
constexpr unsigned long parameter_bytes(void (*)(Parameters...)) {
  Reader reader{};
  (reader.skip<Parameters>(), ...);
  return reader.offset;
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), Reader reader) {
  // Braces fix the order in which the arguments are read.
  struct InOrder {
    InOrder(void (*kernel)(Parameters...), Parameters... arguments) { kernel(arguments...); }
  };
  InOrder{kernel, reader.next<Parameters>()...};
}

template <class T, class Change>
T update(T* cell, Change change) {
  T seen, changed;
  __atomic_load(cell, &seen, __ATOMIC_RELAXED);
  do changed = change(seen);
  while (
      !__atomic_compare_exchange(cell, &seen, &changed, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return seen;
}

}  // namespace stand_in

namespace sokko {}

#define STAND_IN_ENTRY(kernel)                                                               \
  using namespace sokko;                                                                     \
  extern "C" __attribute__((visibility("default"))) const stand_in::Entry kernel##_entry = { \
      [](const char* parameters, const stand_in::Thread* thread) {                           \
        stand_in::running = thread;                                                          \
        stand_in::call(kernel, {parameters, 0});                                             \
      },                                                                                     \
      stand_in::parameter_bytes(kernel), stand_in::WARP_WIDTH};

#define threadIdx stand_in::running->index
#define blockIdx stand_in::running->block
#define blockDim stand_in::running->threads
#define gridDim stand_in::running->blocks

inline void __syncthreads() { stand_in::wait(stand_in::Scope::Block); }
inline int __syncthreads_or(int vote) {
  __shared__ int any;
  any = 0;
  __syncthreads();
  any |= vote != 0;
  __syncthreads();
  const int result = any;
  __syncthreads();
  return result;
}
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
inline void __builtin_amdgcn_fence(int, const char*) {}
inline void __builtin_amdgcn_wave_barrier() { stand_in::wait(stand_in::Scope::Warp); }
inline void __builtin_amdgcn_s_sleep(int) { stand_in::wait(stand_in::Scope::Grid); }

inline unsigned __shfl(unsigned word, int lane, int width) {
  return stand_in::wait(
      stand_in::Scope::Warp,
      word)[threadIdx.x % stand_in::WARP_WIDTH / width * width + (lane & (width - 1))];
}

inline unsigned __shfl_up(unsigned word, unsigned distance, int width) {
  const unsigned lane = threadIdx.x % width;
  return __shfl(word, lane < distance ? lane : lane - distance, width);
}

inline unsigned long long __ballot(int vote) {
  const stand_in::Word* votes = stand_in::wait(stand_in::Scope::Warp, vote != 0);
  unsigned long long mask = 0;
  for (int lane = 0; lane < stand_in::WARP_WIDTH; ++lane) mask |= votes[lane] << lane;
  return mask;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }

inline unsigned long long __brevll(unsigned long long bits) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (bits >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return __brevll(bits) >> 32; }

#define STAND_IN_ATOMIC(name, changed)                              \
  template <class T>                                                \
  T name(T* cell, T value) {                                        \
    return stand_in::update(cell, [&](T seen) { return changed; }); \
  }
STAND_IN_ATOMIC(atomicAdd, seen + value)
STAND_IN_ATOMIC(atomicExch, value)
STAND_IN_ATOMIC(atomicMin, value < seen ? value : seen)
STAND_IN_ATOMIC(atomicMax, value > seen ? value : seen)
STAND_IN_ATOMIC(atomicAnd, seen& value)
STAND_IN_ATOMIC(atomicOr, seen | value)
STAND_IN_ATOMIC(atomicXor, seen ^ value)

template <class T>
T atomicCAS(T* cell, T expected, T value) {
  return stand_in::update(cell, [&](T seen) { return seen == expected ? value : seen; });
}
