// A sort that is too long to follow still calls its comparison.
// RUN: %check %s --args takes | FileCheck %s --check-prefix OPEN
// RUN: %check %s --args counts | %expect %s --check-prefix OPEN
// OPEN: cannot determine whether it fits
// RUN: %check %s --args plain | %expect %s --check-prefix PLAIN
// PLAIN: fits h100
// PLAIN: peak: device 100 B
#include <cuda_runtime.h>

#include <cstdlib>

static char mode;
static size_t comparisons;
static void* block;

static int order(const void* left, const void* right) {
  if (mode == 't') cudaMalloc(&block, 16);
  if (mode == 'c') ++comparisons;
  return *static_cast<const int*>(left) - *static_cast<const int*>(right);
}

int main(int, char** argv) {
  static int items[10000];
  mode = argv[1][0];
  qsort(items, 10000, sizeof(int), order);
  cudaMalloc(&block, 100 + comparisons);
}
