#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/expr/facts.h"

namespace vramfit {

/// `expr` where `facts` hold, without the arms of `max` and `min` that never decide it.
Expr simplified(const Expr& expr, const Facts& facts);
/// Splits conjunctions, and drops the conditions that always hold, that another implies, or that
/// only sizes of 2^48 and more break.
std::vector<Expr> essential(const std::vector<Expr>& conditions);
std::string condition_text(const Expr& condition,
                           const std::function<std::string(const Symbol&)>& name);

}  // namespace vramfit
