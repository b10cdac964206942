// The effect of the calls that are not followed.
#include <fmt/format.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/interpreter/calls.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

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

void forget_surroundings(Machine& machine, State& state, CauseId cause) {
  for (const std::string_view variable : {descriptors_variable, generators_variable})
    machine.surroundings.forget(state, variable, cause);
}

/// Whether an exception from the running call could reach a handler that the program's author
/// wrote. Any other ends the run in failure.
bool may_be_caught(const Recorder& recorder) {
  const auto* call = llvm::dyn_cast_or_null<llvm::CallBase>(recorder.here);
  if (call == nullptr || call->doesNotThrow()) return false;
  const auto catches = [](const llvm::Instruction* site) {
    const auto* invoke = llvm::dyn_cast_or_null<llvm::InvokeInst>(site);
    if (invoke == nullptr || invoke->getLandingPadInst()->getNumClauses() == 0) return false;
    const llvm::Function& caller = *invoke->getFunction();
    // A pad that goes nowhere calls `std::terminate`.
    return !Program::is_standard(caller) && !caller.hasFnAttribute(notes::library_attribute) &&
           !llvm::isa<llvm::UnreachableInst>(invoke->getUnwindDest()->getTerminator());
  };
  return catches(call) || std::ranges::any_of(recorder.calls(), catches);
}

/// Names the callee of the running call, or else the call.
CallKey callee_key(const Recorder& recorder) {
  const auto* call = llvm::dyn_cast_or_null<llvm::CallBase>(recorder.here);
  const llvm::Value* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return reinterpret_cast<std::uintptr_t>(callee != nullptr ? callee : recorder.here);
}

}  // namespace

Outcome Calls::call_unknown(CauseId source, const Arguments& arguments,
                            std::unique_ptr<State> state) {
  if (library_exceptions_.contains(source))
    return returning(std::move(state), Value::unknown(source));
  if (machine_.environment.note_lost_pointer(source)) policy_.start_again();
  // What another thread stored is the address of one of the program's own functions. So is what the
  // analysis itself has lost, unless code that it does not see has had a chance to give others.
  const auto* site = llvm::dyn_cast_or_null<llvm::CallBase>(recorder_.here);
  const Cause::Kind kind = recorder_.kind_of(source);
  const bool is_own = kind == Cause::Kind::Thread ||
                      (kind != Cause::Kind::Unmodelled && kind != Cause::Kind::Library &&
                       machine_.gaps == 0 && !machine_.request.is_library());
  if (is_own && site != nullptr && site->isIndirectCall()) {
    const Reach& reach = image_.reach(*site);
    // A call that the analysis has lost may release an allocation that was lost with it.
    const bool may_release = reach.uses_gpu && !machine_.objects.allocation_of.empty();
    if (!reach.allocates && (kind == Cause::Kind::Thread || !may_release))
      return skip_call(reach, arguments, std::move(state), source);
  }
  if (is_own) policy_.note_lost_call();
  // Where a summary hid the callee, that is the cause to name, since another pass can undo it.
  const CauseId cause = recorder_.kind_of(source) == Cause::Kind::Loop
                            ? source
                            : recorder_.cause(Cause::Kind::Unmodelled,
                                              "a call through a pointer whose target is not known");
  run_unknown_code(*state, arguments, cause);
  return return_or_throw(std::move(state), cause, cause);
}

Outcome Calls::return_or_throw(std::unique_ptr<State> state, CauseId cause, CauseId thrown) {
  if (!may_be_caught(recorder_)) return returning(std::move(state), Value::unknown(cause));
  const Expr throws = recorder_.symbol(cause, {0, 1});
  Path unwound{std::make_unique<State>(*state), {Value::unknown(thrown)}};
  std::ignore = unwound.state->facts.assume(throws);
  std::ignore = state->facts.assume(negate(throws));
  // Nothing shows that it ever throws, so what is lost only then is not reported as a leak.
  for (const auto& [object, request] : machine_.objects.allocation_of)
    unwound.state->memory.clear_present(object);
  recorder_.steps += machine_.objects.allocation_of.size();
  Outcome outcome = returning(std::move(state), Value::unknown(cause));
  outcome[End::Unwind] = std::move(unwound);
  return outcome;
}

