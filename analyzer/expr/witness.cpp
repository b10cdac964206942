#include "analyzer/expr/witness.h"

#include <algorithm>
#include <random>
#include <set>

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

/// The values of `symbol` at which a part of `expr` that mentions no other changes its sign.
void add_roots(const Expr& expr, const Expr& symbol, std::vector<Integer>& out) {
  if (!mentions(expr, symbol)) return;
  if (expr.op() == Op::Sum && expr.operands().size() == 1) {
    const Integer root = floor_div(-expr.number(), expr.coefficients()[0]);
    out.insert(out.end(), {root, root + 1, root - 1});
  }
  for (const Expr& operand : expr.operands()) add_roots(operand, symbol, out);
}

void add_conjuncts(const Expr& condition, std::vector<Expr>& out) {
  if (condition.op() == Op::Min) {
    for (const Expr& operand : condition.operands()) add_conjuncts(operand, out);
  } else if (condition.constant() != 1) {
    out.push_back(condition);
  }
}

/// Backtracks over the symbols, starting with those of the lightest condition.
class ValueSearch {
 public:
  Assignment values;

  bool solve(const std::vector<Expr>& conditions) {
    if (conditions.empty()) return true;
    if (std::ranges::any_of(conditions,
                            [](const Expr& each) { return each.constant().has_value(); }))
      return false;
    const Expr symbol = symbols_of(std::ranges::min(conditions, {}, &Expr::weight)).front();
    std::vector<Integer> candidates{1, 2, 0};
    for (const Expr& condition : conditions) add_roots(condition, symbol, candidates);
    candidates.insert(candidates.end(), {16, 256, 1024, 65'536, 1 << 24, -1});
    std::set<Integer> tried;
    for (Integer value : candidates) {
      value = std::clamp(value, symbol.range().low, symbol.range().high);
      if (!tried.insert(value).second) continue;
      if (work_ > most_work) return false;
      std::vector<Expr> rest;
      for (const Expr& condition : conditions) {
        work_ += mentions(condition, symbol) ? condition.weight() : 1;
        add_conjuncts(substitute(condition, symbol, value), rest);
      }
      values.emplace_back(symbol, value);
      if (solve(rest)) return true;
      values.pop_back();
    }
    return false;
  }

 private:
  static constexpr std::uint64_t most_work = 40'000;
  std::uint64_t work_ = 0;
};

}  // namespace

Expr at_values(const Expr& expr, const Assignment& values) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Symbol) return std::nullopt;
    const auto found = std::ranges::find(values, part, &Assignment::value_type::first);
    return found != values.end() ? Expr(found->second) : part;
  });
}

std::optional<Assignment> find_values(const Expr& goal, std::span<const Expr> conditions,
                                      Assignment given) {
  std::vector<Expr> symbols = symbols_of(goal);
  for (const auto& [symbol, value] : given) symbols.push_back(symbol);
  std::vector<Expr> others;
  for (const Expr& condition : conditions) add_conjuncts(condition, others);
  std::vector<Expr> bearing;
  add_conjuncts(at_values(goal, given), bearing);
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    std::erase_if(others, [&](const Expr& condition) {
      if (!mentions(condition, symbols[i])) return false;
      const Expr rest = at_values(condition, given);
      add_conjuncts(rest, bearing);
      for (const Expr& symbol : symbols_of(rest)) {
        if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
      }
      return true;
    });
  }
  ValueSearch search;
  search.values = std::move(given);
  return search.solve(bearing) ? std::optional(std::move(search.values)) : std::nullopt;
}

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
