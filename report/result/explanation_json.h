#pragma once

#include "report/result/json_values.h"

namespace vramfit {

/// Adds the result's comparison and its explanation to `program`, where it has them.
void add_explanation(const Result& result, Json& program);

}  // namespace vramfit
