#pragma once

#include <cstdint>

#include "analyzer/estimate/amount.h"
#include "analyzer/expr/facts.h"

namespace vramfit {

/// An upper bound of `expr` that tries each way its conditions can go, within a budget.
Integer highest(const Expr& expr, const Facts& facts);
Integer lowest(const Expr& expr, const Facts& facts);

/// Whether the upper end of `expr`'s range comes from the width of an integer type, and not from
/// anything that the program does or checks.
bool reflects_type_width(const Expr& expr);

/// The iterations of a loop that runs at least once.
struct Iterations {
  /// It and each `Iteration` symbol with a higher id may differ from iteration to iteration.
  Expr iteration;
  Expr trips;

  [[nodiscard]] bool varies(const Expr& expr) const;
  /// Bounds that hold in every iteration and mention nothing that varies.
  [[nodiscard]] Amount envelope(const Expr& expr) const;
  /// Bounds of the sum over the first `count` iterations, which vary only as `count` does.
  [[nodiscard]] Amount sum(const Amount& each, const Expr& count) const;
};

}  // namespace vramfit
