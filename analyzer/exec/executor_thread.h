#pragma once

#include <functional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Runs `work` on a thread with a large stack, since the executor recurses for each call that the
/// program nests. Under `ulimit -v`, it first lowers `budgets` to what the process has room for.
/// Throws what `work` throws, and `std::bad_alloc` where there is no room for a stack.
void run_on_executor_thread(Budgets& budgets, const std::function<void()>& work);

}  // namespace vramfit
