// Tells a conditional node of a CUDA graph whether to go round again.
#pragma once
#include "fault.hpp"

extern "C" __device__ void cudaGraphSetConditional(unsigned long long condition, unsigned value);

namespace sokko {

// Before the first round there is no flag to look at. After a fault it might never be set.
extern "C" __global__ void decide_loop(Control control, u64 condition, const bool* is_done) {
  const bool goes_on = control.counters->fault_claims == 0 && (is_done == nullptr || !*is_done);
  cudaGraphSetConditional(condition, goes_on);
}

}  // namespace sokko
