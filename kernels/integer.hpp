// Rust's integer operators and methods. Each wraps where Rust could fail: generated code has
// tested for failure before it calls.
#pragma once
#include "types.hpp"

namespace sokko {
namespace integer {

#define SOKKO_METHOD \
  template <class T> \
  SOKKO_FUNCTION

template <class T>
constexpr u32 BITS = 8 * sizeof(T);
template <class T>
constexpr bool IS_SIGNED = IS_SAME<T, Signed<T>>;
template <class T>
constexpr T HIGHEST = T(Unsigned<T>(~Unsigned<T>(0)) >> (IS_SIGNED<T> ? 1 : 0));
template <class T>
constexpr T LOWEST = T(~HIGHEST<T>);

// Unsigned, and too wide to be promoted to `int`, so no arithmetic on it is undefined.
template <class T>
using Modular = If<(sizeof(T) < 4), u32, Unsigned<T>>;

// CUDA 13.0 miscompiles two things, and each needs a value that it cannot see through:
// - a loop that leaves when its unsigned counter is below its own start runs only once;
// - negating -32768 in 16 bits and widening the result gives +32768.
SOKKO_METHOD T hidden(T a) {
  if constexpr (sizeof(T) == 16) {
    return T(u128(opaque(u64(u128(a) >> 64))) << 64 | opaque(u64(a)));
  } else {
    return T(opaque(Modular<T>(a)));
  }
}

SOKKO_METHOD bool less(T a, T b) { return a < (IS_SIGNED<T> ? b : hidden(b)); }
SOKKO_METHOD T wrapped(Modular<T> result) { return T(sizeof(T) == 2 ? hidden(result) : result); }

SOKKO_METHOD bool is_negative(T a) { return IS_SIGNED<T> && Signed<T>(a) < 0; }
SOKKO_METHOD bool is_positive(T a) { return a > 0; }
SOKKO_METHOD T signum(T a) { return T(int(is_positive(a)) - int(is_negative(a))); }
SOKKO_METHOD Signed<T> cast_signed(T a) { return Signed<T>(a); }
SOKKO_METHOD Unsigned<T> cast_unsigned(T a) { return Unsigned<T>(a); }
SOKKO_METHOD T min(T a, T b) { return b < a ? b : a; }
SOKKO_METHOD T max(T a, T b) { return b < a ? a : b; }
SOKKO_METHOD T clamp(T a, T low, T high) { return integer::min(integer::max(a, low), high); }

SOKKO_METHOD bool division_overflows(T a, T b) {
  return IS_SIGNED<T> && a == LOWEST<T> && b == T(-1);
}

SOKKO_METHOD T wrapping_add(T a, T b) { return wrapped<T>(Modular<T>(a) + Modular<T>(b)); }
SOKKO_METHOD T wrapping_sub(T a, T b) { return wrapped<T>(Modular<T>(a) - Modular<T>(b)); }
SOKKO_METHOD T wrapping_mul(T a, T b) { return wrapped<T>(Modular<T>(a) * Modular<T>(b)); }
SOKKO_METHOD T wrapping_div(T a, T b) { return division_overflows(a, b) ? a : T(a / b); }
SOKKO_METHOD T wrapping_rem(T a, T b) { return division_overflows(a, b) ? T(0) : T(a % b); }
SOKKO_METHOD T wrapping_neg(T a) { return wrapping_sub(T(0), a); }
SOKKO_METHOD T wrapping_abs(T a) { return is_negative(a) ? wrapping_neg(a) : a; }
SOKKO_METHOD T abs(T a) { return wrapping_abs(a); }
SOKKO_METHOD Unsigned<T> unsigned_abs(T a) { return Unsigned<T>(wrapping_abs(a)); }
SOKKO_METHOD Unsigned<T> abs_diff(T a, T b) {
  return Unsigned<T>(a < b ? wrapping_sub(b, a) : wrapping_sub(a, b));
}

template <class T, class By>
SOKKO_FUNCTION T wrapping_shl(T a, By by) {
  return T(Modular<T>(a) << (u32(by) % BITS<T>));
}
template <class T, class By>
SOKKO_FUNCTION T wrapping_shr(T a, By by) {
  return T(a >> (u32(by) % BITS<T>));
}
template <class T, class By>
SOKKO_FUNCTION Pair<T, bool> overflowing_shl(T a, By by) {
  return {wrapping_shl(a, by), Modular<By>(by) >= BITS<T>};
}
template <class T, class By>
SOKKO_FUNCTION Pair<T, bool> overflowing_shr(T a, By by) {
  return {wrapping_shr(a, by), Modular<By>(by) >= BITS<T>};
}

SOKKO_METHOD Pair<T, bool> overflowing_add(T a, T b) {
  T sum = wrapping_add(a, b);
  return {sum, less(sum, a) != is_negative(b)};
}

SOKKO_METHOD Pair<T, bool> overflowing_sub(T a, T b) {
  T difference = wrapping_sub(a, b);
  return {difference, less(a, difference) != is_negative(b)};
}

SOKKO_METHOD Pair<T, bool> overflowing_mul(T a, T b) {
  T product = wrapping_mul(a, b);
  if constexpr (sizeof(T) < 16) {
    using Wide = If<IS_SIGNED<T>, If<sizeof(T) == 8, i128, i64>, If<sizeof(T) == 8, u128, u64>>;
    return {product, Wide(a) * Wide(b) != Wide(product)};
  } else {
    return {product, b != 0 && (division_overflows(a, b) || wrapping_div(product, b) != a)};
  }
}

SOKKO_METHOD Pair<T, bool> overflowing_div(T a, T b) {
  return {wrapping_div(a, b), division_overflows(a, b)};
}
SOKKO_METHOD Pair<T, bool> overflowing_rem(T a, T b) {
  return {wrapping_rem(a, b), division_overflows(a, b)};
}
SOKKO_METHOD Pair<T, bool> overflowing_neg(T a) { return overflowing_sub(T(0), a); }

SOKKO_METHOD Pair<T, bool> overflowing_pow(T base, u32 exponent) {
  Pair<T, bool> power{T(1), false};
  auto multiply = [&](T a, T b) {
    Pair<T, bool> product = overflowing_mul(a, b);
    power.second |= product.second;
    return product.first;
  };
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) power.first = multiply(power.first, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return power;
}

SOKKO_METHOD T wrapping_pow(T base, u32 exponent) { return overflowing_pow(base, exponent).first; }
SOKKO_METHOD T pow(T base, u32 exponent) { return wrapping_pow(base, exponent); }

SOKKO_METHOD Option<T> unless_overflowed(Pair<T, bool> result) {
  return {!result.second, result.first};
}
SOKKO_METHOD Option<T> checked_add(T a, T b) { return unless_overflowed(overflowing_add(a, b)); }
SOKKO_METHOD Option<T> checked_sub(T a, T b) { return unless_overflowed(overflowing_sub(a, b)); }
SOKKO_METHOD Option<T> checked_mul(T a, T b) { return unless_overflowed(overflowing_mul(a, b)); }
SOKKO_METHOD Option<T> checked_div(T a, T b) {
  return b == 0 ? Option<T>{} : unless_overflowed(overflowing_div(a, b));
}
SOKKO_METHOD Option<T> checked_rem(T a, T b) {
  return b == 0 ? Option<T>{} : unless_overflowed(overflowing_rem(a, b));
}
SOKKO_METHOD Option<T> checked_neg(T a) { return unless_overflowed(overflowing_neg(a)); }
SOKKO_METHOD Option<T> checked_abs(T a) { return {a != LOWEST<T>, wrapping_abs(a)}; }
SOKKO_METHOD Option<T> checked_shl(T a, u32 by) {
  return unless_overflowed(overflowing_shl(a, by));
}
SOKKO_METHOD Option<T> checked_shr(T a, u32 by) {
  return unless_overflowed(overflowing_shr(a, by));
}
SOKKO_METHOD Option<T> checked_pow(T a, u32 exponent) {
  return unless_overflowed(overflowing_pow(a, exponent));
}

SOKKO_METHOD T saturate(Pair<T, bool> result, bool downwards) {
  return !result.second ? result.first : downwards ? T(LOWEST<T>) : T(HIGHEST<T>);
}
SOKKO_METHOD T saturating_add(T a, T b) { return saturate(overflowing_add(a, b), is_negative(b)); }
SOKKO_METHOD T saturating_sub(T a, T b) { return saturate(overflowing_sub(a, b), !is_negative(b)); }
SOKKO_METHOD T saturating_mul(T a, T b) {
  return saturate(overflowing_mul(a, b), is_negative(a) != is_negative(b));
}
SOKKO_METHOD T saturating_pow(T a, u32 exponent) {
  return saturate(overflowing_pow(a, exponent), is_negative(a) && exponent % 2 == 1);
}

SOKKO_METHOD T div_euclid(T a, T b) {
  return is_negative(T(a % b)) ? wrapping_sub(T(a / b), signum(b)) : T(a / b);
}
SOKKO_METHOD T rem_euclid(T a, T b) {
  return is_negative(T(a % b)) ? wrapping_add(T(a % b), wrapping_abs(b)) : T(a % b);
}
SOKKO_METHOD T div_ceil(T a, T b) { return T(a / b + (a % b != 0)); }
SOKKO_METHOD bool is_multiple_of(T a, T b) { return b == 0 ? a == 0 : a % b == 0; }
SOKKO_METHOD T next_multiple_of(T a, T b) { return a % b == 0 ? a : wrapping_add(a, T(b - a % b)); }

// Rounds towards zero.
SOKKO_METHOD T midpoint(T a, T b) {
  T floor = wrapping_add(T((a ^ b) >> 1), T(a & b));
  return is_negative(floor) ? T(floor + ((a ^ b) & 1)) : floor;
}

SOKKO_METHOD u32 count_ones(T a) {
  Unsigned<T> bits = a;
  if constexpr (sizeof(T) <= 4) {
    return __popc(bits);
  } else if constexpr (sizeof(T) == 8) {
    return __popcll(bits);
  } else {
    return __popcll(u64(bits)) + __popcll(u64(bits >> 64));
  }
}

SOKKO_METHOD u32 leading_zeros(T a) {
  Unsigned<T> bits = a;
  if constexpr (sizeof(T) <= 4) {
    return __clz(i32(bits)) - (32 - BITS<T>);
  } else if constexpr (sizeof(T) == 8) {
    return __clzll(i64(bits));
  } else {
    return bits >> 64 != 0 ? __clzll(i64(bits >> 64)) : 64 + __clzll(i64(bits));
  }
}

SOKKO_METHOD T reverse_bits(T a) {
  Unsigned<T> bits = a;
  if constexpr (sizeof(T) <= 4) {
    return T(__brev(bits) >> (32 - BITS<T>));
  } else if constexpr (sizeof(T) == 8) {
    return T(__brevll(bits));
  } else {
    return T(u128(__brevll(u64(bits))) << 64 | __brevll(u64(bits >> 64)));
  }
}

SOKKO_METHOD u32 count_zeros(T a) { return count_ones(T(~a)); }
SOKKO_METHOD u32 leading_ones(T a) { return leading_zeros(T(~a)); }
SOKKO_METHOD u32 trailing_zeros(T a) { return leading_zeros(reverse_bits(a)); }
SOKKO_METHOD u32 trailing_ones(T a) { return trailing_zeros(T(~a)); }
SOKKO_METHOD T rotate_left(T a, u32 by) {
  return T(wrapping_shl(Unsigned<T>(a), by) | wrapping_shr(Unsigned<T>(a), 0u - by));
}
SOKKO_METHOD T rotate_right(T a, u32 by) { return rotate_left(a, 0u - by); }
SOKKO_METHOD u32 ilog2(T a) { return BITS<T> - 1 - leading_zeros(a); }
SOKKO_METHOD bool is_power_of_two(T a) { return count_ones(a) == 1; }
SOKKO_METHOD T next_power_of_two(T a) {
  return a <= 1 ? T(1) : wrapping_add(T(HIGHEST<T> >> leading_zeros(T(a - 1))), T(1));
}

SOKKO_METHOD T swap_bytes(T a) {
  Modular<T> swapped = 0;
#pragma unroll
  for (u32 shift = 0; shift < BITS<T>; shift += 8) swapped = swapped << 8 | u8(a >> shift);
  return T(swapped);
}

SOKKO_METHOD u32 ilog10(T a) {
  u32 logarithm = 0;
  for (; a >= 10; a /= 10) ++logarithm;
  return logarithm;
}

// One bit of the root at a time, from the top.
SOKKO_METHOD T isqrt(T a) {
  Modular<T> root = 0;
  for (Modular<T> bit = Modular<T>(1) << (BITS<T> / 2 - 1); bit != 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= Modular<T>(a)) root += bit;
  }
  return T(root);
}

SOKKO_FUNCTION f32 as_f16_value(u16 bits) { return widen_f16(bits); }

}  // namespace integer

// A range under `step_by` and `rev`. It counts its steps, so it can end at the type's maximum.
template <class T>
struct Steps {
  using Modular = integer::Modular<T>;

  Modular position, stride = 1, steps_left;
  bool has_more;

  SOKKO_FUNCTION Steps(T start, T end, bool inclusive)
      : position(start),
        steps_left(Modular(end) - Modular(start) - !inclusive),
        has_more(inclusive ? start <= end : start < end) {}

  SOKKO_FUNCTION void step_by(usize step) {
    steps_left = Modular(steps_left / step);
    stride *= Modular(step);
  }

  SOKKO_FUNCTION void reverse() {
    position += stride * steps_left;
    stride = Modular(0) - stride;
  }

  SOKKO_FUNCTION bool next(T& value) {
    if (!has_more) return false;
    value = T(position);
    position += stride;
    has_more = steps_left-- != 0;
    return true;
  }
};

}  // namespace sokko
