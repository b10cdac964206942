#pragma once

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// Why `expr` is open, where the analysis has lost a value that every run may agree on.
std::optional<CauseId> lost_cause(const Footprint& footprint, const Expr& expr);

}  // namespace vramfit