void Calls::clobber_argument(State& state, Value value, const Argument& type, CauseId cause) {
  const bool is_member =
      values_.foreign != nullptr && type.extent != 0 && value.is(Value::Kind::Pointer);
  if (!type.read_only && !is_member) return machine_.access(state).clobber(value, cause);
  const Object* object = value.has_object() ? state.memory.find(value.object()) : nullptr;
  if (object == nullptr) return;
  const Span span = is_member ? Span{value.bits(), value.bits() + type.extent} : whole_object;
  // What it points to may be constant, but not what that points to in turn.
  std::vector<Value> inner;
  object->for_each_pointer(span, values_, [&](Value each) { inner.push_back(each); });
  state.memory.for_each_reachable(std::move(inner), [&](ObjectId id) {
    if (id != value.object() || !type.read_only) state.memory.forget(id, whole_object, cause);
  });
  if (!type.read_only) state.memory.forget(value.object(), span, cause);
}

void Calls::clobber_arguments(State& state, const Arguments& arguments, CauseId cause) {
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const Argument type = i < arguments.types.size() ? arguments.types[i] : Argument();
    if (holds_pointer(arguments.values[i]) || type.is_pointer)
      clobber_argument(state, arguments.values[i], type, cause);
  }
}

bool Calls::stays_with_caller(Value value) const {
  return values_.is_foreign(value) ||
         (value.has_object() && machine_.callers.is_adopted(value.object()));
}

void Calls::run_unknown_code(State& state, const Arguments& arguments, CauseId cause) {
  if (machine_.request.is_trial()) return lend_arguments(state, arguments, cause);
  // It may keep a pointer, and write through it or release it in a later call.
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const Value value = arguments.values[i];
    if (stays_with_caller(value)) continue;
    const bool is_allocation =
        value.has_object() && machine_.objects.allocation_of.contains(value.object());
    if (is_allocation || i >= arguments.types.size() || !arguments.types[i].read_only)
      values_.escape(value);
    state.memory.expose(value, cause);
  }
  machine_.callbacks.let_escape(state, arguments.values);
  for (const ObjectId variable : image_.exported_variables())
    values_.escape(Value::pointer(variable));
  clobber_arguments(state, arguments, cause);
  state.memory.forget_escaped(cause);
  state.memory.forget_gpu_writable(cause);
  forget_surroundings(machine_, state, cause);
  machine_.record(state, Gap{cause});
}

void Calls::lend(State& state, Value value, const Argument& type, CauseId cause) {
  if (value.is(Value::Kind::Choice)) {
    lend(state, value.choice().if_true, type, cause);
    lend(state, value.choice().if_false, type, cause);
    return;
  }
  const auto& allocations = machine_.objects.allocation_of;
  const bool is_allocation = value.has_object() && allocations.contains(value.object());
  // A release takes the start of an allocation and no pointer to const, which may hold one though.
  if (is_allocation ? !type.read_only && Values::offset_of(value) == Expr(0) : type.read_only) {
    state.memory.for_each_reachable({value}, [&](ObjectId id) {
      if (const auto found = allocations.find(id); found != allocations.end())
        recorder_.footprint.allocations[found->second].ownership.lent_to.push_back(
            callee_key(recorder_));
    });
  }
  if (is_allocation || !holds_pointer(value)) return;
  if (!type.read_only && !stays_with_caller(value)) values_.escape(value);
  clobber_argument(state, value, type, cause);
}

