#pragma once

#include <vector>

#include "analyzer/expr/expr.h"

namespace vramfit {

/// An `Expr` taken apart into terms, for the code that simplifies.
struct Polynomial {
  struct Term {
    Expr monomial;  ///< Neither a sum nor a constant.
    Integer coefficient = 0;
  };
  std::vector<Term> terms;
  Integer constant = 0;

  Polynomial() = default;
  explicit Polynomial(const Expr& expr) { add(expr, 1); }

  void add(const Expr& expr, Integer factor);
  /// The greatest common divisor of the coefficients; zero without terms.
  [[nodiscard]] Integer content() const;
  /// Orders the terms and joins like ones.
  [[nodiscard]] Expr to_expr() &&;
};

/// `scale * core + offset`. Expressions that differ only in those two numbers have equal cores.
struct Scaled {
  Expr core;
  Integer scale = 1;
  Integer offset = 0;
};
Scaled split_scale(const Expr& expr);

Integer gcd(Integer left, Integer right);

}  // namespace vramfit
