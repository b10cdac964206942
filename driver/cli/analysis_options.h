#pragma once

#include "driver/cli/option_set.h"
#include "driver/pipeline/request.h"

namespace vramfit {

/// The options that say what to analyse. Most go straight into the request.
struct AnalysisOptions {
  pipeline::Request request;
  std::vector<std::string> files;
  std::optional<FilePath> configuration_file;
  bool no_cache = false;
};

void declare_analysis(OptionSet& options, AnalysisOptions& analysis);
/// With the configuration read, and defaults for what was left out. Throws `InputError`.
pipeline::Request request_of(const AnalysisOptions& analysis);
/// That of `file`, or else the nearest, or else an empty one. Throws `InputError`.
project::Configuration configuration_from(std::optional<FilePath> file);

}  // namespace vramfit
