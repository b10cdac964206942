#include "driver/selection.h"

namespace vramfit {

std::vector<Result> analyse_selection(const AnalysisOptions& options) {
  return analyse_fully(load_program(options.sources), options.scenario);
}

}  // namespace vramfit
