// RUN: %check %s --args= | %expect %s --implicit-check-not='[unused-allocation]'
#include <cuda_runtime.h>

#include <cstdio>
#include <initializer_list>

constexpr size_t bytes = 64 << 20;

__global__ void step(float* field) { *field = 0; }

int main(int argc, char**) {
  float *field, *debug, *cleared, *pitched, *small, *managed;
  cudaMalloc(&field, bytes);
  // CHECK: :[[@LINE+2]]:3: note: `debug` is allocated and never used [unused-allocation]
  // CHECK: takes 64.0 MiB
  cudaMalloc(&debug, bytes);
  cudaMalloc(&cleared, bytes);
  cudaMalloc(&small, 4096);
  cudaMallocManaged(&managed, bytes);
  size_t pitch;
  cudaMallocPitch(&pitched, &pitch, 4096, 4096);
  // Printing an address does not use the buffer.
  std::printf("%p\n", static_cast<void*>(debug));
  step<<<1, 1>>>(field + 100);
  cudaMemset(cleared, 0, bytes);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(pitched, pitch, 4096, 4096);
  copy.dstPtr = make_cudaPitchedPtr(field, pitch, 4096, 4096);
  copy.extent = make_cudaExtent(4096, 4096, 1);
  cudaMemcpy3D(&copy);
  if (argc > 1) step<<<1, 1>>>(debug);
  for (float* block : {field, debug, cleared, pitched, small, managed}) cudaFree(block);
}
