#pragma once

#include <span>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// The range of `shape`'s operation, were its operands to lie in `operands`.
Range range_from(const Expr& shape, std::span<const Range> operands);

}  // namespace vramfit
