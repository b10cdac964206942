#include "driver/cli/output_review.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/strings.h"
#include "driver/changes/git/git.h"
#include "driver/changes/git/source_lines.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

OutputOptions further_output(const std::string& value, const std::vector<Format>& formats) {
  const std::size_t sign = value.find('=');
  for (const Format format : formats) {
    if (sign != std::string::npos && sign + 1 < value.size() &&
        lower_case(value.substr(0, sign)) == to_string(format))
      return {format, value.substr(sign + 1)};
  }
  throw InputError(
      fmt::format("--also takes a format and a file, as in sarif=out.sarif, not '{}'", value));
}

std::vector<OutputOptions> outputs_of(const ReviewOptions& options) {
  std::vector<OutputOptions> outputs{options.output};
  outputs.insert(outputs.end(), options.further_outputs.begin(), options.further_outputs.end());
  return outputs;
}

/// Outside any repository, the working directory stands for its top.
std::string path_in_repository(const std::string& file) {
  const fs::path real = real_path(file);
  const fs::path relative =
      real.lexically_relative(changes::repository_of(real).value_or(real_path(".")));
  return *relative.begin() == ".." ? real : relative;
}

Checkout working_checkout() {
  const auto path = [known =
                         std::map<std::string, std::string>()](const std::string& file) mutable {
    const auto [found, is_new] = known.try_emplace(file);
    if (is_new) found->second = path_in_repository(file);
    return found->second;
  };
  return {path, read_source_line};
}

/// Other commands of the step may have written theirs already.
void add_step_summary(const Review& review, const Checkout& checkout) {
  const char* file = std::getenv("GITHUB_STEP_SUMMARY");
  if (file == nullptr || *file == '\0') return;
  const std::size_t used = is_file(file) ? fs::file_size(file) + 1 : 1;
  if (used >= step_summary_limit) return;
  std::ofstream stream(file, std::ios::app);
  if (!(stream << '\n' << to_markdown(review, checkout, step_summary_limit - used) << std::flush))
    throw InputError(fmt::format("cannot write the step summary '{}'", file));
}

std::string formatted(const Review& review, const OwnFormats& own, const OutputOptions& output) {
  const Checkout checkout = working_checkout();
  const TextStyle style{.colour = wants_colour(output), .source_line = read_source_line};
  switch (output.format) {
    case Format::Json:
      return own.json();
    case Format::Sarif:
      return to_sarif(review, checkout);
    case Format::Github:
      return to_github(as_shown(review), checkout);
    case Format::Gitlab:
      return to_gitlab(review, checkout);
    case Format::Markdown:
      return own.markdown ? own.markdown(style)
                          : to_markdown(as_shown(review), checkout, comment_limit);
    case Format::Html:
      return own.html(style);
    default:
      return own.text(style);
  }
}

}  // namespace

void declare_review(OptionSet& options, ReviewOptions& review, bool with_html) {
  std::vector formats{Format::Text,   Format::Json,   Format::Sarif,
                      Format::Github, Format::Gitlab, Format::Markdown};
  if (with_html) formats.push_back(Format::Html);
  declare_output(options, review.output, formats);
  options.repeated("--also", "FORMAT=FILE",
                   "Write the result in this format as well. May be repeated",
                   [&review, formats](const std::string& value) {
                     review.further_outputs.push_back(further_output(value, formats));
                   });
  using Level = std::optional<Severity>;
  options.choice("--fail-on", "The least finding that exits with 1 (default: error)",
                 review.policy.fail_on,
                 {{"error", Level(Severity::Error)},
                  {"warning", Level(Severity::Warning)},
                  {"never", std::make_optional(Level())}});
  options.flag("--strict", "Also exit with 1 where the verdict is unknown", review.policy.strict);
  options.value("--regression-threshold", "N%|SIZE",
                "How much a peak may grow unremarked (default: 5% and 1MiB)",
                [&](const std::string& value) {
                  review.policy.threshold = project::parse_threshold(value);
                  if (review.policy.threshold) return;
                  throw InputError(fmt::format(
                      "--regression-threshold takes a share such as 5% or a size such as 512MiB, "
                      "not '{}'",
                      value));
                });
}

bool wants(const ReviewOptions& options, Format format) {
  return std::ranges::count(outputs_of(options), format, &OutputOptions::format) != 0;
}

void protect_inputs(const ReviewOptions& options, const std::vector<fs::path>& inputs) {
  for (const OutputOptions& output : outputs_of(options)) {
    if (!output.file || !is_file(*output.file)) continue;
    const bool is_source = changes::is_source_name(real_path(*output.file));
    const bool is_input = std::ranges::any_of(inputs, [&](const fs::path& input) {
      std::error_code ignored;
      return fs::equivalent(input, *output.file, ignored);
    });
    if (!is_source && !is_input) continue;
    throw InputError(fmt::format("{} would overwrite the {} file '{}'",
                                 output.file == options.output.file ? "-o" : "--also",
                                 is_source ? "source" : "input", output.file->string()));
  }
}

std::string write_outputs(const Review& review, const OwnFormats& own, const ReviewOptions& options) {
  std::string text = formatted(review, own, options.output);
  write_output(text, options.output);
  for (const OutputOptions& output : options.further_outputs)
    write_output(formatted(review, own, output), output);
  if (wants(options, Format::Github)) add_step_summary(as_shown(review), working_checkout());
  return text;
}

}  // namespace vramfit
