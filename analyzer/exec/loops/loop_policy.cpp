#include "analyzer/exec/loops/loop_policy.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Process.h>

#include <algorithm>

#include "analyzer/exec/tuning.h"
#include "analyzer/support/assert.h"

namespace vramfit {

LoopPolicy::LoopPolicy(const Budgets& budgets, Plan& plan, Recorder& recorder)
    : budgets_(budgets), plan_(plan), recorder_(recorder) {
  if (!plan.is_concrete && !is_eager() && !budgets.is_rationed &&
      budgets.steps > 2 * tuning::steps_before_concrete)
    restart_step_ = tuning::steps_before_concrete;
  set_cost_of_known_work();
}

void LoopPolicy::measure_budgets() {
  const std::uint64_t steps = recorder_.steps;
  std::string limit;
  if (fuelled_loops_ == 0 && steps >= restart_step_) return restart(Restart::Concrete);
  if (steps >= last_lost_step_) return restart(after_gap_);
  if (steps >= last_step_) {
    limit = fmt::format("{} steps", budgets_.steps);
  } else if (steps >= tuning::steps_between_memory_checks &&
             llvm::sys::Process::GetMallocUsage() >
                 plan_.earlier_bytes + budgets_.memory_bytes + array_bytes_) {
    limit = fmt::format("{} MiB of memory", budgets_.memory_bytes >> 20U);
  } else {
    next_check_ =
        std::min({steps + tuning::steps_between_memory_checks, last_step_, last_lost_step_});
    return;
  }
  spent_budget_ = recorder_.cause(Cause::Kind::Budget,
                                  "the rest of the run, past the analysis's limit of " + limit);
}

void LoopPolicy::restart(Restart next) {
  if (spent_budget_) return;
  restart_ = next;
  spent_budget_ = recorder_.cause(Cause::Kind::Budget, "the rest of a pass that was cut short");
}

void LoopPolicy::prepare_restart(bool knows_more) {
  if (restart_ == Restart::Lazy && !knows_more) retreat();
  if (restart_ == Restart::Concrete) plan_.is_concrete = true;
  if (restart_ != Restart::Same && may_turn_eager()) turn_eager();
}

void LoopPolicy::end_eager_pass() {
  if (spent_budget_) return;
  for (const auto& [loop, first_step] : nests_) {
    if (recorder_.steps - first_step > recorder_.steps / tuning::overlong_loop_divisor)
      overlong_ = loop;
  }
  restart(Restart::Lazy);
}

// One long loop is no reason to lose what all the others compute.
void LoopPolicy::retreat() {
  if (overlong_ == nullptr || ++plan_.eager_failures > tuning::max_eager_failures) {
    plan_.eager = Plan::Eager::Spent;
    plan_.fuel.insert_range(plan_.spare_fuel);
    return;
  }
  plan_.never_eager.insert(overlong_);
  if (const auto fuel = plan_.spare_fuel.find(overlong_); fuel != plan_.spare_fuel.end())
    plan_.fuel.insert(*fuel);
}

bool LoopPolicy::is_eager_work(const History& history, std::uint64_t work) const {
  const bool is_late = history.first_step != UINT64_MAX && history.first_step > last_take_;
  return !is_late &&
         work / budgets_.known_per_step <= budgets_.steps / tuning::eager_budget_divisor;
}

// A short sample may be mostly setup, as when a generator first fills its state.
bool LoopPolicy::is_worth_compiling(const History& history) const {
  const std::uint64_t work =
      llvm::SaturatingMultiply(history.trips_left, history.longest.work_of_each);
  return history.longest.suits_compiler && is_eager_work(history, work / tuning::generous_speedup);
}

bool LoopPolicy::is_worth_running(const History& history) const {
  return is_eager_work(history, history.work_left) ||
         (plan_.is_generous && is_worth_compiling(history));
}

void LoopPolicy::turn_eager() {
  plan_.eager = Plan::Eager::On;
  for (const auto& [key, history] : history_) {
    if (!is_worth_running(history)) plan_.never_eager.insert(key);
  }
  // Fuel would also run a loop on unknown values, and one that allocates.
  plan_.spare_fuel = std::exchange(plan_.fuel, earlier_fuel_);
  for (const auto& entry : plan_.spare_fuel) {
    if (plan_.never_eager.contains(entry.first) || !history_.lookup(entry.first).is_code)
      plan_.fuel.insert(entry);
  }
}

bool LoopPolicy::lets_run_eagerly(Mark start) {
  if (!is_eager() || lazy_nests_ > 0) return false;
  const std::uint64_t known = recorder_.known_steps - start.known_steps;
  if (recorder_.steps - start.steps - known > known * tuning::slow_steps_per_known_step)
    return false;
  const std::uint64_t budget = budgets_.steps / tuning::eager_budget_divisor;
  if (recorder_.steps < budget) return true;
  // The loops inside a fuelled one may have used up its fuel on data that no size needs.
  if (fuelled_loops_ > 0) restart(Restart::Lazy);
  if (recorder_.steps - fuelled_steps_ >= budget) end_eager_pass();
  return false;
}

void LoopPolicy::note_fork(CauseId cause) {
  if (plan_.eager == Plan::Eager::Untried && restart_step_ != UINT64_MAX &&
      recorder_.kind_of(cause) == Cause::Kind::Loop &&
      ++lost_forks_ == tuning::lost_forks_before_eager)
    restart(Restart::Eager);
}

void LoopPolicy::note_gap(CauseId cause, bool could_know_more) {
  const bool is_from_summary = may_turn_eager() && recorder_.kind_of(cause) == Cause::Kind::Loop;
  if (!is_from_summary && !could_know_more) return;
  if (after_gap_ != Restart::Eager) after_gap_ = is_from_summary ? Restart::Eager : Restart::Same;
  last_lost_step_ = std::min(last_lost_step_, recorder_.steps + tuning::steps_after_gap);
  next_check_ = std::min(next_check_, last_lost_step_);
}

void LoopPolicy::note_work_left(Key loop, std::uint64_t first_step, Integer trips,
                                const Sample& sample) {
  constexpr Integer most = Integer{1} << 48;
  const std::uint64_t work = std::min(trips * sample.work_of_each, most);
  History& history = history_[loop];
  history.first_step = std::min(history.first_step, first_step);
  history.work_left = llvm::SaturatingAdd(history.work_left, work);
  history.trips_left =
      llvm::SaturatingAdd<std::uint64_t>(history.trips_left, std::min(trips, most));
  if (sample.iterations > history.longest.iterations) history.longest = sample;
  work_left_ += work;
}

void LoopPolicy::note_compiled(std::uint64_t work, std::uint64_t array_bytes) {
  count_known_steps(1 + work / compiled_per_step());
  recorder_.known_work += work;
  recorder_.compiled_work += work;
  array_bytes_ += array_bytes;
}

bool LoopPolicy::widen_plan(const std::set<CauseId>& causes, bool was_fuelled) {
  if (budgets_.is_rationed) return false;
  const bool needs_kernels =
      !plan_.runs_kernels && threads_before_take_ > 0 &&
      threads_before_take_ <= kernel_work() / tuning::least_work_of_gpu_thread &&
      std::ranges::any_of(causes, [&](CauseId cause) { return kernel_results_.contains(cause); });
  plan_.runs_kernels |= needs_kernels;
  const auto needs_code = [&](CauseId cause) {
    const History history = history_.lookup(summaries_.lookup(cause));
    return cause == spent_budget_ || (history.is_code && is_worth_running(history));
  };
  const bool trusts_fuel =
      was_fuelled && earlier_fuel_.empty() && recorder_.steps < tuning::steps_before_eager;
  // A kernel's inputs come from loops that no cause names.
  const bool needs_loops =
      needs_kernels ||
      (!trusts_fuel && (has_lost_call_ || std::ranges::any_of(causes, needs_code)));
  if (!needs_loops || summary_count_ == 0 || !may_turn_eager()) return needs_kernels;
  turn_eager();
  return true;
}

bool LoopPolicy::turn_generous(const std::set<CauseId>& causes) {
  if (plan_.is_generous || !budgets_.may_be_generous || budgets_.is_rationed) return false;
  llvm::SetVector<CauseId> behind(causes.begin(), causes.end());
  for (std::size_t i = 0; i < behind.size(); ++i) behind.insert_range(sources_[behind[i]]);
  const auto needs_more = [&](CauseId cause) {
    const Key key = summaries_.lookup(cause);
    const History history = history_.lookup(key);
    // One whose end cannot be told has used up its fuel at full speed.
    return is_worth_compiling(history) &&
           (!is_worth_running(history) || (history.open_ended && history.longest.was_compiled));
  };
  if (llvm::none_of(behind, needs_more)) return false;
  plan_.is_generous = true;
  add_fuel(causes);
  if (may_turn_eager()) turn_eager();
  return true;
}

bool LoopPolicy::run_within(std::uint64_t steps, llvm::function_ref<void()> work) {
  const std::uint64_t outer =
      std::exchange(last_step_, std::min(last_step_, recorder_.steps + steps));
  next_check_ = std::min(next_check_, last_step_);
  work();
  last_step_ = outer;
  if (!spent_budget_) return true;
  // The next check finds whether an outer limit is passed too.
  spent_budget_.reset();
  next_check_ = 0;
  return false;
}

void LoopPolicy::enter_concrete_mode() {
  plan_.is_concrete = true;
  restart_step_ = UINT64_MAX;
  set_cost_of_known_work();
}

void LoopPolicy::set_cost_of_known_work() {
  const bool is_cheap = plan_.is_concrete || is_eager() || fuelled_loops_ > 0;
  recorder_.work_per_step = is_cheap ? budgets_.known_per_step : 0;
}

bool LoopPolicy::lets_build(std::uint64_t step) const {
  return (plan_.is_concrete || is_eager()) &&
         step < budgets_.steps / tuning::building_budget_divisor;
}

std::uint64_t LoopPolicy::fuel_left(Key key) const {
  if (plan_.fuel.empty()) return 0;
  const std::uint64_t fuel = plan_.fuel.lookup(key);
  return fuel - std::min(fuel, history_.lookup(key).spent);
}

LoopPolicy::Allowance LoopPolicy::for_loop(Key loop, bool allocates,
                                           std::uint64_t first_step) const {
  using namespace tuning;
  if (!can_afford(first_step)) return {};
  if (const std::uint64_t left = fuel_left(loop)) return {left, 1, uncertain_with_fuel};
  const History history = history_.lookup(loop);
  const bool is_first = history.summaries == 0;
  const auto decayed = [&](std::uint64_t steps) {
    return std::max(steps >> std::min(2 * history.summaries, 16U), least_loop_steps);
  };
  if (allocates) {
    return {decayed(allocating_loop_steps), is_first ? least_allocating_iterations : 1,
            uncertain_with_allocations};
  }
  if (history.spent > budgets_.steps / loop_budget_divisor) return {0, 2, uncertain_in_later_runs};
  if (!is_first && history.iteration_cost > least_loop_steps) return {};
  const std::uint64_t steps =
      is_first && lets_build(first_step) ? concrete_loop_steps : decayed(first_loop_steps);
  return {steps * (fuelled_loops_ > 0 && !has_fuel(loop) ? inner_loop_factor : 1), 1,
          is_first ? uncertain_in_first_run : uncertain_in_later_runs};
}

std::uint64_t LoopPolicy::for_recursion(Key function) const {
  if (is_short_of_steps()) return 0;
  return std::max(fuel_left(function),
                  was_summarised(function) ? tuning::first_loop_steps : tuning::recursion_steps);
}

void LoopPolicy::enter_loop(Key loop) {
  if (!has_fuel(loop)) return;
  ++fuelled_loops_;
  set_cost_of_known_work();
}

void LoopPolicy::leave_loop(Key loop, std::uint64_t steps) {
  if (!has_fuel(loop)) return;
  VRAMFIT_ASSERT(fuelled_loops_ > 0);
  if (--fuelled_loops_ == 0) {
    restart_step_ = llvm::SaturatingAdd(restart_step_, steps);
    fuelled_steps_ += steps;
  }
  set_cost_of_known_work();
}

void LoopPolicy::note_run(Key key, std::uint64_t steps, std::uint64_t iterations) {
  if (iterations == 0) return;
  History& history = history_[key];
  history.spent += steps;
  history.iteration_cost = steps / iterations;
}

void LoopPolicy::note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved,
                              bool is_concrete) {
  History& history = history_[key];
  ++history.summaries;
  ++summary_count_;
  history.last_saved = steps_saved.value_or(0);
  history.saved = llvm::SaturatingAdd(history.saved, steps_saved.value_or(0));
  history.open_ended = history.open_ended || !steps_saved;
  history.is_concrete = is_concrete;
  history.is_code = true;
  summaries_[cause] = key;
}

