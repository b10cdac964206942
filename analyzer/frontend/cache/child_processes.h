#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace vramfit {

/// What a task gave, or why it gave nothing.
struct TaskResult {
  bool succeeded = false;
  std::string text;
  bool crashed = false;
};

struct ProcessLimits {
  std::chrono::seconds processor_time{300};
  std::chrono::seconds wall_time{900};
  std::uint64_t memory_bytes = std::uint64_t{8} << 30;
};

/// Runs `task(0)` to `task(count - 1)`, each in a process of its own and `jobs` at a time, so that
/// a crash or a hang costs one result. `on_end` is called here as each ends.
std::vector<TaskResult> run_in_children(size_t count, unsigned jobs, const ProcessLimits& limits,
                                        const std::function<TaskResult(size_t)>& task,
                                        const std::function<void(size_t)>& on_end = {});

/// Fails the task that this process runs, from inside code that has no way to return.
[[noreturn]] void abandon_task(const std::string& why);

}  // namespace vramfit
