// Contexts.

#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/cuda/queues.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

void create_context(Call& call) {
  const Expr device = call.integer(call.arity() - 1);
  if_gpu_exists(call, device, [&] {
    on_gpu(call, device, [&](unsigned gpu) {
      const Value context = new_context(call, gpu);
      push_context(call, context);
      call.store(call.arg(0), context, 8);
    });
  });
}

void destroy_context(Call& call) {
  end_context(call, call.arg(0));
  if (current_context(call) == call.arg(0)) pop_context(call);
  succeed(call);
}

/// Where the thread has pushed none, the runtime API may have made the primary context current.
void store_current(Call& call, Value to) {
  const Value context = current_context(call);
  const auto store_primary = [&](unsigned gpu) {
    const Value primary = primary_context_of(call, gpu);
    store_if_wanted(call, to, call.choose(is_active(call, primary), primary, Value::known(0)), 8);
  };
  when(
      call, is_null(call, context), [&] { on_gpu(call, current_gpu(call), store_primary); },
      [&] { store_if_wanted(call, to, context, 8); });
}

void retain_primary(Call& call) {
  if_gpu_exists(call, call.integer(1), [&] {
    on_gpu(call, call.integer(1), [&](unsigned gpu) {
      use_primary_context(call, gpu);
      call.store(call.arg(0), primary_context_of(call, gpu), 8);
    });
  });
}

template <bool surely>
void end_primary(Call& call) {
  if_gpu_exists(call, call.integer(0), [&] {
    // The runtime and libraries hold references of their own.
    const Expr ends =
        surely ? Expr(1)
               : maybe(call, call.cause(Cause::Kind::Library, "who else holds a primary context"));
    on_gpu(call, call.integer(0), [&](unsigned gpu) {
      when(call, ends, [&] { end_context(call, primary_context_of(call, gpu)); });
    });
  });
}

// With a context of the program's own current, a reset was measured to release nothing.
void reset_current(Call& call) {
  when(call, equal(current_context_id(call), primary_context), [&] {
    on_gpu(call, current_gpu(call),
           [&](unsigned gpu) { end_context(call, primary_context_of(call, gpu)); });
  });
  succeed(call);
}

void push(Call& call) {
  push_context(call, call.arg(0));
  succeed(call);
}

void pop(Call& call) {
  store_current(call, call.arg(0));
  pop_context(call);
  succeed(call);
}

void set_context(Call& call) {
  pop_context(call);
  when(call, negate(is_null(call, call.arg(0))), [&] { push_context(call, call.arg(0)); });
  succeed(call);
}

void get_context(Call& call) {
  store_current(call, call.arg(0));
  succeed(call);
}

void get_context_of_stream(Call& call) {
  if (!call.arg(0).is_known() && has_own_contexts(call)) return run_other_code(call);
  if (call.arg(0).is_known()) {
    store_current(call, call.arg(1));
  } else {
    on_gpu(call, Queue(call, call.arg(0)).gpu(),
           [&](unsigned gpu) { call.store(call.arg(1), primary_context_of(call, gpu), 8); });
  }
  // The later form also gives the green context.
  if (call.arity() > 2) store_if_wanted(call, call.arg(2), Value::known(0), 8);
  succeed(call);
}

constexpr Row rows[] = {
    {"cuCtxCreate", 3, create_context, Trait::Allocates},
    {"cuCtxDestroy", 1, destroy_context},
    {"cuDevicePrimaryCtxRetain", 2, retain_primary},
    {"cuDevicePrimaryCtxRelease", 1, end_primary<false>},
    {"cuDevicePrimaryCtxReset", 1, end_primary<true>},
    {"cudaDeviceReset|cudaThreadExit", 0, reset_current},
    {"cuCtxPushCurrent", 1, push},
    {"cuCtxPopCurrent", 1, pop},
    {"cuCtxSetCurrent", 1, set_context},
    {"cuCtxGetCurrent", 1, get_context},
    {"cuStreamGetCtx", 2, get_context_of_stream},
    {"cudaDeviceSetLimit|cudaThreadSetLimit|cuCtxSetLimit", 2, set_limit, Trait::Allocates},
    {"cudaDeviceGetLimit|cudaThreadGetLimit|cuCtxGetLimit", 2, get_limit},
};

}  // namespace

Table cuda_context_models() { return rows; }

}  // namespace vramfit::models
