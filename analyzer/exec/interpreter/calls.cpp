#include "analyzer/exec/interpreter/calls.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/interpreter/model_call.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

bool only_computes(const Reach& reach) {
  return !reach.allocates && !reach.leaves_program && !reach.throws && !reach.exits_normally &&
         reach.variables.empty();
}

std::uint64_t divisor_of(GpuReach reach) {
  return reach.uses_gpu ? tuning::foreign_call_divisor : tuning::host_call_divisor;
}

Outcome call_model(Machine& machine, const Function& function, const Arguments& arguments,
                   std::unique_ptr<State> state) {
  Recorder& recorder = machine.recorder;
  const std::uint64_t first_step = std::exchange(recorder.steps, recorder.steps + 4);
  const auto progress = [&] {
    return std::tuple(recorder.next_symbol(), recorder.known_work, machine.objects.heap_top());
  };
  const auto before = progress();
  const EventChain chain = state->events;
  machine.gpu_calls += function.model->host_only ? 0 : 1;
  recorder.uncompilable_steps += function.model->shortcut == nullptr ? 1 : 0;
  Outcome outcome = ModelCall(machine, function, arguments, std::move(state)).run();
  const Path& returned = outcome[End::Return];
  // It only moved known values about, and left nothing that takes room.
  if (returned && returned.values[0].is_known() && returned.state->events == chain &&
      progress() == before) {
    const std::uint64_t steps = std::exchange(recorder.steps, first_step) - first_step;
    recorder.count_known(steps, steps * tuning::work_of_model_step);
  }
  return outcome;
}

}  // namespace

Calls::Calls(Machine& machine)
    : machine_(machine),
      image_(machine.image),
      recorder_(machine.recorder),
      values_(machine.values),
      policy_(machine.policy) {}

Outcome Calls::run(Value callee, const Arguments& arguments, std::unique_ptr<State> state) {
  callee = Values::resolve(callee, state->facts);
  if (Function* function = image_.function(callee))
    return call_function(*function, arguments, std::move(state));
  Outcome outcome;
  if (callee.is(Value::Kind::Choice)) {
    const Choice& choice = callee.choice();
    for (const bool holds : {true, false}) {
      auto arm = std::make_unique<State>(*state);
      if (!arm->facts.assume(holds ? choice.condition : negate(choice.condition))) continue;
      machine_.combine(outcome,
                       run(holds ? choice.if_true : choice.if_false, arguments, std::move(arm)),
                       arguments.result_bytes);
    }
  } else if (callee.is_null()) {
    ++machine_.crashes;
    outcome[End::Fail] = machine_.fail(std::move(state));
  } else {
    outcome = call_unknown(values_.cause_of(callee), arguments, std::move(state));
  }
  return outcome;
}

Outcome Calls::call_function(Function& function, const Arguments& arguments,
                             std::unique_ptr<State> state) {
  if (function.model && arguments.values.size() >= function.model->arity)
    return call_model(machine_, function, arguments, std::move(state));
  if (function.preparation && arguments.values.size() >= function.preparation->model->arity) {
    Outcome prepared = call_model(machine_, *function.preparation,
                                  {arguments.values, arguments.types, 0}, std::move(state));
    if (!prepared[End::Return]) return prepared;
    state = std::move(prepared[End::Return].state);
  }
  if (&function == focus.function || &function == focus.replaced)
    return call_focus(arguments, std::move(state));
  if (!function.has_body) return call_unmodelled(function, arguments, std::move(state));
  return machine_.request.budgets.is_rationed ? call_rationed(function, arguments, std::move(state))
                                              : call_body(function, arguments, std::move(state));
}

std::uint64_t Calls::ration_for(Function& function) {
  if (recorder_.depth() == 0 || recorder_.here == nullptr) return 0;
  const auto file_of = [](const llvm::Function& each) {
    return each.getSubprogram() != nullptr ? each.getSubprogram()->getFile() : nullptr;
  };
  const bool uses_gpu = image_.gpu_reach(*function.source).uses_gpu;
  if (uses_gpu && file_of(*function.source) == file_of(*recorder_.here->getFunction())) return 0;
  const std::uint64_t budget = machine_.request.budgets.steps;
  const std::uint64_t divisor = divisor_of(image_.gpu_reach(*function.source));
  return divisor > divisor_ ? 1 + (budget - std::min(budget, recorder_.steps)) / divisor : 0;
}

