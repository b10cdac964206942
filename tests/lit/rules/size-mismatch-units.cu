// With inputs open, sizes are compared as formulas and keep their units.
// RUN: %check %s | %expect %s
#include <cuda_runtime.h>

#include <cstdint>

void count_as_bytes(float** out, const float* host, size_t n) {
  cudaMalloc(out, n);
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `{{.*}}out` has n bytes, and `cudaMemcpy` needs 4*n bytes
  cudaMemcpy(*out, host, n * sizeof(float), cudaMemcpyHostToDevice);
}

template <class T>
static void allocate(T** out, size_t count) {
  cudaMalloc(out, count * sizeof(T));
}

double* bytes_as_count(size_t n) {
  double* values;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: the size for `values` is multiplied by a `sizeof` twice
  allocate(&values, n * sizeof(double));
  return values;
}

double* smaller_type(size_t n) {
  double* values;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `values` holds `double` (8 bytes each), and is sized for `float` (4 bytes)
  cudaMalloc(&values, n * sizeof(float));
  return values;
}

int* size_of_pointer(size_t n) {
  int* keys;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `keys` holds `int` (4 bytes each), and is sized for `int *` (8 bytes)
  cudaMalloc(&keys, n * sizeof(keys));
  return keys;
}

// Wide values are often passed around as words, and vectors as their parts.
uint32_t* words(size_t n) {
  uint32_t* seeds;
  cudaMalloc(&seeds, n * sizeof(uint64_t));
  return seeds;
}

float2* parts(size_t n) {
  float2* points;
  cudaMalloc(&points, 2 * n * sizeof(float));
  return points;
}

// It is up to the caller to keep within a capacity.
void capacity(char** out, const char* host, size_t room, size_t used) {
  cudaMalloc(out, room);
  cudaMemcpy(*out, host, used, cudaMemcpyHostToDevice);
}
