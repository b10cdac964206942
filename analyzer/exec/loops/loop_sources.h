#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// Which summarised loops made the data that each later one works on. Running a loop in full is of
/// little use, and slow, until those have been run.
class LoopSources {
 public:
  /// The program has loaded a value that the summary with this cause made unknown.
  void note_read(CauseId cause, std::uint64_t step) { last_reads_[cause] = step; }

  /// The loop began at `first_step`, when `first_cause` was the next cause to be made.
  void note_summary(CauseId cause, std::uint64_t first_step, CauseId first_cause) {
    const auto [entry, is_new] = sources_.try_emplace(cause);
    if (!is_new) return;
    for (const auto& [source, step] : last_reads_) {
      if (source < first_cause && source != cause && step >= first_step)
        entry->second.push_back(source);
    }
  }

  /// Each was summarised before `cause` was.
  [[nodiscard]] std::vector<CauseId> of(CauseId cause) const {
    const auto found = sources_.find(cause);
    return found != sources_.end() ? found->second : std::vector<CauseId>();
  }

 private:
  std::map<CauseId, std::uint64_t> last_reads_;
  std::map<CauseId, std::vector<CauseId>> sources_;
};

}  // namespace vramfit
