#include "analyzer/scaling/setbacks.h"

#include <algorithm>
#include <ranges>

#include "analyzer/estimate/verdict.h"

namespace vramfit {
namespace {

constexpr int most_refusal_rounds = 6;
/// Each takes an execution.
constexpr std::ptrdiff_t most_unanswered_calls = 8;
constexpr std::uint64_t least_guard_steps = 2'000'000;

/// Whether the program drops its pointers to what `call` gives it.
bool leaks_at(CallKey call, const Footprint& refused, const Footprint& granted) {
  const SiteId site = std::ranges::find(refused.refusals, call, &Refusal::call)->site;
  return std::ranges::any_of(granted.allocations, [&](const Allocation& request) {
    return request.ownership.lost_at &&
           granted.sites[request.site].where == refused.sites[site].where;
  });
}

/// Whether ending so leaves out work that the program does where the request is granted.
bool gives_up(const Reaction& reaction, const Execution& refused, const Execution& granted) {
  // It tests the failure, or goes on until it is refused.
  if (!granted.succeeds) return false;
  const auto request = granted.visits.find(reaction.call);
  // The rest of a loop that fills the card is no work, but the rest of one that leaks is.
  const auto moment = leaks_at(reaction.call, refused.footprint, granted.footprint)
                          ? &GpuVisit::last
                          : &GpuVisit::first;
  return std::ranges::any_of(granted.visits, [&](const auto& entry) {
    const auto& [call, visit] = entry;
    const bool comes_later =
        request != granted.visits.end() && visit.*moment > request->second.last;
    return !visit.is_on_host &&
           (!refused.visits.contains(call) || (reaction.ends_idle && comes_later));
  });
}

/// Marks the unanswered refusals as fatal, if the program gives up after one of them.
void judge_endings(Execution& trial, const Execution& granted, const ExecutionRequest& request,
                   const Runner& run) {
  const auto is_last_word = [&](const Reaction& reaction) {
    if (!reaction.ends_unanswered) return false;
    if (trial.reactions.size() == 1) return gives_up(reaction, trial, granted);
    ExecutionRequest other = request;
    other.refusals.levels[reaction.call] = RefusalPlan::Level::Never;
    const std::optional<Execution> baseline = run(std::move(other));
    return !baseline || gives_up(reaction, trial, *baseline);
  };
  if (std::ranges::count_if(trial.reactions, &Reaction::ends_unanswered) <= most_unanswered_calls &&
      std::ranges::none_of(std::views::reverse(trial.reactions), is_last_word))
    return;
  for (Reaction& reaction : trial.reactions) reaction.is_fatal = reaction.ends_unanswered;
}

/// Grants what the program cannot do without. Returns false where that leaves nothing to refuse.
bool grant_vital_requests(const std::vector<Reaction>& reactions, Verdict if_granted,
                          RefusalPlan& plan) {
  bool refuses = false;
  for (const Reaction& reaction : reactions) {
    if (reaction.is_fatal) {
      plan.levels[reaction.call] =
          reaction.was_in_doubt ? RefusalPlan::Level::WhereSure : RefusalPlan::Level::Never;
    }
    const bool may_be_sure = reaction.was_sure || if_granted == Verdict::Exceeds;
    refuses = refuses || !reaction.is_fatal || (reaction.was_in_doubt && may_be_sure);
  }
  return refuses;
}

}  // namespace

SizedRun follow_refusals(Execution granted, ExecutionRequest request, RefusalPlan plan,
                         const Runner& run) {
  Estimate asked = estimate(granted.footprint, request.target);
  // Which of several ranks is refused depends on their timing.
  if (plan.is_empty() || request.target.ranks || !may_be_refused(asked, request.target))
    return {std::move(granted), std::move(asked)};
  request.refusals = std::move(plan);
  request.refusals.usual = &granted.visits;
  for (int round = 0; round < most_refusal_rounds; ++round) {
    std::optional<Execution> trial = run(request);
    if (!trial || trial->reactions.empty()) break;
    const auto survives = [&] {
      return std::ranges::none_of(trial->reactions, &Reaction::is_fatal);
    };
    if (survives()) judge_endings(*trial, granted, request, run);
    if (survives()) {
      Estimate held = estimate(trial->footprint, request.target);
      return {*std::move(trial), std::move(held)};
    }
    if (!grant_vital_requests(trial->reactions, asked.verdict, request.refusals)) break;
  }
  return {std::move(granted), std::move(asked)};
}

void find_early_exit(SizedRun& sized, ExecutionRequest request, const Runner& run) {
  Execution& execution = sized.execution;
  Footprint& footprint = execution.footprint;
  // Most programs read the card's size with its other properties, and never look at it.
  const bool may_guard =
      execution.reads_free_memory || (execution.reads_total_memory && !footprint.inputs.empty());
  if (!may_guard || sized.estimate.verdict != Verdict::Fits) return;
  request.inquiry = Inquiry::MemoryGuards;
  request.budgets.steps =
      std::min(request.budgets.steps, std::max(least_guard_steps, 4 * execution.steps));
  request.records_uses = false;
  const Target target = request.target;
  const std::optional<Execution> inquiry = run(std::move(request));
  if (!inquiry || !inquiry->footprint.early_exit) return;
  footprint.early_exit = inquiry->footprint.early_exit;
  footprint.sites.push_back(inquiry->footprint.sites.at(footprint.early_exit->test));
  footprint.early_exit->test = static_cast<SiteId>(footprint.sites.size() - 1);
  sized.estimate = estimate(footprint, target);
}

}  // namespace vramfit
