#pragma once

#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Values that threads share can leave an execution with neither bound. Then this gives one that
/// ends at the first race, which says so and has no upper bound.
std::optional<Execution> first_schedule(Executor& executor, ExecutionRequest request,
                                        const Execution& lost);

}  // namespace vramfit
