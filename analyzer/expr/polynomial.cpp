#include "analyzer/expr/polynomial.h"

#include <algorithm>
#include <utility>

namespace vramfit {
namespace {

// Exact wherever it can be. Beyond that, huge is a safer answer than a wrapped one.
Integer times(Integer left, Integer right) {
  Integer product = 0;
  const bool overflows = __builtin_mul_overflow(left, right, &product);
  constexpr Integer limit = Integer{1} << 120;
  return overflows || product > limit || product < -limit ? saturating_product(left, right)
                                                          : product;
}

bool by_hash(const Expr& left, const Expr& right) { return left.hash() < right.hash(); }

Expr monomial_product(const Expr& left, const Expr& right) {
  std::vector<Expr> factors;
  for (const Expr* side : {&left, &right}) {
    if (side->op() == Op::Product) {
      factors.insert(factors.end(), side->operands().begin(), side->operands().end());
    } else {
      factors.push_back(*side);
    }
  }
  std::ranges::sort(factors, by_hash);
  return Expr::node(Op::Product, std::move(factors));
}

Expr combine(const Expr& left, const Expr& right, Integer sign) {
  if (right.constant() == 0) return left;
  if (left.op() == Op::Constant && right.op() == Op::Constant) {
    return left.number() + sign * right.number();
  }
  Polynomial sum(left);
  sum.add(right, sign);
  return std::move(sum).to_expr();
}

}  // namespace

Integer gcd(Integer left, Integer right) {
  while (right != 0) left = std::exchange(right, left % right);
  return left < 0 ? -left : left;
}

void Polynomial::add(const Expr& expr, Integer factor) {
  if (expr.op() != Op::Constant && expr.op() != Op::Sum) {
    terms.push_back({expr, factor});
    return;
  }
  constant += times(expr.number(), factor);
  for (std::size_t i = 0; i < expr.operands().size(); ++i) {
    terms.push_back({expr.operands()[i], times(expr.coefficients()[i], factor)});
  }
}

Integer Polynomial::content() const {
  Integer divisor = 0;
  for (const Term& term : terms) divisor = gcd(term.coefficient, divisor);
  return divisor;
}

Expr Polynomial::to_expr() && {
  std::ranges::sort(terms, by_hash, &Term::monomial);
  std::vector<Expr> monomials;
  std::vector<Integer> coefficients;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i + 1 < terms.size() && terms[i].monomial == terms[i + 1].monomial) {
      terms[i + 1].coefficient += terms[i].coefficient;
    } else if (terms[i].coefficient != 0) {
      monomials.push_back(std::move(terms[i].monomial));
      coefficients.push_back(terms[i].coefficient);
    }
  }
  if (monomials.empty()) return constant;
  if (monomials.size() == 1 && coefficients[0] == 1 && constant == 0) return monomials[0];
  return Expr::node(Op::Sum, std::move(monomials), constant, std::move(coefficients));
}

Scaled split_scale(const Expr& expr) {
  if (expr.op() != Op::Sum) return {expr};
  if (expr.operands().size() == 1) {
    return {expr.operands()[0], expr.coefficients()[0], expr.number()};
  }
  Polynomial core(expr);
  const Integer scale = core.terms[0].coefficient < 0 ? -core.content() : core.content();
  if (scale == 1 && core.constant == 0) return {expr};
  for (Polynomial::Term& term : core.terms) term.coefficient /= scale;
  core.constant = 0;
  return {std::move(core).to_expr(), scale, expr.number()};
}

Expr operator+(const Expr& left, const Expr& right) {
  return left.constant() == 0 ? right : combine(left, right, 1);
}

Expr operator-(const Expr& left, const Expr& right) { return combine(left, right, -1); }

Expr operator*(const Expr& left, const Expr& right) {
  if (left.op() == Op::Constant && right.op() == Op::Constant) {
    return times(left.number(), right.number());
  }
  if (left.constant() == 1) return right;
  if (right.constant() == 1) return left;
  const Polynomial one(left);
  const Polynomial other(right);
  Polynomial product;
  product.add(right, one.constant);
  for (const auto& [monomial, coefficient] : one.terms) {
    product.terms.push_back({monomial, times(coefficient, other.constant)});
    for (const Polynomial::Term& term : other.terms) {
      product.terms.push_back(
          {monomial_product(monomial, term.monomial), times(coefficient, term.coefficient)});
    }
  }
  return std::move(product).to_expr();
}

}  // namespace vramfit
