// RUN: not %check %s --args= | %expect %s
// RUN: %check %s --args= --format json -- -DUNKNOWN_NAME | %flat | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: verdict:unknown{{.*}}max:null
#include <hip/hip_runtime.h>

template <class T, int step>
__global__ void fill(T* data) {
  data[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x] = step;
}

int main() {
  hipDeviceProp_t properties;
  hipGetDeviceProperties(&properties, 0);
  float *cells, *staged;
  hipMalloc(&cells, properties.multiProcessorCount * 32 * sizeof(float));
  hipHostMalloc(&staged, 1024);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(fill<float, 1>), dim3(132), dim3(32), 0, 0, cells);
#ifdef UNKNOWN_NAME
  hipExtMallocWithFlags(&cells, 1, 0);
#else
  // CHECK: :[[@LINE+1]]:{{.*}}: error: `staged` has 1.0 KiB (1024 bytes), and `cudaMemcpy` needs 2.0 KiB
  hipMemcpy(staged, cells, 2048, hipMemcpyDeviceToHost);
#endif
  // CHECK: peak: device 16.5 KiB (16896 bytes), pinned 1.0 KiB
  hipHostFree(staged);
  return hipFree(cells);
}
