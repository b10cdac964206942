// How a model forks, calls, starts threads, throws and exits.
#include <llvm/IR/InstrTypes.h>

#include "analyzer/exec/interpreter/model_call.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// A library throws at sizes that no caller means, which is no path to report a leak on.
bool is_thrown_by_user(const Recorder& recorder) {
  const auto throws = [](const llvm::Instruction* site) {
    const auto* call = llvm::dyn_cast_or_null<llvm::CallBase>(site);
    return call != nullptr && notes::is_users(*call->getFunction()) &&
           call->getCalledOperand()->getName().starts_with("__cxa_");
  };
  return throws(recorder.here) || std::ranges::any_of(recorder.calls(), throws);
}

}  // namespace

Outcome ModelCall::run() {
  const std::uint64_t earlier_takes = state_->events->takes;
  if (function_.model->allocates) machine_.observers.on_sizes(arguments_);
  function_.model->run(*this);
  if (!function_.model->host_only && function_.model->allocates)
    machine_.exits.on_gpu_model(function_);
  if (!function_.model->host_only && !effects_.releases && machine_.refusals.has_refused()) {
    for (const Value argument : arguments_.values) machine_.refusals.on_use(*state_, argument);
  }
  if (notes_uses_ && !has_ended_)
    machine_.observers.on_model_end(*state_, arguments_.values, effects_);
  if (function_.model->allocates && !has_ended_ && state_->events->takes != earlier_takes)
    machine_.observers.on_allocated(*state_, result_.value_or(Value()));
  if (has_ended_) return std::move(ends_);
  if (!result_ && result_bytes() > 0)
    result_ =
        Value::unknown(cause_from(Cause::Kind::Library, origins::CallResult{function_.symbol}));
  end_with(End::Return, {std::move(state_), {result_.value_or(Value())}});
  return std::move(ends_);
}

std::unique_ptr<State> ModelCall::take_state() {
  has_ended_ = true;
  return std::make_unique<State>(*state_);
}

void ModelCall::end_with(End end, Path path) {
  machine_.add(ends_, end, std::move(path), result_bytes());
}

void ModelCall::resume(Outcome outcome) {
  has_ended_ = !outcome[End::Return];
  if (!has_ended_) state_ = std::move(outcome[End::Return].state);
  machine_.combine(ends_, std::move(outcome), result_bytes());
}

void ModelCall::branch(const Expr& condition, const std::function<void()>& if_true,
                       const std::function<void()>& if_false) {
  if (has_ended_) return;
  if (condition.constant()) {
    (condition.number() != 0 ? if_true : if_false)();
    return;
  }
  const State before = *state_;
  const std::optional<Value> result_before = result_;
  const Expr simple = before.facts.simplify(condition);
  bool has_result = false;
  std::vector<Path> arms;
  for (const bool holds : {true, false}) {
    state_ = std::make_unique<State>(before);
    has_ended_ = !state_->facts.assume(holds ? simple : negate(simple));
    result_ = result_before;
    if (!has_ended_) (holds ? if_true : if_false)();
    if (has_ended_) continue;
    has_result = has_result || result_.has_value();
    arms.push_back({std::move(state_), {result_ ? *result_ : Value::unknown(0)}});
  }
  has_ended_ = arms.empty();
  Path merged = has_ended_ ? Path{std::make_unique<State>(before), {Value()}}
                           : machine_.merge(End::Return, arms, std::max(result_bytes(), 1U));
  state_ = std::move(merged.state);
  result_ = has_result ? std::optional(merged.values[0]) : std::nullopt;
}

std::optional<Value> ModelCall::invoke(Value function, std::span<const Value> arguments) {
  if (has_ended_) return std::nullopt;
  Outcome outcome = machine_.calls.run(function, {arguments, {}}, take_state());
  const auto result =
      outcome[End::Return] ? std::optional(outcome[End::Return].values[0]) : std::nullopt;
  resume(std::move(outcome));
  return result;
}

Value ModelCall::run_thread(const ThreadStart& start, Value function,
                            std::span<const Value> arguments) {
  if (has_ended_) return {};
  Outcome outcome = machine_.threads.run(start, function, arguments, take_state());
  const Value result = outcome[End::Return] ? outcome[End::Return].values[0] : Value();
  resume(std::move(outcome));
  return result;
}

void ModelCall::join(std::uint32_t id) {
  machine_.observers.on_join(*state_, id);
  record(Join{id});
  branch(
      machine_.threads.must_fail(*state_, id),
      [&] { end_with(End::Fail, machine_.fail(take_state())); }, [] {});
}

void ModelCall::call_back(Value function, std::span<const Value> arguments, CallbackTime time) {
  if (!has_ended_) machine_.callbacks.call(*state_, function, arguments, time);
}

void ModelCall::call_back_through(std::span<const Value> roots, CallbackTime time) {
  if (!has_ended_) machine_.callbacks.call_through(*state_, roots, time);
}

bool ModelCall::may_allocate(Value function) {
  Function* found = machine_.image.function(Values::resolve(function, state_->facts));
  return found == nullptr || machine_.image.reach(*found).allocates;
}

Value ModelCall::look_up(std::string_view symbol) {
  Image& image = machine_.image;
  const Value found =
      symbol.empty()
          ? Value::unknown(cause(Cause::Kind::Unmodelled, "a function that is looked up by name"))
          : image.library_function(symbol);
  const Function* function = image.function(found);
  if (function == nullptr || !function->model || function->model->allocates)
    image.note_unnamed_callees();
  return found;
}

std::optional<Expr> ModelCall::fork() {
  if (machine_.summaries > 0 || machine_.observers.thread() != 0 || machine_.request.is_library())
    return std::nullopt;
  return machine_.processes.fork(state_->facts);
}

void ModelCall::at_exit(Value function, Value argument) {
  machine_.exit_handlers.add(*state_, function, argument);
}

void ModelCall::exit(const Expr& status) {
  branch(
      equal(mod(status, 256), 0), [&] { end_with(End::Exit, {take_state(), {}}); },
      [&] { end_with(End::Fail, machine_.fail(take_state())); });
}

void ModelCall::exit_at_once(const Expr& status) {
  machine_.exit_handlers.cancel(*state_);
  exit(status);
}

void ModelCall::terminate() {
  if (!has_ended_) resume(machine_.terminate(take_state()));
}

void ModelCall::raise(Value exception, Value type) {
  if (has_ended_) return;
  if (machine_.request.is_trial() && !is_thrown_by_user(machine_.recorder))
    return end_with(End::Fail, machine_.fail(take_state()));
  if (exception.has_object() && type.has_object())
    machine_.objects.exception_types[exception.object()] = type;
  end_with(End::Unwind, {take_state(), {exception}});
}

void ModelCall::give_up(CauseId cause) {
  if (!has_ended_) end_with(End::Exit, machine_.give_up(take_state(), cause));
}

}  // namespace vramfit
