#pragma once

#include <functional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Runs `work` on a thread with a large stack, since the executor recurses for each call that the
/// program nests. Under `ulimit -v`, it first lowers `budgets` to what the process has room for.
/// Throws what `work` throws, and `InputError` where there is no room for a stack.
void run_on_executor_thread(Budgets& budgets, const std::function<void()>& work);

/// From here on, a process that runs out of memory says so and exits with 2. Nothing may be thrown
/// through LLVM, which would otherwise abort.
void refuse_when_out_of_memory();

}  // namespace vramfit
