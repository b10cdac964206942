#pragma once

#include <optional>

#include "analyzer/estimate/estimate.h"

namespace vramfit {

/// The blocks of `Space::Host`, sized as if they were a GPU's only ones, so that `device` is their
/// peak. Empty where there are none, or the target does not say how much memory the host has.
std::optional<Estimate> estimate_host(const Footprint& footprint, const Target& target);

/// Takes into the verdict whether those blocks fit the host.
void apply_host_limit(const Footprint& footprint, const Target& target, Estimate& estimate);

}  // namespace vramfit
