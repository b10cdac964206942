#include "analyzer/exec/interpreter/host_threads.h"

#include <fmt/format.h>

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {
namespace {

using Role = ThreadStart::Role;

constexpr Integer slot_flag_bytes = 8;

bool is_worker(Role role) { return role == Role::NewWorker || role == Role::Worker; }

/// Of a `thread_local` variable that the program defines. Empty for any other.
std::optional<Integer> thread_local_bytes(Machine& machine, ObjectId variable) {
  if (!machine.image.is_thread_local(variable)) return std::nullopt;
  const Integer bytes = machine.initial(variable).size.number();
  return bytes < object_limit ? std::optional(bytes) : std::nullopt;
}

bool differs_in(Machine& machine, ObjectId variable, const Memory& one, const Memory& other) {
  return one.find(variable) != other.find(variable) &&
         !one.find(variable)->differences(*other.find(variable), machine.values).empty();
}

CauseId any_worker(Machine& machine) {
  return machine.recorder.cause(Cause::Kind::Thread, "which thread runs a task");
}

}  // namespace

Value HostThreads::failure_flag(std::uint32_t id) {
  return Value::pointer(machine_.image.hidden_variable("threads that fail", false), id);
}

Expr HostThreads::must_fail(State& state, std::uint32_t id) {
  const Value flag = machine_.access(state).load(failure_flag(id), 1);
  return negate(equal(machine_.values.to_expr(flag, 8, false, state.facts), 0));
}

// Threads use the same stack ids in turn, and a summarised iteration's objects stand for many.
std::optional<LockId> HostThreads::lock_at(Value mutex) const {
  if (!mutex.is(Value::Kind::Pointer) || !machine_.image.is_shared_by_threads(mutex.object()))
    return std::nullopt;
  const Region region = region_of(mutex.object());
  if ((region == Region::Stack && own_stack_ && index_of(mutex.object()) >= *own_stack_) ||
      (region == Region::Heap && machine_.summaries > 0 &&
       index_of(mutex.object()) >= machine_.heap_before_summary))
    return std::nullopt;
  return LockId{mutex.object()} << 32U | static_cast<std::uint32_t>(mutex.offset());
}

Value HostThreads::slot(State& state, ObjectId variable, const Expr& worker) {
  const auto [entry, is_new] = slots_.try_emplace(variable);
  if (is_new)
    entry->second = machine_.image.hidden_variable(fmt::format("workers' {}", variable), true);
  const Expr stride = round_up(*thread_local_bytes(machine_, variable) + slot_flag_bytes, 8);
  return machine_.arithmetic(state).advance(Value::pointer(entry->second), worker * stride);
}

std::vector<Value> HostThreads::enter(const ThreadStart& start, State& state, const Memory& outer) {
  std::vector<Value> hidden;
  if (start.role == Role::Master) return hidden;
  const Memory fresh(machine_);
  for (const ObjectId variable : machine_.image.thread_variables()) {
    outer.find(variable)->for_each_pointer(whole_object, machine_.values,
                                           [&](Value pointer) { hidden.push_back(pointer); });
    const bool may_differ =
        start.role == Role::Task && thread_local_bytes(machine_, variable) &&
        (slots_.contains(variable) || differs_in(machine_, variable, outer, fresh));
    if (may_differ) {
      state.memory.forget(variable, whole_object, any_worker(machine_));
    } else {
      state.memory.reset(variable, fresh);
    }
  }
  if (start.role == Role::Own) return hidden;
  Access access = machine_.access(state);
  for (const auto& [variable, array] : slots_) {
    state.memory.reset(array, outer);
    if (start.role != Role::Worker) continue;
    const Value kept = slot(state, variable, start.worker);
    const Expr is_fresh =
        equal(machine_.values.to_expr(access.load(kept, 1, false), 8, false, state.facts), 0);
    const Value own = Value::pointer(variable);
    const Value copy = machine_.arithmetic(state).advance(kept, slot_flag_bytes);
    access.copy(own, machine_.values.choose(is_fresh, own, copy, 8),
                *thread_local_bytes(machine_, variable));
  }
  return hidden;
}

void HostThreads::leave(const ThreadStart& start, State& state, const Memory& outer,
                        const Memory& started) {
  if (start.role == Role::Master) return;
  Access access = machine_.access(state);
  for (const ObjectId variable : std::vector(machine_.image.thread_variables())) {
    if (start.role != Role::Own && llvm::is_contained(llvm::make_second_range(slots_), variable))
      continue;
    const std::optional<Integer> bytes = thread_local_bytes(machine_, variable);
    const bool is_kept =
        start.role != Role::Own && bytes && differs_in(machine_, variable, state.memory, started);
    const Value kept = is_kept ? slot(state, variable, start.worker) : Value();
    if (is_kept && is_worker(start.role)) {
      access.store(kept, Value::known(1), 1);
      access.copy(machine_.arithmetic(state).advance(kept, slot_flag_bytes),
                  Value::pointer(variable), *bytes);
    }
    // Any thread may have run the task. Forgetting lets the pointers that it leaves escape.
    const bool is_lost = is_kept && start.role == Role::Task;
    if (is_lost) state.memory.forget(variable, whole_object, any_worker(machine_));
    state.memory.reset(variable, outer);
    if (!is_lost) continue;
    for (const ObjectId each : {variable, kept.object()})
      state.memory.forget(each, whole_object, any_worker(machine_));
  }
}

void HostThreads::go_on_beside(Outcome& outcome, const State& before, std::uint32_t id,
                               bool may_run_on) {
  const auto go_on = [&](std::unique_ptr<State> state) {
    machine_.add(outcome, End::Return, {std::move(state), {Value::unknown(0)}});
  };
  if (outcome[End::Never]) go_on(std::move(outcome[End::Never].state));
  if (const Path& exited = outcome[End::Exit]) {
    const Expr is_first = machine_.recorder.symbol(
        machine_.recorder.cause(Cause::Kind::Thread, "the order in which threads run"), {0, 1});
    auto later = std::make_unique<State>(*exited.state);
    std::ignore = exited.state->facts.assume(is_first);
    std::ignore = later->facts.assume(negate(is_first));
    machine_.exit_handlers.restore(*later, before);
    go_on(std::move(later));
  }
  if (outcome[End::Return] || !outcome[End::Fail]) return;
  const Path failed = std::move(outcome[End::Fail]);
  auto meanwhile = std::make_unique<State>(before);
  meanwhile->events =
      machine_.chains.append_unfailed(before.events, {before.events, failed.state->events}, true);
  if (!may_run_on) machine_.access(*meanwhile).store(failure_flag(id), Value::known(1), 1);
  go_on(std::move(meanwhile));
}

Outcome HostThreads::run(const ThreadStart& start, Value function, std::span<const Value> arguments,
                         std::unique_ptr<State> state) {
  const State before = *state;
  const std::vector<Value> hidden = enter(start, *state, before.memory);
  const Memory started = state->memory;
  const std::uint64_t give_ups = machine_.give_ups;
  const std::uint64_t blind_writes = machine_.blind_writes;
  Path outer_loop = std::move(machine_.open_loop);
  const Observers::OuterThread outer =
      machine_.observers.enter_thread(start.id, hidden, /*is_callback=*/false);
  const auto outer_stack =
      std::exchange(own_stack_, own_stack_.value_or(machine_.objects.stack_top));
  Outcome outcome = machine_.calls.run(function, {arguments, {}}, std::move(state));
  own_stack_ = outer_stack;
  if (Path unwound = std::move(outcome[End::Unwind]))
    machine_.combine(outcome, machine_.terminate(std::move(unwound.state)), 8);
  machine_.observers.leave_thread(outer, machine_.blind_writes != blind_writes);
  const Path own_loop = std::exchange(machine_.open_loop, std::move(outer_loop));
  if (outcome[End::Exit] && machine_.give_ups != give_ups) {
    const CauseId why =
        machine_.recorder.cause(Cause::Kind::Thread, "a thread that was not followed to its end");
    // What it took until then still counts.
    for (const End end : {End::Never, End::Return}) {
      if (outcome[end]) machine_.add(outcome, End::Exit, {std::move(outcome[end].state), {}});
    }
    const Path seen = std::exchange(outcome[End::Exit], {});
    outcome[End::Return] = {std::make_unique<State>(before), {Value::unknown(why)}};
    outcome[End::Return].state->events = seen.state->events;
    machine_.calls.run_unknown_code(*outcome[End::Return].state, {arguments, {}}, why);
  }
  go_on_beside(outcome, before, start.id, static_cast<bool>(own_loop));
  if (const Path& returned = outcome[End::Return]) {
    State& after = *returned.state;
    after.events =
        machine_.chains.append(before.events, Thread{start.id, {}}, {before.events, after.events});
    leave(start, after, before.memory, started);
  }
  return outcome;
}

}  // namespace vramfit
