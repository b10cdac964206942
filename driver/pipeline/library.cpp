#include "driver/pipeline/library.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/library/fault_search.h"
#include "analyzer/support/lists.h"

namespace vramfit::pipeline {
namespace {

constexpr std::size_t most_named_functions = 3;
/// A large program has thousands that its run does not reach, and they are not what was asked for.
constexpr std::size_t most_unreached_functions = 400;
constexpr std::size_t sampled_functions = 50;

FaultSearch search(const Program& program, const Job& job, ExecutionRequest request,
                   const SearchScope& scope, Monitor& monitor) {
  monitor.enter(Phase::Execute);
  FaultSearch found = search_for_faults(program, std::move(request), scope);
  if (job.run.stats && !found.trials.empty())
    monitor.add(
        {"the search for faults", job.scenario, job.target.device.name, to_string(found.stats)});
  monitor.enter(Phase::Rules);
  return found;
}

void note_cut_short(const std::vector<std::string>& functions, Result& result) {
  if (functions.empty()) return;
  const std::span shown = at_most(most_named_functions, functions);
  result.findings.push_back(
      {.rule = std::string(incomplete_analysis.name),
       .message = fmt::format("the search for faults did not get to the end of `{}`{}",
                              fmt::join(shown, "`, `"),
                              shown.size() < functions.size()
                                  ? fmt::format(" and {} more", functions.size() - shown.size())
                                  : ""),
       .help = "give --effort 10 to follow ten times as much",
       .topic = "budget"});
}

/// Moves the notes that nobody can act on to `unknowns`. That a caller may ask for too much is
/// no finding either: the summary has the largest fit.
void quieten(Result& result) {
  const ByteBounds& peak = result.estimate.device.bytes;
  std::erase_if(result.findings, [&](const Finding& each) {
    const Rule& rule = rule_named(each.rule);
    if (&rule != &incomplete_analysis) {
      return each.severity == Severity::Warning && peak.max != peak.min &&
             (rule.limit != Rule::Limit::None || rule.needs_only_amounts);
    }
    result.unknowns.push_back({each.where, each.message});
    return each.topic.empty();
  });
}

Result* owner_of(const Finding& finding, const Trial& trial, std::vector<Result>& results) {
  auto owner = std::ranges::find(results, trial.entry, &Result::name);
  if (owner == results.end()) {
    owner = std::ranges::find_if(results, [&](const Result& each) {
      return std::ranges::count(each.footprint.sites, finding.where, &Site::where) != 0;
    });
  }
  return owner != results.end() ? &*owner : nullptr;
}

}  // namespace

bool SeenFaults::is_new(const Finding& finding) {
  const Rule& rule = rule_named(finding.rule);
  if (rule.scope == Rule::Scope::Program || finding.rule == incomplete_analysis.name) return true;
  // A line of arithmetic is one cause, whichever buffers it sizes.
  const bool is_arithmetic = rule.trials == Rule::Trials::SingleCalls;
  const std::string name = is_arithmetic || finding.names.empty() ? "" : finding.names.front();
  return seen_.emplace(finding.rule, finding.where.file, finding.where.line, name).second;
}

void SeenFaults::drop_repeats(Findings& findings) {
  std::erase_if(findings, [this](const Finding& each) { return !is_new(each); });
}

void add_unreached_faults(const Program& program, const Job& job, const Route& route,
                          Executor& executor, Result& result, Monitor& monitor) {
  const bool has_lost_way =
      std::ranges::any_of(result.estimate.uncertainties, [](const Uncertainty& each) {
        return each.kind == Uncertainty::Kind::Gap || each.kind == Uncertainty::Kind::NoSuccess ||
               each.kind == Uncertainty::Kind::EarlyExit;
      });
  // A call that a whole analysis passes by belongs to other arguments, and is judged with those.
  const auto is_unreached = [&](const LibraryFunction& function) {
    return function.takes_gpu_memory && !function.is_main() &&
           (has_lost_way || !function.is_called) && !executor.has_followed(*function.source);
  };
  const std::size_t count = std::ranges::count_if(executor.functions(), is_unreached);
  if (count == 0) return;
  // An object's life can only be judged by all the functions that could end it.
  const bool tries_all = count <= most_unreached_functions;
  std::size_t tried = 0;
  const auto is_tried = [&](const LibraryFunction& function) {
    return is_unreached(function) && (tries_all || ++tried <= sampled_functions);
  };
  FaultSearch found = search(program, job, route.request, {is_tried, tries_all}, monitor);
  if (!tries_all) {
    result.findings.push_back(
        {.rule = std::string(incomplete_analysis.name),
         .message =
             fmt::format("the search for faults tried only some of the {} functions that may "
                         "allocate and that this run does not reach",
                         count),
         .help = "check a file by itself to try all of its functions",
         .topic = "budget"});
  }
  SeenFaults seen;
  for (const Finding& finding : result.findings) std::ignore = seen.is_new(finding);
  for (Trial& trial : found.trials) {
    // With its arguments given, a program has no open inputs.
    if (job.run.arguments) trial.footprint.latent_wraps.clear();
    Findings faults = check_trial(trial.footprint, job.target);
    seen.drop_repeats(faults);
    std::ranges::move(faults, std::back_inserter(result.findings));
  }
  sort_by_severity(result.findings);
}

void add_library_faults(const Program& program, const Job& job, std::vector<Result>& results,
                        const std::function<Result(const Route&)>& analyse, Monitor& monitor) {
  const bool is_whole = job.run.entry.empty();
  ExecutionRequest request = plain_route(job, "").request;
  request.choices.fixed = job.run.inputs;
  const llvm::Function* entry =
      is_whole ? nullptr : &Executor(program, request.find_model).entry(job.run.entry);
  const SearchScope scope{
      [&](const LibraryFunction& each) { return is_whole || each.source == entry; }, is_whole};
  const FaultSearch found = search(program, job, std::move(request), scope, monitor);
  SeenFaults seen;
  const auto prepare = [&](Result& result) {
    // The trials judge the same code with more care for what a caller would do.
    std::erase_if(result.findings, [&](const Finding& each) {
      return !found.trials.empty() && each.severity == Severity::Warning &&
             rule_named(each.rule).trials != Rule::Trials::None;
    });
    seen.drop_repeats(result.findings);
    if (is_whole) quieten(result);
  };
  std::ranges::for_each(results, prepare);
  for (const Trial& trial : found.trials) {
    for (Finding& fault : check_trial(trial.footprint, job.target)) {
      if (!seen.is_new(fault)) continue;
      Result* owner = is_whole ? owner_of(fault, trial, results) : &results.front();
      if (owner == nullptr)
        prepare(*(owner = &results.emplace_back(analyse(plain_route(job, trial.entry)))));
      owner->findings.push_back(std::move(fault));
    }
  }
  if (!results.empty()) note_cut_short(found.cut_short, results.front());
  std::vector<Findings*> lists;
  for (Result& result : results) {
    sort_by_severity(result.findings);
    lists.push_back(&result.findings);
  }
  fold_topics(lists);
}

}  // namespace vramfit::pipeline
