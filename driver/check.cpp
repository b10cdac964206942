#include "driver/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "analyzer/footprint/input_error.h"
#include "driver/output.h"

namespace vramfit {
namespace {

std::optional<std::string> read_line(const Location& where) {
  // `#line` can name anything.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(where.file, ignored)) return std::nullopt;
  std::ifstream file(where.file);
  std::string line;
  for (unsigned number = 0; number < where.line; ++number) {
    if (!std::getline(file, line)) return std::nullopt;
  }
  if (line.ends_with('\r')) line.pop_back();
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  return line;
}

void protect_sources(const CheckCommand& command) {
  if (!command.output.file) return;
  for (const std::filesystem::path& source : command.sources.files) {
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

}  // namespace

bool run_check(const CheckCommand& command) {
  protect_sources(command);
  const Program program = load_program(command.sources);
  const std::vector<Result> results = analyse_fully(program, command.scenario);
  const OutputOptions& output = command.output;
  write_output(output.format == Format::Json
                   ? to_json(results)
                   : to_text(results, {.colour = wants_colour(output), .source_line = read_line}),
               output);
  return std::ranges::all_of(results, [&](const Result& each) { return passes(each, command); });
}

}  // namespace vramfit
