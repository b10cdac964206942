#pragma once

#include "analyzer/expr/expr.h"

namespace vramfit {

/// Whether some values of the symbols were found that make `condition` hold. Bounds alone would
/// leave open many a condition that contradicts itself.
bool has_witness(const Expr& condition);

}  // namespace vramfit
