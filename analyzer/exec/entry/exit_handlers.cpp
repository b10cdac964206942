#include "analyzer/exec/entry/exit_handlers.h"

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

Value ExitHandlers::flag(std::int64_t index) {
  return Value::pointer(machine_.image.hidden_variable("exit handlers", false), index);
}

void ExitHandlers::add(State& state, Value function, Value argument) {
  auto handler = std::ranges::find(handlers_, std::pair(function, argument));
  if (handler == handlers_.end()) handler = handlers_.emplace(handler, function, argument);
  machine_.access(state).store(flag(handler - handlers_.begin()), Value::known(1), 1);
}

void ExitHandlers::cancel(State& state) {
  machine_.access(state).fill(flag(0), Value::known(0), handlers_.size());
}

Outcome ExitHandlers::run(std::unique_ptr<State> state) {
  Outcome outcome;
  for (auto index = std::ssize(handlers_) - 1; index >= 0 && state; --index) {
    const auto [function, argument] = handlers_[index];
    const Value is_set = machine_.access(*state).load(flag(index), 1);
    const Expr skipped = equal(machine_.values.to_expr(is_set, 8, false, state->facts), 0);
    Outcome after;
    if (skipped.constant() != 0) {
      after[End::Return] = {std::make_unique<State>(*state), {Value()}};
      if (!after[End::Return].state->facts.assume(skipped)) after[End::Return] = {};
    }
    if (state->facts.assume(negate(skipped)))
      machine_.combine(after, machine_.calls.run(function, {{&argument, 1}, {}}, std::move(state)),
                       8);
    state = std::move(after[End::Return].state);
    machine_.combine(outcome, std::move(after), 8);
  }
  Outcome finished;
  finished[End::Exit].state = std::move(state);
  machine_.combine(outcome, std::move(finished), 8);
  return outcome;
}

}  // namespace vramfit
