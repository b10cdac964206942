#include "driver/changes/compare/formula_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace vramfit::changes {
namespace {

/// A stored formula may be anything, and each bracket takes a frame.
constexpr std::size_t longest_formula = 4096;

class Evaluator {
 public:
  Evaluator(std::string_view text, const Point& point) : rest_(text), point_(point) {}

  std::optional<double> value() && {
    const double result = sum();
    return !failed_ && rest_.empty() && std::isfinite(result) ? std::optional(result)
                                                              : std::nullopt;
  }

 private:
  bool skip(std::string_view token) {
    if (failed_ || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  double sum() {
    double total = rest_.starts_with('-') ? 0 : term();
    while (rest_.starts_with(" + ") || rest_.starts_with(" - ") || rest_.starts_with('-')) {
      if (failed_) break;
      const double sign = skip(" + ") ? 1 : -1;
      if (sign < 0 && !skip(" - ")) skip("-");
      total += sign * term();
    }
    return total;
  }

  double term() {
    double result = factor();
    while (true) {
      if (skip("*")) {
        result *= factor();
      } else if (skip("/")) {
        result = std::floor(result / factor());
      } else {
        return skip(" % ") ? std::fmod(result, factor()) : result;
      }
    }
  }

  double factor() {
    const double base = operand();
    return skip("^") ? std::pow(base, operand()) : base;
  }

  double operand() {
    const bool least = skip("min(");
    if (least || skip("max(") || skip("(")) {
      double result = sum();
      while (skip(", ")) result = least ? std::min(result, sum()) : std::max(result, sum());
      failed_ = !skip(")");
      return result;
    }
    for (const auto& [name, value] : point_) {
      if (!name.empty() && skip(name)) return value;
    }
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    failed_ = failed_ || error != std::errc();
    rest_.remove_prefix(end - rest_.begin());
    return number;
  }

  std::string_view rest_;
  const Point& point_;
  bool failed_ = false;
};

}  // namespace

std::optional<double> formula_value(std::string_view formula, const Point& point) {
  return formula.size() > longest_formula ? std::nullopt : Evaluator(formula, point).value();
}

}  // namespace vramfit::changes
