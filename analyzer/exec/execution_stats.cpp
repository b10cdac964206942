#include "analyzer/exec/execution_stats.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace vramfit {

ExecutionStats& ExecutionStats::operator+=(const ExecutionStats& other) {
  executions += other.executions;
  passes += other.passes;
  steps += other.steps;
  loops_summarised += other.loops_summarised;
  merges += other.merges;
  compiled_work += other.compiled_work;
  for (const auto& [place, count] : other.loop_steps) loop_steps[place] += count;
  return *this;
}

std::string to_string(const ExecutionStats& stats) {
  constexpr std::size_t listed_loops = 5;
  std::string text = fmt::format(
      "executions: {}\npasses: {}\nsteps: {}\nloops summarised: {}\nmerges: {}\n", stats.executions,
      stats.passes, stats.steps, stats.loops_summarised, stats.merges);
  if (stats.compiled_work != 0)
    text += fmt::format("instructions in compiled loops: {}\n", stats.compiled_work);
  std::vector<std::pair<std::string, std::uint64_t>> loops(stats.loop_steps.begin(),
                                                           stats.loop_steps.end());
  std::ranges::sort(loops, [](const auto& one, const auto& other) {
    return std::tie(other.second, one.first) < std::tie(one.second, other.first);
  });
  loops.resize(std::min(loops.size(), listed_loops));
  for (const auto& [place, steps] : loops)
    text += fmt::format("steps in the loop at {}: {}\n", place, steps);
  return text;
}

}  // namespace vramfit
