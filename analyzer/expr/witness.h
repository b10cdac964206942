#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// Whether a quick search finds values at which `condition` holds. False proves nothing.
bool has_witness(const Expr& condition);

/// A value for each of some symbols.
using Assignment = std::vector<std::pair<Expr, Integer>>;

Expr at_values(const Expr& expr, const Assignment& values);

/// Extends `given` so that `goal` holds, and those of `conditions` that bear on it. It prefers
/// small positive numbers. The search is bounded, so an empty result proves nothing.
std::optional<Assignment> find_values(const Expr& goal, std::span<const Expr> conditions,
                                      Assignment given = {});

}  // namespace vramfit
