#include "analyzer/estimate/bounds.h"

#include <algorithm>

namespace vramfit {
namespace {

/// Each split of a formula into two cases costs its weight.
constexpr Integer split_budget = 8000;
/// Past this many iterations the closed form of a sum could overflow.
constexpr Integer most_summed_iterations = Integer{1} << 40;

/// An innermost condition.
std::optional<Expr> first_condition(const Expr& expr) {
  for (const Expr& operand : expr.operands()) {
    if (auto found = first_condition(operand)) return found;
  }
  if (expr.op() == Op::Select) return expr.operands()[0];
  if (expr.op() == Op::Negative || expr.op() == Op::Zero) return expr;
  return std::nullopt;
}

/// Branch and bound: a case that cannot beat `best` is not split further.
void search(const Expr& whole, const Facts& facts, Integer& best, Integer& budget) {
  const Expr expr = facts.simplify(whole);
  const Integer high = std::min(facts.range(whole).high, facts.range(expr).high);
  if (high <= best) return;
  const std::optional<Expr> condition = budget > 0 ? first_condition(expr) : std::nullopt;
  if (!condition) {
    best = high;
    return;
  }
  budget -= expr.weight();
  Integer inner = best;
  for (const Expr& side : {*condition, negate(*condition)}) {
    Facts narrowed = facts;
    if (inner < high && narrowed.assume(side)) search(expr, narrowed, inner, budget);
  }
  best = std::min(inner, high);
}

Amount scaled(const Amount& amount, Integer factor) {
  const Amount product = pairwise(amount, Amount::exactly(factor), std::multiplies<>());
  return factor < 0 ? Amount{product.high, product.low} : product;
}

template <class Bound>
Amount term_by_term(const Expr& sum, const Expr& constant, const Bound& bound) {
  Amount total = Amount::exactly(constant);
  for (std::size_t i = 0; i < sum.operands().size(); ++i) {
    total = total + scaled(bound(sum.operands()[i]), sum.coefficients()[i]);
  }
  return total;
}

/// For an operation that never falls when an operand rises.
Amount at_both_ends(const Expr& expr, const Iterations& iterations) {
  std::vector<Expr> lows;
  std::vector<Expr> highs;
  for (const Expr& operand : expr.operands()) {
    const Amount ends = iterations.envelope(operand);
    lows.push_back(ends.low);
    highs.push_back(ends.high);
  }
  return {rebuild(expr, std::move(lows)), rebuild(expr, std::move(highs))};
}

bool never_negative(const Expr& expr) { return expr.range().low >= 0; }

Amount envelope_of_parts(const Expr& expr, const Iterations& iterations) {
  const auto parts = expr.operands();
  switch (expr.op()) {
    case Op::Symbol:
      if (expr == iterations.iteration) return {0, iterations.trips - 1};
      break;
    case Op::Sum:
      return term_by_term(expr, expr.number(),
                          [&](const Expr& term) { return iterations.envelope(term); });
    case Op::Product:
      if (std::ranges::all_of(parts, never_negative)) return at_both_ends(expr, iterations);
      break;
    case Op::Div:
      if (!iterations.varies(parts[1]) && never_negative(parts[1]))
        return at_both_ends(expr, iterations);
      break;
    case Op::Min:
    case Op::Max:
      return at_both_ends(expr, iterations);
    case Op::Within:
      return iterations.envelope(parts[0]);
    case Op::Select: {
      if (!iterations.varies(parts[0])) return at_both_ends(expr, iterations);
      const Amount first = iterations.envelope(parts[1]);
      const Amount second = iterations.envelope(parts[2]);
      return {min(first.low, second.low), max(first.high, second.high)};
    }
    default:
      break;
  }
  return Amount::between(expr.range());
}

Amount sum_of(const Expr& expr, const Iterations& iterations, const Expr& count) {
  const auto parts = expr.operands();
  const auto sum = [&](const Expr& part) { return sum_of(part, iterations, count); };
  if (iterations.varies(expr) && iterations.trips.range().low <= most_summed_iterations) {
    const std::optional<Linear> line = as_linear(expr, iterations.iteration);
    if (line && !iterations.varies(line->offset) && !iterations.varies(line->slope)) {
      return Amount::exactly(line->offset * count +
                             line->slope * floor_div(count * (count - 1), 2));
    }
    if (expr.op() == Op::Sum) return term_by_term(expr, count * expr.number(), sum);
    if (expr.op() == Op::Within && as_linear(parts[0], iterations.iteration) &&
        !iterations.varies(substitute(parts[0], iterations.iteration, 1))) {
      return sum(parts[0]);
    }
    if (expr.op() == Op::Div && parts[1].constant() > 0) {
      const Amount whole = sum(parts[0]);
      return {ceil_div(whole.low - count * (parts[1] - 1), parts[1]),
              floor_div(whole.high, parts[1])};
    }
    if (expr.op() == Op::Select && !iterations.varies(parts[0])) {
      return pairwise(sum(parts[1]), sum(parts[2]), [&](const Expr& first, const Expr& second) {
        return select(parts[0], first, second);
      });
    }
  }
  return pairwise(iterations.envelope(expr), Amount::exactly(count), std::multiplies<>());
}

/// Like `within`, for a bound that may lie wholly outside `range`.
Expr clamped(const Expr& bound, Range range) {
  const Range own = bound.range();
  if (own.high < range.low) return range.low;
  return own.low > range.high ? range.high : within(bound, range);
}

}  // namespace

Integer highest(const Expr& expr, const Facts& facts) {
  Integer best = -unbounded;
  Integer budget = split_budget;
  search(expr, facts, best, budget);
  return best;
}

Integer lowest(const Expr& expr, const Facts& facts) { return -highest(0 - expr, facts); }

bool reflects_type_width(const Expr& expr) {
  constexpr Integer wide = Integer{1} << 30;
  constexpr Integer narrow = Integer{1} << 20;
  const Expr narrowed = rewrite(expr, [](const Expr& part) -> std::optional<Expr> {
    const Range range = part.range();
    if (part.op() == Op::Within && range.high < part.operands()[0].range().high / 2) return part;
    const bool may_wrap = part.op() == Op::WrapSigned || part.op() == Op::WrapUnsigned;
    if (may_wrap && range.high - range.low >= wide) return Integer{narrow};
    if (part.op() != Op::Symbol || range.high - range.low < wide) return std::nullopt;
    const Integer start = std::clamp<Integer>(0, range.low, range.high);
    return Expr(part.symbol(), {start, start + narrow});
  });
  return narrowed.range().high < expr.range().high;
}

bool Iterations::varies(const Expr& expr) const {
  if (!expr.mentions(Symbol::Kind::Iteration)) return false;
  if (expr.op() == Op::Symbol) return expr.symbol().id >= iteration.symbol().id;
  return std::ranges::any_of(expr.operands(), [this](const Expr& part) { return varies(part); });
}

Amount Iterations::envelope(const Expr& expr) const {
  if (!varies(expr)) return Amount::exactly(expr);
  const Amount ends = envelope_of_parts(expr, *this);
  return {clamped(ends.low, expr.range()), clamped(ends.high, expr.range())};
}

Amount Iterations::sum(const Amount& each, const Expr& count) const {
  const Amount low = sum_of(each.low, *this, count);
  return each.low == each.high ? low : Amount{low.low, sum_of(each.high, *this, count).high};
}

}  // namespace vramfit
