// Comparisons, and the operations that choose between two values.
#include <utility>

#include "analyzer/expr/expr.h"
#include "analyzer/expr/polynomial.h"

namespace vramfit {
namespace {

bool is_condition(const Expr& expr) { return Range{0, 1}.contains(expr.range()); }

/// Whether `left` is at least `right` in every run, as far as is quickly seen.
bool dominates(const Expr& left, const Expr& right) {
  if (left.range().low >= right.range().high || left == right) return true;
  if ((left.symbol_bits() & right.symbol_bits()) == 0) return false;
  if ((left - right).range().low >= 0) return true;
  if (left.op() == Op::Max) {
    return dominates(left.operands()[0], right) || dominates(left.operands()[1], right);
  }
  return right.op() == Op::Min &&
         (dominates(left, right.operands()[0]) || dominates(left, right.operands()[1]));
}

Expr extreme(Op op, const Expr& left, const Expr& right) {
  const auto beats = [op](const Expr& one, const Expr& other) {
    return op == Op::Max ? dominates(one, other) : dominates(other, one);
  };
  if (beats(left, right)) return left;
  if (beats(right, left)) return right;
  if (is_condition(left) && is_condition(right) && negate(left) == right) {
    return op == Op::Max ? 1 : 0;
  }
  if (left.op() == op) {
    if (beats(right, left.operands()[0])) return extreme(op, left.operands()[1], right);
    if (beats(right, left.operands()[1])) return extreme(op, left.operands()[0], right);
  }
  return left.hash() < right.hash() ? Expr::node(op, {left, right}) : Expr::node(op, {right, left});
}

/// Whether `value` is below zero (`Op::Negative`) or is zero (`Op::Zero`).
Expr test(Op op, const Expr& value) {
  const Range range = value.range();
  if (range.low > 0 || (op == Op::Negative && range.low == 0)) return 0;
  if (range.high < 0) return op == Op::Negative ? 1 : 0;
  if (range.single()) return 1;
  const auto [core, scale, offset] = split_scale(value);
  const auto test_of = [&](const Expr& part) { return test(op, part * scale + offset); };
  if (is_condition(core)) return select(core, test_of(1), test_of(0));
  if (core.op() == Op::Select && (core.operands()[1].constant() || core.operands()[2].constant())) {
    return select(core.operands()[0], test_of(core.operands()[1]), test_of(core.operands()[2]));
  }
  if (op == Op::Zero) {
    return offset % scale == 0 ? Expr::node(op, {core + offset / scale}) : 0;
  }
  const Integer size = scale < 0 ? -scale : scale;
  return Expr::node(op, {core * (scale / size) + floor_div(offset, size)});
}

/// `a < b ? a : b` and its kin.
std::optional<Expr> as_extreme(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (condition.op() != Op::Negative ||
      condition.symbol_bits() != (if_true.symbol_bits() | if_false.symbol_bits())) {
    return std::nullopt;
  }
  for (const Integer slack : {0, 1}) {
    if (condition == less(if_true, if_false + slack)) return min(if_true, if_false);
    if (condition == less(if_false, if_true + slack)) return max(if_true, if_false);
  }
  return std::nullopt;
}

const Expr& arm_under(const Expr& value, const Expr& condition, unsigned arm) {
  return value.op() == Op::Select && value.operands()[0] == condition ? value.operands()[arm]
                                                                      : value;
}

}  // namespace

Expr min(const Expr& left, const Expr& right) { return extreme(Op::Min, left, right); }
Expr max(const Expr& left, const Expr& right) { return extreme(Op::Max, left, right); }
Expr both(const Expr& left, const Expr& right) { return min(left, right); }
Expr either(const Expr& left, const Expr& right) { return max(left, right); }
Expr less(const Expr& left, const Expr& right) { return test(Op::Negative, left - right); }
Expr equal(const Expr& left, const Expr& right) { return test(Op::Zero, left - right); }

Expr negate(const Expr& condition) {
  const auto parts = condition.operands();
  if (condition.op() == Op::Negative) return Expr::node(Op::Negative, {-1 - parts[0]});
  if ((condition.op() == Op::Min || condition.op() == Op::Max) && is_condition(parts[0]) &&
      is_condition(parts[1])) {
    std::vector<Expr> negated{negate(parts[0]), negate(parts[1])};
    if (negated[1].hash() < negated[0].hash()) std::swap(negated[0], negated[1]);
    return Expr::node(condition.op() == Op::Min ? Op::Max : Op::Min, std::move(negated));
  }
  return 1 - condition;
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (condition.range().single()) return condition.range().low != 0 ? if_true : if_false;
  if (condition.op() == Op::Sum && condition.operands().size() == 1 &&
      condition.coefficients()[0] == -1 && condition.number() == 1) {
    return select(condition.operands()[0], if_false, if_true);
  }
  const Expr& first = arm_under(if_true, condition, 1);
  const Expr& second = arm_under(if_false, condition, 2);
  if (first == second) return first;
  if (is_condition(first) && is_condition(second)) {
    if (first.constant() == 1) return either(condition, second);
    if (first.constant() == 0) return both(negate(condition), second);
    if (second.constant() == 1) return either(negate(condition), first);
    if (second.constant() == 0) return both(condition, first);
  }
  if (const auto found = as_extreme(condition, first, second)) return *found;
  // A counter that steps under a condition would otherwise double in weight at each step.
  if (!first.constant() && first.symbol_bits() == second.symbol_bits()) {
    if (const auto step = (first - second).constant()) return second + condition * *step;
  }
  return Expr::node(Op::Select, {condition, first, second});
}

}  // namespace vramfit
