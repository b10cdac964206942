#include "analyzer/expr/facts.h"

#include <algorithm>

#include "analyzer/expr/expr_range.h"
#include "analyzer/expr/polynomial.h"

namespace vramfit {
namespace {

/// The values of `x` for which `scale * x + offset` lies in `range`.
Range solve(Range range, Integer scale, Integer offset) {
  range = range + Range::of(-offset);
  if (scale < 0) return solve({-range.high, -range.low}, -scale, 0);
  return {range.low <= -unbounded ? -unbounded : -floor_div(-range.low, scale),
          range.high >= unbounded ? unbounded : floor_div(range.high, scale)};
}

Range type_of(const Expr& wrapped) {
  return Range::of_type(static_cast<unsigned>(wrapped.number()), wrapped.op() == Op::WrapSigned);
}

bool is_wrap(const Expr& expr) {
  return expr.op() == Op::WrapSigned || expr.op() == Op::WrapUnsigned;
}

}  // namespace

Range Facts::recorded(const Expr& subject) const {
  const std::uint64_t hash = subject.hash();
  for (const Fact* fact = last_.get(); fact != nullptr; fact = fact->latest[hash % buckets]) {
    if (fact->hash == hash && fact->subject == subject) return fact->range;
  }
  return {};
}

Range Facts::recorded_multiple(const Expr& sum) const {
  const auto [core, scale, offset] = split_scale(sum);
  return recorded(core) * Range::of(scale) + Range::of(offset);
}

Range Facts::range(const Expr& expr) const {
  if (!concern(expr)) return expr.range();
  std::vector<Range> operands;
  operands.reserve(expr.operands().size());
  for (const Expr& operand : expr.operands()) operands.push_back(range(operand));
  Range computed = range_from(expr, operands);
  // Data that was checked to fill one batch gives at least one.
  if (expr.op() == Op::Div && computed.contains(Range{0, 1}) && operands[1].low > 0 &&
      !expr.operands()[1].constant() &&
      recorded_multiple(expr.operands()[0] - expr.operands()[1]).low >= 0)
    computed.low = 1;
  Range known;
  if (expr.op() != Op::Sum) {
    known = recorded(expr);
  } else if (operands.size() > 1) {
    known = recorded_multiple(expr);
  }
  // An empty result means that the path cannot be taken, and then any answer is right.
  const Range both = intersect(computed, known);
  return both.empty() ? computed : both;
}

bool Facts::restrict(const Expr& expr, Range range, bool stated) {
  const auto [core, scale, offset] = split_scale(expr);
  const Range before = this->range(core);
  const Range after = intersect(before, solve(range, scale, offset));
  if (after.empty()) return false;
  if (after == before || size() >= capacity) return true;
  const std::uint64_t bits = core.symbol_bits() | (last_ ? last_->symbol_bits : 0);
  auto fact =
      std::make_shared<Fact>(Fact{core.hash(), bits, last_, size() + 1, stated, core, after});
  if (last_) {
    fact->latest = last_->latest;
    fact->latest[last_->hash % buckets] = last_.get();
  }
  last_ = std::move(fact);
  return restrict_operands(core, after);
}

bool Facts::assume(const Expr& condition) {
  return restrict(condition, Range::of(1),
                  Range{0, 1}.contains(split_scale(condition).core.range()));
}

bool Facts::exclude_zero(const Expr& expr) {
  const Range now = range(expr);
  if (now.low == 0) return restrict(expr, {1, unbounded}, false);
  return now.high != 0 || restrict(expr, {-unbounded, -1}, false);
}

bool Facts::restrict_operands(const Expr& expr, Range range) {
  const auto parts = expr.operands();
  const auto derive = [this](const Expr& part, Range limit) {
    return restrict(part, limit, false);
  };
  switch (expr.op()) {
    case Op::Negative:
      return derive(parts[0], range.low == 1 ? Range{-unbounded, -1} : Range{0, unbounded});
    case Op::Zero:
      return range.low == 1 ? derive(parts[0], Range::of(0)) : exclude_zero(parts[0]);
    case Op::Min:
    case Op::Max: {
      const Range limit =
          expr.op() == Op::Min ? Range{range.low, unbounded} : Range{-unbounded, range.high};
      if (!derive(parts[0], limit) || !derive(parts[1], limit)) return false;
      if (intersect(this->range(parts[0]), range).empty()) return derive(parts[1], range);
      return !intersect(this->range(parts[1]), range).empty() || derive(parts[0], range);
    }
    case Op::Select:
      for (const unsigned arm : {1U, 2U}) {
        if (intersect(this->range(parts[3 - arm]), range).empty()) {
          return derive(parts[0], Range::of(2 - arm)) && derive(parts[arm], range);
        }
      }
      return true;
    case Op::WrapSigned:
    case Op::WrapUnsigned: {
      // The operand is the result plus a multiple of the period, and often only one multiple fits.
      const Integer period = Integer{1} << static_cast<unsigned>(expr.number());
      const Range operand = this->range(parts[0]);
      const bool only_itself =
          operand.low > range.high - period && operand.high < range.low + period;
      return !only_itself || derive(parts[0], range);
    }
    case Op::Sum:
      if (parts.size() != 2) return true;
      for (const unsigned own : {0U, 1U}) {
        const Range other = this->range(parts[1 - own]) * Range::of(-expr.coefficients()[1 - own]);
        if (!derive(parts[own], solve(range + other, expr.coefficients()[own], 0))) return false;
      }
      return true;
    default:
      return true;
  }
}

Expr Facts::simplify(const Expr& expr) const {
  if (!concern(expr)) return expr;
  return rewrite(expr, [this](const Expr& part) -> std::optional<Expr> {
    if (!concern(part)) return part;
    if (part.op() != Op::Sum || part.operands().size() > 1) {
      if (const Range known = range(part); known.single()) return known.low;
    }
    const auto parts = part.operands();
    if (is_wrap(part) && type_of(part).contains(range(parts[0]))) return simplify(parts[0]);
    if (part.op() == Op::Min || part.op() == Op::Max) {
      const Range difference = range(parts[0] - parts[1]);
      if (difference.low >= 0 || difference.high <= 0) {
        return simplify(parts[(difference.low >= 0) == (part.op() == Op::Max) ? 0 : 1]);
      }
    }
    return std::nullopt;
  });
}

Expr Facts::bounded(const Expr& expr) const {
  const Expr simple = simplify(expr);
  return within(simple, intersect(range(expr), range(simple)));
}

Facts Facts::shared_with(const Facts& other) const {
  const std::shared_ptr<const Fact>* mine = &last_;
  const std::shared_ptr<const Fact>* theirs = &other.last_;
  while (*mine != *theirs) {
    auto& deeper = !*theirs || (*mine && (*mine)->depth >= (*theirs)->depth) ? mine : theirs;
    deeper = &(*deeper)->earlier;
  }
  Facts shared;
  shared.last_ = *mine;
  return shared;
}

std::vector<Expr> Facts::since(const Facts& other) const {
  std::vector<Expr> conditions;
  const Facts shared = shared_with(other);
  for (const Fact* fact = last_.get(); fact != shared.last_.get(); fact = fact->earlier.get()) {
    if (!fact->stated) continue;
    conditions.push_back(fact->range.low == 1 ? fact->subject : negate(fact->subject));
  }
  std::ranges::reverse(conditions);
  return conditions;
}

}  // namespace vramfit
