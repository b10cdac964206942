// RUN: not %check %s --args 2 | %expect %s

// A kernel that does not use the heap fixes nothing, and a reset starts afresh.
// RUN: %check %s --args 1 | %expect %s --check-prefix FITS
// RUN: %check %s --args "2 reset" | %expect %s --check-prefix FITS
// FITS: heap-limit-too-late: fits h100
#include <cstdlib>

__global__ void warm_up() {}
__global__ void solve() { delete new int; }

int main(int argc, char** argv) {
  warm_up<<<1, 1>>>();
  for (int level = 0; level < std::atoi(argv[1]); ++level) {
    // CHECK: :[[@LINE+2]]:5: error: the heap limit is set to 64.0 MiB after a kernel has used the heap, which keeps its 32.0 MiB [heap-limit-too-late]
    // CHECK: this launch creates the heap at {{.*}}:[[@LINE+2]]
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20 << level);
    solve<<<1, 1>>>();
    if (argc > 2) cudaDeviceReset();
  }
}
