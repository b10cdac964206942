#include "analyzer/scaling/simplify.h"

#include <algorithm>

namespace vramfit {
namespace {

constexpr Integer beyond_any_card = Integer{1} << 48;
/// Multiplying out a heavier formula could take long.
constexpr std::uint32_t heaviest_comparison = 200;

/// Counting each symbol from its least value shows what ranges alone do not, such as `n^2 >= n`.
bool at_least(const Expr& left, const Expr& right) {
  const Expr difference = left - right;
  if (difference.range().low >= 0) return true;
  if (right.op() == Op::Select || right.op() == Op::Max) {
    return std::ranges::all_of(right.operands().last(2),
                               [&](const Expr& arm) { return at_least(left, arm); });
  }
  if (difference.weight() > heaviest_comparison) return false;
  const Expr shifted = rewrite(difference, [](const Expr& part) -> std::optional<Expr> {
    const Range range = part.range();
    if (part.op() != Op::Symbol || range.low <= 0) return std::nullopt;
    return Expr(part.symbol(), {0, range.high - range.low}) + range.low;
  });
  return shifted.range().low >= 0;
}

void flatten(const Expr& expr, Op op, std::vector<Expr>& parts) {
  if (expr.op() != op) return parts.push_back(expr);
  for (const Expr& operand : expr.operands()) flatten(operand, op, parts);
}

template <class Covers>
std::vector<Expr> uncovered(const std::vector<Expr>& all, const Covers& covers) {
  std::vector<Expr> kept;
  for (const Expr& each : all) {
    if (std::ranges::any_of(kept, [&](const Expr& other) { return covers(other, each); })) continue;
    std::erase_if(kept, [&](const Expr& other) { return covers(each, other); });
    kept.push_back(each);
  }
  return kept;
}

Expr pruned(const Expr& expr) {
  return rewrite(expr, [](const Expr& part) -> std::optional<Expr> {
    if (part.op() == Op::Symbol && part.range().single()) return part.range().low;
    if (part.op() == Op::Negative) {
      if (at_least(part.operands()[0], 0)) return 0;
      if (at_least(-1, part.operands()[0])) return 1;
    }
    if (part.op() != Op::Max && part.op() != Op::Min) return std::nullopt;
    const bool is_max = part.op() == Op::Max;
    std::vector<Expr> arms;
    for (const Expr& operand : part.operands()) flatten(pruned(operand), part.op(), arms);
    arms = uncovered(arms, [&](const Expr& one, const Expr& other) {
      return is_max ? at_least(one, other) : at_least(other, one);
    });
    Expr result = arms.front();
    for (const Expr& arm : arms) result = is_max ? max(result, arm) : min(result, arm);
    return result;
  });
}

/// The first iterations of a loop are followed one by one, and leave a case each. The formula for
/// many iterations replaces them where it gives the same for those few.
Expr without_first_cases(const Expr& expr, const Expr& symbol) {
  const Range range = symbol.range();
  Expr best = expr;
  for (const Integer cases : {1, 2, 3, 4, 8}) {
    if (range.low + cases >= range.high || expr.weight() > heaviest_comparison) break;
    const Expr later(symbol.symbol(), {range.low + cases, range.high});
    const Expr general = substitute(pruned(substitute(expr, symbol, later)), later, symbol);
    bool is_same = general.weight() < best.weight();
    for (Integer value = range.low; is_same && value < range.low + cases; ++value)
      is_same =
          pruned(substitute(general, symbol, value)) == pruned(substitute(expr, symbol, value));
    if (is_same) best = general;
  }
  return best;
}

/// Lightest first, each in the light of those before it.
std::vector<Expr> conjuncts(std::vector<Expr> conditions) {
  std::ranges::sort(conditions, {},
                    [](const Expr& each) { return std::pair(each.weight(), each.hash()); });
  std::vector<Expr> parts;
  Facts facts;
  for (const Expr& condition : conditions) {
    flatten(pruned(facts.simplify(pruned(condition))), Op::Min, parts);
    if (Facts more = facts; more.assume(condition)) facts = more;
  }
  return parts;
}

}  // namespace

Expr simplified(const Expr& expr, const Facts& facts) {
  Expr result = pruned(facts.simplify(pruned(expr)));
  for (const Expr& symbol : symbols_of(result)) {
    if (symbol.symbol().kind == Symbol::Kind::Input) result = without_first_cases(result, symbol);
  }
  return result;
}

std::vector<Expr> essential(const std::vector<Expr>& conditions) {
  // The first round splits off the parts that the second can use.
  std::vector<Expr> parts = conjuncts(conjuncts(conditions));
  std::erase_if(parts, [](const Expr& part) {
    if (part.op() != Op::Negative) return part.constant() == 1;
    const Expr& difference = part.operands()[0];
    return difference.op() == Op::Sum && difference.number() <= -beyond_any_card;
  });
  return uncovered(parts, [](const Expr& one, const Expr& other) {
    return one == other || (one.op() == Op::Negative && other.op() == Op::Negative &&
                            at_least(one.operands()[0], other.operands()[0]));
  });
}

std::string condition_text(const Expr& condition,
                           const std::function<std::string(const Symbol&)>& name) {
  const auto parts = condition.operands();
  if (condition.op() == Op::Max || condition.op() == Op::Min) {
    return "(" + condition_text(parts[0], name) + (condition.op() == Op::Max ? " or " : " and ") +
           condition_text(parts[1], name) + ")";
  }
  if (negate(condition).op() != Op::Zero) return to_string(condition, name);
  std::string text = to_string(negate(condition), name);
  return text.replace(text.rfind(" == "), 4, " != ");
}

}  // namespace vramfit
