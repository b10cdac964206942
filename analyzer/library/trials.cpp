#include "analyzer/library/trials.h"

#include <algorithm>

namespace vramfit {
namespace {

/// A call gets this fraction of a program's budget, and less once the trials have used all of it,
/// or a quarter where the function is a header's.
constexpr std::uint64_t trial_budget_divisor = 40;
constexpr std::uint64_t late_trial_budget_divisor = 240;

}  // namespace

Trials::Trials(const Program& program, ExecutionRequest request)
    : executor_(program, request.find_model),
      request_(std::move(request)),
      functions_(executor_.functions()) {
  const auto main = std::ranges::find_if(functions_, &LibraryFunction::is_main);
  has_main_ = main != functions_.end();
  if (has_main_) std::rotate(main, main + 1, functions_.end());
  request_.entry.clear();
  request_.focus.clear();
  request_.replaced.clear();
  request_.arguments.emplace();
  request_.budgets.is_rationed = true;
  request_.records_uses = request_.counts_host = false;
}

TrialRun& Trials::run(std::vector<const LibraryFunction*> functions, std::vector<TrialCall> calls) {
  ExecutionRequest request = request_;
  const bool is_own = functions.front()->signature.is_in_main_file;
  const bool is_late = steps_ >= request_.budgets.steps / (is_own ? 1 : 4);
  request.budgets.steps = request_.budgets.steps * calls.size() /
                          (is_late ? late_trial_budget_divisor : trial_budget_divisor);
  const std::uint64_t budget = request.budgets.steps;
  const Subject subject = calls.front().subject;
  request.trial = std::move(calls);
  TrialRun& done = runs_.emplace_back(
      TrialRun{std::move(functions), subject, executor_.run(std::move(request))});
  steps_ += done.execution.steps;
  done.is_cut_short = done.execution.steps >= budget;
  return done;
}

const TrialRun& Trials::alone(const LibraryFunction& function) {
  const auto [entry, is_new] = alone_.try_emplace(&function);
  if (is_new) entry->second = &run({&function}, {{function.source}});
  return *entry->second;
}

std::vector<const LibraryFunction*> Trials::releasers_of(const std::string& members) const {
  const auto is_there = [&](const HeldAt& place) { return place.members.ends_with(members); };
  std::vector<const LibraryFunction*> found;
  for (const auto& [function, run] : alone_) {
    if (std::ranges::any_of(run->notes().released, is_there) &&
        std::ranges::none_of(run->notes().kept, is_there))
      found.push_back(function);
  }
  return found;
}

const LibraryFunction* Trials::destructor_of(const std::string& type) const {
  const auto found = std::ranges::find_if(functions_, [&](const LibraryFunction& each) {
    return each.signature.role == Signature::Role::Destructor && !each.subjects.empty() &&
           each.subjects.front().type == type;
  });
  return found != functions_.end() ? &*found : nullptr;
}

}  // namespace vramfit
