#include "driver/pipeline/pipeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/support/lists.h"
#include "driver/changes/accept/baseline.h"
#include "driver/changes/accept/suppression.h"
#include "driver/changes/compare/compare.h"
#include "driver/changes/git/git.h"
#include "driver/pipeline/commit/change_check.h"
#include "driver/pipeline/commit/unseen_code.h"
#include "driver/pipeline/fixes/fixes.h"
#include "driver/pipeline/replay.h"
#include "driver/pipeline/selection_plan.h"
#include "driver/project/config/extensions.h"
#include "report/result/stored_results.h"

namespace vramfit::pipeline {
namespace {

/// A path in the repository that the request is about.
FilePath anchor_of(const Request& request) {
  if (!request.sources.files.empty()) return request.sources.files.front();
  return request.configuration.file.empty() ? "." : request.configuration.file;
}

/// Reading one hashes the whole work tree, so each repository's is read once.
class Revisions {
 public:
  const changes::Revision& of(const FilePath& inside, const std::string& name) {
    const FilePath top = changes::repository_of(inside).value_or("");
    if (!read_.contains(top)) read_.emplace(top, changes::read_revision(inside, name));
    return read_.at(top);
  }

 private:
  std::map<FilePath, changes::Revision> read_;
};

/// One that is to be updated is read too: it may hold other programs, or be no baseline at all.
std::optional<changes::Baseline> baseline_of(const Request& request) {
  const std::optional<FilePath>& named =
      request.baseline ? request.baseline : request.configuration.baseline;
  if (!named || request.ignores_baseline) return std::nullopt;
  const FilePath& file = *named;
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
  const auto fails = [&](const Finding& each) {
    return !(review.hides_old && each.is_new == false) && fail_on &&
           (each.severity <= *fail_on || (strict && each.rule == not_analysed.name));
  };
  return std::ranges::none_of(review.programs, [&](const ProgramReview& each) {
    if (!each.head) return false;
    const bool was_unknown =
        review.hides_old && each.base && each.base->verdict == Verdict::Unknown;
    return (strict && each.head->verdict == Verdict::Unknown && !each.head->is_file_check &&
            !was_unknown) ||
           std::ranges::any_of(each.head->findings, fails);
  });
}

/// Suppresses the results' accepted findings, and moves the new ones to their causes. With a
/// `monitor`, there is time to seek fixes.
Outcome review(Analysed head, Review compared, const Request& request, const BaseComparison* base,
               std::optional<changes::Baseline> baseline, Monitor* monitor = nullptr) {
  Outcome outcome;
  outcome.review = std::move(compared);
  std::vector<Result>& results = outcome.results = std::move(head.results);
  outcome.notes = std::move(head.notes);
  outcome.selected = std::move(head.selected);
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
  }
  if (monitor != nullptr) add_fixes(results, head.origins, request, *monitor);
  for (std::size_t i = 0; i < results.size(); ++i)
    outcome.review.programs[i].head = summary_of(results[i]);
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

/// Analyses the programs on both sides, and then the functions that the change reaches.
Analysed analyse_change(const Request& request, Repository& repository, const BaseComparison* base,
                        Review& compared, Monitor& monitor) {
  ChangeScope scope(request, repository, base ? &base->revision() : nullptr,
                    base ? &base->edits() : nullptr);
  Analysed head;
  std::vector<std::string> notes;
  const bool is_idle =
      scope.is_empty() && (request.selection.is_change || !request.selection.keeps_unchanged);
  const Request selected = is_idle ? request : scope.narrowed(notes);
  if (!is_idle) head = analyse_selection(selected, monitor);
  // The jobs outlive `selected`.
  for (std::optional<ResultOrigin>& origin : head.origins) {
    if (origin) origin->job.request = &request;
  }
  if (base != nullptr) compared = base->compare(selected, head.results);
  compared.hides_old = base != nullptr && !request.policy.all_findings && !scope.changes_settings();
  if (!scope.is_empty()) check_change({request, repository, scope.reach(), base, monitor}, head);
  if (head.results.empty()) notes.assign(1, "nothing that changed can affect GPU memory");
  std::ranges::move(notes, std::back_inserter(base != nullptr ? compared.notes : head.notes));
  return head;
}

Outcome run_with_configuration(Request request, Revisions& revisions, Monitor& monitor) {
  Selection& selection = request.selection;
  // A base alone says which files are meant.
  selection.is_change |= request.base && request.sources.files.empty() &&
                         !selection.keeps_unchanged && request.configuration.scenarios.empty() &&
                         !database_for(request);
  selection.whole_programs |= request.policy.strict || request.configuration.strict;
  if (!selection.is_change) request = with_extensions(std::move(request), monitor);
  // Both come first, so that a mistake in either does not cost an analysis.
  std::optional<changes::Baseline> baseline = baseline_of(request);
  std::optional<BaseComparison> base;
  if (request.base) base.emplace(request, revisions.of(anchor_of(request), *request.base), monitor);

  Repository repository(request);
  if (selection.searches_project && !selection.is_change && !database_for(request))
    selection.units = repository.mend_named_files();
  Review compared;
  Analysed head =
      base || selection.is_change
          ? analyse_change(request, repository, base ? &*base : nullptr, compared, monitor)
          : analyse_selection(request, monitor);
  if (request.verifier) monitor.enter(Phase::Replay);
  const Replay replayed = request.verifier ? replay(*request.verifier, head.results) : Replay();
  monitor.enter(Phase::Review);
  Outcome outcome = review(std::move(head), std::move(compared), request, base ? &*base : nullptr,
                           std::move(baseline), &monitor);
  outcome.passes = replayed.agrees && passes(outcome.review, request.policy, request.configuration);

  const std::vector<Result>& results = outcome.results;
  const auto has_failed = [](const Result& result) { return !result.failure.empty(); };
  if (!results.empty() && std::ranges::all_of(results, has_failed)) {
    outcome.error = fmt::format("no program could be analysed; `{}`: {}", results.front().name,
                                results.front().failure);
  } else if (!replayed.error.empty()) {
    outcome.error = "--verify: " + replayed.error;
  }
  return outcome;
}

/// One request for each `vramfit.toml` that is the nearest to a named or a changed file.
std::vector<Request> by_configuration(const Request& given, Revisions& revisions) {
  std::vector<FilePath> files = given.sources.files;
  if (!given.finds_configurations || given.updates_baseline) return {given};
  if (files.empty() && given.base && given.selection.is_change)
    files = changes::paths_in(revisions.of(".", *given.base));
  std::map<FilePath, std::vector<FilePath>> groups;
  for (const FilePath& file : files) {
    const std::optional<FilePath> nearest =
        project::find_configuration(real_path(file).parent_path());
    groups[nearest.value_or(given.configuration.file)].push_back(file);
  }
  // Files that are simply named together are one program.
  if (groups.size() > 1 && !given.selection.is_change) return {given};
  std::vector<Request> requests;
  for (const auto& [file, members] : groups) {
    Request& request = requests.emplace_back(given);
    if (file != given.configuration.file) request.configuration = project::read_configuration(file);
    if (groups.size() > 1) request.sources.files = members;
  }
  return requests.empty() ? std::vector{given} : requests;
}

void append(Outcome more, Outcome& all) {
  const auto add = [](auto& to, auto& from) { std::ranges::move(from, std::back_inserter(to)); };
  if (more.results.empty()) return;
  if (all.results.empty()) all.review.notes.clear();
  add(all.results, more.results);
  add(all.review.programs, more.review.programs);
  append_new(more.review.notes, all.review.notes);
  append_new(more.notes, all.notes);
  all.review.hides_old &= more.review.hides_old;
  all.passes &= more.passes;
  if (all.error.empty()) all.error = more.error;
}

}  // namespace

Outcome unfinished(const Request& request, std::vector<Result> results, const std::string& reason) {
  Job job;
  job.name = "the rest";
  Result& rest = results.emplace_back(without_bounds(job));
  rest.failure = reason;
  rest.findings = {not_analysed_finding({}, "the rest was not analysed: " + reason)};
  Analysed head;
  head.results = std::move(results);
  Outcome outcome = review(std::move(head), {}, request, nullptr, baseline_of(request));
  outcome.baseline.reset();
  outcome.passes = passes(outcome.review, request.policy, request.configuration);
  return outcome;
}

Outcome run(const Request& request) {
  if (request.selection.is_change && !changes::repository_of("."))
    throw InputError("--changed needs a git repository, and this folder lies in none");
  Monitor monitor(request.progress);
  Revisions revisions;
  const std::vector<Request> requests = by_configuration(request, revisions);
  Outcome outcome = run_with_configuration(requests.front(), revisions, monitor);
  for (const Request& each : std::span(requests).subspan(1))
    append(run_with_configuration(each, revisions, monitor), outcome);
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
