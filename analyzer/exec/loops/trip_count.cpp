#include "analyzer/exec/loops/trip_count.h"

#include <algorithm>

namespace vramfit {
namespace {

void split_conjunction(const Expr& condition, std::vector<Expr>& parts) {
  if (condition.op() != Op::Min) {
    parts.push_back(condition);
    return;
  }
  for (const Expr& part : condition.operands()) split_conjunction(part, parts);
}

Expr without_wraps_around(const Expr& expr, const Expr& iteration) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (!mentions(part, iteration)) return part;
    const bool wraps = part.op() == Op::WrapSigned || part.op() == Op::WrapUnsigned;
    return wraps ? std::optional(without_wraps_around(part.operands()[0], iteration))
                 : std::nullopt;
  });
}

std::optional<Expr> first_failure(const Expr& test, const Expr& iteration, const Facts& facts) {
  const bool is_less = test.op() == Op::Negative;
  const Expr core = is_less ? test : negate(test);
  if (!is_less && core.op() != Op::Zero) return std::nullopt;
  const auto line = as_linear(core.operands()[0], iteration);
  const std::uint32_t first = iteration.symbol().id;
  if (!line || !is_invariant(line->offset, first) || !is_invariant(line->slope, first))
    return std::nullopt;
  const Range slope = facts.range(line->slope);
  if (is_less) {
    if (slope.low <= 0) return std::nullopt;
    return facts.simplify(max(ceil_div(0 - line->offset, line->slope), 0));
  }
  // A counter that misses the value that it is compared with never stops, or overflows.
  if (slope.contains(0)) return std::nullopt;
  const Expr trips = floor_div(0 - line->offset, line->slope);
  return facts.range(trips).high >= 0 ? std::optional(facts.simplify(max(trips, 0))) : std::nullopt;
}

}  // namespace

bool is_invariant(const Expr& expr, std::uint32_t first_of_iteration) {
  if (expr.op() == Op::Symbol)
    return expr.symbol().kind == Symbol::Kind::Input || expr.symbol().id < first_of_iteration;
  return std::ranges::all_of(
      expr.operands(), [&](const Expr& part) { return is_invariant(part, first_of_iteration); });
}

std::optional<TripCount> solve_trips(const std::vector<Expr>& conditions, const Expr& iteration,
                                     const Facts& facts) {
  std::vector<Expr> tests;
  for (const Expr& condition : conditions) split_conjunction(condition, tests);
  std::erase_if(tests, [&](const Expr& test) { return !mentions(test, iteration); });
  for (const bool is_guess : {false, true}) {
    std::optional<TripCount> found;
    for (const Expr& test : tests) {
      const auto trips =
          first_failure(is_guess ? without_wraps_around(test, iteration) : test, iteration, facts);
      if (!trips) continue;
      found = found ? TripCount{min(found->trips, *trips), both(found->test, test), is_guess}
                    : TripCount{*trips, test, is_guess};
    }
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace vramfit