void LoopPolicy::note_partial_read(Key place, CauseId cause) {
  note_summary(place, cause, 0);
  history_[place].is_code = false;
}

void LoopPolicy::note_inner_summary(Key loop, Key function) {
  if (!may_skip()) return;
  ++inner_summaries_[loop];
  ++inner_summaries_[function];
}

void LoopPolicy::note_skip(Key key, CauseId cause) {
  History& history = history_[key];
  history.saved = llvm::SaturatingAdd(history.saved, history.last_saved);
  summaries_[cause] = key;
}

void LoopPolicy::note_sources(CauseId cause, std::uint64_t first_step, CauseId first_cause) {
  const auto [entry, is_new] = sources_.try_emplace(cause);
  if (!is_new) return;
  for (const auto& [source, step] : last_reads_) {
    if (source < first_cause && source != cause && step >= first_step)
      entry->second.push_back(source);
  }
}

// Running a loop in full is slow, and of little use, until those that made its data have been run.
bool LoopPolicy::add_fuel_at_source(CauseId cause, std::map<CauseId, bool>& visited) {
  const auto [entry, is_new] = visited.try_emplace(cause, false);
  if (!is_new) return entry->second;
  bool added = false;
  for (const CauseId source : sources_[cause]) added = add_fuel_at_source(source, visited) || added;
  const Key key = summaries_.lookup(cause);
  const History history = history_.lookup(key);
  if (!added && key != nullptr &&
      (can_afford(history.saved) || (plan_.is_generous && is_worth_compiling(history)))) {
    // The less is known of where the loop ends, the less of the budget is risked on it.
    const std::uint64_t eighths = !history.open_ended ? 4 : history.is_concrete ? 3 : 1;
    added = plan_.fuel.try_emplace(key, budgets_.steps / 8 * eighths).second;
  }
  return entry->second = added;
}

bool LoopPolicy::add_fuel(const std::set<CauseId>& causes) {
  bool added = false;
  std::map<CauseId, bool> visited;
  for (const CauseId cause : causes) added = add_fuel_at_source(cause, visited) || added;
  return added;
}

}  // namespace vramfit
