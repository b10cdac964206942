#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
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
/// pointers that all later code needs, so in *concrete mode* such loops run in full. Where fuel
/// does not settle it, a pass in *eager mode* runs every loop and recursion on known values in
/// full, but for those that an earlier pass found too long or too late to matter. Only where a
/// size still needs a loop that was too long do *generous* passes follow, which count on compiling.
class LoopPolicy {
 public:
  /// A loop's `LoopInfo`, a function, or a place that reads a file.
  using Key = const void*;

  /// What one pass leaves to the next.
  struct Plan {
    enum class Eager : std::uint8_t { Untried, On, Spent };
    bool is_concrete = false;
    Eager eager = Eager::Untried;
    unsigned eager_failures = 0;
    bool runs_kernels = false;
    bool is_generous = false;
    std::uint64_t earlier_bytes = 0;  ///< That the process held before the first pass.
    llvm::DenseSet<Key> never_eager;
    llvm::DenseMap<Key, std::uint64_t> fuel;
    llvm::DenseMap<Key, std::uint64_t> spare_fuel;  ///< For when eager mode fails.
  };

  /// The steps of a pass up to some point.
  struct Mark {
    std::uint64_t steps = 0;
    std::uint64_t known_steps = 0;
  };

  struct Allowance {
    std::uint64_t steps = 0;
    unsigned iterations = 0;            ///< Run at least these, whatever they cost.
    unsigned uncertain_iterations = 0;  ///< That may or may not have left the loop.
  };

  /// Some iterations of a loop, as they would be on known values.
  struct Sample {
    std::uint64_t iterations = 0;
    std::uint64_t work_of_each = 0;
    bool suits_compiler = false;
    bool was_compiled = false;  ///< When the run was given up.
  };

  LoopPolicy(const Budgets& budgets, Plan& plan, Recorder& recorder);

  // The budgets.
  /// The cause to give up with, once a budget is spent.
  std::optional<CauseId> check_budgets() {
    if (recorder_.steps >= next_check_ && !spent_budget_) measure_budgets();
    return spent_budget_;
  }
  [[nodiscard]] bool is_out_of_budget() const { return spent_budget_.has_value(); }
  /// As if a budget were spent.
  void end_pass(CauseId cause) { spent_budget_ = spent_budget_.value_or(cause); }
  /// Runs `work` until it has taken `steps`. Returns whether it got to its end by then.
  bool run_within(std::uint64_t steps, llvm::function_ref<void()> work);
  /// Past this step every loop is summarised at once, so that the pass can reach the program's end.
  [[nodiscard]] std::uint64_t last_unrolled_step() const { return budgets_.steps / 2; }
  [[nodiscard]] bool can_afford(std::uint64_t steps) const { return steps <= last_unrolled_step(); }
  [[nodiscard]] bool is_short_of_steps() const { return !can_afford(recorder_.steps); }
  /// Whether the pass was cut short so that one in another mode can take its place.
  [[nodiscard]] bool wants_restart() const { return restart_ != Restart::None; }
  void start_again() { restart(Restart::Same); }
  /// Sets the plan for that pass, which `knows_more` of the environment or not.
  void prepare_restart(bool knows_more);
  /// From here on, and in later passes.
  void enter_concrete_mode();

