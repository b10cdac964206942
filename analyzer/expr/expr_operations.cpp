// Division, bit operations, machine integers and floating point.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "analyzer/expr/expr.h"
#include "analyzer/expr/polynomial.h"

namespace vramfit {
namespace {

Expr folded(const Expr& node) { return node.range().single() ? Expr(node.range().low) : node; }

/// `divisor * whole + rest`, with every term that the divisor divides in `whole`.
struct Division {
  Expr whole;
  Expr rest;
};

Division divide_terms(const Expr& dividend, Integer divisor) {
  Polynomial whole;
  Polynomial rest(dividend);
  for (Polynomial::Term& term : rest.terms) {
    if (term.coefficient % divisor != 0) continue;
    whole.terms.push_back({term.monomial, std::exchange(term.coefficient, 0) / divisor});
  }
  return {std::move(whole).to_expr(), std::move(rest).to_expr()};
}

/// The quotient, if it is the same over all of `range`.
std::optional<Integer> common_quotient(Range range, Integer divisor) {
  if (range.low <= -unbounded || range.high >= unbounded) return std::nullopt;
  const Integer quotient = floor_div(range.low, divisor);
  return quotient == floor_div(range.high, divisor) ? std::optional(quotient) : std::nullopt;
}

Expr divide_by_positive(const Expr& dividend, Integer divisor) {
  const auto [whole, rest] = divide_terms(dividend, divisor);
  if (const auto quotient = common_quotient(rest.range(), divisor)) return whole + *quotient;
  if (rest.op() == Op::Div && rest.operands()[1].constant() > 0) {
    return whole + floor_div(rest.operands()[0], rest.operands()[1] * divisor);
  }
  Polynomial reduced(rest);
  const Integer shared = gcd(reduced.content(), divisor);
  for (Polynomial::Term& term : reduced.terms) term.coefficient /= shared;
  reduced.constant = floor_div(reduced.constant, shared);
  return whole + Expr::node(Op::Div, {std::move(reduced).to_expr(), divisor / shared});
}

bool is_power_of_two(Integer value) { return value > 0 && (value & (value - 1)) == 0; }

/// Whether `high` is a multiple of a power of two that `low` stays under.
bool bits_are_apart(const Expr& high, const Expr& low) {
  const Polynomial terms(high);
  const Integer multiple = gcd(terms.content(), terms.constant);
  return Range{0, (multiple & -multiple) - 1}.contains(low.range());
}

Expr mask_with(const Expr& value, Integer mask) {
  if (mask == 0) return 0;
  if (is_power_of_two(mask + 1)) return mod(value, mask + 1);
  if (is_power_of_two(-mask)) return floor_div(value, -mask) * -mask;
  if (value.op() == Op::BitAnd && value.operands()[1].constant()) {
    return bitwise(Op::BitAnd, value.operands()[0], mask & value.operands()[1].number());
  }
  return folded(Expr::node(Op::BitAnd, {value, mask}));
}

double as_double(const Expr& bits) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(bits.number()));
}

}  // namespace

Expr floor_div(const Expr& dividend, const Expr& divisor) {
  if (divisor.constant() == 0 || dividend.constant() == 0) return 0;
  if (dividend.constant() && divisor.constant()) {
    return floor_div(dividend.number(), divisor.number());
  }
  if (divisor.constant()) {
    return divisor.number() > 0 ? divide_by_positive(dividend, divisor.number())
                                : divide_by_positive(0 - dividend, -divisor.number());
  }
  return folded(Expr::node(Op::Div, {dividend, divisor}));
}

Expr ceil_div(const Expr& dividend, const Expr& divisor) {
  return floor_div(dividend + divisor - 1, divisor);
}

Expr round_up(const Expr& value, const Expr& multiple) {
  return ceil_div(value, multiple) * multiple;
}

Expr mod(const Expr& dividend, const Expr& divisor) {
  if (divisor.constant() == 0) return dividend;
  if (dividend.constant() && divisor.constant()) {
    return dividend - divisor * floor_div(dividend, divisor);
  }
  if (divisor.constant() > 0) {
    const Expr rest = divide_terms(dividend, divisor.number()).rest;
    if (const auto quotient = common_quotient(rest.range(), divisor.number())) {
      return rest - divisor * *quotient;
    }
    return Expr::node(Op::Mod, {rest, divisor});
  }
  return folded(Expr::node(Op::Mod, {dividend, divisor}));
}

