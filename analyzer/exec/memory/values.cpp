#include "analyzer/exec/memory/values.h"

#include <algorithm>

#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

unsigned leaves_of(Value value) { return value.is(Kind::Choice) ? value.choice().leaves : 1; }

/// The object and the offsets that `value` may point to, if that is one object.
std::optional<std::pair<ObjectId, Range>> sole_object(Value value) {
  if (value.has_object()) return std::pair(value.object(), Values::offset_of(value).range());
  if (!value.is(Kind::Choice)) return std::nullopt;
  const auto one = sole_object(value.choice().if_true);
  const auto other = sole_object(value.choice().if_false);
  if (!one || !other || one->first != other->first) return std::nullopt;
  return std::pair(one->first, hull(one->second, other->second));
}

}  // namespace

Value arm_under(Value value, const Expr& condition, bool holds) {
  if (!value.is(Kind::Choice) || !(value.choice().condition == condition)) return value;
  return holds ? value.choice().if_true : value.choice().if_false;
}

bool holds_pointer(Value value) {
  if (value.is(Kind::Bundle)) {
    return std::ranges::any_of(value.bundle().parts, holds_pointer, &Part::value);
  }
  return value.has_object() || value.is(Kind::Choice);
}

bool same(Value left, Value right) {
  if (left.kind() != right.kind() || left.is(Kind::Unknown)) return false;
  if (left == right) return true;
  switch (left.kind()) {
    case Kind::LoosePointer:
      return left.object() == right.object() && left.expr() == right.expr();
    case Kind::Formula:
    case Kind::Real:
      return left.expr() == right.expr();
    case Kind::Choice:
      return left.choice().condition == right.choice().condition &&
             same(left.choice().if_true, right.choice().if_true) &&
             same(left.choice().if_false, right.choice().if_false);
    default:
      return false;
  }
}

Value Values::keep(Kind kind, std::uint32_t tag, const Expr& expr) {
  recorder_.steps += tuning::formula_cost + expr.weight();
  return {kind, tag, reinterpret_cast<std::uintptr_t>(&exprs_.emplace_back(expr))};
}

Expr Values::widened(const Expr& expr, unsigned bits) {
  const Range coefficients = Range::of_type(66, true);
  const auto is_small = [&](Integer number) { return coefficients.contains(number); };
  if (expr.weight() <= tuning::max_formula_weight && is_small(expr.number()) &&
      std::ranges::all_of(expr.coefficients(), is_small)) {
    return expr;
  }
  CauseId cause = recorder_.cause_of(expr);
  if (cause == 0 || !expr.mentions(Symbol::Kind::Unknown)) {
    cause = recorder_.cause(Cause::Kind::Approximation, "a formula that grew too large to follow");
  }
  const bool fits = Range::of_type(bits + 1, true).contains(expr.range());
  return recorder_.symbol(cause, fits ? expr.range() : Range::of_type(bits, true));
}

Value Values::integer(const Expr& expr, unsigned bits) {
  if (const auto constant = expr.constant()) {
    return Value::known(low_bits(static_cast<std::uint64_t>(*constant), bits));
  }
  const Expr simple = widened(expr, bits);
  return simple.constant() ? integer(simple, bits) : keep(Kind::Formula, 0, simple);
}

Value Values::real(const Expr& expr) {
  return expr.weight() <= tuning::max_formula_weight ? keep(Kind::Real, 0, expr)
                                                     : Value::unknown(recorder_.cause_of(expr));
}

Value Values::wide(std::uint64_t low, std::uint64_t high, unsigned bits) {
  const std::array<std::uint64_t, 3> key{low, high, bits};
  if (const auto found = wide_numbers_.find(key); found != wide_numbers_.end())
    return found->second;
  const Value value =
      assemble({{0, 8, Value::known(low)}, {8, (bits + 7) / 8 - 8, Value::known(high)}});
  if (wide_numbers_.size() < tuning::max_cached_wide_numbers) wide_numbers_.emplace(key, value);
  return value;
}

Value Values::pointer(ObjectId object, const Expr& offset) {
  if (const auto constant = offset.constant()) {
    return Value::pointer(object, static_cast<std::int64_t>(*constant));
  }
  const Expr simple = widened(offset, 64);
  return simple.constant() ? pointer(object, simple) : keep(Kind::LoosePointer, object, simple);
}

