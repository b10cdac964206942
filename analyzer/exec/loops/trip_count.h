#pragma once

#include <optional>
#include <vector>

#include "analyzer/expr/facts.h"

namespace vramfit {

/// Whether every symbol of `expr` is an input or is older than the id `first_of_iteration`.
bool is_invariant(const Expr& expr, std::uint32_t first_of_iteration);

struct TripCount {
  /// The first iteration in which `test` fails.
  Expr trips;
  Expr test;
  /// Solving ignored a wrap, so `trips` is only worth trying.
  bool is_guess = false;
};

/// Solves the `conditions` under which iteration number `iteration` came round again.
std::optional<TripCount> solve_trips(const std::vector<Expr>& conditions, const Expr& iteration,
                                     const Facts& facts);

}  // namespace vramfit
