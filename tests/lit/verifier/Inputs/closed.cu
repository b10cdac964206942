#include <cublas_v2.h>

void solve(float*) {
  cublasHandle_t handle;
  cublasCreate(&handle);
  void* scratch[3];
  for (void*& block : scratch) cudaMalloc(&block, 1 << 30);
  for (void* block : scratch) cudaFree(block);
  cublasDestroy(handle);
}
