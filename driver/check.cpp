#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "analyzer/footprint/input_error.h"
#include "driver/commands.h"
#include "driver/output.h"
#include "driver/selection.h"

namespace vramfit {
namespace {

struct CheckCommand {
  AnalysisOptions analysis;
  OutputOptions output;
  std::optional<Severity> fail_on = Severity::Error;  ///< Empty is never.
  bool strict = false;
};

void protect_sources(const CheckCommand& command) {
  if (!command.output.file) return;
  for (const std::filesystem::path& source : command.analysis.sources.files) {
    std::error_code ignored;
    if (std::filesystem::equivalent(source, *command.output.file, ignored)) {
      throw InputError(fmt::format("-o would overwrite the source file '{}'", source.string()));
    }
  }
}

bool passes(const Result& result, const CheckCommand& command) {
  if (command.strict && result.estimate.verdict == Verdict::Unknown) return false;
  return std::ranges::none_of(result.findings, [&](const Finding& finding) {
    return command.fail_on && finding.severity <= *command.fail_on;
  });
}

bool run_check(CheckCommand& command) {
  complete(command.analysis);
  protect_sources(command);
  const std::vector<Result> results = analyse_selection(command.analysis);
  const OutputOptions& output = command.output;
  write_output(output.format == Format::Json ? to_json(results)
                                             : to_text(results, {.colour = wants_colour(output),
                                                                 .source_line = read_source_line}),
               output);
  return std::ranges::all_of(results, [&](const Result& each) { return passes(each, command); });
}

}  // namespace

Action declare_check(OptionSet& options) {
  const auto check = std::make_shared<CheckCommand>();
  declare_analysis(options, check->analysis);
  declare_output(options, check->output, {Format::Text, Format::Json});
  options.choice(
      "--fail-on", "The least finding that exits with 1 (default: error)", check->fail_on,
      {{"error", Severity::Error}, {"warning", Severity::Warning}, {"never", std::nullopt}});
  options.flag("--strict", "Also exit with 1 where the verdict is unknown", check->strict);
  return [check] { return run_check(*check); };
}

}  // namespace vramfit
