// Stands in for CUDA's headers, which take far longer to compile than these tests' programs.
#pragma once

#ifdef __cplusplus
extern "C"
#endif
    int cudaMalloc(void** block, unsigned long bytes);

static inline void take(unsigned long bytes) {
  void* block;
  cudaMalloc(&block, bytes);
}
