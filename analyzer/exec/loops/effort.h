#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <optional>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// Decides how long a loop or a recursion is run for real before it is summarised. Most only crunch
/// data, so all get little. Those that a size turns out to depend on get more in the next pass.
///
/// An application builds lists, maps and strings from its input, and a summary of such a loop
/// loses pointers that all later code needs. So once it is patient, those loops are run in full.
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
    inner_summaries_.clear();
  }
  void be_patient() { is_patient_ = true; }
  [[nodiscard]] bool is_patient() const { return is_patient_; }
  /// Whether a loop or a recursion that makes host objects may go on, whatever it has cost.
  [[nodiscard]] bool lets_build(std::uint64_t steps_so_far) const {
    return is_patient_ && steps_so_far < budgets_.steps / 3;
  }
  [[nodiscard]] Allowance for_loop(Key loop, bool takes_memory, std::uint64_t steps_so_far) const;
  [[nodiscard]] std::uint64_t for_recursion(Key function, std::uint64_t steps_so_far) const;
  [[nodiscard]] bool is_granted(Key key) const { return granted_.contains(key); }
  [[nodiscard]] bool was_summarised(Key key) const { return history_.lookup(key).summaries > 0; }
  [[nodiscard]] std::uint64_t last_unhurried_step() const { return budgets_.steps / 2; }
  [[nodiscard]] bool is_hurried(std::uint64_t steps_so_far) const {
    return steps_so_far > last_unhurried_step();
  }

  /// How many loops have been summarised in all passes.
  [[nodiscard]] std::uint64_t summary_count() const { return summary_count_; }

  void note_run(Key key, std::uint64_t steps, std::uint64_t turns);
  /// `steps_saved` is what running the rest would have cost, if that can be told.
  /// `is_concrete` says that the turns that were run had known values.
  void note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved,
                    bool is_concrete = false);
  /// Notes that a loop of `function` was summarised within a loop that a size depends on.
  void note_inner_summary(Key loop, Key function);
  /// Whether that has happened so often that the loop, or the function, is better skipped.
  [[nodiscard]] bool is_ballast(Key key) const {
    return !inner_summaries_.empty() && inner_summaries_.lookup(key) >= most_inner_summaries &&
           !is_granted(key);
  }
  /// Counts one more run like the last that was summarised.
  void note_skip(Key key, CauseId cause);
  /// Gives more to what was summarised with this cause. Returns whether that could help.
  bool grant_more(CauseId cause);

 private:
  static constexpr unsigned most_inner_summaries = 32;

  struct History {
    std::uint64_t spent = 0;
    std::uint64_t turn_cost = 0;
    std::uint64_t saved = 0;
    std::uint64_t last_saved = 0;
    unsigned summaries = 0;
    bool open_ended = false;
    bool is_concrete = false;
  };

  [[nodiscard]] std::uint64_t granted_left(Key key) const;

  Budgets budgets_;
  bool is_patient_ = false;
  std::uint64_t summary_count_ = 0;
  llvm::DenseMap<Key, std::uint64_t> granted_;
  llvm::DenseMap<Key, History> history_;
  llvm::DenseMap<CauseId, Key> summaries_;
  llvm::DenseMap<Key, unsigned> inner_summaries_;
};

}  // namespace vramfit
