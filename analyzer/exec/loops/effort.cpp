#include "analyzer/exec/loops/effort.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace vramfit {
namespace {

constexpr std::uint64_t first_steps = 6'000;
/// About what a summary costs, so that a short run of a busy loop still stays exact.
constexpr std::uint64_t least_steps = 600;
constexpr std::uint64_t steps_with_memory = 200'000;
/// Enough for a walk over some thousands of objects.
constexpr std::uint64_t patient_steps = 100'000;
constexpr std::uint64_t recursion_steps = 100'000;

}  // namespace

std::uint64_t Effort::granted_left(Key key) const {
  if (granted_.empty()) return 0;
  const std::uint64_t granted = granted_.lookup(key);
  return granted - std::min(granted, history_.lookup(key).spent);
}

Effort::Allowance Effort::for_loop(Key loop, bool takes_memory, std::uint64_t steps_so_far) const {
  if (is_hurried(steps_so_far)) return {};
  if (const std::uint64_t left = granted_left(loop)) return {left, 1, 1000};
  const History history = history_.lookup(loop);
  const unsigned decay = std::min(2 * history.summaries, 16U);
  if (takes_memory)
    return {std::max(steps_with_memory >> decay, least_steps), history.summaries == 0 ? 8U : 1U,
            64};
  // Run after run of it adds up, although no size is known to need it.
  if (history.spent > budgets_.steps / 32) return {0, 2, 2};
  if (history.summaries == 0 && lets_build(steps_so_far)) return {patient_steps, 1, 8};
  if (history.summaries > 0 && history.turn_cost > least_steps) return {};
  return {std::max(first_steps >> decay, least_steps), 1, history.summaries == 0 ? 8U : 2U};
}

std::uint64_t Effort::for_recursion(Key function, std::uint64_t steps_so_far) const {
  if (is_hurried(steps_so_far)) return 0;
  return std::max(granted_left(function),
                  history_.lookup(function).summaries == 0 ? recursion_steps : first_steps);
}

void Effort::note_run(Key key, std::uint64_t steps, std::uint64_t turns) {
  if (turns == 0) return;
  History& history = history_[key];
  history.spent += steps;
  history.turn_cost = steps / turns;
}

void Effort::note_summary(Key key, CauseId cause, std::optional<std::uint64_t> steps_saved,
                          bool is_concrete) {
  History& history = history_[key];
  ++history.summaries;
  ++summary_count_;
  history.last_saved = steps_saved.value_or(0);
  history.saved = llvm::SaturatingAdd(history.saved, steps_saved.value_or(0));
  history.open_ended = history.open_ended || !steps_saved;
  history.is_concrete = is_concrete;
  summaries_[cause] = key;
}

void Effort::note_inner_summary(Key loop, Key function) {
  ++inner_summaries_[loop];
  ++inner_summaries_[function];
}

void Effort::note_skip(Key key, CauseId cause) {
  History& history = history_[key];
  history.saved = llvm::SaturatingAdd(history.saved, history.last_saved);
  summaries_[cause] = key;
}

bool Effort::grant_more(CauseId cause) {
  const Key key = summaries_.lookup(cause);
  const History history = history_.lookup(key);
  if (key == nullptr || is_hurried(history.saved)) return false;
  const std::uint64_t eighths = !history.open_ended ? 4 : history.is_concrete ? 3 : 1;
  return granted_.try_emplace(key, budgets_.steps / 8 * eighths).second;
}

}  // namespace vramfit
