#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"
#include "driver/changes/accept/baseline.h"
#include "driver/changes/accept/suppression.h"
#include "driver/changes/git/git.h"
#include "driver/cli/commands.h"
#include "driver/cli/output_review.h"
#include "driver/cli/verify.h"
#include "driver/pipeline/check_base.h"
#include "report/page/full_report.h"
#include "rules/support/fingerprint.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

constexpr unsigned most_blame_runs = 1000;

struct CheckCommand {
  AnalysisOptions analysis;
  ReviewOptions review;
  std::optional<std::string> base;
  unsigned blame_runs = 24;
  std::optional<fs::path> baseline;
  std::optional<fs::path> baseline_to_write;
  bool no_baseline = false;
  bool changed = false;
  bool verify = false;
  bool is_report = false;
};

/// A file that is to be written is read as well: it may be none of ours, or hold other programs.
std::optional<changes::Baseline> baseline_of(const CheckCommand& command) {
  if (const auto& file = command.baseline_to_write) {
    const bool has_content = is_file(*file) && !fs::is_empty(*file);
    return has_content ? changes::Baseline::read(*file) : changes::Baseline(*file);
  }
  if (command.no_baseline || !command.baseline) return std::nullopt;
  return changes::Baseline::read(*command.baseline);
}

/// Those of `rule` alone, if it is given.
void apply_comments(Result& result, changes::Comments& comments, std::string_view rule = {}) {
  changes::suppress(result, SuppressedFinding::By::Comment, [&](std::size_t i) {
    const Finding& finding = result.findings[i];
    return (rule.empty() || finding.rule == rule) && comments.excuse(finding);
  });
}

std::vector<Result> analyse_work_tree(const CheckCommand& command, BaseComparison* base) {
  std::vector<Result> results =
      analyse_selection(command.analysis, [&](const Job& job, const Program& program) {
        std::vector<Result> found = analyse_fully(program, job.scenario);
        if (base != nullptr) base->remember(job, found);
        return found;
      });
  for (Result& result : results) add_fingerprints(result.footprint, result.target, result.findings);
  return results;
}

/// Suppresses and places the results' findings.
Review review_of(std::span<Result> results, const CheckCommand& command, const BaseComparison* base,
                 std::optional<changes::Baseline> baseline) {
  Review review = base != nullptr ? base->compare(results)
                                  : Review{.programs = std::vector<ProgramReview>(results.size())};
  changes::Comments comments;
  for (Result& result : results) apply_comments(result, comments);
  if (command.baseline_to_write) {
    baseline->accept(results);
    write_output(baseline->text(), {.file = command.baseline_to_write});
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (baseline) baseline->apply(results[i]);
    if (base != nullptr) {
      base->place_findings(results[i], review.programs[i], command.blame_runs);
      // Any other finding goes back to its own line once the change is merged.
      apply_comments(results[i], comments, "peak-regression");
    }
    review.programs[i].head = outline_of(results[i]);
  }
  return review;
}

bool run_check(CheckCommand& command) {
  complete(command.analysis);
  if (command.changed) command.analysis.tracked_files = changes::tracked_files();
  const project::Configuration& configuration = command.analysis.configuration;
  if (!command.baseline) command.baseline = configuration.baseline;
  std::vector<fs::path> inputs = command.analysis.sources.files;
  inputs.insert(inputs.end(), {configuration.file, command.baseline.value_or(""),
                               command.baseline_to_write.value_or("")});
  protect_inputs(command.review, inputs);
  std::optional<changes::Baseline> baseline = baseline_of(command);
  std::unique_ptr<BaseComparison> base;
  if (command.base) {
    base = std::make_unique<BaseComparison>(
        command.analysis, *command.base,
        command.review.threshold.value_or(configuration.regression_threshold));
  }
  command.analysis.explains = command.is_report || wants(command.review, Format::Html);
  std::vector<Result> results = analyse_work_tree(command, base.get());
  const ReplayOutcome replay = command.verify ? verify_results(results) : ReplayOutcome();
  const Review review = review_of(results, command, base.get(), std::move(baseline));
  const auto text = [&](const TextStyle& style) {
    return (command.is_report ? report_to_text : to_text)(results, style) +
           (base ? '\n' + changes_to_text(review) : "");
  };
  const auto json = [&] { return base ? to_json(results, review) : to_json(results); };
  OwnFormats own{text, json,
                 [&](const TextStyle& style) { return report_to_html(results, style); }};
  if (command.is_report)
    own.markdown = [&](const TextStyle& style) { return report_to_markdown(results, style); };
  const bool passes = deliver(review, own, command.review, configuration);
  const auto has_failed = [](const Result& result) { return !result.failure.empty(); };
  if (!results.empty() && std::ranges::all_of(results, has_failed)) {
    throw InputError(fmt::format("no program could be analysed; `{}`: {}", results.front().name,
                                 results.front().failure));
  }
  return replay.passes() && passes;
}

template <class Target>
void declare_name(OptionSet& options, const std::string& option, const std::string& type,
                  const std::string& help, std::optional<Target>& target) {
  options.value(option, type, help, [=, &target](const std::string& name) {
    if (name.empty()) throw InputError(option + " takes a " + type + ", and its value is empty");
    target = name;
  });
}

Action declare(OptionSet& options, bool is_report) {
  const auto check = std::make_shared<CheckCommand>();
  check->is_report = is_report;
  declare_analysis(options, check->analysis);
  declare_review(options, check->review, true);
  options.flag("--changed",
               "The files are those of a commit. Without a compile database, find their programs "
               "among the sources that git tracks",
               check->changed);
  declare_name(options, "--base", "REF", "Also analyse this git revision, and report the change",
               check->base);
  options.count("--blame-runs",
                "How often a program is analysed again to find the changed line that caused a "
                "finding (default: 24 at most)",
                check->blame_runs, most_blame_runs);
  declare_name(options, "--baseline", "FILE", "Pass over the findings that this file accepts",
               check->baseline);
  declare_name(options, "--write-baseline", "FILE",
               "Accept the errors and warnings of this run, and write them here",
               check->baseline_to_write);
  options.flag("--no-baseline", "Pass over no finding for a baseline's sake", check->no_baseline);
  options.flag("--verify", "Replay on this machine's GPU, and mark findings confirmed or refuted",
               check->verify);
  return [check] { return run_check(*check); };
}

}  // namespace

Action declare_check(OptionSet& options) { return declare(options, false); }

Action declare_report(OptionSet& options) { return declare(options, true); }

}  // namespace vramfit
