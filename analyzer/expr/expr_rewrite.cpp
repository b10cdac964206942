#include <algorithm>
#include <utility>

#include "analyzer/expr/expr.h"
#include "analyzer/expr/facts.h"
#include "analyzer/expr/polynomial.h"

namespace vramfit {
namespace {

void collect_symbols(const Expr& expr, std::vector<Expr>& found) {
  if (expr.op() == Op::Symbol && std::ranges::find(found, expr) == found.end()) {
    found.push_back(expr);
  }
  for (const Expr& operand : expr.operands()) collect_symbols(operand, found);
}

}  // namespace

Expr rebuild(const Expr& shape, std::vector<Expr> operands) {
  switch (shape.op()) {
    case Op::Constant:
    case Op::Symbol:
      return shape;
    case Op::Sum: {
      Polynomial sum(shape.number());
      for (std::size_t i = 0; i < operands.size(); ++i)
        sum.add(operands[i], shape.coefficients()[i]);
      return std::move(sum).to_expr();
    }
    case Op::Product: {
      Expr product = 1;
      for (const Expr& factor : operands) product = product * factor;
      return product;
    }
    case Op::Div:
      return floor_div(operands[0], operands[1]);
    case Op::Mod:
      return mod(operands[0], operands[1]);
    case Op::Min:
      return min(operands[0], operands[1]);
    case Op::Max:
      return max(operands[0], operands[1]);
    case Op::Select:
      return select(operands[0], operands[1], operands[2]);
    case Op::Negative:
      return less(operands[0], 0);
    case Op::Zero:
      return equal(operands[0], 0);
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor:
      return bitwise(shape.op(), operands[0], operands[1]);
    case Op::PowerOfTwo:
      return power_of_two(operands[0]);
    case Op::WrapSigned:
    case Op::WrapUnsigned:
      return wrap(operands[0], static_cast<unsigned>(shape.number()), shape.op() == Op::WrapSigned);
    case Op::Within:
      return within(operands[0], {operands[1].number(), operands[2].number()});
    case Op::Real:
      return real(static_cast<RealOp>(shape.number()), std::move(operands));
  }
  return shape;
}

Expr rewrite(const Expr& expr, const std::function<std::optional<Expr>(const Expr&)>& replace) {
  if (expr.constant()) return expr;
  if (auto replacement = replace(expr)) return *std::move(replacement);
  std::vector<Expr> operands;
  operands.reserve(expr.operands().size());
  bool changed = false;
  for (const Expr& operand : expr.operands()) {
    operands.push_back(rewrite(operand, replace));
    // A symbol may have been given another range, which equality does not see.
    changed = changed || !operands.back().is_same_node(operand);
  }
  return changed ? rebuild(expr, std::move(operands)) : expr;
}

Expr substitute(const Expr& expr, const Expr& symbol, const Expr& value) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if ((part.symbol_bits() & symbol.symbol_bits()) == 0) return part;
    return part == symbol ? std::optional(value) : std::nullopt;
  });
}

Expr given(const Expr& expr, const Expr& condition) {
  if ((expr.symbol_bits() & condition.symbol_bits()) == 0) return expr;
  Facts facts;
  return facts.assume(condition) ? facts.bounded(expr) : expr;
}

Expr without_wraps(const Expr& expr) {
  return rewrite(expr, [](const Expr& part) -> std::optional<Expr> {
    const bool transparent =
        part.op() == Op::WrapSigned || part.op() == Op::WrapUnsigned || part.op() == Op::Within;
    return transparent ? std::optional(without_wraps(part.operands()[0])) : std::nullopt;
  });
}

std::vector<Expr> symbols_of(const Expr& expr) {
  std::vector<Expr> found;
  collect_symbols(expr, found);
  return found;
}

bool mentions(const Expr& expr, const Expr& symbol) {
  if ((expr.symbol_bits() & symbol.symbol_bits()) == 0) return false;
  return expr == symbol || std::ranges::any_of(expr.operands(), [&](const Expr& operand) {
           return mentions(operand, symbol);
         });
}

std::optional<Linear> as_linear(const Expr& expr, const Expr& symbol) {
  const Polynomial terms(expr);
  Linear result{terms.constant, 0};
  for (const auto& [monomial, coefficient] : terms.terms) {
    if (!mentions(monomial, symbol)) {
      result.offset = result.offset + monomial * coefficient;
      continue;
    }
    const auto factors =
        monomial.op() == Op::Product ? monomial.operands() : std::span(&monomial, 1);
    const auto count = std::ranges::count_if(
        factors, [&](const Expr& factor) { return mentions(factor, symbol); });
    if (count != 1 || std::ranges::find(factors, symbol) == factors.end()) return std::nullopt;
    result.slope = result.slope + substitute(monomial, symbol, 1) * coefficient;
  }
  return result;
}

}  // namespace vramfit