Expr Values::low_bits_of(Value value, unsigned bits) {
  switch (value.kind()) {
    case Kind::Known:
      return bits == 1 ? Integer{value.bits()} : sign_extend(value.bits(), bits);
    case Kind::Formula:
      return value.expr();
    case Kind::Choice:
      return select(value.choice().condition, low_bits_of(value.choice().if_true, bits),
                    low_bits_of(value.choice().if_false, bits));
    case Kind::Bundle: {
      Expr sum = 0;
      for (const Part& part : value.bundle().parts) {
        if (part.offset >= 8) break;
        const unsigned part_bits = std::min(part.bytes, 8U) * 8;
        sum = sum + to_expr(part.value, part_bits, false, {}) * (Integer{1} << part.offset * 8);
      }
      return sum;
    }
    default:
      return recorder_.symbol(havoc({value}).cause(), Range::of_type(bits, bits > 1));
  }
}

Expr Values::to_expr(Value value, unsigned bits, bool is_signed, const Facts& facts) {
  bits = std::clamp(bits, 1U, 64U);
  if (value.is_known()) {
    return is_signed ? Integer{sign_extend(value.bits(), bits)} : low_bits(value.bits(), bits);
  }
  if (value.is(Kind::Unknown))
    return recorder_.symbol(value.cause(), Range::of_type(bits, is_signed));
  return facts.simplify(wrap(low_bits_of(resolve(value, facts), bits), bits, is_signed));
}

CauseId Values::cause_of(Value value) {
  switch (value.kind()) {
    case Kind::Known:
    case Kind::Pointer:
      return 0;
    case Kind::Unknown:
      return value.cause();
    case Kind::Uninitialized:
      return recorder_.cause(Cause::Kind::Uninitialized, "a value that was never set");
    case Kind::Choice: {
      const Choice& choice = value.choice();
      const CauseId arms =
          recorder_.more_severe(cause_of(choice.if_true), cause_of(choice.if_false));
      return recorder_.more_severe(arms, recorder_.cause_of(choice.condition));
    }
    case Kind::Bundle: {
      CauseId cause = 0;
      for (const Part& part : value.bundle().parts)
        cause = recorder_.more_severe(cause, cause_of(part.value));
      return cause;
    }
    default:
      return recorder_.cause_of(value.expr());
  }
}

Value Values::havoc(std::initializer_list<Value> sources, CauseId otherwise) {
  CauseId cause = 0;
  for (const Value source : sources) {
    escape(source);
    cause = recorder_.more_severe(cause, cause_of(source));
  }
  cause = recorder_.more_severe(cause, otherwise);
  if (cause == 0) {
    cause = recorder_.cause(Cause::Kind::Approximation,
                            "an operation that the analysis does not follow");
  }
  return Value::unknown(cause);
}

void Values::escape(Value value) {
  for_each_target(value, [this](ObjectId id) {
    if (has_escaped(id)) return;
    std::vector<bool>& flags = escaped_.of(id);
    flags.resize(std::max<std::size_t>(flags.size(), index_of(id) + 1));
    flags[index_of(id)] = true;
    escapes_.push_back(id);
  });
}

Value Values::resolve(Value value, const Facts& facts) {
  while (value.is(Kind::Choice)) {
    const Range holds = facts.range(value.choice().condition);
    if (!holds.single()) break;
    value = holds.low != 0 ? value.choice().if_true : value.choice().if_false;
  }
  return value;
}

Value Values::choose_parts(const Expr& condition, Value if_true, Value if_false, unsigned bytes) {
  Parts parts = (if_true.is(Kind::Bundle) ? if_true : if_false).bundle().parts;
  for (Part& part : parts) {
    part.value = choose(condition, slice(if_true, bytes, part.offset, part.bytes),
                        slice(if_false, bytes, part.offset, part.bytes), part.bytes);
  }
  return assemble(parts);
}

