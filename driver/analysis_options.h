#pragma once

#include <string>
#include <vector>

#include "driver/analysis.h"
#include "driver/option_set.h"

namespace vramfit {

/// What to analyse, and for which target.
struct AnalysisOptions {
  std::vector<std::string> files;
  CompileRequest sources;
  Scenario scenario;
  bool no_cache = false;
};

void declare_analysis(OptionSet& options, AnalysisOptions& analysis);
/// Fills in what the command line left out. Throws `InputError`.
void complete(AnalysisOptions& analysis);

}  // namespace vramfit