Expr bitwise(Op op, const Expr& left, const Expr& right) {
  if (left.constant() && right.constant()) {
    if (op == Op::BitAnd) return left.number() & right.number();
    return op == Op::BitOr ? left.number() | right.number() : left.number() ^ right.number();
  }
  if (left.constant()) return bitwise(op, right, left);
  if (left == right) return op == Op::BitXor ? 0 : left;
  if (Range{0, 1}.contains(hull(left.range(), right.range()))) {
    if (op == Op::BitAnd) return both(left, right);
    if (op == Op::BitOr) return either(left, right);
    if (right.constant()) return right.number() == 0 ? left : negate(left);
  }
  if (op == Op::BitAnd && right.constant()) return mask_with(left, right.number());
  if (right.constant() == 0) return left;
  if (right.constant() == -1) return op == Op::BitOr ? right : right - left;
  if (bits_are_apart(left, right) || bits_are_apart(right, left)) {
    return op == Op::BitAnd ? 0 : left + right;
  }
  return folded(Expr::node(op, {left, right}));
}

Expr power_of_two(const Expr& exponent) { return folded(Expr::node(Op::PowerOfTwo, {exponent})); }

Expr wrap(const Expr& value, unsigned bits, bool is_signed) {
  const Range type = Range::of_type(bits, is_signed);
  if (type.contains(value.range())) return value;
  const Integer period = Integer{1} << bits;
  if (value.constant()) return mod(value - type.low, period) + type.low;
  // Only the low bits matter, and a wrap to as many bits or more keeps those.
  Polynomial low_bits;
  const Polynomial terms(divide_terms(value, period).rest);
  low_bits.constant = terms.constant;
  for (const auto& [monomial, coefficient] : terms.terms) {
    const bool wraps = monomial.op() == Op::WrapSigned || monomial.op() == Op::WrapUnsigned;
    low_bits.add(wraps && monomial.number() >= bits ? monomial.operands()[0] : monomial,
                 coefficient);
  }
  const Expr reduced = std::move(low_bits).to_expr();
  if (const auto iterations = common_quotient(reduced.range() + Range::of(-type.low), period)) {
    return reduced - period * *iterations;
  }
  return Expr::node(is_signed ? Op::WrapSigned : Op::WrapUnsigned, {reduced}, bits);
}

Expr within(const Expr& value, Range range) {
  const Range narrowed = intersect(value.range(), range);
  if (narrowed.empty() || narrowed == value.range()) return value;
  const Expr& inner = value.op() == Op::Within ? value.operands()[0] : value;
  return folded(Expr::node(Op::Within, {inner, narrowed.low, narrowed.high}));
}

double evaluate_real(RealOp op, double first, double second) {
  switch (op) {
    case RealOp::FromInteger:
      return first;
    case RealOp::ToInteger:
      return std::trunc(first);
    case RealOp::ToFloat:
      return static_cast<float>(first);
    case RealOp::Add:
      return first + second;
    case RealOp::Subtract:
      return first - second;
    case RealOp::Multiply:
      return first * second;
    case RealOp::Divide:
      return first / second;
    case RealOp::Floor:
      return std::floor(first);
    case RealOp::Ceil:
      return std::ceil(first);
    case RealOp::Round:
      return std::round(first);
    case RealOp::Sqrt:
      return std::sqrt(first);
    case RealOp::Log:
      return std::log(first);
    case RealOp::Log2:
      return std::log2(first);
    case RealOp::Pow:
      return std::pow(first, second);
  }
  return 0;
}

Expr real(RealOp op, std::vector<Expr> operands) {
  if (!std::ranges::all_of(operands, [](const Expr& each) { return each.op() == Op::Constant; })) {
    return Expr::node(Op::Real, std::move(operands), static_cast<Integer>(op));
  }
  const double first = op == RealOp::FromInteger ? static_cast<double>(operands.front().number())
                                                 : as_double(operands.front());
  const double result = evaluate_real(op, first, as_double(operands.back()));
  if (op != RealOp::ToInteger) return std::bit_cast<std::uint64_t>(result);
  // What x86-64 gives for a number that does not fit.
  constexpr double limit = 0x1p63;
  return static_cast<Integer>(std::abs(result) < limit ? result : -limit);
}

}  // namespace vramfit
