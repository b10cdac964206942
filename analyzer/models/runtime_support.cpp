// What the bitcode bodies ask of the executor. bodies/intrinsics.h declares and explains them.

#include <array>
#include <vector>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer most_threads = 32768;

CauseId cause_in(Call& call, Cause::Kind kind, unsigned index) {
  return call.cause(kind, read_text(call, call.arg(index)).known);
}

void thread_state(Call& call) { call.give(call.thread_variable(call.symbol())); }

void is_known(Call& call) { call.give_integer(call.arg(0).is_known()); }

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

void run_thread(Call& call) {
  const Value id = call.arg(0);
  call.give(call.control().run_thread(id.is_known() ? id.bits() : call.control().fresh_id(),
                                      call.arg(1), std::array{call.arg(2), call.arg(3)}));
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

void default_team_size(Call& call) {
  const Range range{1, most_threads};
  call.give_integer(remembered(call, "OpenMP threads", range, [&] {
    return call.input(
        call.cause_from(Cause::Kind::Environment, origins::Environment{"OMP_NUM_THREADS"}), range,
        {});
  }));
}

void count_gpus(Call& call) { call.give(Value::known(call.target().gpus)); }

constexpr Row rows[] = {
    {"__vramfit_thread_*", 0, thread_state},
    {"__vramfit_is_known", 1, is_known},
    {"__vramfit_any_option", 2, any_option},
    {"__vramfit_any_order", 3, any_number<Cause::Kind::Thread>},
    {"__vramfit_any_outcome", 3, any_number<Cause::Kind::Environment>},
    {"__vramfit_any_argument", 1, any_argument},
    {"__vramfit_any_address", 1, any_address},
    {"__vramfit_assume", 1, assume},
    {"__vramfit_raise", 2, raise},
    {"__vramfit_new_thread_id", 0, new_thread_id},
    {"__vramfit_run_thread", 4, run_thread, Trait::Allocates},
    {"__vramfit_join", 1, join},
    {"__vramfit_may_allocate", 1, may_allocate},
    {"__vramfit_invoke", 3, invoke, Trait::Allocates},
    {"__vramfit_default_team_size", 0, default_team_size},
    {"__vramfit_gpu_count", 0, count_gpus},
};

}  // namespace

Table runtime_support_models() { return rows; }

}  // namespace vramfit::models