Outcome Calls::call_rationed(Function& function, const Arguments& arguments,
                             std::unique_ptr<State> state) {
  const std::uint64_t steps = ration_for(function);
  if (steps == 0) return call_body(function, arguments, std::move(state));
  // A library's function takes as long as its data makes it, so only that call is held against it.
  const llvm::Value* call = notes::is_users(*function.source)
                                ? function.source
                                : static_cast<const llvm::Value*>(recorder_.here);
  if (image_.overlong_calls.lookup(call) < 2) {
    const llvm::SaveAndRestore outer(divisor_, divisor_of(image_.gpu_reach(*function.source)));
    const auto before = std::pair(machine_.gaps, machine_.give_ups);
    Outcome outcome;
    if (policy_.run_within(steps, [&] {
          outcome = call_body(function, arguments, std::make_unique<State>(*state));
        }))
      return outcome;
    std::tie(machine_.gaps, machine_.give_ups) = before;
    ++image_.overlong_calls[call];
  }
  const CauseId cause =
      recorder_.cause(Cause::Kind::Budget,
                      fmt::format("`{}`, which takes too long to follow", short_name(function)));
  return skip_call(function, arguments, std::move(state), cause);
}

Outcome Calls::call_focus(const Arguments& arguments, std::unique_ptr<State> state) {
  const Moment begin =
      machine_.observers.enter_focus(*focus.function->source, *state, arguments.values);
  Outcome outcome = call_body(*focus.function, arguments, std::move(state));
  machine_.observers.leave_focus(begin);
  return outcome;
}

std::optional<CauseId> Calls::end_of_recursion(const Function& function, const Recursion& inner) {
  const bool is_open = inner.uncertain_depth > tuning::max_uncertain_depth;
  const bool builds = machine_.summaries == 0 &&
                      machine_.objects.host_objects() > inner.earlier_objects &&
                      policy_.lets_build();
  if (!is_open && (inner.depth <= tuning::least_recursion_depth || builds ||
                   recorder_.steps - inner.start.steps <= policy_.for_recursion(&function) ||
                   policy_.lets_run_eagerly(inner.start)))
    return std::nullopt;
  const CauseId cause = recorder_.cause_once(
      is_open ? Cause::Kind::Approximation : Cause::Kind::Loop,
      fmt::format("the recursion of `{}`, {}", short_name(function),
                  is_open ? "whose depth is not known" : "which is too long to follow"));
  policy_.note_summary(&function, cause, std::nullopt);
  return cause;
}

Outcome Calls::call_body(Function& function, const Arguments& arguments,
                         std::unique_ptr<State> state) {
  const Recursion outer = recursions_.lookup(&function);
  const bool is_uncertain = outer.depth > 0 && (state->facts.size() > outer.facts ||
                                                state->facts.size() >= Facts::capacity);
  const Recursion inner{outer.depth + 1, outer.uncertain_depth + (is_uncertain ? 1 : 0),
                        state->facts.size(), outer.depth == 0 ? policy_.mark() : outer.start,
                        outer.depth == 0 ? machine_.objects.host_objects() : outer.earlier_objects};
  if (recorder_.depth() >= machine_.request.budgets.call_depth) {
    const std::string what = fmt::format("calls nested deeper than the analysis's limit of {}",
                                         machine_.request.budgets.call_depth);
    return skip_call(function, arguments, std::move(state),
                     recorder_.cause_once(Cause::Kind::Budget, what));
  }
  if (const auto cause = outer.depth > 0 ? end_of_recursion(function, inner) : std::nullopt)
    return skip_call(function, arguments, std::move(state), *cause);
  if ((policy_.should_skip(function.source) && only_computes(image_.reach(function))) ||
      (policy_.is_burden(function.source) && image_.reach(function).stays_on_host())) {
    const CauseId cause =
        recorder_.cause(Cause::Kind::Loop, "a call that is repeated too often to follow");
    policy_.note_skip(function.source, cause);
    return skip_call(function, arguments, std::move(state), cause);
  }
  recursions_[&function] = inner;
  recorder_.enter_call();
  const LoopPolicy::CallStart start = policy_.start_call();
  Outcome outcome = Activation(machine_, image_.code(function)).run(arguments, std::move(state));
  policy_.end_call(function.source, start);
  recorder_.leave_call();
  recursions_[&function] = outer;
  function.was_followed |= machine_.gaps == 0;
  return outcome;
}

}  // namespace vramfit
