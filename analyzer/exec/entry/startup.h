#pragma once

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

/// Runs the global constructors, `main` or the entry, and the exit handlers. Only `End::Exit`, for
/// status 0, and `End::Fail` are left in the outcome.
Outcome run_program(Machine& machine, Value main);

}  // namespace vramfit
