#include <numeric>
#include <vector>

#include "solver.h"

namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t items) { return (items + threads - 1) / threads; }

__device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void initialise(double* temperature, float* conductivity, std::size_t n) {
  const std::size_t i = thread_index();
  if (i >= n * n * n) return;
  temperature[i] = i < n * n ? 100.0 : 0.0;
  conductivity[i] = i % n < n / 2 ? 0.10F : 0.15F;
}

__global__ void diffuse(const double* now, double* next, const float* conductivity, std::size_t n) {
  const std::size_t i = thread_index();
  if (i >= n * n * n) return;
  next[i] = now[i];
  const std::size_t x = i % n, y = i / n % n, z = i / (n * n);
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
  const double around =
      now[i - 1] + now[i + 1] + now[i - n] + now[i + n] + now[i - n * n] + now[i + n * n];
  next[i] += conductivity[i] * (around - 6 * now[i]);
}

__global__ void sum_columns(const double* temperature, double* sums, std::size_t n) {
  const std::size_t column = thread_index();
  if (column >= n * n) return;
  sums[column] = 0;
  for (std::size_t z = 0; z < n; ++z) sums[column] += temperature[z * n * n + column];
}

}  // namespace

Solver::Solver(std::size_t n)
    : n(n),
      temperature(n * n * n),       // At the start of a step.
      next_temperature(n * n * n),  // At its end.
      conductivity(n * n * n) {
  initialise<<<blocks_for(n * n * n), threads>>>(temperature.get(), conductivity.get(), n);
}

void Solver::step() {
  diffuse<<<blocks_for(n * n * n), threads>>>(temperature.get(), next_temperature.get(),
                                              conductivity.get(), n);
  temperature.swap(next_temperature);
}

double Solver::mean_temperature() const {
  DeviceBuffer<double> column_sums(n * n);
  sum_columns<<<blocks_for(n * n), threads>>>(temperature.get(), column_sums.get(), n);
  std::vector<double> sums(n * n);
  check(cudaMemcpy(sums.data(), column_sums.get(), n * n * sizeof(double), cudaMemcpyDeviceToHost));
  return std::accumulate(sums.begin(), sums.end(), 0.0) / (n * n * n);
}
