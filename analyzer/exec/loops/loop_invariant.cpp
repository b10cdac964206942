#include "analyzer/exec/loops/loop_invariant.h"

#include <algorithm>

#include "analyzer/exec/loops/trip_count.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

constexpr Range any_distance{-Integer{object_limit}, object_limit};

}  // namespace

Path LoopInvariant::at(const Expr& iteration, Integer last_iteration) const {
  Path path = base_.fork();
  Values& values = machine_.values;
  for (const Variable& variable : variables_) {
    const Place& place = variable.place;
    Value value;
    if (variable.pattern == Variable::Pattern::Alternating) {
      value = values.choose(mod(iteration, 2), variable.other, variable.first, place.bytes);
    } else {
      const Range travelled = intersect(variable.steps * Range{0, last_iteration}, any_distance);
      const Expr distance = variable.pattern == Variable::Pattern::Linear
                                ? variable.stride * iteration
                                : machine_.recorder.symbol(cause_, travelled);
      value = variable.first.has_object()
                  ? machine_.arithmetic(*path.state).advance(variable.first, distance)
                  : values.integer(values.low_bits_of(variable.first, place.bytes * 8) + distance,
                                   place.bytes * 8);
    }
    write(path, place, value);
  }
  return path;
}

std::optional<Integer> LoopInvariant::last_iteration_of_counters() const {
  std::optional<Integer> last;
  const Range type = Range::of_type(32, true);
  for (const Variable& variable : variables_) {
    const bool is_counter = variable.pattern == Variable::Pattern::Linear &&
                            variable.place.bytes == 4 && is_integer(variable.first);
    if (!is_counter || variable.stride.constant().value_or(0) == 0) continue;
    const Range first = base().facts.range(machine_.values.low_bits_of(variable.first, 32));
    const Integer stride = variable.stride.number();
    const Integer iterations =
        stride > 0 ? (type.high - first.high) / stride : (first.low - type.low) / -stride;
    if (iterations > 1) last = std::max(last.value_or(0), iterations);
  }
  return last;
}

Value LoopInvariant::read(const Path& path, const Place& place) const {
  if (!place.object) return path.values[place.offset];
  const Object* object = path.state->memory.find(*place.object);
  return object != nullptr ? object->read(place.offset, place.bytes, machine_.values)
                           : Value::uninitialized();
}

std::optional<Expr> LoopInvariant::step_between(Value before, Value after, unsigned bytes,
                                                const Facts& facts) const {
  if (before.has_object() && after.has_object() && before.object() == after.object()) {
    return facts.simplify(Values::offset_of(after) - Values::offset_of(before));
  }
  if (!is_integer(before) || !is_integer(after) || bytes > 8) return std::nullopt;
  Values& values = machine_.values;
  const unsigned bits = bytes * 8;
  const Expr difference = values.low_bits_of(after, bits) - values.low_bits_of(before, bits);
  // The wrap takes away the wraps inside, and the step is right in its low bits without its own.
  const Expr wrapped = facts.simplify(wrap(difference, bits, true));
  return wrapped.op() == Op::WrapSigned && wrapped.number() == bits ? wrapped.operands()[0]
                                                                    : wrapped;
}

bool LoopInvariant::follows_pattern(const Variable& variable, const Iteration& iteration) const {
  const Value after = read(iteration.end, variable.place);
  if (variable.pattern == Variable::Pattern::Alternating) {
    return same(after, machine_.values.choose(mod(iteration.number, 2), variable.first,
                                              variable.other, variable.place.bytes));
  }
  const Facts& facts = iteration.end.state->facts;
  const auto step =
      step_between(read(iteration.start, variable.place), after, variable.place.bytes, facts);
  if (!step) return false;
  if (variable.pattern == Variable::Pattern::Linear)
    return *step == variable.stride || *step == facts.simplify(variable.stride);
  return variable.steps.contains(intersect(facts.range(*step), any_distance));
}

bool LoopInvariant::weaken(Variable& variable, const Iteration& iteration) const {
  if (variable.pattern == Variable::Pattern::Alternating) return false;
  const Facts& facts = iteration.end.state->facts;
  const auto step = step_between(read(iteration.start, variable.place),
                                 read(iteration.end, variable.place), variable.place.bytes, facts);
  if (!step) return false;
  const bool was_linear =
      std::exchange(variable.pattern, Variable::Pattern::Stepping) == Variable::Pattern::Linear;
  // Data may be partly known in the first iteration, so later ones may add less.
  const bool was_narrow = !was_linear && variable.steps.low > 0;
  variable.steps = hull(variable.steps, facts.range(*step));
  if (was_narrow) variable.steps = hull(variable.steps, Range::of(0));
  if ((was_linear || was_narrow) && tuning::useful_strides.contains(variable.steps)) return true;
  // A pointer is worth keeping for its object alone.
  variable.steps = {variable.steps.low < 0 ? any_distance.low : 0,
                    variable.steps.high > 0 ? any_distance.high : 0};
  return variable.first.has_object();
}

