// What the bitcode bodies ask of the executor. bodies/intrinsics.h declares and explains them.

#include <array>
#include <charconv>
#include <vector>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer most_threads = 32768;
constexpr Integer most_levels = 255;

CauseId cause_in(Call& call, Cause::Kind kind, unsigned index) {
  return call.cause(kind, read_text(call, call.arg(index)).known);
}

void thread_state(Call& call) { call.give(call.thread_variable(call.symbol())); }

void is_known(Call& call) { call.give_integer(call.arg(0).is_known()); }

void is_unknown(Call& call) { call.give_integer(call.arg(0).is(Value::Kind::Unknown)); }

void process_state(Call& call) { call.give(call.variable(call.symbol())); }

/// Between the last two arguments.
void give_between(Call& call, CauseId cause) {
  const unsigned low = call.arity() - 2;
  const Range range{call.integer(low).range().low, call.integer(low + 1).range().high};
  const Expr number = call.unknown(cause, {range.low, std::max(range.low, range.high)});
  call.give_integer(max(call.integer(low), min(number, call.integer(low + 1))));
}

template <Cause::Kind kind>
void any_number(Call& call) {
  give_between(call, cause_in(call, kind, 0));
}

void any_option(Call& call) {
  give_between(call, call.cause_from(Cause::Kind::Argument, origins::CommandLine::Options));
}

void any_argument(Call& call) {
  call.give(new_text(call, unknown_text(cause_in(call, Cause::Kind::Argument, 0))));
}

void any_address(Call& call) {
  call.give(Value::unknown(cause_in(call, Cause::Kind::Approximation, 0)));
}

void assume(Call& call) { call.assume(read_text(call, call.arg(0)).known); }

void raise(Call& call) { call.control().raise(call.arg(0), call.arg(1)); }

void new_thread_id(Call& call) { call.give(Value::known(call.control().fresh_id())); }

Value run_as(Call& call, ThreadStart::Role role) {
  const Value id = call.arg(0);
  const ThreadStart start{
      id.is_known() ? static_cast<std::uint32_t>(id.bits()) : call.control().fresh_id(), role,
      role == ThreadStart::Role::Task ? 0 : call.bounded(call.integer(3))};
  return call.control().run_thread(start, call.arg(1), std::array{call.arg(2), call.arg(3)});
}

template <ThreadStart::Role role>
void run_thread(Call& call) {
  call.give(run_as(call, role));
}

void run_worker(Call& call) {
  const bool is_new = call.bounded(call.size(4)).range().low > 0;
  call.give(run_as(call, is_new ? ThreadStart::Role::NewWorker : ThreadStart::Role::Worker));
}

void has_thread_locals(Call& call) { call.give_integer(call.surroundings().has_thread_locals()); }

void for_other_threads(Call& call) {
  const Value pointer = call.arg(0);
  const auto bytes =
      pointer.is(Value::Kind::Pointer) && call.surroundings().is_thread_local(pointer)
          ? call.object_bytes(pointer)
          : std::nullopt;
  if (!bytes) return call.give(pointer);
  const Value copy = call.allocate_host(*bytes);
  call.copy(copy, Value::pointer(pointer.object()), *bytes);
  call.give(at(call, copy, pointer.offset()));
}

// A thread that is not known to be joined is taken to run on.
void join(Call& call) {
  if (call.arg(0).is_known()) call.control().join(call.arg(0).bits());
}

void may_allocate(Call& call) { call.give_integer(call.control().may_allocate(call.arg(0))); }

void invoke(Call& call) {
  const auto count = call.integer(1).constant();
  if (!count) return cannot_follow(call);
  std::vector<Value> arguments;
  arguments.reserve(*count);
  for (Integer index = 0; index < *count; ++index) {
    arguments.push_back(load_pointer(call, call.arg(2), 8 * index));
  }
  call.control().invoke(call.arg(0), arguments);
}

void give_setting(Call& call, std::string_view key, const char* variable, Range range) {
  if (const std::string* given = call.surroundings().given_variable(variable)) {
    // A list, which has further numbers for nested regions, leaves it open.
    long number = 0;
    std::from_chars(given->data(), given->data() + given->size(), number);
    if (*given == std::to_string(number) && range.contains(number))
      return call.give_integer(number);
  }
  call.give_integer(remembered(call, key, range, [&] {
    return call.input(call.cause_from(Cause::Kind::Environment, origins::Environment{variable}),
                      range, {});
  }));
}

void default_team_size(Call& call) {
  give_setting(call, "OpenMP threads", "OMP_NUM_THREADS", {1, most_threads});
}

void default_active_levels(Call& call) {
  give_setting(call, "OpenMP levels", "OMP_MAX_ACTIVE_LEVELS", {1, most_levels});
}

void count_gpus(Call& call) { call.give(Value::known(call.target().gpus)); }

constexpr Row rows[] = {
    {"__vramfit_thread_*", 0, thread_state},
    {"__vramfit_is_known", 1, is_known},
    {"__vramfit_is_unknown", 1, is_unknown},
    {"__vramfit_process_*", 0, process_state},
    {"__vramfit_any_option", 2, any_option},
    {"__vramfit_any_order", 3, any_number<Cause::Kind::Thread>},
    {"__vramfit_any_outcome", 3, any_number<Cause::Kind::Environment>},
    {"__vramfit_any_argument", 1, any_argument},
    {"__vramfit_any_address", 1, any_address},
    {"__vramfit_assume", 1, assume},
    {"__vramfit_raise", 2, raise},
    {"__vramfit_new_thread_id", 0, new_thread_id},
    {"__vramfit_run_thread", 4, run_thread<ThreadStart::Role::Own>, Trait::Allocates},
    {"__vramfit_run_master", 4, run_thread<ThreadStart::Role::Master>, Trait::Allocates},
    {"__vramfit_run_task", 4, run_thread<ThreadStart::Role::Task>, Trait::Allocates},
    {"__vramfit_run_worker", 5, run_worker, Trait::Allocates},
    {"__vramfit_has_thread_locals", 0, has_thread_locals},
    {"__vramfit_for_other_threads", 1, for_other_threads},
    {"__vramfit_join", 1, join},
    {"__vramfit_may_allocate", 1, may_allocate},
    {"__vramfit_invoke", 3, invoke, Trait::Allocates},
    {"__vramfit_default_team_size", 0, default_team_size},
    {"__vramfit_default_active_levels", 0, default_active_levels},
    {"__vramfit_gpu_count", 0, count_gpus},
};

}  // namespace

Table runtime_support_models() { return rows; }

}  // namespace vramfit::models