Value Values::choose(const Expr& condition, Value if_true, Value if_false, unsigned bytes) {
  if (condition.constant()) return condition.number() != 0 ? if_true : if_false;
  if_true = arm_under(if_true, condition, true);
  if_false = arm_under(if_false, condition, false);
  // A run that reads what it never set is undefined, so it may as well read the other value.
  if (if_true == if_false || if_false.is(Kind::Uninitialized) || same(if_true, if_false))
    return if_true;
  if (if_true.is(Kind::Uninitialized)) return if_false;
  if (if_true.is(Kind::Bundle) || if_false.is(Kind::Bundle)) {
    return choose_parts(condition, if_true, if_false, bytes);
  }
  if (is_integer(if_true) && is_integer(if_false) && bytes <= 8) {
    const unsigned bits = bytes * 8;
    return integer(select(condition, low_bits_of(if_true, bits), low_bits_of(if_false, bits)), bits)
        .with_lineage(std::max(if_true.lineage(), if_false.lineage()));
  }
  const unsigned leaves = leaves_of(if_true) + leaves_of(if_false);
  const bool worth_keeping = holds_pointer(if_true) || holds_pointer(if_false);
  if (worth_keeping && leaves <= tuning::max_choice_leaves) {
    recorder_.steps += tuning::formula_cost;
    const Choice& choice = choices_.emplace_back(Choice{condition, if_true, if_false, leaves});
    return {Kind::Choice, 0, reinterpret_cast<std::uintptr_t>(&choice)};
  }
  const CauseId cause = recorder_.cause_of(condition);
  const auto one = sole_object(if_true);
  const auto other = sole_object(if_false);
  if (one && other && one->first == other->first) {
    return pointer(one->first, recorder_.symbol(cause, hull(one->second, other->second)));
  }
  return havoc({if_true, if_false}, cause);
}

Value Values::slice(Value value, unsigned whole_bytes, unsigned offset, unsigned bytes) {
  if (offset == 0 && bytes >= whole_bytes) return value;
  switch (value.kind()) {
    case Kind::Known:
      return Value::known(offset >= 8 ? 0 : low_bits(value.bits() >> offset * 8, bytes * 8));
    case Kind::Unknown:
    case Kind::Uninitialized:
      return value;
    case Kind::Formula:
      return integer(floor_div(value.expr(), Integer{1} << offset * 8), bytes * 8);
    case Kind::Bundle:
      break;
    default:
      return havoc({value});
  }
  Parts parts;
  for (const Part& part : value.bundle().parts) {
    const unsigned from = std::max(offset, part.offset);
    const unsigned to = std::min(offset + bytes, part.offset + part.bytes);
    if (from >= to) continue;
    parts.push_back(
        {from - offset, to - from, slice(part.value, part.bytes, from - part.offset, to - from)});
  }
  return parts.empty() ? Value::uninitialized() : assemble(parts);
}

Value Values::assemble(const Parts& parts) {
  if (parts.size() == 1) return parts[0].value;
  const auto all = [&](Kind kind) {
    return std::ranges::all_of(parts, [kind](const Part& part) { return part.value.is(kind); });
  };
  if (all(Kind::Unknown) || all(Kind::Uninitialized)) return parts[0].value;
  if (all(Kind::Known) && parts.back().offset + parts.back().bytes <= 8) {
    std::uint64_t bits = 0;
    for (const Part& part : parts) bits |= part.value.bits() << part.offset * 8;
    return Value::known(bits);
  }
  recorder_.steps += tuning::formula_cost / 2;
  Bundle& bundle = bundles_.emplace_back();
  for (const Part& part : parts) {
    if (!part.value.is(Kind::Bundle)) {
      bundle.parts.push_back(part);
      continue;
    }
    for (const Part& inner : part.value.bundle().parts) {
      bundle.parts.push_back({part.offset + inner.offset, inner.bytes, inner.value});
    }
  }
  return {Kind::Bundle, 0, reinterpret_cast<std::uintptr_t>(&bundle)};
}

Value Values::replace_part(Value value, unsigned whole_bytes, const Part& part) {
  Parts parts;
  const unsigned end = part.offset + part.bytes;
  if (part.offset > 0) parts.push_back({0, part.offset, slice(value, whole_bytes, 0, part.offset)});
  parts.push_back(part);
  if (end < whole_bytes) {
    parts.push_back({end, whole_bytes - end, slice(value, whole_bytes, end, whole_bytes - end)});
  }
  return assemble(parts);
}

}  // namespace vramfit
