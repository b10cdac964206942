// RUN: not %check %s --args 0 | %expect %s --check-prefix ROWS
// RUN: %check %s --args 1 | %expect %s --check-prefix VARIABLE

// The member beside a heap pointer is the host's own.
// RUN: %check %s --args 2 | %expect %s --check-prefix FITS
// FITS: heap-pointer-on-host: fits h100
#include <cstdlib>

struct Row {
  float* from_host;
  float* from_heap;
};
__device__ int* table;

__global__ void make_rows(Row* rows) { rows[threadIdx.x].from_heap = new float[16]; }
__global__ void make_table() { table = static_cast<int*>(malloc(64)); }
__global__ void use_rows(Row* rows) { rows[threadIdx.x].from_heap[0] = 1; }

int main(int, char** argv) {
  const int shape = std::atoi(argv[1]);
  Row rows[4] = {}, *on_gpu;
  cudaMalloc(&on_gpu, sizeof rows);
  cudaMalloc(&rows[2].from_host, 64);
  cudaMemcpy(on_gpu, rows, sizeof rows, cudaMemcpyHostToDevice);
  make_rows<<<1, 4>>>(on_gpu);
  use_rows<<<1, 4>>>(on_gpu);
  cudaMemcpy(rows, on_gpu, sizeof rows, cudaMemcpyDeviceToHost);
  // ROWS: :[[@LINE+2]]:{{.*}} error: `cudaMemset` is given a pointer into the device heap [heap-pointer-on-host]
  // ROWS: it is allocated here at {{.*}}:15
  cudaMemset(shape == 0 ? rows[2].from_heap + 4 : rows[2].from_host, 0, 16);
  if (shape == 1) {
    int* copy;
    make_table<<<1, 1>>>();
    cudaMemcpyFromSymbol(&copy, table, sizeof copy);
    // VARIABLE: :[[@LINE+1]]:{{.*}} warning: `cudaFree` may be given a pointer into the device heap
    if (copy != nullptr) cudaFree(copy);
  }
  cudaFree(rows[2].from_host);
  cudaFree(on_gpu);
}
