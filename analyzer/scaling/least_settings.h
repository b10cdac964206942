#pragma once

#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// A number from the environment, such as the size of OpenMP's teams, can make an execution lose
/// its way before any allocation. Then this gives one with the least of each such number, which
/// says so and has no upper bound.
std::optional<Execution> with_least_settings(Executor& executor, ExecutionRequest request,
                                             const Footprint& lost);

}  // namespace vramfit
