// CUDA's own graphs: a captured chain of plain kernels, which is instantiated before the clock
// starts.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cmath>
#include <string>

#include "timing.hpp"

__global__ void axpy(double* __restrict__ y, const double* __restrict__ x, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += 0.5 * x[i];
}

double chain(int count) {
  constexpr int NODES = 200, THREADS = 256;
  thrust::host_vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = random_real(i);
  thrust::device_vector<double> x = values, y(count);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < NODES; ++node)
    axpy<<<count / THREADS, THREADS, 0, stream>>>(y.data().get(), x.data().get(), count);
  cudaStreamEndCapture(stream, &graph);
  require(cudaGraphInstantiate(&executable, graph) == cudaSuccess, "instantiate");

  int nodes = 0;
  const double micros = median_micros([&] {
    nodes += NODES;
    cudaGraphLaunch(executable, stream);
    require(cudaStreamSynchronize(stream) == cudaSuccess, "fence");
  });
  require(std::abs(y[7] / (nodes * 0.5 * values[7]) - 1) < 1e-9, "chain");
  return micros / NODES;
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const std::string id = arguments[1];
  if (id == "version") print_version("CUDA", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, 0);
  if (id == "graph-chain") std::printf("%f\n", chain(1 << 14));
  if (id == "graph-fused") std::printf("%f\n", chain(1 << 20));
}
