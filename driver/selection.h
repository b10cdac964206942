#pragma once

#include <vector>

#include "driver/analysis_options.h"

namespace vramfit {

/// Analyses all that the completed options select. Throws `InputError`.
std::vector<Result> analyse_selection(const AnalysisOptions& options);

}  // namespace vramfit
