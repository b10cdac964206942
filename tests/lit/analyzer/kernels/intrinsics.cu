// Kernels that use device functions which only nvcc defines take no unknown memory.
// RUN: %check %s --args= | %expect %s --implicit-check-not=incomplete-analysis
// CHECK: fits h100
// CHECK: peak: device 4.0 KiB (4096 bytes)

#include <cuda_fp16.h>

__global__ void hints(float* data, float4* wide, half* narrow) {
  __stcs(data, __ldca(data + 1) + __ldlu(data + 2));
  __stcg(wide, __ldca(wide + 1));
  __stwb(data + 3, nanf("") + nan(""));
  __stcs(narrow, __ldlu(narrow + 1));
}

__global__ void atomics(int* count, float* sum) {
  int seen = __nv_atomic_load_n(count, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  while (!__nv_atomic_compare_exchange_n(count, &seen, seen + 1, false, __NV_ATOMIC_ACQ_REL,
                                         __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE)) {
  }
  __nv_atomic_fetch_max(count, seen, __NV_ATOMIC_RELAXED);
  __nv_atomic_add(sum, 1.0F, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_store_n(count, __nv_atomic_exchange_n(count + 1, 2, __NV_ATOMIC_RELAXED),
                      __NV_ATOMIC_RELEASE);
  __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_SYSTEM);
}

int main() {
  float* data;
  cudaMalloc(&data, 4096);
  hints<<<1, 1>>>(data, (float4*)data, (half*)data);
  atomics<<<1, 1>>>((int*)data, data + 2);
  cudaFree(data);
}
