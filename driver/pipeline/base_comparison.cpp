#include "driver/pipeline/base_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "analyzer/support/paths.h"
#include "driver/changes/blame/blame.h"
#include "rules/support/fingerprint.h"

namespace vramfit::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 5;

/// Undoing part of a change may leave code that does not compile or link, or fails at once.
std::ptrdiff_t flaws_of(const Result& result) {
  const auto is_flaw = [](const Cause& cause) {
    return cause.kind == Cause::Kind::Dropped || cause.kind == Cause::Kind::Unmodelled ||
           cause.kind == Cause::Kind::Uninitialized;
  };
  return std::ranges::count_if(result.footprint.causes, is_flaw) +
         std::ranges::count(result.estimate.uncertainties, Uncertainty::Kind::NoSuccess,
                            &Uncertainty::kind);
}

/// Empty where any file may be among them.
std::optional<std::set<fs::path>> files_read_by(const CompileRequest& sources) {
  std::set<fs::path> files;
  for (const fs::path& file : sources.files) files.insert(real_path(file));
  for (const SourceCommand& command : sources.commands)
    files.insert(real_path(command.directory / command.file));
  for (const IncludeScan& scan : scan_includes(sources)) {
    if (!scan.is_complete) return std::nullopt;
    for (const fs::path& file : scan.includes) files.insert(real_path(file));
  }
  return files;
}

std::optional<ProgramSummary> analyse_again(const ResultOrigin& origin, const Result& head,
                                            const changes::Overlay& overlay, Monitor& monitor) {
  Job job = origin.job;
  job.sources.overlay = overlay;
  job.run.stats = false;
  try {
    for (Result& result : analyse_job(load_program(job.sources, monitor), job, monitor)) {
      if (result.name != origin.name || flaws_of(result) > flaws_of(head)) continue;
      apply_rule_settings(job.request->configuration, result.findings);
      add_fingerprints(result.footprint, result.target, result.findings);
      return summary_of(result);
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::string not_compared_note(std::span<const std::string> paths) {
  const std::size_t shown = std::min(paths.size(), most_listed);
  return fmt::format("`{}`{} changed too, and both sides were analysed with the work tree's",
                     fmt::join(paths.first(shown), "`, `"),
                     shown < paths.size() ? fmt::format(" and {} more", paths.size() - shown) : "");
}

}  // namespace

BaseComparison::BaseComparison(const Request& request, changes::Revision revision, Monitor& monitor)
    : request_(request),
      monitor_(monitor),
      threshold_(request.policy.threshold.value_or(request.configuration.regression_threshold)),
      revision_(std::move(revision)),
      edits_(revision_.files),
      apart_from_renames_(with_names_renewed(revision_.files, edits_)) {}

std::vector<ProgramSummary> BaseComparison::analyse_base(
    Request request, const std::vector<ProgramSummary>& heads) const {
  if (revision_.files.empty() || heads.empty()) return heads;
  request.explains = false;
  request.sources.overlay = overlay_of(revision_);
  std::vector<ProgramSummary> programs;
  try {
    const Analysed base = analyse_selection(request, monitor_);
    programs = base.recalled;
    for (const Result& result : base.results) programs.push_back(summary_of(result));
    for (ProgramSummary& program : programs) {
      for (Finding& finding : program.findings) finding.where = edits_.followed(finding.where);
      for (SiteSummary& site : program.sites) site.where = edits_.followed(site.where);
      program.home = edits_.followed(program.home);
    }
  } catch (const InputError& error) {
    programs.clear();
    for (const ProgramSummary& head : heads) {
      programs.push_back({.name = head.name,
                          .scenario = head.scenario,
                          .device = head.device,
                          .failure = error.what()});
    }
  }
  monitor_.enter(Phase::Review);
  return programs;
}

Review BaseComparison::compare(const Request& selected, std::span<Result> results) const {
  const auto heads = mapped(results, [](const Result& result) { return summary_of(result); });
  Review review{changes::compare(analyse_base(selected, heads), heads, threshold_), *request_.base,
                revision_.commit};
  // The work tree selects the programs. What only the base has is a library that is now linked.
  review.programs.resize(heads.size());
  if (!revision_.not_compared.empty())
    review.notes.push_back(not_compared_note(mapped(revision_.not_compared, shown)));
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].findings = review.programs[i].head->findings;
    // A program that was deleted stays in the database until the build is configured again.
    std::erase_if(results[i].findings, [&](const Finding& finding) {
      return rule_named(finding.rule).needs_base && !results[i].failure.empty() &&
             !is_file(finding.where.file);
    });
    apply_rule_settings(request_.configuration, results[i].findings);
  }
  return review;
}

void BaseComparison::place_findings(Result& result, const ResultOrigin& origin,
                                    const ProgramReview& program) const {
  const bool has_news = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.is_new == true && finding.severity != Severity::Note &&
           finding.rule != allocation_growth.name && finding.rule != not_analysed.name;
  });
  if (!program.base || !has_news) return;
  const std::optional<std::set<fs::path>> files = files_read_by(origin.job.sources);
  const auto reads = [&](const fs::path& file) { return !files || files->contains(file); };
  const auto rerun = [&](const changes::Overlay& overlay) {
    std::optional<ProgramSummary> summary = analyse_again(origin, result, overlay, monitor_);
    monitor_.enter(Phase::Review);
    return summary;
  };
  changes::place_on_causes(
      program, {edits_, apart_from_renames_, reads, rerun, request_.blame_runs, threshold_},
      result.findings);
}

}  // namespace vramfit::pipeline
