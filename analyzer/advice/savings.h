#pragma once

#include "analyzer/advice/cpu_comparison.h"
#include "analyzer/advice/steps.h"

namespace vramfit::bloat {

struct Savings {
  std::vector<Saving> ranked;  ///< The one that leaves the lowest peak first.
  /// Those that can be made together, where that is better than any one.
  std::optional<Saving> together;
};

/// `comparison` may be null.
Savings find_savings(const Schedule& schedule, const Estimate& estimate, const Target& target,
                     const Comparison* comparison);
void rank(std::vector<Saving>& savings);
/// `tightest_schedule`, with as little work as a check can afford.
std::optional<Saving> find_idle(const Schedule& schedule, const Estimate& estimate,
                                const Target& target);

std::string_view to_string(Step::Kind kind);

}  // namespace vramfit::bloat
