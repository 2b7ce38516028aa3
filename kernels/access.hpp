// What each access mode hands to one index. The launch has checked every bound used here.
#pragma once
#include "fault.hpp"
#include "methods.hpp"

namespace sokko {
namespace access {

// A kernel is compiled for the axis of each view that has stride one, or -1 if none has.
template <class T, int UNIT_AXIS, int RANK, class Pointer>
SOKKO_FUNCTION View<T, RANK> open(Pointer data, Shape<RANK> shape) {
  if constexpr (UNIT_AXIS >= 0) shape.strides[UNIT_AXIS] = 1;
  return {shape, (T*)data};
}

template <class T, int RANK, class Index>
SOKKO_FUNCTION T* each(const View<T, RANK>& view, Index index) {
  return &view[index];
}

template <class T, int RANK, class Index>
SOKKO_FUNCTION T* overwrite(const View<T, RANK>& view, Index index) {
  return &(view[index] = T{});
}

template <class T, class Index>
SOKKO_FUNCTION T* permuted(const View<T, 1>& view, const View<usize, 1>& targets, Index index) {
  return &view[targets[index]];
}

template <class T, int RANK>
SOKKO_FUNCTION View<T, RANK - 1> row(const View<T, RANK>& view, Array<usize, 1> index) {
  View<T, RANK - 1> row{};
  row.label = view.label;
  row.data = view.data + index[0] * view.strides[0];
#pragma unroll
  for (int axis = 1; axis < RANK; ++axis) {
    row.extents[axis - 1] = view.extents[axis];
    row.strides[axis - 1] = view.strides[axis];
  }
  return row;
}

template <class T, int RANK, class Index>
SOKKO_FUNCTION View<T, RANK> tile(View<T, RANK> view, Index extents, Index index) {
#pragma unroll
  for (int axis = 0; axis < RANK; ++axis) {
    usize start = index[axis] * extents[axis];
    view.data += start * view.strides[axis];
    view.extents[axis] = integer::min(extents[axis], view.extents[axis] - start);
  }
  return view;
}

template <class T>
SOKKO_FUNCTION View<T, 1> segment(View<T, 1> view, const View<usize, 1>& offsets,
                                  Array<usize, 1> index) {
  usize start = offsets[index[0]];
  view.data += start * view.strides[0];
  view.extents[0] = offsets[index[0] + 1] - start;
  return view;
}

// Points a dense view at shared memory, where a block accumulates on its own. A sum starts from
// zero, and a least or greatest value from whatever the view has by now.
template <bool IS_SUM, class T, int RANK>
SOKKO_FUNCTION View<T, RANK> privatise(View<T, RANK> view, T* bins) {
  for (u32 bin = threadIdx.x; bin < view::len(view); bin += BLOCK_THREADS)
    bins[bin] = IS_SUM ? 0 : atomic::load(cell::shared(view.data[bin]));
  __syncthreads();
  view.data = bins;
  return view;
}

template <bool IS_SUM, class T, int RANK, class Contribute>
SOKKO_FUNCTION void contribute(const View<T, RANK>& view, const T* bins, Contribute to_cell) {
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < view::len(view); bin += BLOCK_THREADS) {
    if (!IS_SUM || bins[bin] != 0) to_cell(view.data[bin], bins[bin]);
  }
}

// Where the signed index of an `OffsetView` is in its view.
template <usize RANK>
SOKKO_FUNCTION Array<usize, RANK> position(Array<isize, RANK> index, Array<isize, RANK> starts) {
  Array<usize, RANK> position{};
#pragma unroll
  for (usize axis = 0; axis != RANK; ++axis) position[axis] = usize(index[axis]) - starts[axis];
  return position;
}

// A failure reports the index and the bound that it has passed.
template <int AXES, usize RANK>
SOKKO_FUNCTION bool in_range(Context& context, u32 check, const Shape<AXES>& shape,
                             Array<isize, RANK> index, Array<isize, RANK> starts) {
#pragma unroll
  for (int axis = 0; axis < AXES; ++axis) {
    const usize extent = shape.extents[axis];
    if (__builtin_expect(position(index, starts)[axis] < extent, true)) continue;
    const usize passed = usize(starts[axis]) + (index[axis] < starts[axis] ? 0 : extent);
    context.fail(check, shape.label, axis, index[axis], passed);
    return false;
  }
  return true;
}

}  // namespace access
}  // namespace sokko
