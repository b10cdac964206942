#pragma once

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/memory/values.h"

namespace vramfit {

/// The result of an instruction on 128-bit integers or on `long double`, if its operands are
/// concrete. The distributions of <random> need both.
std::optional<Value> compute_wide(Values& values, const Instruction& instruction, Value a, Value b);

}  // namespace vramfit
