#pragma once

#include "analyzer/scaling/formulas.h"

namespace vramfit {

/// `expr` where every count is positive and nothing overflows.
Expr in_usual_range(const Expr& expr, const Footprint& footprint);

/// Fills in the formulas of a library's call that further executions did not confirm: upper bounds
/// of its peak and of what it keeps. What is not known is a named term, as in
/// `8*n + cost(pool.take)` for a call that was not followed, and `size(scratch)` for a buffer.
void add_call_formulas(const Footprint& footprint, const Target& target, Formulas& formulas);

}  // namespace vramfit
