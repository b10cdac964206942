// Each iteration branches on data twice, which is too much to size again for every value of `turns`.
// The blocks are at most 64 MiB and one is live at a time, so no error may be reported.
// RUN: %check %s --args 5 | FileCheck %s --implicit-check-not error:
// CHECK: cannot determine whether it fits
#include <cstdio>
#include "../../Inputs/chance.h"

int main(int, char** argv) {
  const int turns = std::atoi(argv[1]);
  float* scratch = nullptr;
  size_t capacity = 0;
  for (int i = 0; i < turns || std::getchar() != EOF; ++i) {
    const size_t needed = std::rand() % (64 << 20);
    if (needed <= capacity) continue;
    cudaFree(scratch);
    cudaMalloc(&scratch, capacity = needed);
  }
}
