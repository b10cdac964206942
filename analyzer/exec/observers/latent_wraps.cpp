#include "analyzer/exec/observers/latent_wraps.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Operator.h>

#include <algorithm>

#include "analyzer/exec/tuning.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/lists.h"

namespace vramfit {
namespace {

constexpr Integer first_past_int = Integer{1} << 31;
constexpr Integer first_past_unsigned = Integer{1} << 32;
/// An input at the very end of its own range overflows almost anything.
constexpr Integer largest_input = Integer{1} << 30;

/// A count that is merely passed on in a narrower type has none.
bool has_multiplication(const Expr& expr) {
  const auto scales = [](Integer factor) { return factor > 1; };
  return expr.op() == Op::Product || std::ranges::any_of(expr.coefficients(), scales) ||
         (expr.op() != Op::Mod && std::ranges::any_of(expr.operands(), has_multiplication));
}

/// Values for the symbols of `exact` at which it reaches `least`. Those that make it larger grow
/// together, or just one does while the others stay small.
std::vector<Assignment> points_past(const Expr& exact, Integer least, const Facts& facts) {
  const std::vector<Expr> symbols = symbols_of(exact);
  const auto point_at = [&](const std::vector<Expr>& growing, Integer value, Integer others) {
    Assignment values;
    for (const Expr& symbol : symbols) {
      const Range range = facts.range(symbol);
      values.emplace_back(symbol, std::clamp(llvm::is_contained(growing, symbol) ? value : others,
                                             range.low, range.high));
    }
    return values;
  };
  std::vector<Assignment> points;
  const auto add = [&](const std::vector<Expr>& growing, Integer others) {
    const auto point = [&](Integer value) { return point_at(growing, value, others); };
    const auto passes = [&](Integer value) {
      return at_values(exact, point(value)).constant() >= least;
    };
    Integer high = 1;
    while (high <= largest_input && !passes(high)) high *= 2;
    if (high > largest_input) return;
    // Code that refuses uneven numbers mostly takes a power of two.
    const Assignment round = point(high);
    for (Integer low = high / 2; high - low > 1;) {
      const Integer middle = (low + high) / 2;
      (passes(middle) ? high : low) = middle;
    }
    points.insert(points.end(), {point(high), round});
  };
  std::vector<Expr> factors;
  std::ranges::copy_if(symbols, std::back_inserter(factors), [&](const Expr& symbol) {
    const auto at = [&](Integer value) {
      return at_values(exact, point_at({symbol}, value, 16)).constant();
    };
    return at(4096) > at(16);
  });
  for (const Integer others : {16, 1}) add(factors, others);
  for (const Expr& factor : at_most(factors.size() > 1 ? 4 : 0, factors)) add({factor}, 1024);
  return points;
}

}  // namespace

bool LatentWraps::is_chosen(const Expr& expr) const {
  return std::ranges::all_of(symbols_of(expr), [&](const Expr& each) {
    return each.symbol().kind == Symbol::Kind::Input &&
           recorder_.kind_of(each.symbol().cause) != Cause::Kind::Library;
  });
}

LatentWraps::Step LatentWraps::step_of(const Instruction& instruction, Value a, Value b,
                                       const Expr& exact) {
  Step step{.earlier = {a.lineage(), b.lineage()}};
  const Opcode opcode = instruction.opcode;
  const bool multiplies = opcode == Opcode::Mul || opcode == Opcode::Shl;
  if (instruction.bits != 32 || exact.range().high < first_past_int ||
      (!multiplies && opcode != Opcode::Add && opcode != Opcode::Truncate) || !is_chosen(exact))
    return step;
  const Step& last = steps_[std::max(a.lineage(), b.lineage())];
  const bool has_constant = a.is_known() || b.is_known();
  if (opcode == Opcode::Truncate) {
    if (has_multiplication(exact)) step.kind = Step::Kind::Narrowing;
  } else if (opcode == Opcode::Shl && !b.is_known()) {
    step.kind = Step::Kind::Shift;
  } else if (multiplies && !has_constant) {
    step.kind = Step::Kind::Product;
  } else if (last.kind != Step::Kind::None) {
    // `w * h * 3` has one cause, which shows sooner for the further factor.
    Step longer = last;
    longer.earlier = step.earlier;
    longer.exact = exact;
    return longer;
  } else if (multiplies) {
    step.kind = Step::Kind::Scaling;
  }
  if (step.kind == Step::Kind::None || !notes::is_users(*instruction.source->getFunction()))
    return {.earlier = step.earlier};
  const auto* operation = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(
      static_cast<const llvm::Value*>(instruction.source));
  step.is_signed = operation != nullptr && operation->hasNoSignedWrap();
  step.may_be_signed = step.is_signed || opcode != Opcode::Mul;
  step.exact = exact;
  step.source = instruction.source;
  step.origin = recorder_.quiet_site();
  return step;
}

Value LatentWraps::derive(const Instruction& instruction, Value a, Value b, Value result) {
  if (card_bytes_ == 0 || !result.is(Value::Kind::Formula) || instruction.bits < 32 ||
      !result.expr().mentions(Symbol::Kind::Input) || steps_.size() >= tuning::max_lineages)
    return result;
  Step step = step_of(instruction, a, b, result.expr());
  if (step.kind == Step::Kind::None && a.lineage() == 0 && b.lineage() == 0) return result;
  steps_.push_back(std::move(step));
  return result.with_lineage(steps_.size() - 1);
}

std::optional<LatentWrap> LatentWraps::search(const Step& step, const Allocation& request,
                                              const Facts& facts) const {
  const Expr exact = without_wraps(facts.simplify(step.exact));
  const Expr intended = without_wraps(request.bytes);
  const Expr goal = both(both(less(0, intended), less(intended, card_bytes_ + 1)),
                         negate(equal(request.bytes, intended)));
  const std::vector<Expr> conditions = facts.since({});
  for (const Integer least : {first_past_int, first_past_unsigned}) {
    if (least == first_past_int && !step.may_be_signed) continue;
    for (const Assignment& point : points_past(exact, least, facts)) {
      std::optional<Assignment> values = find_values(goal, conditions, point);
      if (!values) continue;
      // The goal may hold whatever the rest are.
      for (const Expr& symbol : symbols_of(at_values(request.bytes, *values)))
        values->emplace_back(symbol,
                             std::clamp<Integer>(1, symbol.range().low, symbol.range().high));
      const auto number = [&](const Expr& expr) { return at_values(expr, *values).number(); };
      const auto is_plausible = [](const auto& each) {
        return each.second <= tuning::plausible_input;
      };
      if (step.kind == Step::Kind::Scaling && number(exact) != number(intended) &&
          !std::ranges::all_of(point, is_plausible))
        continue;
      const WrappedSize size{step.kind == Step::Kind::Narrowing ? WrappedSize::Kind::Narrowing
                             : step.is_signed                   ? WrappedSize::Kind::SignedOverflow
                                                                : WrappedSize::Kind::Wrap,
                             step.origin,
                             32,
                             number(exact),
                             request.site,
                             number(intended),
                             static_cast<std::uint64_t>(number(request.bytes))};
      std::erase_if(*values,
                    [&](const auto& each) { return !mentions(request.bytes, each.first); });
      return LatentWrap{size, *std::move(values)};
    }
  }
  return std::nullopt;
}

void LatentWraps::check(const Allocation& request, std::span<const std::uint32_t> lineages,
                        const Facts& facts) {
  if (lineages.empty() || request.space == Space::Host || !is_chosen(request.bytes)) return;
  std::vector<std::uint32_t> open(lineages.begin(), lineages.end());
  llvm::DenseSet<std::uint32_t> seen{0};
  llvm::DenseSet<const llvm::Instruction*> tried;
  while (!open.empty()) {
    const std::uint32_t index = open.back();
    open.pop_back();
    if (!seen.insert(index).second) continue;
    const Step& step = steps_[index];
    open.insert(open.end(), step.earlier.begin(), step.earlier.end());
    if (step.kind == Step::Kind::None || !tried.insert(step.source).second ||
        searches_[step.source]++ >= tuning::max_overflow_searches)
      continue;
    if (std::optional<LatentWrap> found = search(step, request, facts)) {
      recorder_.footprint.latent_wraps.push_back(*std::move(found));
      searches_[step.source] = tuning::max_overflow_searches;
    }
  }
}

}  // namespace vramfit
