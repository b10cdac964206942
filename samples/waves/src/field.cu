#include "field.h"

#include <utility>

__global__ void advance(const Real* current, Real* previous, size_t cells) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i == 0 || i + 1 >= cells) return;
  previous[i] = current[i - 1] + current[i + 1] - previous[i];
}

Field::Field(size_t nx, size_t ny, size_t nz) : cells(nx * ny * (nz + 2 * HALO)) {
  cudaMalloc(&current, cells * sizeof(Real));
  cudaMalloc(&previous, cells * sizeof(Real));
  cudaMemset(current, 0, cells * sizeof(Real));
  cudaMemset(previous, 0, cells * sizeof(Real));
}

Field::~Field() {
  cudaFree(current);
  cudaFree(previous);
}

void Field::step() {
  advance<<<(cells + 255) / 256, 256>>>(current, previous, cells);
  std::swap(current, previous);
}
