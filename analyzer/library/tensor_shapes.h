#pragma once

// Formulas need a number of dimensions and a type for each tensor that a function is passed. Where
// the user gives none, a first execution leaves them open and collects the function's checks:
//
//   TORCH_CHECK(x.dim() == 2 && y.size(0) == x.size(0));  int rows = x.size(0);  y.data_ptr<int>();
//
// The least and most usual values that pass are taken, and a second execution finds which extents
// are equal, what they are called, and which copies only other tensors need. So `x` is
// `float32[rows,x.size(1)]` here, and `y` is `int32[rows]`.

#include "analyzer/exec/execute.h"
#include "analyzer/scaling/formulas.h"

namespace vramfit {

struct TensorShapes {
  TensorSpecs tensors;  ///< Those that the request gave, and the others that the entry looks at.
  std::vector<HiddenCopy> copies{};
  InputValues dimensions{};  ///< The open parameters that pick one, and the first that they can.
};

/// The inputs in `settings` keep their names. Throws `InputError` where the request gives a tensor
/// that the entry does not take.
TensorShapes find_tensor_shapes(const Program& program, ExecutionRequest request,
                                const InputValues& settings);

}  // namespace vramfit
