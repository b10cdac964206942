#include "analyzer/expr/witness.h"

#include <algorithm>
#include <random>

namespace vramfit {
namespace {

constexpr int witness_tries = 64;

void add_thresholds(const Expr& expr, std::vector<Integer>& out) {
  if (expr.op() == Op::Sum || expr.constant()) {
    const Integer number = expr.number() < 0 ? -expr.number() : expr.number();
    out.insert(out.end(), {number, number + 1});
  }
  for (const Expr& operand : expr.operands()) add_thresholds(operand, out);
}

}  // namespace

bool has_witness(const Expr& condition) {
  if (condition.constant()) return condition.number() != 0;
  std::vector<Integer> values{-1, 0, 0, 1, 2, 3, unbounded};
  add_thresholds(condition, values);
  std::minstd_rand dice;  // NOLINT(bugprone-random-generator-seed): results must repeat.
  for (int attempt = 0; attempt < witness_tries; ++attempt) {
    const std::uint64_t salt = dice() | 1U;
    const Expr value = rewrite(condition, [&](const Expr& part) -> std::optional<Expr> {
      if (part.op() != Op::Symbol) return std::nullopt;
      const std::uint64_t pick = part.hash() * salt >> 32U;
      return std::clamp(values[pick % values.size()], part.range().low, part.range().high);
    });
    if (value.constant() == 1) return true;
  }
  return false;
}

}  // namespace vramfit
