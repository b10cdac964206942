// Floating point. Only `float` and `double` are followed.
#include <bit>

#include "analyzer/exec/interpreter/arithmetic.h"

namespace vramfit {
namespace {

double as_double(const Expr& constant) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(constant.number()));
}

}  // namespace

std::optional<Expr> Arithmetic::real_of(Value value, unsigned bits) {
  if (bits != 32 && bits != 64) return std::nullopt;
  if (value.is(Value::Kind::Real)) return value.expr();
  if (!value.is_known()) return std::nullopt;
  if (bits == 64) return value.bits();
  const double widened = std::bit_cast<float>(static_cast<std::uint32_t>(value.bits()));
  return std::bit_cast<std::uint64_t>(widened);
}

// Rounding a double result gives the float result, for the operations that IEEE 754 defines.
Value Arithmetic::real_value(const Expr& expr, unsigned bits) {
  if (bits != 32 && bits != 64) return values_.havoc({}, values_.recorder().cause_of(expr));
  if (!expr.constant()) return values_.real(bits == 32 ? real(RealOp::ToFloat, {expr}) : expr);
  if (bits == 64) return Value::known(static_cast<std::uint64_t>(expr.number()));
  return Value::known(std::bit_cast<std::uint32_t>(static_cast<float>(as_double(expr))));
}

Value Arithmetic::real_operation(RealOp op, unsigned bits, Value a, Value b) {
  const auto first = real_of(a, bits);
  const auto second = real_of(b, bits);
  if (!first || !second) return values_.havoc({a, b});
  const bool is_binary = (op >= RealOp::Add && op <= RealOp::Divide) || op == RealOp::Pow;
  return real_value(is_binary ? real(op, {*first, *second}) : real(op, {*first}), bits);
}

Value Arithmetic::real_compare(unsigned outcomes, unsigned bits, Value a, Value b) {
  const auto first = real_of(a, bits);
  const auto second = real_of(b, bits);
  if (!first || !second) return values_.havoc({a, b});
  if (first->constant() && second->constant()) {
    const unsigned outcome = outcome_of(as_double(*first), as_double(*second));
    return Value::known((outcomes & outcome) != 0 ? 1 : 0);
  }
  if (!non_negative_reals.contains(hull(facts_.range(*first), facts_.range(*second))))
    return values_.havoc({a, b});
  Expr holds = (outcomes & when_equal) != 0 ? equal(*first, *second) : 0;
  if ((outcomes & when_greater) != 0) holds = either(holds, less(*second, *first));
  if ((outcomes & when_less) != 0) holds = either(holds, less(*first, *second));
  return values_.integer(holds, 1);
}

Value Arithmetic::real_resize(unsigned from_bits, unsigned bits, Value value) {
  const auto number = real_of(value, from_bits);
  return number ? real_value(*number, bits) : values_.havoc({value});
}

Value Arithmetic::to_real(unsigned from_bits, bool is_signed, unsigned bits, Value value) {
  if (from_bits > 64 || (!value.is_known() && !value.is(Value::Kind::Formula)))
    return values_.havoc({value});
  const Expr number = facts_.bounded(values_.to_expr(value, from_bits, is_signed, facts_));
  if (number.constant() && bits == 32) {
    return Value::known(std::bit_cast<std::uint32_t>(static_cast<float>(number.number())));
  }
  // A formula that nobody can evaluate and that gives no range is not worth its cost.
  if (number.mentions(Symbol::Kind::Unknown) && number.range().low < 0)
    return values_.havoc({value});
  return real_value(real(RealOp::FromInteger, {number}), bits);
}

Value Arithmetic::from_real(unsigned from_bits, unsigned bits, Value value) {
  const auto number = real_of(value, from_bits);
  if (!number || bits > 64) return values_.havoc({value});
  if (number->constant() && as_double(*number) >= 0x1p63 && as_double(*number) < 0x1p64) {
    return Value::known(low_bits(static_cast<std::uint64_t>(as_double(*number)), bits));
  }
  return values_.integer(real(RealOp::ToInteger, {*number}), bits);
}

}  // namespace vramfit
