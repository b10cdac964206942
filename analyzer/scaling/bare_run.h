#pragma once

#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// What the environment leaves open, such as the size of OpenMP's teams, can make an execution lose
/// its way before any allocation. Then this gives one with no variable set and the least of each
/// setting, which says so and has no upper bound.
std::optional<Execution> bare_run(Executor& executor, ExecutionRequest request,
                                  const Footprint& lost);

}  // namespace vramfit
