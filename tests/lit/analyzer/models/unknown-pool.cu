// Trimming or destroying a pool that the analysis cannot name takes no memory.
// RUN: %check %s --args= | FileCheck %s --implicit-check-not=warning
// CHECK: unknown-pool: fits h100

#include <cstdio>

int main() {
  cudaMemPool_t pool;
  if (std::fread(&pool, sizeof pool, 1, stdin) != 1) return 1;
  cudaMemPoolTrimTo(pool, 0);
  cudaMemPoolDestroy(pool);
}
