#pragma once

#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// A number from the environment can make an execution lose its way, which hides whether the number
/// reaches a size. Then this tries some values of each, and unsets in `request` those that change
/// no size. It gives the execution without them, unless that is lost too.
std::optional<Execution> unset_idle_variables(Executor& executor, ExecutionRequest& request,
                                              const Footprint& lost);

}  // namespace vramfit
