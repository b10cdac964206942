#pragma once

#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// A number from the environment can make an execution lose its way, which hides whether the number
/// reaches a size. Then this tries some values of each, and unsets in `request` those that change
/// no size. It gives the execution without them, unless that is lost too.
std::optional<Execution> unset_idle_variables(Executor& executor, ExecutionRequest& request,
                                              const Footprint& lost);

/// A variable that only chooses where the same bytes lie, as between device and managed memory,
/// leaves both without a lower bound. This unsets such variables in `request`, and gives the
/// execution without them.
std::optional<Execution> unset_choices_of_space(Executor& executor, ExecutionRequest& request,
                                                const Footprint& open);

}  // namespace vramfit
