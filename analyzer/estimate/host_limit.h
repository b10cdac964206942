#pragma once

#include <optional>

#include "analyzer/estimate/estimate.h"

namespace vramfit {

/// The allocations of `Space::Host`, sized as if they were a GPU's only ones, so that `device` is
/// their peak. Empty where there are none, or the target does not say how much memory the host has.
std::optional<Estimate> estimate_host(const Footprint& footprint, const Target& target);

}  // namespace vramfit
