#include "driver/pipeline/pipeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/changes/accept/baseline.h"
#include "driver/changes/accept/suppression.h"
#include "driver/changes/compare/compare.h"
#include "driver/pipeline/base_comparison.h"
#include "driver/pipeline/replay.h"
#include "driver/pipeline/selection_plan.h"
#include "driver/project/config/extensions.h"
#include "report/result/stored_results.h"

namespace vramfit::pipeline {
namespace {

/// One that is to be updated is read too: it may hold other programs, or be no baseline at all.
std::optional<changes::Baseline> baseline_of(const Request& request) {
  if (!request.baseline) return std::nullopt;
  const FilePath& file = *request.baseline;
  const bool is_new = request.updates_baseline && (!is_file(file) || is_empty(file));
  return is_new ? changes::Baseline(file) : changes::Baseline::read(file);
}

/// To the findings of `rule` alone, if it is given.
void apply_comments(Result& result, changes::Comments& comments, std::string_view rule = {}) {
  changes::suppress(result, SuppressedFinding::By::Comment, [&](std::size_t i) {
    const Finding& finding = result.findings[i];
    return (rule.empty() || finding.rule == rule) && comments.excuse(finding);
  });
}

bool passes(const Review& review, const Policy& policy,
            const project::Configuration& configuration) {
  const std::optional<Severity> fail_on =
      policy.fail_on.value_or(configuration.fail_on.value_or(Severity::Error));
  const bool strict = policy.strict || configuration.strict;
  const auto fails = [&](const Finding& each) { return fail_on && each.severity <= *fail_on; };
  return std::ranges::none_of(review.programs, [&](const ProgramReview& each) {
    return each.head && ((strict && each.head->verdict == Verdict::Unknown) ||
                         std::ranges::any_of(each.head->findings, fails));
  });
}

/// Suppresses the results' accepted findings, and moves the new ones to their causes.
Outcome review(Analysed head, const Request& request, const std::optional<BaseComparison>& base,
               std::optional<changes::Baseline> baseline) {
  Outcome outcome;
  std::vector<Result>& results = outcome.results = std::move(head.results);
  outcome.notes = std::move(head.notes);
  if (base) outcome.review = base->compare(results);
  outcome.review.programs.resize(results.size());
  changes::Comments comments;
  for (Result& result : results) apply_comments(result, comments);
  if (baseline && request.updates_baseline) {
    baseline->accept(results);
    outcome.baseline = baseline->text();
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    ProgramReview& program = outcome.review.programs[i];
    if (baseline) baseline->apply(results[i]);
    if (base) {
      if (head.origins[i]) base->place_findings(results[i], *head.origins[i], program);
      // Any other finding goes back to its own line once the change is merged.
      apply_comments(results[i], comments, peak_regression.name);
    }
    program.head = summary_of(results[i]);
  }
  return outcome;
}

/// A Python project that names nothing to analyse means its extensions.
Request with_extensions(Request request, Monitor& monitor) {
  project::Configuration& configuration = request.configuration;
  if (!request.sources.files.empty() || !configuration.scenarios.empty() ||
      request.selection.database || configuration.database || !project::is_python_project())
    return request;
  // A database from a folder above is that of the project around this one.
  const std::optional<FilePath> database = database_for(request);
  if (database && *real_path(*database).lexically_relative(real_path(".")).begin() != "..")
    return request;
  for (project::Starter::Entry& extension :
       project::find_extensions(monitor.watching(request.sources), is_modelled)) {
    project::NamedScenario& scenario = configuration.scenarios.emplace_back();
    request.selection.searches_project = false;
    scenario.name = std::move(extension.name);
    scenario.files = {extension.files.begin(), extension.files.end()};
    scenario.flags = project::flags_from(real_path("."), extension.flags);
  }
  return request;
}

}  // namespace

Outcome run(const Request& given) {
  Monitor monitor(given.progress);
  const Request request = with_extensions(given, monitor);
  // Both come first, so that a mistake in either does not cost an analysis.
  std::optional<changes::Baseline> baseline = baseline_of(request);
  std::optional<BaseComparison> base;
  if (request.base) base.emplace(request, monitor);

  Analysed head = analyse_selection(request, monitor);
  if (request.verifier) monitor.enter(Phase::Replay);
  const Replay replayed = request.verifier ? replay(*request.verifier, head.results) : Replay();
  monitor.enter(Phase::Review);
  Outcome outcome = review(std::move(head), request, base, std::move(baseline));
  outcome.passes = replayed.agrees && passes(outcome.review, request.policy, request.configuration);

  const std::vector<Result>& results = outcome.results;
  const auto has_failed = [](const Result& result) { return !result.failure.empty(); };
  if (!results.empty() && std::ranges::all_of(results, has_failed)) {
    outcome.error = fmt::format("no program could be analysed; `{}`: {}", results.front().name,
                                results.front().failure);
  } else if (!replayed.error.empty()) {
    outcome.error = "--verify: " + replayed.error;
  }
  if (Stats stats = monitor.finish(); request.run.stats || !stats.programs.empty())
    outcome.stats = std::move(stats);
  return outcome;
}

Outcome diff(const FilePath& base, const FilePath& head, const Policy& policy,
             const project::Configuration& configuration) {
  const std::vector<ProgramSummary> before = changes::read_results(base);
  Outcome outcome;
  outcome.review.base = base;
  outcome.review.programs =
      changes::compare(before, changes::read_results(head),
                       policy.threshold.value_or(configuration.regression_threshold));
  for (ProgramReview& program : outcome.review.programs) {
    if (!program.head) continue;
    Findings& findings = program.head->findings;
    std::erase_if(findings, [](const Finding& finding) { return finding.is_new == false; });
    apply_rule_settings(configuration, findings);
  }
  outcome.passes = passes(outcome.review, policy, configuration);
  return outcome;
}

}  // namespace vramfit::pipeline
