#include "analyzer/exec/interpreter/callbacks.h"

#include <fmt/format.h>
#include <llvm/IR/Function.h>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

constexpr Integer most_callbacks = Integer{1} << 48;
/// After this many changes to the pointers that a callback reads, they are unknown to it.
constexpr unsigned most_repeats = 12;

bool is_built_in_body(const Function& function) {
  return function.source->hasFnAttribute(notes::library_attribute);
}

/// A function that only cleans up and exits changes nothing for the runs that go on.
bool has_no_bearing(Image& image, Value pointer) {
  Function* function = image.function(pointer);
  if (function == nullptr) return pointer.is_known() || pointer.is(Value::Kind::Uninitialized);
  if (!function->has_body || image.reach(*function).allocates) return false;
  const auto goes_on = [](const Block& block) {
    return block.loop ||
           (!block.instructions.empty() && block.instructions.back().opcode == Opcode::Return);
  };
  return std::ranges::none_of(image.code(*function).blocks, goes_on);
}

}  // namespace

CauseId Callbacks::cause() {
  return machine_.recorder.cause(Cause::Kind::Thread, "when a signal handler or a callback runs");
}

Callbacks::Callback Callbacks::with_unknown_arguments(Value function) {
  const std::size_t count = machine_.image.function(function)->source->arg_size();
  const CauseId unknown =
      machine_.recorder.cause(Cause::Kind::Unmodelled, "what a library passes to a callback");
  return {function, std::vector(count, Value::unknown(unknown))};
}

// The library calls the virtual functions of its own classes only. A class that extends one of
// those inherits some of its functions.
void Callbacks::add_overriders(const State& state, Value object, std::vector<Callback>& found) {
  const auto word = [&](Value pointer, std::int64_t offset) {
    const Object* holder = state.memory.find(pointer.object());
    const auto at = static_cast<std::uint64_t>(pointer.offset() + offset);
    return at < object_limit ? holder->read(at, 8, machine_.values) : Value();
  };
  const Value vtable = word(object, 0);
  if (!vtable.is(Value::Kind::Pointer) || !machine_.image.is_vtable(vtable.object())) return;
  bool extends_library = machine_.surroundings.is_library_class(vtable.object());
  std::vector<Callback> own;
  for (std::int64_t at = 0; const Function* method = machine_.image.function(word(vtable, at));
       at += 8) {
    if (method->is_standard || is_built_in_body(*method)) {
      extends_library = extends_library || method->symbol.starts_with("_Z");
    } else if (method->signature.find("::~") == std::string::npos && !method->source->arg_empty()) {
      Callback& callback = own.emplace_back(with_unknown_arguments(word(vtable, at)));
      const bool has_large_result = method->source->hasStructRetAttr();
      if (!has_large_result) callback.arguments.front() = object;
    }
  }
  if (extends_library) found.insert(found.end(), own.begin(), own.end());
}

std::vector<Callbacks::Callback> Callbacks::find(const State& state, std::span<const Value> roots) {
  std::vector<Callback> found;
  std::vector<Value> open(roots.begin(), roots.end());
  llvm::DenseSet<ObjectId> seen;
  while (!open.empty()) {
    const Value value = open.back();
    open.pop_back();
    if (value.is(Value::Kind::Choice))
      open.insert(open.end(), {value.choice().if_true, value.choice().if_false});
    const Object* object = value.has_object() ? state.memory.find(value.object()) : nullptr;
    if (object == nullptr || machine_.image.is_vtable(value.object())) continue;
    const Function* function = machine_.image.function(value);
    if (function == nullptr && value.is(Value::Kind::Pointer)) add_overriders(state, value, found);
    if (!seen.insert(value.object()).second) continue;
    if (function != nullptr && (function->has_body || !function->is_standard) &&
        !is_built_in_body(*function))
      found.push_back(with_unknown_arguments(value));
    object->for_each_pointer(whole_object, machine_.values,
                             [&](Value inner) { open.push_back(inner); });
  }
  return found;
}

void Callbacks::let_escape(const State& state, std::span<const Value> roots) {
  state.memory.for_each_reachable({roots.begin(), roots.end()}, [&](ObjectId id) {
    Function* function = machine_.image.function(Value::pointer(id));
    if (function == nullptr || !function->has_body) return;
    for (const ObjectId variable : machine_.image.reach(*function).variables)
      machine_.values.escape(Value::pointer(variable));
  });
}

void Callbacks::call(State& state, Value function, std::span<const Value> arguments,
                     CallbackTime time) {
  function = Values::resolve(function, state.facts);
  if (!function.is(Value::Kind::Choice))
    return call_all(state, {{function, {arguments.begin(), arguments.end()}}}, time);
  call(state, function.choice().if_true, arguments, time);
  call(state, function.choice().if_false, arguments, time);
}

void Callbacks::call_through(State& state, std::span<const Value> roots, CallbackTime time) {
  std::vector<Callback> found = find(state, roots);
  if (found.empty()) return;
  // Any of them may come back as an argument.
  for (const Value root : roots) machine_.values.escape(root);
  call_all(state, std::move(found), time);
}

Value Callbacks::flag(const Callback& callback) {
  const auto name_of = [](Value value) {
    return value.is(Value::Kind::Unknown)
               ? std::string(" any")
               : fmt::format(" {}+{}", value.has_object() ? value.object() : 0, value.bits());
  };
  std::string name = "callback" + name_of(callback.function);
  for (const Value argument : callback.arguments) name += name_of(argument);
  return Value::pointer(machine_.image.hidden_variable(name, false));
}

