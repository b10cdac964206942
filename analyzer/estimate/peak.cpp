#include "analyzer/estimate/peak.h"

#include <algorithm>
#include <utility>

namespace vramfit {
namespace {

constexpr std::uint32_t heaviest_peak = 1200;

void keep_better(Witness& kept, Witness& other) {
  if (other.score > kept.score) kept = std::move(other);
}

void lighten(Expr& formula, Integer bound, Uncertainties& blamed) {
  if (formula.weight() <= heaviest_peak) return;
  blame(formula, blamed);
  formula = std::min(bound, endless);
}

}  // namespace

void Peak::include(Peak other, Uncertainties& blamed) {
  amount = pairwise(amount, other.amount,
                    [](const Expr& left, const Expr& right) { return max(left, right); });
  known = {std::max(known.low, other.known.low), std::max(known.high, other.known.high)};
  lighten(amount.low, known.low, blamed);
  lighten(amount.high, known.high, blamed);
  keep_better(surest, other.surest);
  keep_better(fullest, other.fullest);
}

void Peak::drop_low() {
  amount.low = 0;
  known.low = 0;
  surest = {};
}

Peak either_peak(const Expr& condition, Peak if_true, Peak if_false) {
  if_true.amount = pairwise(
      if_true.amount, if_false.amount,
      [&](const Expr& first, const Expr& second) { return select(condition, first, second); });
  if_true.known = hull(if_true.known, if_false.known);
  keep_better(if_true.surest, if_false.surest);
  keep_better(if_true.fullest, if_false.fullest);
  return if_true;
}

}  // namespace vramfit
