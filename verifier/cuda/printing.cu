#include <cstdio>

#include "verifier/cuda/kernels.h"

namespace vramfit::verifier::kernels {
namespace {

__global__ void print_unless_zero(int number) {
  if (number != 0) printf("%d\n", number);
}

}  // namespace

const void* printing() { return reinterpret_cast<const void*>(print_unless_zero); }

}  // namespace vramfit::verifier::kernels
