#include "analyzer/library/fault_search.h"

#include <algorithm>
#include <set>

#include "analyzer/footprint/activity.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/library/trials.h"

namespace vramfit {
namespace {

/// The functions without a body that are seen not to keep what they are given: somewhere their
/// caller goes on to release it.
std::set<CallKey> borrowers_in(const std::deque<TrialRun>& runs) {
  std::set<CallKey> borrowers;
  for (const TrialRun& run : runs) {
    const Footprint& footprint = run.execution.footprint;
    for_each_of<Release>(footprint.events, [&](const Release& release) {
      const std::vector<CallKey>& loans = footprint.allocations[release.id].ownership.lent_to;
      borrowers.insert(loans.begin(), loans.end());
    });
  }
  return borrowers;
}

bool passes_class_with_destructor(const Trials& trials, const HeldAt& place) {
  return std::ranges::any_of(trials.functions(), [&](const LibraryFunction& each) {
    return each.signature.role == Signature::Role::Destructor && !each.subjects.empty() &&
           place.members.find("/" + each.subjects.front().type + "::") != std::string::npos;
  });
}

/// Whether it is up to the trial's last function to release the allocation.
bool is_duty_of_last(Trials& trials, const TrialRun& run, AllocationId id) {
  const auto place = std::ranges::find(run.notes().kept, id, &HeldAt::allocation);
  if (place == run.notes().kept.end() || place->members.empty()) return false;
  const LibraryFunction& last = *run.functions.back();
  const bool has_other_releaser =
      std::ranges::any_of(trials.releasers_of(place->members),
                          [&](const LibraryFunction* each) { return each != &last; });
  if (last.signature.role != Signature::Role::Destructor)
    return !has_other_releaser && !place->has_owner &&
           !passes_class_with_destructor(trials, *place);
  if (!trials.alone(last).notes().releases)
    return !has_other_releaser && place->member != nullptr && place->member->is_closed;
  return !has_other_releaser ||
         run.functions[place->call]->signature.role == Signature::Role::Constructor;
}

void keep_true_losses(Trials& trials, TrialRun& run, const std::set<CallKey>& borrowers) {
  std::vector<Allocation>& allocations = run.execution.footprint.allocations;
  for (AllocationId id = 0; id < allocations.size(); ++id) {
    std::erase_if(allocations[id].ownership.losses, [&](const Loss& loss) {
      return !std::ranges::all_of(loss.lent_to,
                                  [&](CallKey each) { return borrowers.contains(each); }) ||
             (loss.kind == Loss::Kind::Overwritten && !run.reports_overwrites) ||
             (loss.kind == Loss::Kind::Missed && !is_duty_of_last(trials, run, id));
    });
  }
}

/// Any method may use a member, unless its only uses are the lines that allocate and release it.
void find_unused_members(TrialRun& run) {
  Footprint& footprint = run.execution.footprint;
  Activity activity;
  activity.uses.resize(footprint.allocations.size(), {.first = {}, .last = {}, .is_open = true});
  for (const HeldAt& place : run.notes().kept) {
    if (place.member == nullptr || !place.member->is_closed || place.subject != run.subject ||
        std::ranges::count(run.notes().kept, place.member, &HeldAt::member) != 1)
      continue;
    const Allocation& request = footprint.allocations[place.allocation];
    std::vector<Frame> own = footprint.sites[request.site].path;
    for_each_of<Release>(footprint.events, [&](const Release& release) {
      if (release.id == place.allocation)
        std::ranges::copy(footprint.sites[release.site].path, std::back_inserter(own));
    });
    // A helper that allocates may fill the buffer too, but that is of no use if nothing reads it.
    activity.uses[place.allocation].is_open =
        request.space != Space::Device || request.untracked || !request.ownership.lent_to.empty() ||
        place.member->uses.empty() ||
        !std::ranges::all_of(place.member->uses, [&](const Location& use) {
          return std::ranges::count(own, use, &Frame::where) != 0;
        });
  }
  footprint.activity = std::make_shared<const Activity>(std::move(activity));
}

/// Runs each function of the scope alone, and returns those that may take memory.
std::vector<const LibraryFunction*> run_functions(Trials& trials, const SearchScope& scope) {
  std::vector<const LibraryFunction*> producers;
  // The file's own come first, and one that is private is tried only where its callers did not
  // reach it, since they may know more of its parameters.
  for (const bool is_public : {true, false}) {
    for (const bool is_in_main_file : {true, false}) {
      for (const LibraryFunction& function : trials.functions()) {
        const Signature& signature = function.signature;
        if (signature.is_public != is_public || signature.is_in_main_file != is_in_main_file ||
            !(is_in_main_file ? function.uses_gpu : function.takes_gpu_memory) ||
            !scope.includes(function) ||
            (!is_public && trials.executor().has_followed(*function.source)))
          continue;
        // Under a commit, there is no time to call again what has used up its budget once.
        const bool is_too_long = trials.alone(function).is_cut_short && scope.surveys;
        if (function.takes_gpu_memory && !is_too_long) producers.push_back(&function);
      }
    }
  }
  return producers;
}

}  // namespace

FaultSearch search_for_faults(const Program& program, ExecutionRequest request,
                              const SearchScope& scope) {
  request.notes_unseen_calls = scope.surveys != nullptr;
  Trials trials(program, std::move(request));
  const std::vector<const LibraryFunction*> producers = run_functions(trials, scope);
  const std::size_t own_runs = trials.runs().size();
  if (scope.has_lifecycles) run_lifecycles(trials, producers);
  const std::set<CallKey> borrowers = borrowers_in(trials.runs());
  FaultSearch search;
  // Judging one trial may add another at the end, which is only asked about.
  for (std::size_t i = 0; i < trials.runs().size(); ++i) {
    TrialRun& run = trials.runs()[i];
    if (i >= own_runs && run.functions.size() == 1) continue;
    const LibraryFunction& named =
        *run.functions[run.functions.size() > 2 ? run.functions.size() - 2 : 0];
    if (run.is_cut_short && std::ranges::count(search.cut_short, named.name) == 0)
      search.cut_short.push_back(named.name);
    keep_true_losses(trials, run, borrowers);
    if (run.functions.size() == 2 && named.signature.role == Signature::Role::Constructor)
      find_unused_members(run);
    search.trials.push_back({named.name, run.execution.footprint});
  }
  for (const LibraryFunction& function : trials.with_main()) {
    if (!scope.surveys || !scope.surveys(function)) continue;
    const TrialRun& run = trials.alone(function);
    search.surveys.push_back(
        {function, run.execution.footprint, run.notes().unseen, run.is_cut_short});
  }
  search.stats = trials.executor().stats();
  return search;
}

}  // namespace vramfit
