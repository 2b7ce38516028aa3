// The built-in methods of everything but numbers.
#pragma once
#include "atomic.hpp"

namespace sokko {

namespace boolean {

SOKKO_METHOD Option<T> then_some(bool condition, T value) { return {condition, value}; }

}  // namespace boolean

namespace option {

SOKKO_METHOD bool is_some(const Option<T>& option) { return option.some; }
SOKKO_METHOD bool is_none(const Option<T>& option) { return !option.some; }
SOKKO_METHOD T unwrap(const Option<T>& option) { return option.value; }
SOKKO_METHOD T unwrap_or(const Option<T>& option, T fallback) {
  return option.some ? option.value : fallback;
}

SOKKO_METHOD Option<T> take(Option<T>& option) {
  Option<T> taken = option;
  option.some = false;
  return taken;
}

}  // namespace option

namespace array {

template <class T, usize LENGTH>
SOKKO_FUNCTION usize len(const Array<T, LENGTH>&) {
  return LENGTH;
}

SOKKO_METHOD Unit exchange(T& first, T& second) {
  T held = first;
  first = second;
  second = held;
  return {};
}

}  // namespace array

namespace view {

template <class T, int RANK>
SOKKO_FUNCTION View<T, RANK> reader(const View<T, RANK>& view) {
  return view;
}

template <int RANK>
SOKKO_FUNCTION Array<usize, RANK> extents(const Shape<RANK>& shape) {
  return shape.extents;
}

template <int RANK>
SOKKO_FUNCTION usize len(const Shape<RANK>& shape) {
  usize length = 1;
#pragma unroll
  for (int axis = 0; axis < RANK; ++axis) length *= shape.extents[axis];
  return length;
}

template <int RANK>
SOKKO_FUNCTION bool is_empty(const Shape<RANK>& shape) {
  return len(shape) == 0;
}

}  // namespace view

// Methods of a view that take an index. Generated code has found the element.
namespace cell {

SOKKO_METHOD Atomic<T>& shared(T& element) { return reinterpret_cast<Atomic<T>&>(element); }
SOKKO_METHOD Unit set(T& element, T value) { return atomic::store(shared(element), value); }
SOKKO_METHOD T read_unchecked(const T& element) { return element; }

SOKKO_METHOD Unit add(T& element, T value) {
  using Word = If<IS_FLOAT<T>, T, Unsigned<T>>;
  add_unanswered(reinterpret_cast<Word*>(&element), Word(value));
  return {};
}

// Most values change nothing, and a load costs less than an atomic.
SOKKO_METHOD Unit lower(T& element, T value) {
  if (value < atomic::load(shared(element))) atomic::fetch_min(shared(element), value);
  return {};
}

SOKKO_METHOD Unit raise(T& element, T value) {
  if (value > atomic::load(shared(element))) atomic::fetch_max(shared(element), value);
  return {};
}

SOKKO_METHOD Unit write_unchecked(T& element, T value) {
  element = value;
  return {};
}

}  // namespace cell

}  // namespace sokko
