// CUB's side of the benchmark.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cub/cub.cuh>
#include <string>

#include "cub_timing.hpp"

// In cub_algorithms.cu and cub_collectives.cu.
void time_algorithm(const std::string& id);
void time_collective(const std::string& id);

double scan() {
  constexpr int COUNT = 1 << 28;
  thrust::host_vector<std::uint32_t> values(COUNT);
  std::uint32_t total = 0;
  for (int i = 0; i < COUNT; ++i) total += values[i] = random_count(i);
  thrust::device_vector<std::uint32_t> input = values, output(COUNT);

  const double micros = cub_micros([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, input.data().get(), output.data().get(),
                                         COUNT);
  });
  require(output.back() == total, "scan");
  return micros;
}

int main(int count, char** arguments) {
  for (const std::string& id : std::vector<std::string>(arguments + 1, arguments + count)) {
    if (id == "version")
      print_version("CUB", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    if (id == "scan") std::printf("%f\n", scan());
    time_algorithm(id);
    time_collective(id);
  }
}
