// Times one of CUB's device-wide calls. Its scratch memory is allocated before the clock starts.
#pragma once
#include <thrust/device_vector.h>

#include "timing.hpp"

template <class Prepare, class Call>
double cub_micros(Prepare prepare, Call call) {
  std::size_t bytes = 0;
  const auto run = [&](void* scratch) {
    require(call(scratch, bytes) == cudaSuccess, "launch");
    require(cudaDeviceSynchronize() == cudaSuccess, "fence");
  };
  prepare();
  run(nullptr);
  thrust::device_vector<char> scratch(bytes);
  return median_micros(prepare, [&] { run(scratch.data().get()); });
}

template <class Call>
double cub_micros(Call call) {
  return cub_micros([] {}, call);
}
