#pragma once

// An execution grants every request, so that its peak is what the program asks for. These further
// executions find what the program does where the machine lets it down. Each is made only where the
// first shows that it may matter.

#include <functional>

#include "analyzer/estimate/estimate.h"
#include "analyzer/exec/execute.h"

namespace vramfit {

struct SizedRun {
  Execution execution;
  Estimate estimate;
};

/// Empty where no more executions can be afforded.
using Runner = std::function<std::optional<Execution>(ExecutionRequest)>;

/// Refuses the requests that do not fit, at those calls of `plan` where the program survives that.
/// The others stay granted, as all are in `granted`, which is the execution of `request`.
SizedRun follow_refusals(Execution granted, ExecutionRequest request, RefusalPlan plan,
                         const Runner& run);

/// Finds a test by which some runs of `sized` give up for lack of memory.
void find_early_exit(SizedRun& sized, ExecutionRequest request, const Runner& run);

}  // namespace vramfit