void Calls::note_unseen(const State& state, const Arguments& arguments) {
  if (!machine_.request.notes_unseen_calls || recorder_.here == nullptr) return;
  UnseenCall call;
  for (const auto& [type, value] : llvm::zip(arguments.types, arguments.values)) {
    if (type.is_pointer || type.is_real || holds_pointer(value) ||
        (type.bytes != 4 && type.bytes != 8))
      continue;
    call.numbers.push_back(
        {values_.to_expr(value, 8 * type.bytes, true, state.facts), type.bytes == 8});
  }
  // Were it an allocator, its first number would be the size.
  CallShape shape;
  const notes::Call written = notes::call_at(*recorder_.here).value_or(notes::Call());
  const auto size = llvm::find_if(written.arguments, std::mem_fn(&notes::Argument::is_integer));
  if (size != written.arguments.end()) shape.sizes.push_back(size - written.arguments.begin());
  call.site = recorder_.quiet_site(shape);
  machine_.trial_notes.unseen.push_back(std::move(call));
}

void Calls::lend_arguments(State& state, const Arguments& arguments, CauseId cause) {
  note_unseen(state, arguments);
  machine_.callbacks.let_escape(state, arguments.values);
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    lend(state, Values::resolve(arguments.values[i], state.facts),
         i < arguments.types.size() ? arguments.types[i] : Argument(), cause);
  }
  for (const llvm::GlobalVariable& variable : image_.program().host().globals()) {
    if (variable.hasAttribute(notes::extern_attribute))
      state.memory.forget_reachable(image_.constant(variable), cause);
  }
  state.memory.forget_gpu_writable(cause);
  forget_surroundings(machine_, state, cause);
}

Outcome Calls::call_unmodelled(Function& function, const Arguments& arguments,
                               std::unique_ptr<State> state) {
  if (function.symbol == dropped_code_function && !arguments.values.empty()) {
    const std::string what = text_at(machine_.access(*state), arguments.values[0]);
    const CauseId cause = recorder_.cause(Cause::Kind::Dropped, what);
    recorder_.footprint.causes[cause].provider = image_.program().missing_header(what);
    for (const Value variable : arguments.values.subspan(1))
      machine_.access(*state).clobber(variable, cause);
    state->memory.forget_gpu_writable(cause);
    forget_surroundings(machine_, *state, cause);
    if (!machine_.request.is_trial()) machine_.record(*state, Gap{cause});
    return returning(std::move(state), Value::unknown(cause));
  }
  const CauseId cause = recorder_.cause_from(
      Cause::Kind::Unmodelled,
      origins::Undefined{std::string(short_name(function)), function.is_standard});
  recorder_.footprint.causes[cause].provider =
      function.source->getFnAttribute(notes::provider_attribute).getValueAsString();
  if (!function.is_standard) {
    run_unknown_code(*state, arguments, cause);
    return return_or_throw(std::move(state), cause, cause);
  }
  if (!function.source->hasFnAttribute(llvm::Attribute::NoCallback))
    machine_.callbacks.call_through(*state, arguments.values, CallbackTime::Concurrent);
  for (const Value value : arguments.values) state->memory.expose(value, cause);
  clobber_arguments(*state, arguments, cause);
  machine_.surroundings.forget(*state, descriptors_variable, cause);
  if (function.returns_pointer) {
    for (const Value value : arguments.values) values_.escape(value);
  }
  if (!function.symbol.starts_with("_Z")) return returning(std::move(state), Value::unknown(cause));
  const CauseId thrown = recorder_.cause(Cause::Kind::Unmodelled,
                                         fmt::format("what `{}` throws", short_name(function)));
  library_exceptions_.insert(thrown);
  return return_or_throw(std::move(state), cause, thrown);
}

