// Stands in for every header of PyTorch's. A tensor here is sizes, strides, a type, a device and a
// counted storage, and the executor follows this code like the program's own. An operator takes
// what PyTorch's would take on a GPU, and computes nothing. So
//
//   auto y = x.t().contiguous() * 2;
//
// makes a view, a copy and a result, and releases the copy. A call that is not declared here is
// rewritten to `__vramfit_operator`, which is a named term: see ../repair/adapt.cpp.
#pragma once

// Programs count on getting all of these from PyTorch.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#ifdef __CUDACC__
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace c10 {
namespace cuda {}
}  // namespace c10
namespace at {
using namespace c10;
namespace cuda {
using namespace c10::cuda;
}
}  // namespace at
namespace torch {
using namespace at;
}

// Each needs those before it.
// clang-format off
#include <torch_intrinsics.inc>
#include <torch_macros.inc>
#include <torch_numbers.inc>
#include <torch_dispatch.inc>
#include <torch_options.inc>
#include <torch_handle.inc>
#include <torch_layout.inc>
#include <torch_copies.inc>
#include <torch_views.inc>
#include <torch_elementwise.inc>
#include <torch_reductions.inc>
#include <torch_indexing.inc>
#include <torch_products.inc>
#include <torch_tensor.inc>
#include <torch_functions.inc>
#include <torch_utilities.inc>
#include <torch_autograd.inc>
#include <torch_library.inc>
// clang-format on
