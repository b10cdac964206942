#include <memory>

#include "analyzer/support/input_error.h"
#include "driver/cli/analysis_options.h"
#include "driver/cli/commands.h"
#include "driver/cli/output_review.h"
#include "driver/pipeline/pipeline.h"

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

bool run_diff(const DiffCommand& command) {
  if (command.base.empty() || command.head.empty())
    throw InputError("diff takes two results: try `vramfit diff BASE.json HEAD.json`");
  protect_inputs(command.review, {command.base, command.head});
  const pipeline::Outcome outcome =
      pipeline::diff(command.base, command.head, command.review.policy,
                     configuration_from(command.configuration_file));
  write_outputs(outcome.review,
                {[&](const TextStyle& style) { return diff_text(outcome.review, style); },
                 [&] { return changes_to_json(outcome.review); }},
                command.review);
  return outcome.passes;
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
