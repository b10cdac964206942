#pragma once

#include <map>

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// The requests that a program makes only on paths which something that the analysis has lost may
/// rule out, by their place and with that cause. A test whose other side fails is no such doubt.
std::map<Location, CauseId> doubtful_requests(const Footprint& footprint);

}  // namespace vramfit
