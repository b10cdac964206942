// What a call does: it runs a body or a model, or it has the effect of code that is not known.
#include <fmt/format.h>

#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/interpreter/model_call.h"
#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/observers/host_path.h"

namespace vramfit {
namespace {

/// Under conditions that are not known, a recursion could fork without end.
constexpr unsigned max_uncertain_depth = 3;
/// A helper that runs callbacks is met again within its own call, however long that has taken.
constexpr unsigned least_depth = 3;

Outcome returning(std::unique_ptr<State> state, Value result) {
  Outcome outcome;
  outcome[End::Return] = {std::move(state), {result}};
  return outcome;
}

std::string text_at(Access access, Value pointer) {
  std::string text;
  for (Value byte; pointer.is(Value::Kind::Pointer);
       pointer = Value::pointer(pointer.object(), pointer.offset() + 1)) {
    byte = access.load(pointer, 1);
    if (!byte.is_known() || byte.is_null()) break;
    text += static_cast<char>(byte.bits());
  }
  return text;
}

bool only_computes(const Reach& reach) {
  return !reach.allocates && !reach.leaves_program && !reach.throws && !reach.exits_normally &&
         reach.variables.empty();
}

void forget_surroundings(Machine& machine, State& state, CauseId cause) {
  for (const std::string_view variable : {descriptors_variable, generators_variable})
    machine.surroundings->forget(state, variable, cause);
}

Outcome call_model(Machine& machine, const Function& function, const Arguments& arguments,
                   std::unique_ptr<State> state) {
  constexpr std::uint64_t work_of_model_step = 4;
  Ledger& ledger = machine.ledger;
  const std::uint64_t first_step = std::exchange(ledger.steps, ledger.steps + 4);
  const auto progress = [&] {
    return std::tuple(ledger.next_symbol(), ledger.known_work, machine.heap_top());
  };
  const auto before = progress();
  const Trace trace = state->trace;
  Outcome outcome = ModelCall(machine, function, arguments, std::move(state)).run();
  const Path& returned = outcome[End::Return];
  // It only moved known values about, and left nothing that takes room.
  if (returned && returned.values[0].is_known() && returned.state->trace == trace &&
      progress() == before) {
    const std::uint64_t steps = std::exchange(ledger.steps, first_step) - first_step;
    ledger.count_known(steps, steps * work_of_model_step);
  }
  return outcome;
}

}  // namespace

Outcome Machine::call(Value callee, const Arguments& arguments, std::unique_ptr<State> state) {
  callee = Values::resolve(callee, state->facts);
  if (Function* function = image.function(callee))
    return call_function(*function, arguments, std::move(state));
  Outcome outcome;
  if (callee.is(Value::Kind::Choice)) {
    const Choice& choice = callee.choice();
    for (const bool holds : {true, false}) {
      auto arm = std::make_unique<State>(*state);
      if (!arm->facts.assume(holds ? choice.condition : negate(choice.condition))) continue;
      combine(outcome, call(holds ? choice.if_true : choice.if_false, arguments, std::move(arm)),
              arguments.result_bytes);
    }
  } else if (callee.is_null()) {
    outcome[End::Fail] = fail(std::move(state));
  } else {
    // Where a summary hid the callee, that is the cause to name, since another pass can undo it.
    CauseId cause = values.cause_of(callee);
    if (ledger.kind_of(cause) != Cause::Kind::Loop) {
      cause = ledger.cause(Cause::Kind::Unmodelled,
                           "a call through a pointer whose target is not known");
    }
    run_unknown_code(*state, arguments, cause);
    outcome = returning(std::move(state), Value::unknown(cause));
  }
  return outcome;
}

Outcome Machine::call_function(Function& function, const Arguments& arguments,
                               std::unique_ptr<State> state) {
  if (function.model && arguments.values.size() >= function.model->arity)
    return call_model(*this, function, arguments, std::move(state));
  if (&function == focus.function || &function == focus.replaced)
    return call_focus(arguments, std::move(state));
  return function.has_body ? call_body(function, arguments, std::move(state))
                           : call_unmodelled(function, arguments, std::move(state));
}

Outcome Machine::call_focus(const Arguments& arguments, std::unique_ptr<State> state) {
  note_focus_arguments(*this, *state, arguments);
  const Moment begin = uses.tick();
  Outcome outcome = call_body(*focus.function, arguments, std::move(state));
  uses.activity.focus.push_back({begin, uses.tick()});
  return outcome;
}

std::optional<CauseId> Machine::end_of_recursion(const Function& function, const Recursion& inner) {
  const bool is_open = inner.uncertain_depth > max_uncertain_depth;
  const bool builds =
      summaries == 0 && host_objects() > inner.earlier_objects && effort.lets_build(ledger.steps);
  if (!is_open &&
      (inner.depth <= least_depth || builds ||
       ledger.steps - inner.first_step <= effort.for_recursion(&function, ledger.steps)))
    return std::nullopt;
  const CauseId cause = ledger.cause_once(
      is_open ? Cause::Kind::Approximation : Cause::Kind::Loop,
      fmt::format("the recursion of `{}`, {}", short_name(function),
                  is_open ? "whose depth is not known" : "which is too long to follow"));
  effort.note_summary(&function, cause, std::nullopt);
  return cause;
}

Outcome Machine::call_body(Function& function, const Arguments& arguments,
                           std::unique_ptr<State> state) {
  const Recursion outer = recursions_.lookup(&function);
  const bool is_uncertain = outer.depth > 0 && (state->facts.size() > outer.facts ||
                                                state->facts.size() >= Facts::capacity);
  const Recursion inner{outer.depth + 1, outer.uncertain_depth + (is_uncertain ? 1 : 0),
                        state->facts.size(), outer.depth == 0 ? ledger.steps : outer.first_step,
                        outer.depth == 0 ? host_objects() : outer.earlier_objects};
  if (ledger.depth() >= request.budgets.call_depth) {
    const std::string what = fmt::format("calls nested deeper than the analysis's limit of {}",
                                         request.budgets.call_depth);
    return skip_call(function, arguments, std::move(state),
                     ledger.cause_once(Cause::Kind::Budget, what));
  }
  if (const auto cause = outer.depth > 0 ? end_of_recursion(function, inner) : std::nullopt)
    return skip_call(function, arguments, std::move(state), *cause);
  if (granted_loops > 0 && effort.is_ballast(function.source) &&
      only_computes(image.reach(function))) {
    const CauseId cause =
        ledger.cause(Cause::Kind::Loop, "a call that is repeated too often to follow");
    effort.note_skip(function.source, cause);
    return skip_call(function, arguments, std::move(state), cause);
  }
  recursions_[&function] = inner;
  ledger.enter_call();
  Outcome outcome = Activation(*this, image.code(function)).run(arguments, std::move(state));
  ledger.leave_call();
  recursions_[&function] = outer;
  return outcome;
}

void Machine::clobber_arguments(State& state, const Arguments& arguments, CauseId cause) {
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const Value value = arguments.values[i];
    const bool is_typed = i < arguments.types.size();
    if (!holds_pointer(value) && (!is_typed || !arguments.types[i].is_pointer)) continue;
    if (!is_typed || !arguments.types[i].read_only) {
      access(state).clobber(value, cause);
    } else if (value.has_object()) {
      // What it points to is constant, but not what that points to in turn.
      if (const Object* found = state.memory.find(value.object())) {
        const Object object = *found;
        object.for_each_pointer(whole_object, values, [&](Value inner) {
          state.memory.for_each_reachable({inner}, [&](ObjectId id) {
            if (id != value.object()) state.memory.forget(id, whole_object, cause);
          });
        });
      }
    }
  }
}

