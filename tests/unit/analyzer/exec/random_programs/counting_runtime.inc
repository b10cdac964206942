// Stands in for the CUDA runtime, and prints the peak when the program ends.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

static size_t live;
static size_t peak;

extern "C" int cudaMalloc(void** block, size_t bytes) {
  *block = new size_t(bytes);
  peak = std::max(peak, live += bytes);
  return 0;
}

extern "C" int cudaFree(void* block) {
  if (block != nullptr) live -= *static_cast<size_t*>(block);
  delete static_cast<size_t*>(block);
  return 0;
}

__attribute__((destructor)) static void finish() { printf("%zu", peak); }
