// Rust's float methods, and its casts.
#pragma once
#include "integer.hpp"

namespace sokko {
namespace real {

// Defines a method as the C library's function of the matching precision.
#define SOKKO_FROM_LIBRARY(method, function)       \
  template <class... Rest>                         \
  SOKKO_FUNCTION f32 method(f32 a, Rest... rest) { \
    return ::function##f(a, rest...);              \
  }                                                \
  template <class... Rest>                         \
  SOKKO_FUNCTION f64 method(f64 a, Rest... rest) { \
    return ::function(a, rest...);                 \
  }

SOKKO_FROM_LIBRARY(abs, fabs)
SOKKO_FROM_LIBRARY(acos, acos)
SOKKO_FROM_LIBRARY(acosh, acosh)
SOKKO_FROM_LIBRARY(asin, asin)
SOKKO_FROM_LIBRARY(asinh, asinh)
SOKKO_FROM_LIBRARY(atan, atan)
SOKKO_FROM_LIBRARY(atan2, atan2)
SOKKO_FROM_LIBRARY(cbrt, cbrt)
SOKKO_FROM_LIBRARY(ceil, ceil)
SOKKO_FROM_LIBRARY(copysign, copysign)
SOKKO_FROM_LIBRARY(cos, cos)
SOKKO_FROM_LIBRARY(cosh, cosh)
SOKKO_FROM_LIBRARY(exp, exp)
SOKKO_FROM_LIBRARY(exp2, exp2)
SOKKO_FROM_LIBRARY(exp_m1, expm1)
SOKKO_FROM_LIBRARY(floor, floor)
SOKKO_FROM_LIBRARY(hypot, hypot)
SOKKO_FROM_LIBRARY(ln, log)
SOKKO_FROM_LIBRARY(ln_1p, log1p)
SOKKO_FROM_LIBRARY(log10, log10)
SOKKO_FROM_LIBRARY(log2, log2)
SOKKO_FROM_LIBRARY(max, fmax)
SOKKO_FROM_LIBRARY(min, fmin)
SOKKO_FROM_LIBRARY(mul_add, fma)
SOKKO_FROM_LIBRARY(powf, pow)
SOKKO_FROM_LIBRARY(rem, fmod)
SOKKO_FROM_LIBRARY(round, round)
SOKKO_FROM_LIBRARY(round_ties_even, rint)
SOKKO_FROM_LIBRARY(sin, sin)
SOKKO_FROM_LIBRARY(sinh, sinh)
SOKKO_FROM_LIBRARY(sqrt, sqrt)
SOKKO_FROM_LIBRARY(tan, tan)
SOKKO_FROM_LIBRARY(tanh, tanh)
SOKKO_FROM_LIBRARY(trunc, trunc)

SOKKO_METHOD Unsigned<T> to_bits(T a) { return bit_cast<Unsigned<T>>(a); }
SOKKO_FUNCTION f32 from_bits(u32 bits) { return bit_cast<f32>(bits); }
SOKKO_FUNCTION f64 from_bits(u64 bits) { return bit_cast<f64>(bits); }

// Bit patterns, which order as the magnitudes do.
template <class T>
constexpr Unsigned<T> SIGN = Unsigned<T>(1) << (8 * sizeof(T) - 1);
template <class T>
constexpr Unsigned<T> LEAST_NORMAL = Unsigned<T>(1) << (sizeof(T) == 4 ? 23 : 52);
template <class T>
constexpr Unsigned<T> INFINITE = SIGN<T> - LEAST_NORMAL<T>;

SOKKO_METHOD Unsigned<T> magnitude(T a) { return to_bits(a) & ~SIGN<T>; }
SOKKO_METHOD bool is_nan(T a) { return magnitude(a) > INFINITE<T>; }
SOKKO_METHOD bool is_infinite(T a) { return magnitude(a) == INFINITE<T>; }
SOKKO_METHOD bool is_finite(T a) { return magnitude(a) < INFINITE<T>; }
SOKKO_METHOD bool is_normal(T a) { return is_finite(a) && magnitude(a) >= LEAST_NORMAL<T>; }
SOKKO_METHOD bool is_subnormal(T a) { return magnitude(a) != 0 && magnitude(a) < LEAST_NORMAL<T>; }
SOKKO_METHOD bool is_sign_negative(T a) { return to_bits(a) >= SIGN<T>; }
SOKKO_METHOD bool is_sign_positive(T a) { return !is_sign_negative(a); }

SOKKO_METHOD T signum(T a) { return is_nan(a) ? a : real::copysign(T(1), a); }
SOKKO_METHOD T fract(T a) { return a - real::trunc(a); }
SOKKO_METHOD T recip(T a) { return T(1) / a; }
SOKKO_METHOD T log(T a, T base) { return ln(a) / ln(base); }
SOKKO_METHOD T clamp(T a, T low, T high) { return a < low ? low : a > high ? high : a; }
SOKKO_METHOD Pair<T, T> sin_cos(T a) { return {real::sin(a), real::cos(a)}; }

// Rust builds it so, and at the ends of its range that shows.
SOKKO_METHOD T atanh(T a) { return ln_1p(2 * a / (1 - a)) / 2; }

constexpr f64 PI = 3.141592653589793;
SOKKO_METHOD T to_degrees(T a) { return a * T(180 / PI); }
SOKKO_METHOD T to_radians(T a) { return a * (T(PI) / T(180)); }

SOKKO_METHOD T next_up(T a) {
  if (is_nan(a) || to_bits(a) == INFINITE<T>) return a;
  if (magnitude(a) == 0) return from_bits(Unsigned<T>(1));
  return from_bits(is_sign_negative(a) ? to_bits(a) - 1 : to_bits(a) + 1);
}

SOKKO_METHOD T next_down(T a) { return -next_up(-a); }

// Halving first is exact where the sum would overflow.
SOKKO_METHOD T midpoint(T a, T b) { return is_finite(a + b) ? (a + b) / 2 : a / 2 + b / 2; }

SOKKO_METHOD T div_euclid(T a, T b) {
  T quotient = real::trunc(a / b);
  return real::rem(a, b) < 0 ? (b > 0 ? quotient - 1 : quotient + 1) : quotient;
}

SOKKO_METHOD T rem_euclid(T a, T b) {
  T remainder = real::rem(a, b);
  return remainder < 0 ? remainder + real::abs(b) : remainder;
}

// By squaring, as the host does.
SOKKO_METHOD T powi(T base, i32 exponent) {
  T power = 1;
  for (u32 left = integer::unsigned_abs(exponent); left != 0; left /= 2) {
    if (left % 2 == 1) power *= base;
    base *= base;
  }
  return exponent < 0 ? recip(power) : power;
}

SOKKO_FUNCTION u16 as_f16_bits(f32 number) { return narrow_to_f16(number); }

}  // namespace real

// Rust's `as`. From a float to an integer it saturates, and NaN gives zero.
template <class To, class From>
SOKKO_FUNCTION To cast(From value) {
  if constexpr (IS_FLOAT<From> && !IS_FLOAT<To>) {
    // Half the first value past the type's range, which every float type holds exactly.
    constexpr Unsigned<To> HALF = Unsigned<To>(integer::HIGHEST<To>) / 2 + 1;
    if (real::is_nan(value)) return 0;
    if (value >= From(HALF) * 2) return integer::HIGHEST<To>;
    if (value <= From(integer::LOWEST<To>)) return integer::LOWEST<To>;
  }
  return To(value);
}

}  // namespace sokko
