#include "analyzer/expr/expr_range.h"

#include <algorithm>

namespace vramfit {
namespace {

Range sum_range(const Expr& sum, std::span<const Range> terms) {
  Range total = Range::of(sum.number());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    total = total + terms[i] * Range::of(sum.coefficients()[i]);
  }
  return total;
}

Range product_range(const Expr& product, std::span<const Range> factors) {
  Range total = Range::of(1);
  for (std::size_t i = 0; i < factors.size(); ++i) {
    Range factor = factors[i];
    if (i + 1 < factors.size() && product.operands()[i] == product.operands()[i + 1]) {
      factor = intersect(factor * factor, {0, unbounded});
      ++i;
    }
    total = total * factor;
  }
  return total;
}

Integer magnitude(Range range) { return std::max(-range.low, range.high); }

Range quotient_range(Range dividend, Range divisor) {
  if (divisor.low < 0) return {-magnitude(dividend), magnitude(dividend)};
  const Integer least = std::max<Integer>(divisor.low, 1);
  const Integer most = std::max<Integer>(divisor.high, 1);
  Range result;
  if (dividend.low > -unbounded) {
    result.low = floor_div(dividend.low, dividend.low < 0 ? least : most);
  }
  if (dividend.high < unbounded) {
    result.high = floor_div(dividend.high, dividend.high < 0 ? most : least);
  }
  return divisor.low == 0 ? hull(result, Range::of(0)) : result;
}

Range remainder_range(Range dividend, Range divisor) {
  Range result{std::min<Integer>(divisor.low + 1, 0), std::max<Integer>(divisor.high - 1, 0)};
  if (dividend.low >= 0 && divisor.low >= 0) result.high = std::min(result.high, dividend.high);
  return divisor.contains(0) ? hull(result, dividend) : result;
}

Range bitwise_range(Op op, Range left, Range right) {
  if (op == Op::BitAnd && (left.low >= 0 || right.low >= 0)) {
    return {0, std::min(left.low >= 0 ? left.high : unbounded,
                        right.low >= 0 ? right.high : unbounded)};
  }
  Integer limit = 1;
  while (limit <= magnitude(hull(left, right)) && limit < unbounded) limit *= 2;
  const Integer high = limit == unbounded ? unbounded : limit - 1;
  if (left.low < 0 || right.low < 0) return {-limit, high};
  return {op == Op::BitOr ? std::max(left.low, right.low) : 0, high};
}

Range wrapped_range(Range value, Range type) {
  if (value.low <= -unbounded || value.high >= unbounded) return type;
  const Integer period = type.high - type.low + 1;
  const Range shifted = value + Range::of(-floor_div(value.low - type.low, period) * period);
  return type.contains(shifted) ? shifted : type;
}

Range truth_range(bool may_hold, bool may_fail) { return {may_fail ? 0 : 1, may_hold ? 1 : 0}; }

Integer two_to(Integer exponent) {
  return Integer{1} << static_cast<unsigned>(std::clamp<Integer>(exponent, 0, 64));
}

// Doubles from zero up are ordered as their bits are, so monotone operations keep a range of bits.
Range real_range(RealOp op, std::span<const Range> operands) {
  const Range any = Range::of_type(64, op == RealOp::ToInteger);
  const Range domain = op == RealOp::FromInteger ? Range::of_type(64, false) : non_negative_reals;
  const Range first = operands.front();
  const Range last = operands.back();
  if (op == RealOp::Pow || !domain.contains(hull(first, last))) return any;
  const bool falls = op == RealOp::Subtract || op == RealOp::Divide;
  const Range result{real(op, {first.low, falls ? last.high : last.low}).number(),
                     real(op, {first.high, falls ? last.low : last.high}).number()};
  return !result.empty() && non_negative_reals.contains(result) ? result : any;
}

}  // namespace

Range range_from(const Expr& shape, std::span<const Range> operands) {
  switch (shape.op()) {
    case Op::Constant:
    case Op::Symbol:
      return shape.range();
    case Op::Sum:
      return sum_range(shape, operands);
    case Op::Product:
      return product_range(shape, operands);
    case Op::Div:
      return quotient_range(operands[0], operands[1]);
    case Op::Mod:
      return remainder_range(operands[0], operands[1]);
    case Op::Min:
      return {std::min(operands[0].low, operands[1].low),
              std::min(operands[0].high, operands[1].high)};
    case Op::Max:
      return {std::max(operands[0].low, operands[1].low),
              std::max(operands[0].high, operands[1].high)};
    case Op::Select:
      if (operands[0].single()) return operands[operands[0].low != 0 ? 1 : 2];
      return hull(operands[1], operands[2]);
    case Op::Negative:
      return truth_range(operands[0].low < 0, operands[0].high >= 0);
    case Op::Zero:
      return truth_range(operands[0].contains(0), operands[0] != Range::of(0));
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor:
      return bitwise_range(shape.op(), operands[0], operands[1]);
    case Op::PowerOfTwo:
      return {two_to(operands[0].low), two_to(operands[0].high)};
    case Op::WrapSigned:
    case Op::WrapUnsigned:
      return wrapped_range(operands[0], Range::of_type(static_cast<unsigned>(shape.number()),
                                                       shape.op() == Op::WrapSigned));
    case Op::Within:
      return {std::clamp(operands[0].low, operands[1].low, operands[2].low),
              std::clamp(operands[0].high, operands[1].low, operands[2].low)};
    case Op::Real:
      return real_range(static_cast<RealOp>(shape.number()), operands);
  }
  return {};
}

}  // namespace vramfit
