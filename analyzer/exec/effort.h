#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Decides how long a loop or a recursion is run for real before it is summarised. Most only crunch
/// data, so all get little. Those that a size turns out to depend on get more in the next pass.
class Effort {
 public:
  /// A loop's header or a recursive function.
  using Key = const void*;

  struct Allowance {
    std::uint64_t steps = 0;
    unsigned turns = 0;            ///< Run at least these, whatever they cost.
    unsigned uncertain_turns = 0;  ///< That may or may not have left the loop.
  };

  explicit Effort(const Budgets& budgets) : budgets_(budgets) {}

  void start_pass() {
    history_.clear();
    summaries_.clear();
  }
  [[nodiscard]] Allowance for_loop(Key loop, bool takes_memory, std::uint64_t steps_so_far) const;
  [[nodiscard]] std::uint64_t for_recursion(Key function, std::uint64_t steps_so_far) const;
  [[nodiscard]] bool is_hurried(std::uint64_t steps_so_far) const {
    return steps_so_far > budgets_.steps / 2;
  }

  void note_run(Key key, std::uint64_t steps, std::uint64_t turns);
  /// `steps_saved` is what running the rest would have cost, if that can be told.
  void note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved);
  /// Gives more to what was summarised with this cause. Returns whether that could help.
  bool grant_more(CauseId cause);

 private:
  struct History {
    std::uint64_t spent = 0;
    std::uint64_t turn_cost = 0;
    std::uint64_t saved = 0;
    unsigned summaries = 0;
    bool open_ended = false;
  };

  [[nodiscard]] std::uint64_t granted_left(Key key) const;

  Budgets budgets_;
  llvm::DenseMap<Key, std::uint64_t> granted_;
  llvm::DenseMap<Key, History> history_;
  llvm::DenseMap<CauseId, Key> summaries_;
};

}  // namespace vramfit
