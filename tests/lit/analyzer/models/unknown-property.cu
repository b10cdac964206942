// A property that the profile does not give has one value, so each block meets its own release.
// RUN: %check %s -- | %expect %s
// CHECK: fits h100
#include <cstdlib>

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  void* data;
  if (properties.pageableMemoryAccess) {
    data = std::malloc(40);
  } else {
    cudaMallocManaged(&data, 40);
  }
  cudaDeviceSynchronize();
  if (properties.pageableMemoryAccess) {
    std::free(data);
  } else {
    cudaFree(data);
  }
}
