#pragma once

#include "analyzer/exec/execute.h"
#include "analyzer/exec/interpreter/calls.h"

// What an execution needs to follow one path of a program, and the host's memory on it.
namespace vramfit {

/// Resolves the request's `focus` and `replaced`. Throws `InputError`.
Focus find_focus(Image& image, const ExecutionRequest& request);
/// Records the large variables that `function` can reach, as allocations of the host.
void count_host_variables(Machine& machine, State& state, Function& function);
/// Records an allocation of `Space::Host`.
AllocationId count_host_allocation(Machine& machine, State& state, SiteId site, const Expr& bytes);

}  // namespace vramfit
