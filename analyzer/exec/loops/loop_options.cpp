// Makes the variables that a loop over the command line sets into named inputs.
#include <llvm/ADT/Hashing.h>

#include <algorithm>

#include "analyzer/exec/loops/loop_invariant.h"

namespace vramfit {
namespace {

/// One way for an iteration to store a number that it parsed.
struct ParsedOption {
  Expr number;
  Facts facts;  ///< Of the iterations that take this way.
  Expr stored;
};

std::optional<ParsedOption> find_parsed(const Expr& expr, const Facts& facts,
                                        const Machine& machine) {
  if (expr.op() == Op::Select) {
    for (const unsigned arm : {1U, 2U}) {
      const Expr& condition = expr.operands()[0];
      Facts taken = facts;
      if (!taken.assume(arm == 1 ? condition : negate(condition))) continue;
      if (auto found = find_parsed(expr.operands()[arm], taken, machine)) return found;
    }
    return std::nullopt;
  }
  const std::vector<Expr> symbols = symbols_of(expr);
  const bool is_parsed = symbols.size() == 1 && symbols[0].symbol().kind == Symbol::Kind::Unknown &&
                         machine.inputs.parsed_numbers.contains(symbols[0].symbol().id);
  return is_parsed ? std::optional(ParsedOption{symbols[0], facts, expr}) : std::nullopt;
}

bool is_given_every_number(const Machine& machine) {
  return machine.request.choices.rest == InputChoices::Rest::Given;
}

/// Whether `expr` is `one` or `other` in every iteration.
bool is_either(const Expr& expr, const Expr& one, const Expr& other) {
  if (expr.op() == Op::Select)
    return is_either(expr.operands()[1], one, other) && is_either(expr.operands()[2], one, other);
  const Range both = hull(one.range(), other.range());
  return expr == one || expr == other || (both.high - both.low == 1 && both == expr.range());
}

}  // namespace

void LoopInvariant::write(Path& path, const Place& place, Value value) const {
  if (place.object) {
    machine_.access(*path.state)
        .store(Value::pointer(*place.object, static_cast<std::int64_t>(place.offset)), value,
               place.bytes);
  } else {
    path.values[place.offset] = value;
  }
}

Path LoopInvariant::before_options() const {
  Path path = at(0, 0);
  for (const auto& [place, first] : forgotten_) write(path, place, first);
  return path;
}

void LoopInvariant::name_options(const Path& end) {
  Values& values = machine_.values;
  const bool all_given = is_given_every_number(machine_);
  const auto after = [&](const Place& place) {
    return values.low_bits_of(read(end, place), place.bytes * 8);
  };
  if (all_given) {
    for (const auto& [place, first] : forgotten_) write(base_, place, first);
  }
  std::vector<ParsedOption> named;
  for (const auto& [place, first] : forgotten_) {
    const auto option = find_parsed(after(place), end.state->facts, machine_);
    const auto sets_it_too = [&](const ParsedOption& earlier) {
      return earlier.facts.simplify(after(place)) == option->stored;
    };
    if (!option || std::ranges::any_of(named, sets_it_too)) continue;
    // A variable that holds something computed from the number is not that number.
    const bool holds_number = without_wraps(option->stored) == option->number;
    if (!holds_number && !all_given) continue;
    const auto earlier_uses = std::ranges::count(named, option->number, &ParsedOption::number);
    named.push_back(*option);
    const Expr input =
        read_option(option->number, earlier_uses, place, holds_number ? first : Value::unknown(0));
    write(base_, place,
          values.integer(substitute(option->stored, option->number, input), place.bytes * 8));
    if (all_given || input.constant()) follow_option(end, option->facts, option->number, input);
  }
}

Expr LoopInvariant::read_option(const Expr& number, std::ptrdiff_t earlier_uses, const Place& place,
                                Value first) {
  const auto& [key, site] = machine_.inputs.parsed_numbers.at(number.symbol().id);
  const std::string name = machine_.recorder.footprint.sites[site].name;
  const Range type = Range::of_type(place.bytes * 8, true);
  KnownInput input{.key = llvm::hash_combine(key, earlier_uses),
                   .name = name.empty() ? "option" : name,
                   .origin = origins::CommandLine::OneOption,
                   .range = intersect(number.range(), type)};
  if (first.is_known()) input.initial = sign_extend(first.bits(), place.bytes * 8);
  const CauseId cause = machine_.recorder.cause_at(Cause::Kind::Argument, input.origin,
                                                   machine_.recorder.footprint.sites[site].where);
  return machine_.inputs.read(base().facts, std::move(input), site, cause, type);
}

void LoopInvariant::follow_option(const Path& end, const Facts& taken, const Expr& number,
                                  const Expr& input) {
  Values& values = machine_.values;
  for (const auto& [place, first] : forgotten_) {
    const Value value = Values::resolve(read(end, place), taken);
    if (!value.is(Value::Kind::Formula) && !value.is_known()) continue;
    const unsigned bits = place.bytes * 8;
    const Expr stored = taken.simplify(values.low_bits_of(value, bits));
    // Where other options may be given too, they must not store anything else there.
    if (!is_given_every_number(machine_) && !is_either(values.low_bits_of(read(end, place), bits),
                                                       values.low_bits_of(first, bits), stored))
      continue;
    const Expr given = substitute(stored, number, input);
    if (!given.mentions(Symbol::Kind::Unknown) && !same(values.integer(stored, bits), first))
      write(base_, place, values.integer(given, bits));
  }
}

}  // namespace vramfit