  // What to run.
  [[nodiscard]] Allowance for_loop(Key loop, bool allocates, std::uint64_t first_step) const;
  [[nodiscard]] std::uint64_t for_recursion(Key function) const;
  /// Whether a loop or a recursion that makes host objects may go on, whatever it has cost.
  [[nodiscard]] bool lets_build() const { return lets_build(recorder_.steps); }
  [[nodiscard]] Mark mark() const { return {recorder_.steps, recorder_.known_steps}; }
  /// Whether eager mode lets a loop or a recursion that began at `start` go on.
  bool lets_run_eagerly(Mark start);
  /// These bracket a loop, with its summary.
  void enter_nest(Key loop) {
    nests_.emplace_back(loop, recorder_.steps);
    lazy_nests_ += plan_.never_eager.contains(loop) ? 1 : 0;
  }
  void leave_nest(Key loop) {
    nests_.pop_back();
    lazy_nests_ -= plan_.never_eager.contains(loop) ? 1 : 0;
  }
  /// Whether a loop that is running on known values is likely to go on for long.
  [[nodiscard]] bool lets_compile(Key loop) const {
    return !budgets_.is_rationed && (has_fuel(loop) || (is_eager() && lazy_nests_ == 0));
  }
  [[nodiscard]] bool has_room_for_arrays() const { return array_bytes_ < budgets_.array_bytes; }
  /// Compiled instructions that make one step.
  [[nodiscard]] std::uint64_t compiled_per_step() const {
    return budgets_.known_per_step *
           (plan_.is_generous ? tuning::generous_speedup : tuning::compiled_speedup);
  }
  [[nodiscard]] bool is_generous() const { return plan_.is_generous; }
  [[nodiscard]] bool runs_kernels() const { return plan_.runs_kernels; }
  /// For all the kernels that a pass runs, in plain instructions.
  [[nodiscard]] std::uint64_t kernel_work() const {
    return budgets_.steps / tuning::kernel_budget_divisor * budgets_.known_per_step;
  }
  /// Whether a loop or a function only fills data where steps are scarce, and is better skipped.
  [[nodiscard]] bool should_skip(Key key) const {
    const unsigned summaries = budgets_.is_rationed ? tuning::rationed_summaries_before_skip
                                                    : tuning::summaries_before_skip;
    return may_skip() && inner_summaries_.lookup(key) >= summaries && !has_fuel(key);
  }
  /// Whether calls of a function have cost a long pass so much on unknown values that further ones
  /// are better skipped.
  [[nodiscard]] bool is_burden(Key function) const {
    return recorder_.steps > tuning::steps_before_burdens &&
           burdens_.lookup(function) > tuning::steps_of_burden && !has_fuel(function);
  }
  [[nodiscard]] bool has_fuel(Key key) const { return plan_.fuel.contains(key); }
  [[nodiscard]] bool was_summarised(Key key) const { return history_.lookup(key).summaries > 0; }
  [[nodiscard]] std::uint64_t summary_count() const { return summary_count_; }

