#pragma once

#include <span>

#include "report/result/report.h"

// The calls of vramfit-verify, which lies beside this program.
namespace vramfit {

/// Becomes vramfit-verify with these arguments. Returns only by throwing `InputError`.
[[noreturn]] void hand_over(std::span<char* const> words);

struct ReplayOutcome {
  bool agrees = true;
  std::string error;

  /// Call once the results are written, so that they are not lost. Throws `InputError`.
  [[nodiscard]] bool passes() const;
};

/// Replays the results on this GPU, and marks them and their findings.
ReplayOutcome verify_results(std::span<Result> results);

}  // namespace vramfit
