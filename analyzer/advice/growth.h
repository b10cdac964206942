#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/advice/holdings.h"

namespace vramfit::advice {

/// An execution in which the inputs stayed symbols, and their values in the run that is explained.
struct SymbolicRun {
  Footprint footprint;
  std::map<std::string, Integer, std::less<>> values;
};

/// Gives buffers and their parts the formulas that come to their sizes at those values.
void add_growth(const SymbolicRun& run, std::vector<Holding>& holdings);

}  // namespace vramfit::advice