void Machine::run_unknown_code(State& state, const Arguments& arguments, CauseId cause) {
  clobber_arguments(state, arguments, cause);
  // It may keep a pointer, and write through it or release it in a later call.
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const Value value = arguments.values[i];
    const bool is_block = value.has_object() && allocation_of.contains(value.object());
    if (is_block || i >= arguments.types.size() || !arguments.types[i].read_only)
      values.lose(value);
  }
  for (const ObjectId variable : image.exported_variables()) values.lose(Value::pointer(variable));
  state.memory.forget_escaped(cause);
  state.memory.forget_gpu_writable(cause);
  forget_surroundings(*this, state, cause);
  record(state, Gap{cause});
}

Outcome Machine::call_unmodelled(Function& function, const Arguments& arguments,
                                 std::unique_ptr<State> state) {
  if (function.symbol == dropped_code_function && !arguments.values.empty()) {
    const CauseId cause =
        ledger.cause(Cause::Kind::Dropped, text_at(access(*state), arguments.values[0]));
    for (const Value variable : arguments.values.subspan(1))
      access(*state).clobber(variable, cause);
    state->memory.forget_gpu_writable(cause);
    forget_surroundings(*this, *state, cause);
    record(*state, Gap{cause});
    return returning(std::move(state), Value::unknown(cause));
  }
  const bool takes_callback = std::ranges::any_of(
      arguments.values, [&](Value value) { return image.function(value) != nullptr; });
  const CauseId cause =
      ledger.cause(Cause::Kind::Unmodelled,
                   fmt::format("`{}`, which has {}", short_name(function),
                               function.is_standard ? "no model" : "no definition and no model"));
  if (!function.is_standard) {
    run_unknown_code(*state, arguments, cause);
    return returning(std::move(state), Value::unknown(cause));
  }
  clobber_arguments(*state, arguments, cause);
  surroundings->forget(*state, descriptors_variable, cause);
  if (function.returns_pointer) {
    for (const Value value : arguments.values) values.lose(value);
  }
  if (takes_callback) {
    for (const Value value : arguments.values) {
      if (Function* callback = image.function(value))
        apply_reach(*state, image.reach(*callback), cause);
    }
  }
  return returning(std::move(state), Value::unknown(cause));
}

