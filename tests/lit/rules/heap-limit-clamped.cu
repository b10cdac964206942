// The driver grants 17681179680 bytes, which is a little over 16862 MiB.
// RUN: %check %s --args 16863 | %expect %s
// RUN: %check %s --args 16862 | %expect %s --check-prefix FITS
// FITS: heap-limit-clamped: fits h100
#include <cstdlib>

__global__ void touch() { free(malloc(16)); }

int main(int, char** argv) {
  // CHECK: :[[@LINE+2]]:3: warning: a device heap of 16.5 GiB is asked for, and the driver grants 16.5 GiB [heap-limit-clamped]
  // CHECK: cannot determine whether it fits
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::strtoul(argv[1], nullptr, 10) << 20);
  touch<<<1, 1>>>();
}
