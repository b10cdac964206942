#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "analyzer/exec/execute.h"
#include "analyzer/exec/memory/recorder.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {

/// Spends the budgets of one pass, by the numbers in tuning.h: it decides how long each loop or
/// recursion runs before it is summarised, and when the pass ends.
///
/// Most loops only compute data, so each gets few steps. One that a size turns out to depend on
/// gets *fuel* for the next pass. A summary of a loop that builds a list, a map or a string loses
/// pointers that all later code needs, so in *concrete mode* such loops run in full.
class LoopPolicy {
 public:
  /// A loop's `LoopInfo`, a function, or a place that reads a file.
  using Key = const void*;

  /// What one pass leaves to the next.
  struct Plan {
    bool is_concrete = false;
    llvm::DenseMap<Key, std::uint64_t> fuel;
  };

  struct Allowance {
    std::uint64_t steps = 0;
    unsigned iterations = 0;            ///< Run at least these, whatever they cost.
    unsigned uncertain_iterations = 0;  ///< That may or may not have left the loop.
  };

  LoopPolicy(const Budgets& budgets, Plan& plan, Recorder& recorder);

  // The budgets.
  /// The cause to give up with, once a budget is spent.
  std::optional<CauseId> check_budgets() {
    if (recorder_.steps >= next_check_ && !spent_budget_) measure_budgets();
    return spent_budget_;
  }
  [[nodiscard]] bool is_out_of_budget() const { return spent_budget_.has_value(); }
  /// Runs `work` until it has taken `steps`. Returns whether it got to its end by then.
  bool run_within(std::uint64_t steps, llvm::function_ref<void()> work);
  /// Past this step every loop is summarised at once, so that the pass can reach the program's end.
  [[nodiscard]] std::uint64_t last_unrolled_step() const { return budgets_.steps / 2; }
  [[nodiscard]] bool can_afford(std::uint64_t steps) const { return steps <= last_unrolled_step(); }
  [[nodiscard]] bool is_short_of_steps() const { return !can_afford(recorder_.steps); }
  /// Whether the pass was cut short so that one in concrete mode can take its place.
  [[nodiscard]] bool wants_concrete_pass() const {
    return is_out_of_budget() && restart_step_ != UINT64_MAX;
  }
  /// From here on, and in later passes.
  void enter_concrete_mode();

  // What to run.
  [[nodiscard]] Allowance for_loop(Key loop, bool allocates, std::uint64_t first_step) const;
  [[nodiscard]] std::uint64_t for_recursion(Key function) const;
  /// Whether a loop or a recursion that makes host objects may go on, whatever it has cost.
  [[nodiscard]] bool lets_build() const { return lets_build(recorder_.steps); }
  /// Whether a loop or a function only fills data where steps are scarce, and is better skipped.
  [[nodiscard]] bool should_skip(Key key) const {
    const unsigned summaries = budgets_.is_rationed ? tuning::rationed_summaries_before_skip
                                                    : tuning::summaries_before_skip;
    return may_skip() && inner_summaries_.lookup(key) >= summaries && !has_fuel(key);
  }
  [[nodiscard]] bool has_fuel(Key key) const { return plan_.fuel.contains(key); }
  [[nodiscard]] bool was_summarised(Key key) const { return history_.lookup(key).summaries > 0; }
  [[nodiscard]] std::uint64_t summary_count() const { return summary_count_; }

  // What was run.
  /// These bracket the iterations that are run one by one.
  void enter_loop(Key loop);
  void leave_loop(Key loop, std::uint64_t steps);
  void note_run(Key key, std::uint64_t steps, std::uint64_t iterations);
  /// `steps_saved` is what running the rest would have cost, if that can be told.
  /// `is_concrete` says that the iterations that were run had known values.
  void note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved,
                    bool is_concrete = false);
  /// The loop that was summarised with this cause has no end, so no fuel would be enough.
  void note_endless(CauseId cause) { summaries_.erase(cause); }
  /// Counts a summary towards `should_skip`, for both the loop and its function.
  void note_inner_summary(Key loop, Key function);
  /// Counts one more run like the last that was summarised.
  void note_skip(Key key, CauseId cause);
  /// The program has loaded a value that the summary with this cause made unknown.
  void note_read(CauseId cause) { last_reads_[cause] = recorder_.steps; }
  /// Notes which earlier summaries made the data of a loop that began at `first_step`, when
  /// `first_cause` was the next cause to be made.
  void note_sources(CauseId cause, std::uint64_t first_step, CauseId first_cause);

  /// Gives fuel to what was summarised with these causes. Returns whether another pass could help.
  bool add_fuel(const std::set<CauseId>& causes);

 private:
  struct History {
    std::uint64_t spent = 0;
    std::uint64_t iteration_cost = 0;
    std::uint64_t saved = 0;
    std::uint64_t last_saved = 0;
    unsigned summaries = 0;
    bool open_ended = false;
    bool is_concrete = false;
  };

  [[nodiscard]] bool may_skip() const { return fuelled_loops_ > 0 || budgets_.is_rationed; }
  void measure_budgets();
  void set_cost_of_known_work();
  [[nodiscard]] bool lets_build(std::uint64_t step) const;
  [[nodiscard]] std::uint64_t fuel_left(Key key) const;
  bool add_fuel_at_source(CauseId cause, std::map<CauseId, bool>& visited);

  const Budgets& budgets_;
  Plan& plan_;
  Recorder& recorder_;
  std::uint64_t next_check_ = 0;
  std::uint64_t last_step_ = budgets_.steps;  ///< Lower inside `run_within`.
  std::optional<CauseId> spent_budget_;
  std::uint64_t restart_step_ = UINT64_MAX;  ///< See `wants_concrete_pass`.
  unsigned fuelled_loops_ = 0;               ///< That are running.
  std::uint64_t summary_count_ = 0;
  llvm::DenseMap<Key, History> history_;
  llvm::DenseMap<CauseId, Key> summaries_;
  llvm::DenseMap<Key, unsigned> inner_summaries_;
  std::map<CauseId, std::uint64_t> last_reads_;
  std::map<CauseId, std::vector<CauseId>> sources_;
};

}  // namespace vramfit
