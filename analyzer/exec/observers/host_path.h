#pragma once

#include "analyzer/exec/interpreter/machine.h"

// What an execution needs to follow one path of a program, and the host's memory on it.
namespace vramfit {

/// Resolves the request's `focus` and `replaced`. Throws `InputError`.
Focus find_focus(Image& image, const ExecutionRequest& request);
/// Keeps the integers that the focus is first called with.
void note_focus_arguments(Machine& machine, const State& state, const Arguments& arguments);
/// Records the large variables that `function` can reach, as blocks of the host.
void count_host_variables(Machine& machine, State& state, Function& function);
/// Records a block of `Space::Host`.
AllocationId count_host_block(Machine& machine, State& state, SiteId site, const Expr& bytes);

}  // namespace vramfit