Outcome Calls::skip_call(const Reach& reach, const Arguments& arguments,
                         std::unique_ptr<State> state, CauseId cause) {
  const std::size_t escapes = values_.escapes().size();
  if (reach.allocates) note_unseen(*state, arguments);
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const Value value = arguments.values[i];
    const std::uint32_t extent = i < arguments.types.size() ? arguments.types[i].extent : 0;
    if (holds_pointer(value)) clobber_argument(*state, value, {.extent = extent}, cause);
    if (!stays_with_caller(value)) values_.escape(value);
  }
  for (const ObjectId variable : reach.variables)
    state->memory.forget_reachable(Value::pointer(variable), cause);
  if (machine_.request.is_trial()) return returning(std::move(state), Value::unknown(cause));
  state->memory.forget_escaped(cause);
  state->memory.forget_gpu_writable(cause);
  if (reach.leaves_program) forget_surroundings(machine_, *state, cause);
  if (reach.allocates) machine_.record(*state, Gap{cause});
  const auto newly_escaped = std::span(values_.escapes()).subspan(escapes);
  if (!reach.allocates && std::ranges::any_of(newly_escaped, [&](ObjectId id) {
        return machine_.objects.allocation_of.contains(id);
      })) {
    // It may have released any number of the allocations that it could reach.
    for (const Family family : {Family::Device, Family::Array, Family::PinnedHost}) {
      const EventChain body =
          machine_.chains.append(state->events, ReleaseUntracked{family, cause});
      const Range count{0, recorder_.footprint.allocations.size()};
      const Loop releases{recorder_.site(),
                          recorder_.symbol(cause, count, Symbol::Kind::Iteration),
                          recorder_.symbol(cause, count),
                          {}};
      state->events = machine_.chains.append(state->events, releases, {state->events, body});
    }
  }
  return leave_skipped(reach, std::move(state), cause);
}

void Calls::apply(const Effects& effects, const Arguments& arguments, State& state, CauseId cause) {
  const auto root_of = [&](const Pointee& pointee) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(pointee.root);
    return parameter != nullptr ? arguments.values[parameter->getArgNo()]
                                : image_.constant(*llvm::cast<llvm::Constant>(pointee.root));
  };
  Access access = machine_.access(state);
  const auto escape = [&](const Pointee& pointee) {
    if (pointee.root == nullptr) return;
    if (pointee.is_beyond) return access.escape_part(root_of(pointee), pointee.offsets);
    values_.escape(root_of(pointee));
  };
  std::ranges::for_each(effects.escaping, escape);
  for (const auto& [number, results] : effects.results) std::ranges::for_each(results, escape);
  for (const Pointee& pointee : effects.written)
    access.forget_part(root_of(pointee), pointee.offsets, cause);
  recorder_.steps += effects.escaping.size() + effects.written.size();
  state.memory.forget_escaped(cause);
}

Outcome Calls::skip_call(Function& function, const Arguments& arguments,
                         std::unique_ptr<State> state, CauseId cause) {
  const Reach& reach = image_.reach(function);
  // The objects of a library's caller do not exist until they are touched.
  if (!reach.stays_on_host() || machine_.request.is_library() || machine_.request.is_trial() ||
      arguments.values.size() != function.source->arg_size())
    return skip_call(reach, arguments, std::move(state), cause);
  apply(effects_of(image_, function), arguments, *state, cause);
  if (reach.leaves_program) forget_surroundings(machine_, *state, cause);
  return leave_skipped(reach, std::move(state), cause);
}

Outcome Calls::leave_skipped(const Reach& reach, std::unique_ptr<State> state, CauseId cause) {
  Outcome outcome;
  for (const auto& [end, may] :
       {std::pair(End::Unwind, reach.throws), std::pair(End::Exit, reach.exits_normally)}) {
    if (!may) continue;
    const Expr ends_so = recorder_.symbol(cause, {0, 1});
    outcome[end].state = std::make_unique<State>(*state);
    std::ignore = outcome[end].state->facts.assume(ends_so);
    std::ignore = state->facts.assume(negate(ends_so));
    if (end == End::Unwind) outcome[end].values = {Value::unknown(cause)};
  }
  outcome[End::Return] = {std::move(state), {Value::unknown(cause)}};
  return outcome;
}

}  // namespace vramfit
