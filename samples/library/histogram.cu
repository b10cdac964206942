// A small library with no main. It has a leak on purpose.
#include <cuda_runtime.h>

#include <cstddef>

using Count = unsigned;

__global__ void count(const unsigned* keys, size_t n, Count* counts, size_t bins) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[keys[i] % bins], 1);
}

// Counts `n` keys from the host. The caller frees the result, which is on the GPU.
Count* histogram(const unsigned* host_keys, size_t n, size_t bins) {
  unsigned* keys;
  Count* counts;
  cudaMalloc(&keys, n * sizeof(unsigned));
  cudaMalloc(&counts, bins * sizeof(Count));
  cudaMemcpy(keys, host_keys, n * sizeof(unsigned), cudaMemcpyHostToDevice);
  cudaMemset(counts, 0, bins * sizeof(Count));
  count<<<(n + 255) / 256, 256>>>(keys, n, counts, bins);
  return counts;
}
