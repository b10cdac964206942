#include "verifier/cuda/kernels.h"

namespace vramfit::verifier::kernels {
namespace {

__global__ void idle(int) {}

}  // namespace

const void* plain() { return reinterpret_cast<const void*>(idle); }

}  // namespace vramfit::verifier::kernels
