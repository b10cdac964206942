#pragma once

#include "analyzer/exec/interpreter/outcome.h"

namespace vramfit {

class Machine;

/// Calls `entry`, or makes the calls of the request's trial. After each, it notes which allocations
/// are handed over and which are lost. The runs that return count as those that exit with status 0.
Outcome call_library(Machine& machine, Value entry, std::unique_ptr<State> state);

}  // namespace vramfit
