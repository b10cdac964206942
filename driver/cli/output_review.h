#pragma once

#include <functional>
#include <vector>

#include "driver/cli/output.h"
#include "driver/pipeline/request.h"
#include "report/result/review.h"

namespace vramfit {

/// What `check` and `diff` share.
struct ReviewOptions {
  OutputOptions output;
  std::vector<OutputOptions> further_outputs;
  pipeline::Policy policy;
};

void declare_review(OptionSet& options, ReviewOptions& review, bool with_html = false);
/// Whether any output has this format.
bool wants(const ReviewOptions& options, Format format);

/// Throws `InputError` where an output would replace one of `inputs`, or a source file.
void protect_inputs(const ReviewOptions& options, const std::vector<std::filesystem::path>& inputs);

/// The formats whose content is the command's own.
struct OwnFormats {
  std::function<std::string(const TextStyle&)> text;
  std::function<std::string()> json;
  std::function<std::string(const TextStyle&)> html{};
  std::function<std::string(const TextStyle&)> markdown{};  ///< In place of the comment.
};

/// Returns the main one. Throws `InputError`.
std::string write_outputs(const Review& review, const OwnFormats& own, const ReviewOptions& options);

}  // namespace vramfit
