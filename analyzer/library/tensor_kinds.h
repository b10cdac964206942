#pragma once

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Null unless `symbol` is an input that says something of a caller's tensor.
const origins::Caller* tensor_facet(const Expr& symbol, const Footprint& footprint);

/// `condition` where the caller passes a value for each optional.
Expr with_optionals(const Expr& condition, const Footprint& footprint);

/// The device, the number of dimensions and the type that pass the checks of `probe`, and suit its
/// hints best, for each tensor that it left open. An extent is named as the method that gives it.
TensorSpecs choose_tensor_kinds(const Execution& probe);

}  // namespace vramfit
