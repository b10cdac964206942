#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace vramfit {

/// The work of some executions on host code. No counter changes a result.
struct ExecutionStats {
  std::uint64_t executions = 0;
  std::uint64_t passes = 0;
  std::uint64_t steps = 0;
  std::uint64_t loops_summarised = 0;
  std::uint64_t merges = 0;
  std::uint64_t compiled_work = 0;
  /// The steps of the loops that ran long, by place, with those of their inner loops and calls.
  std::map<std::string, std::uint64_t> loop_steps{};

  ExecutionStats& operator+=(const ExecutionStats& other);
};

/// Whole lines: one for each counter, and one for each of the costliest loops.
std::string to_string(const ExecutionStats& stats);

}  // namespace vramfit
