// How a kernel fails without a trap, which would take the whole context with it.
//
// The first thread to fail claims the stream's fault record, which lives in host memory. Every
// failing thread returns from the body with a zero value, so barriers and waits still complete.
// Where no thread waits for another it just ends, and so the paths that pass their checks never
// have to merge with those that fail.
#pragma once
#include "types.hpp"

namespace sokko {

// Mirrors `FaultRecord` in src/space/fault.rs.
struct FaultRecord {
  u64 kernel, task, check, label, axis, index, extent;
  u64 is_written;
  // For print.hpp.
  u64 printout, has_printed, has_overflowed;
};

// Device memory that belongs to the stream and is zero between launches, but for what they print.
struct Counters {
  u32 fault_claims;
  u32 finished_blocks;
  u64 printed_words;
};

// The first parameter of every kernel.
struct Control {
  Counters* counters;
  volatile FaultRecord* fault;
  u64 kernel, task;
};

static SOKKO_COLD void report(Control control, u32 check, usize label, u32 axis, usize index,
                              usize extent) {
  volatile u32* claims = &control.counters->fault_claims;
  if (*claims != 0 || atomicExch(&control.counters->fault_claims, 1u) != 0) return;

  control.fault->kernel = control.kernel;
  control.fault->task = control.task;
  control.fault->check = check;
  control.fault->label = label;
  control.fault->axis = axis;
  control.fault->index = index;
  control.fault->extent = extent;
  control.fault->is_written = 1;
  __threadfence_system();
}

// Converts to the zero of whatever the failing function returns.
struct Failed {
  template <class T>
  SOKKO_FUNCTION operator T() const {
    return T{};
  }
};

struct Context {
  Control control;
  bool failed;
  // The offset of the buffer that `tile::next_buffer` gave last.
  u32 turn;

  // Says which of several fused launches the checks that follow belong to.
  SOKKO_FUNCTION void enter_stage(u64 stage) { control.kernel = u32(control.kernel) | stage << 32; }

  SOKKO_FUNCTION Failed fail(u32 check, usize label = 0, u32 axis = 0, usize index = 0,
                             usize extent = 0) {
    report(control, check, label, axis, index, extent);
#ifdef SOKKO_THREADS_ARE_APART
    end_thread();
#endif
    failed = true;
    return {};
  }

  template <class T, usize LENGTH>
  SOKKO_FUNCTION bool in_bounds(u32 check, const Array<T, LENGTH>&, usize index) {
    return below(check, 0, 0, index, LENGTH);
  }

  template <class T>
  SOKKO_FUNCTION bool in_bounds(u32 check, const View<T, 1>& view, usize index) {
    return below(check, view.label, 0, index, view.extents[0]);
  }

  template <class T, int RANK, usize LENGTH>
  SOKKO_FUNCTION bool in_bounds(u32 check, const View<T, RANK>& view, Array<usize, LENGTH> index) {
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) {
      if (!below(check, view.label, axis, index[axis], view.extents[axis])) return false;
    }
    return true;
  }

  SOKKO_FUNCTION bool below(u32 check, usize label, u32 axis, usize index, usize extent) {
    if (__builtin_expect(index < extent, true)) return true;
    fail(check, label, axis, index, extent);
    return false;
  }
};

}  // namespace sokko