void LoopInvariant::forget(const Place& place, std::uint64_t bytes, Value after) {
  const CauseId cause =
      after.is(Kind::Uninitialized) ? cause_ : machine_.values.havoc({after}, cause_).cause();
  if (bytes <= Page::word && place.bytes <= Page::word && machine_.inputs.is_option_loop(header_))
    forgotten_.emplace_back(place, read(base_, place));
  if (place.object) {
    base().memory.forget(*place.object, {place.offset, place.offset + bytes}, cause);
  } else {
    machine_.values.escape(std::exchange(base_.values[place.offset], Value::unknown(cause)));
  }
}

bool LoopInvariant::revise_variables(const Iteration& iteration) {
  bool changed = false;
  for (auto variable = variables_.begin(); variable != variables_.end();) {
    const bool holds = follows_pattern(*variable, iteration);
    changed = changed || !holds;
    if (holds || weaken(*variable, iteration)) {
      ++variable;
      continue;
    }
    machine_.values.escape(variable->other);
    forget(variable->place, variable->place.bytes, read(iteration.end, variable->place));
    variable = variables_.erase(variable);
  }
  return changed;
}

bool LoopInvariant::track(const Place& place, Value before, Value after,
                          const Iteration& iteration) {
  if (variables_.size() >= tuning::max_loop_variables) return false;
  const Facts& facts = iteration.end.state->facts;
  Variable variable;
  variable.place = place;
  variable.first = before;
  if (const auto step = step_between(before, after, place.bytes, facts)) {
    variable.stride = *step;
    variable.steps = facts.range(*step);
    if (!is_invariant(*step, iteration.first_symbol) && !weaken(variable, iteration)) return false;
  } else if (before.is(Kind::Pointer) && after.is(Kind::Pointer) &&
             base().memory.find(after.object()) != nullptr) {
    variable.pattern = Variable::Pattern::Alternating;
    variable.other = after;
  } else {
    return false;
  }
  variables_.push_back(variable);
  return true;
}

bool LoopInvariant::is_tracked(std::optional<ObjectId> object, std::uint64_t offset) const {
  return std::ranges::any_of(variables_, [&](const Variable& variable) {
    const Place& place = variable.place;
    return place.object == object && place.offset <= offset &&
           offset < place.offset + (object ? place.bytes : 1);
  });
}

bool LoopInvariant::notice_object(ObjectId id, const Object& before, const Object& after,
                                  const Iteration& iteration) {
  const auto differences = before.differences(after, machine_.values);
  // Where data was forgotten in bulk, the single values that changed beside it are data too.
  const bool is_data = differences.size() > tuning::max_variables_in_object;
  bool changed = false;
  for (const auto& [span, old_value, new_value] : differences) {
    if (old_value.is(Kind::Unknown)) {
      machine_.values.escape(new_value);
    } else if (span.bytes() > Page::word || !is_tracked(id, span.begin)) {
      const Place place{id, span.begin,
                        static_cast<unsigned>(std::min<std::uint64_t>(span.bytes(), Page::word))};
      if (is_data || span.bytes() > Page::word || !track(place, old_value, new_value, iteration))
        forget(place, span.bytes(), new_value);
      changed = true;
    }
  }
  return changed;
}

bool LoopInvariant::notice_changes(const Iteration& iteration) {
  bool changed = false;
  for (std::size_t phi = 0; phi < base_.values.size(); ++phi) {
    const Value before = iteration.start.values[phi];
    const Value after = iteration.end.values[phi];
    if (before.is(Kind::Unknown)) {
      machine_.values.escape(after);
    } else if (!is_tracked(std::nullopt, phi) && !same(before, after)) {
      const Place place{std::nullopt, phi, header_.phi_bytes[phi]};
      if (header_.phi_is_real[phi] || !track(place, before, after, iteration))
        forget(place, 0, after);
      changed = true;
    }
  }
  iteration.start.state->memory.for_each_changed(
      iteration.end.state->memory, [&](ObjectId id, const Object& before, const Object& after) {
        changed = notice_object(id, before, after, iteration) || changed;
      });
  return changed;
}

bool LoopInvariant::revise(const Path& start, const Path& end, const Expr& iteration,
                           std::uint32_t first_of_iteration) {
  const Iteration whole{start, end, iteration, first_of_iteration};
  // Variables that are found now have yet to be tried, and those that are dropped are not new.
  std::vector<Variable> known = variables_;
  const bool found = notice_changes(whole);
  std::vector<Variable> added(variables_.begin() + std::ssize(known), variables_.end());
  variables_ = std::move(known);
  const bool weakened = revise_variables(whole);
  variables_.insert(variables_.end(), added.begin(), added.end());
  return found || weakened;
}

}  // namespace vramfit
