#pragma once

#include <vector>

#include "analyzer/exec/execute.h"

namespace vramfit {

/// One execution, for `count` ranks of which `first` is the lowest.
struct RankRun {
  unsigned first = 0;
  unsigned count = 1;
  Execution execution{};
};

/// Puts the machine's own GPU numbers in place of the ordinals that the process saw.
void renumber_gpus(Footprint& footprint);
/// Whether some of its runs give up because the card has too little.
bool lacks_memory(const Footprint& footprint);
/// One footprint with a `Thread` for each run, over tables that they share.
Execution join_ranks(std::vector<RankRun> runs);

}  // namespace vramfit
