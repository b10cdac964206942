#include "driver/pipeline/check_base.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"
#include "driver/changes/blame/blame.h"
#include "driver/changes/git/renames.h"
#include "rules/support/fingerprint.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_names = 5;

/// A path in the repository that the options speak of.
fs::path anchor_of(const AnalysisOptions& options) {
  if (!options.sources.files.empty()) return options.sources.files.front();
  return options.configuration.file.empty() ? "." : options.configuration.file;
}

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

std::vector<Location> places_of(const Result& result) {
  std::vector<Location> places;
  places.reserve(result.footprint.sites.size());
  for (const Site& site : result.footprint.sites) places.push_back(site.where);
  return places;
}

/// Empty where it may be any.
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

std::optional<ProgramOutline> analyse_again(Job job, const std::string& name, const Result& head,
                                            const project::Configuration& configuration,
                                            const changes::Overlay& overlay) {
  job.sources.overlay = overlay;
  job.sources.progress = nullptr;
  try {
    for (Result& result : analyse_fully(load_program(job.sources), job.scenario)) {
      if (result.name != name || flaws_of(result) > flaws_of(head)) continue;
      apply_rule_settings(configuration, result.findings);
      add_fingerprints(result.footprint, result.target, result.findings);
      return outline_of(result);
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::string not_compared_note(std::span<const std::string> paths) {
  const std::size_t shown = std::min(paths.size(), most_names);
  return fmt::format("`{}`{} changed too, and both sides were analysed with the work tree's",
                     fmt::join(paths.first(shown), "`, `"),
                     shown < paths.size() ? fmt::format(" and {} more", paths.size() - shown) : "");
}

}  // namespace

BaseComparison::BaseComparison(const AnalysisOptions& options, std::string name,
                               const project::GrowthThreshold& threshold)
    : options_(options),
      name_(std::move(name)),
      threshold_(threshold),
      revision_(changes::read_revision(anchor_of(options), name_)),
      edits_(revision_.files),
      apart_from_renames_(with_names_renewed(revision_.files, edits_)) {}

void BaseComparison::remember(const Job& job, std::span<const Result> results) {
  for (const Result& result : results) runs_.push_back({job, result.name, places_of(result)});
}

std::vector<ProgramOutline> BaseComparison::analyse_base(
    const std::vector<ProgramOutline>& heads) const {
  if (revision_.files.empty()) return heads;
  AnalysisOptions options = options_;
  options.explains = false;
  options.sources.overlay = overlay_of(revision_);
  std::vector<ProgramOutline> programs;
  try {
    for (Result& result : analyse_selection(options)) {
      add_fingerprints(result.footprint, result.target, result.findings);
      ProgramOutline& program = programs.emplace_back(outline_of(result));
      for (Finding& finding : program.findings) finding.where = edits_.followed(finding.where);
      for (SiteOutline& site : program.sites) site.where = edits_.followed(site.where);
      program.home = edits_.followed(program.home);
    }
  } catch (const InputError& error) {
    programs.clear();
    for (const ProgramOutline& head : heads) {
      programs.push_back({.name = head.name,
                          .scenario = head.scenario,
                          .device = head.device,
                          .failure = error.what()});
    }
  }
  return programs;
}

Review BaseComparison::compare(std::span<Result> results) const {
  std::vector<ProgramOutline> heads;
  heads.reserve(results.size());
  for (const Result& result : results) heads.push_back(outline_of(result));
  Review review{changes::compare(analyse_base(heads), heads, threshold_), name_, revision_.commit};
  // The work tree selects the programs. What only the base has is a library that is now linked.
  review.programs.resize(heads.size());
  if (!revision_.not_compared.empty())
    review.notes.push_back(not_compared_note(revision_.not_compared));
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].findings = review.programs[i].head->findings;
    // A program that was deleted stays in the database until the build is configured again.
    std::erase_if(results[i].findings, [&](const Finding& finding) {
      return finding.rule == "peak-regression" && !results[i].failure.empty() &&
             !is_file(finding.where.file);
    });
    apply_rule_settings(options_.configuration, results[i].findings);
  }
  return review;
}

void BaseComparison::place_findings(Result& result, const ProgramReview& program,
                                    unsigned most_runs) const {
  const bool has_news = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.is_new == true && finding.severity != Severity::Note;
  });
  if (!program.base || !has_news) return;
  const auto run = std::ranges::find_if(runs_, [&](const Run& each) {
    return (result.name == each.name || result.name.ends_with('/' + each.name)) &&
           each.job.scenario_name == result.scenario &&
           each.job.scenario.target.device.name == result.target.device.name &&
           each.sites == places_of(result);
  });
  if (run == runs_.end()) return;
  const std::optional<std::set<fs::path>> files = files_read_by(run->job.sources);
  const auto reads = [&](const fs::path& file) { return !files || files->contains(file); };
  const auto rerun = [&](const changes::Overlay& overlay) {
    return analyse_again(run->job, run->name, result, options_.configuration, overlay);
  };
  changes::place_on_causes(
      program, {edits_, apart_from_renames_, reads, rerun, most_runs, threshold_}, result.findings);
}

}  // namespace vramfit
