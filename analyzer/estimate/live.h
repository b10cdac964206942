#pragma once

#include "analyzer/estimate/estimate.h"
#include "analyzer/estimate/peak.h"

namespace vramfit {

/// `range` as a report gives it. A range that reaches far past any card has no upper bound, unless
/// the program itself sets one: `open_ended` says that it may not.
ByteBounds reported(Range range, bool open_ended);

/// Fills in `estimate.live` with the allocations on its GPU at `witness`, and completes its
/// `overheads` so that all add up to the total.
void list_live(const Footprint& footprint, const Target& target, const UsageLedger& ledger,
               const Witness& witness, Estimate& estimate);

}  // namespace vramfit