Outcome Callbacks::run_once(const Callback& callback, std::uint32_t id, const State& start,
                            State& state) {
  const std::uint64_t blind_writes = machine_.blind_writes;
  Path outer_loop = std::move(machine_.open_loop);
  const Observers::OuterThread outer =
      machine_.observers.enter_thread(id, {}, /*is_callback=*/true);
  Outcome outcome = machine_.calls.run(callback.function, {callback.arguments, {}},
                                       std::make_unique<State>(start));
  machine_.open_loop = std::move(outer_loop);
  for (const End end : {End::Unwind, End::Never})
    machine_.add(outcome, End::Return, {std::move(outcome[end].state), {Value()}});
  // The rest of the program never sees what it writes on its way to an exit.
  const Path& returned = outcome[End::Return];
  llvm::DenseSet<ObjectId> changed;
  if (returned) {
    returned.state->memory.for_each_changed(
        start.memory,
        [&](ObjectId object, const Object&, const Object&) { changed.insert(object); });
  }
  const Races::Places written = machine_.observers.keep_writes(changed);
  machine_.observers.leave_thread(outer, returned && machine_.blind_writes != blind_writes);
  machine_.watching = false;
  for (const auto& [object, span] : written) {
    returned.state->memory.forget(object, span, cause());
    state.memory.forget(object, span, cause());
  }
  for (const ObjectId variable : machine_.image.thread_variables()) {
    if (changed.contains(variable) && machine_.image.is_thread_local(variable))
      state.memory.share(variable, cause());
  }
  machine_.watching = true;
  return outcome;
}

void Callbacks::record(State& state, Outcome& outcome, std::uint32_t id, CallbackTime time) {
  EventChains& chains = machine_.chains;
  Recorder& recorder = machine_.recorder;
  const EventChain before = state.events;
  EventChain body = before;
  if (const Path& returned = outcome[End::Return]; returned && returned.state->events != before) {
    Stretch each{before, returned.state->events};
    if (time == CallbackTime::Concurrent) each.end = chains.append(before, Thread{id, {}}, each);
    const Range count{0, most_callbacks};
    const Expr iteration = recorder.symbol(cause(), count, Symbol::Kind::Iteration);
    body = chains.append(
        before, Loop{recorder.site(), iteration, recorder.symbol(cause(), count), {}}, each);
  }
  for (const End end : {End::Exit, End::Fail}) {
    if (!outcome[end] || outcome[end].state->events->takes == before->takes) continue;
    const EventChain last =
        chains.append_unfailed(body, {before, outcome[end].state->events}, end == End::Exit);
    body = chains.merge(recorder.symbol(cause(), {0, 1}), last, body);
  }
  if (body != before) state.events = chains.append(before, Thread{id, {}}, {before, body});
}

void Callbacks::follow(const Installed& installed, std::uint32_t id, State start, State& state) {
  for (const Callback& callback : installed.callbacks) {
    start.events = state.events;
    Outcome outcome = run_once(callback, id, start, state);
    // The second run races with the first, and so stands for any.
    if (outcome[End::Return]) outcome = run_once(callback, id, start, state);
    record(state, outcome, id, installed.time);
  }
}

bool Callbacks::try_store(State& state, Value address, Value value) {
  if (!address.is(Value::Kind::Pointer) || machine_.summaries > 0 ||
      machine_.observers.thread() != 0)
    return false;
  const auto offset = static_cast<std::uint64_t>(address.offset());
  const auto readers = machine_.observers.callbacks_reading(address.object(), {offset, offset + 8});
  const auto may_repeat = [this](std::uint32_t id) {
    return installed_.contains(id) && installed_.at(id).repeats < most_repeats;
  };
  if (readers.empty() || !std::ranges::all_of(readers, may_repeat)) return false;
  machine_.watching = false;
  machine_.access(state).store(address, value, 8);
  machine_.watching = true;
  for (const std::uint32_t id : readers) {
    ++installed_.at(id).repeats;
    follow(installed_.at(id), id, state, state);
  }
  return true;
}

void Callbacks::call_all(State& state, std::vector<Callback> callbacks, CallbackTime time) {
  // A callback that registers itself or the others again finds their flags set.
  State start = state;
  std::erase_if(callbacks, [&](const Callback& callback) {
    if (has_no_bearing(machine_.image, callback.function)) return true;
    const Value place = flag(callback);
    if (machine_.access(start).load(place, 1) == Value::known(1)) return true;
    machine_.access(start).store(place, Value::known(1), 1);
    // A summarised iteration must leave the same state each time, whatever its arguments.
    if (time != CallbackTime::DuringCall && machine_.summaries == 0)
      machine_.access(state).store(place, Value::known(1), 1);
    return false;
  });
  if (callbacks.empty()) return;
  const std::uint32_t id = ++machine_.last_fresh_id;
  Installed installed{std::move(callbacks), time};
  follow(installed, id, std::move(start), state);
  if (time != CallbackTime::DuringCall) {
    installed_.emplace(id, std::move(installed));
    return;
  }
  machine_.observers.on_join(state, id);
  machine_.record(state, Join{id});
}

}  // namespace vramfit