  // What was run.
  /// These bracket the iterations that are run one by one.
  void enter_loop(Key loop);
  void leave_loop(Key loop, std::uint64_t steps);
  /// These bracket a call. Each long one that summarises is held against its function alone, and
  /// not against the callers, which may have more to lose.
  struct CallStart {
    std::uint64_t free_steps = 0;
    std::uint64_t summaries = 0;
  };
  [[nodiscard]] CallStart start_call() const {
    return {recorder_.steps - burden_steps_, summary_count_};
  }
  void end_call(Key function, CallStart start) {
    const std::uint64_t steps = recorder_.steps - burden_steps_ - start.free_steps;
    if (steps < tuning::steps_of_long_call || summary_count_ == start.summaries) return;
    burdens_[function] += steps;
    burden_steps_ += steps;
  }
  void note_run(Key key, std::uint64_t steps, std::uint64_t iterations);
  /// `steps_saved` is what running the rest would have cost, if that can be told.
  /// `is_concrete` says that the iterations that were run had known values.
  void note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved,
                    bool is_concrete = false);
  /// The rest of what the program read there is unknown, with this cause.
  void note_partial_read(Key place, CauseId cause);
  /// For eager mode: a run that began at `first_step` would have taken `trips` more iterations.
  void note_work_left(Key loop, std::uint64_t first_step, Integer trips, const Sample& sample);
  void note_compiling(std::size_t instructions) {
    count_known_steps(instructions * tuning::compiled_instruction_cost);
  }
  /// Compiled code has done this work, and has added these bytes to the program's arrays.
  void note_compiled(std::uint64_t work, std::uint64_t array_bytes);
  /// A summary did this work on known values, which no run does.
  void note_trial_work(std::uint64_t work) { work_left_ -= work; }
  /// The work on known values so far, with what summaries left out.
  [[nodiscard]] std::uint64_t full_work() const { return recorder_.known_work + work_left_; }
  /// The program may take GPU memory here.
  void note_take() {
    last_take_ = recorder_.steps;
    threads_before_take_ = launched_threads_;
  }
  /// The program has forked, on a condition with this cause.
  void note_fork(CauseId cause);
  /// The pass has lost its way. It soon starts again, if another could do better.
  void note_gap(CauseId cause, bool could_know_more);
  /// The executor itself has lost the target of a call. A summary may be behind that, whatever
  /// cause the pointer has by now.
  void note_lost_call() { has_lost_call_ = true; }
  /// The executor could run a launch of this many threads.
  void note_launch(std::uint64_t threads) { launched_threads_ += threads; }
  /// Running kernels may settle the values that have this cause.
  void note_kernel_result(CauseId cause) { kernel_results_.insert(cause); }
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
  /// Has the next pass run more of the known code, where that could settle `causes` and fuel, which
  /// `was_fuelled` by this pass or not, is unlikely to. Returns whether it will.
  bool widen_plan(const std::set<CauseId>& causes, bool was_fuelled);
  /// The last resort, where a loop behind `causes` is short enough only if it is compiled. Returns
  /// whether the next pass is the first generous one.
  bool turn_generous(const std::set<CauseId>& causes);

 private:
  enum class Restart : std::uint8_t { None, Same, Concrete, Eager, Lazy };
  struct History {
    std::uint64_t first_step = UINT64_MAX;  ///< Of its first run that was summarised.
    std::uint64_t work_left = 0;
    std::uint64_t trips_left = 0;
    Sample longest{};
    std::uint64_t spent = 0;
    std::uint64_t iteration_cost = 0;
    std::uint64_t saved = 0;
    std::uint64_t last_saved = 0;
    unsigned summaries = 0;
    bool open_ended = false;
    bool is_concrete = false;
    bool is_code = false;  ///< A loop or a recursion that was summarised.
  };

  [[nodiscard]] bool may_skip() const { return fuelled_loops_ > 0 || budgets_.is_rationed; }
  [[nodiscard]] bool is_eager() const { return plan_.eager == Plan::Eager::On; }
  [[nodiscard]] bool may_turn_eager() const {
    return plan_.eager == Plan::Eager::Untried && !budgets_.is_rationed;
  }
  [[nodiscard]] bool is_worth_compiling(const History& history) const;
  [[nodiscard]] bool is_eager_work(const History& history, std::uint64_t work) const;
  [[nodiscard]] bool is_worth_running(const History& history) const;
  void count_known_steps(std::uint64_t steps) {
    recorder_.steps += steps;
    recorder_.known_steps += steps;
  }
  void turn_eager();
  void end_eager_pass();
  void retreat();
  void restart(Restart next);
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
  std::uint64_t restart_step_ = UINT64_MAX;  ///< For concrete mode.
  Restart restart_ = Restart::None;
  std::uint64_t last_lost_step_ = UINT64_MAX;
  Restart after_gap_ = Restart::None;
  bool has_lost_call_ = false;
  llvm::DenseMap<Key, std::uint64_t> earlier_fuel_ = plan_.fuel;
  std::uint64_t fuelled_steps_ = 0;
  /// The loops that are running, with their first steps, and how many of them are never eager.
  std::vector<std::pair<Key, std::uint64_t>> nests_;
  unsigned lazy_nests_ = 0;
  Key overlong_ = nullptr;  ///< The loop that used up eager mode's budget, if one did.
  std::uint64_t lost_forks_ = 0;
  std::uint64_t work_left_ = 0;
  std::uint64_t array_bytes_ = 0;
  std::uint64_t last_take_ = 0;
  std::uint64_t launched_threads_ = 0;
  std::uint64_t threads_before_take_ = 0;
  llvm::DenseSet<CauseId> kernel_results_;
  unsigned fuelled_loops_ = 0;  ///< That are running.
  std::uint64_t summary_count_ = 0;
  llvm::DenseMap<Key, History> history_;
  llvm::DenseMap<CauseId, Key> summaries_;
  llvm::DenseMap<Key, unsigned> inner_summaries_;
  llvm::DenseMap<Key, std::uint64_t> burdens_;
  std::uint64_t burden_steps_ = 0;  ///< Their sum.
  std::map<CauseId, std::uint64_t> last_reads_;
  std::map<CauseId, std::vector<CauseId>> sources_;
};

}  // namespace vramfit
