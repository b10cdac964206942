#include <memory>

#include "analyzer/support/input_error.h"
#include "driver/changes/compare/compare.h"
#include "driver/cli/commands.h"
#include "driver/cli/output_review.h"
#include "report/result/stored_results.h"

namespace vramfit {
namespace {

struct DiffCommand {
  std::string base;
  std::string head;
  std::optional<std::filesystem::path> configuration_file;
  ReviewOptions review;
};

std::string diff_text(const Review& review, const TextStyle& style) {
  std::string text;
  for (const ProgramReview& program : review.programs) {
    if (program.head) text += findings_to_text(program.head->name, program.head->findings, style);
  }
  return text + changes_to_text(review);
}

bool run_diff(DiffCommand& command) {
  if (command.base.empty() || command.head.empty())
    throw InputError("diff takes two results: try `vramfit diff BASE.json HEAD.json`");
  protect_inputs(command.review, {command.base, command.head});
  if (!command.configuration_file) command.configuration_file = project::find_configuration(".");
  project::Configuration configuration;
  if (command.configuration_file)
    configuration = project::read_configuration(*command.configuration_file);
  const std::vector<ProgramOutline> base = changes::read_results(command.base);
  Review review{.programs = changes::compare(
                    base, changes::read_results(command.head),
                    command.review.threshold.value_or(configuration.regression_threshold)),
                .base = command.base};
  for (ProgramReview& program : review.programs) {
    if (!program.head) continue;
    Findings& findings = program.head->findings;
    std::erase_if(findings, [](const Finding& finding) { return finding.is_new == false; });
    apply_rule_settings(configuration, findings);
  }
  return deliver(review,
                 {[&](const TextStyle& style) { return diff_text(review, style); },
                  [&] { return changes_to_json(review); }},
                 command.review, configuration);
}

}  // namespace

Action declare_diff(OptionSet& options) {
  const auto diff = std::make_shared<DiffCommand>();
  options.operand("BASE.json", "What `check --format json` wrote before the change", diff->base);
  options.operand("HEAD.json", "What it wrote after the change", diff->head);
  declare_review(options, diff->review);
  options.value("--config", "FILE", "The configuration (default: the nearest vramfit.toml)",
                [diff](const std::string& path) { diff->configuration_file = path; });
  options.footer("Exit codes: 0 passed, 1 new findings, 2 could not do the job.");
  return [diff] { return run_diff(*diff); };
}

}  // namespace vramfit
