// A release build must keep this `assert`.
#undef NDEBUG
#include <cassert>

#include "verifier/cuda/kernels.h"

namespace vramfit::verifier::kernels {
namespace {

__global__ void assert_zero(int number) { assert(number == 0); }

}  // namespace

const void* asserting() { return reinterpret_cast<const void*>(assert_zero); }

}  // namespace vramfit::verifier::kernels