void Machine::apply_reach(State& state, const Reach& reach, CauseId cause) {
  for (const ObjectId variable : reach.variables)
    state.memory.forget_reachable(Value::pointer(variable), cause);
  state.memory.forget_escaped(cause);
  state.memory.forget_gpu_writable(cause);
  if (reach.leaves_program) forget_surroundings(*this, state, cause);
  if (reach.allocates) record(state, Gap{cause});
}

Outcome Machine::skip_call(Function& function, const Arguments& arguments,
                           std::unique_ptr<State> state, CauseId cause) {
  const Reach& reach = image.reach(function);
  const std::size_t escapes = values.escapes().size();
  for (const Value value : arguments.values) {
    if (holds_pointer(value)) access(*state).clobber(value, cause);
    values.lose(value);
  }
  apply_reach(*state, reach, cause);
  const auto newly_lost = std::span(values.escapes()).subspan(escapes);
  if (!reach.allocates &&
      std::ranges::any_of(newly_lost, [&](ObjectId id) { return allocation_of.contains(id); })) {
    // It may have released any number of the blocks that it could reach.
    for (const Family family : {Family::Device, Family::Array, Family::PinnedHost}) {
      const Trace body = traces.append(state->trace, ReleaseUntracked{family, cause});
      const Range count{0, ledger.footprint.allocations.size()};
      const Loop releases{ledger.site(),
                          ledger.symbol(cause, count, Symbol::Kind::Turn),
                          ledger.symbol(cause, count),
                          {}};
      state->trace = traces.append(state->trace, releases, {state->trace, body});
    }
  }
  Outcome outcome;
  for (const auto& [end, may] :
       {std::pair(End::Unwind, reach.throws), std::pair(End::Exit, reach.exits_normally)}) {
    if (!may) continue;
    const Expr ends_so = ledger.symbol(cause, {0, 1});
    outcome[end].state = std::make_unique<State>(*state);
    std::ignore = outcome[end].state->facts.assume(ends_so);
    std::ignore = state->facts.assume(negate(ends_so));
    if (end == End::Unwind) outcome[end].values = {Value::unknown(cause)};
  }
  outcome[End::Return] = {std::move(state), {Value::unknown(cause)}};
  return outcome;
}

}  // namespace vramfit
