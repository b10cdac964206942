// Contexts.

#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

// A context's handle points to its GPU, then to the allocation that a further context takes.
constexpr Integer extra_offset = 8;
// A thread's contexts are a list, innermost first, of a link and a context.
constexpr Integer stack_offset = 8;

Value primary_context(Call& call, unsigned gpu) {
  const Value context = call.variable("primary context " + std::to_string(gpu));
  call.store(context, Value::known(gpu), 4);
  return context;
}

void select_gpu_of(Call& call, Value context) {
  if (call.target().gpus == 1) return;
  when(call, negate(is_null(call, context)),
       [&] { call.store(thread_gpu(call), call.load(context, 4), 4); });
}

void push(Call& call, Value context) {
  const Value top = at(call, thread_gpu(call), stack_offset);
  const Value node = call.allocate_host(16);
  call.store(node, call.load(top, 8), 8);
  call.store(at(call, node, 8), context, 8);
  call.store(top, node, 8);
  select_gpu_of(call, context);
}

void pop(Call& call) {
  const Value top = at(call, thread_gpu(call), stack_offset);
  when(call, negate(is_null(call, call.load(top, 8))), [&] {
    const Value rest = load_pointer(call, call.load(top, 8));
    call.store(top, rest, 8);
    when(call, negate(is_null(call, rest)),
         [&] { select_gpu_of(call, load_pointer(call, rest, 8)); });
  });
}

/// Where the thread has pushed none, the runtime API may have made the primary context current.
void store_current(Call& call, Value to) {
  const Value node = load_pointer(call, thread_gpu(call), stack_offset);
  const auto store_primary = [&](unsigned gpu) {
    const Expr unused = equal(load_int(call, gpu_variable(call, GpuState::InUse, gpu)), 0);
    store_if_wanted(call, to, call.choose(unused, Value::known(0), primary_context(call, gpu)), 8);
  };
  when(
      call, is_null(call, node), [&] { on_gpu(call, current_gpu(call), store_primary); },
      [&] { store_if_wanted(call, to, load_pointer(call, node, 8), 8); });
}

void create_context(Call& call) {
  const Expr device = call.integer(call.arity() - 1);
  if_gpu_exists(call, device, [&] {
    const Value context = allocate_zeroed(call, 16);
    call.store_integer(context, device, 4);
    push(call, context);
    on_gpu(call, device, [&](unsigned gpu) {
      const Value count = gpu_variable(call, GpuState::Contexts, gpu);
      when(call, negate(equal(load_int(call, gpu_variable(call, GpuState::InUse, gpu)), 0)), [&] {
        call.assume("a further context on a GPU takes at most 1 GiB");
        const CauseId cause = call.cause(Cause::Kind::Library, "the size of a further context");
        call.store(at(call, context, extra_offset),
                   allocate_for_library(call, call.unknown(cause, {0, 1024 * mib}), {0, {}}), 8);
        call.store(count, Value::known(1), 4);
      });
      use_gpu(call, gpu);
    });
    call.store(call.arg(0), context, 8);
  });
}

// Allocations are not tracked by context, so where a GPU has several, any of them may have gone.
void maybe_reset(Call& call, unsigned gpu) {
  const CauseId cause = call.cause(Cause::Kind::Library, "which memory a context owns");
  when(call, maybe(call, cause), [&] { call.gpu().record(Reset{gpu}); });
  call.gpu().record(UseGpu{gpu});
}

void destroy_context(Call& call) {
  const Value context = call.arg(0);
  call.release(load_pointer(call, context, extra_offset), Family::Handle);
  on_gpu(call, load_int(call, context), [&](unsigned gpu) {
    if (call.load(gpu_variable(call, GpuState::Contexts, gpu), 4).is_null()) {
      reset_gpu(call, gpu);
    } else {
      maybe_reset(call, gpu);
    }
  });
  const Value node = load_pointer(call, thread_gpu(call), stack_offset);
  if (node.has_object() && load_pointer(call, node, 8) == context) pop(call);
  succeed(call);
}

void retain_primary(Call& call) {
  if_gpu_exists(call, call.integer(1), [&] {
    on_gpu(call, call.integer(1), [&](unsigned gpu) {
      use_gpu(call, gpu);
      call.store(call.arg(0), primary_context(call, gpu), 8);
    });
  });
}

void release_primary(Call& call) {
  if_gpu_exists(call, call.integer(0), [&] {
    on_gpu(call, call.integer(0), [&](unsigned gpu) { maybe_reset(call, gpu); });
  });
}

void reset_primary(Call& call) {
  if_gpu_exists(call, call.integer(0), [&] { reset_gpu(call, call.integer(0)); });
}

void reset_current(Call& call) {
  reset_gpu(call, current_gpu(call));
  succeed(call);
}

void push_context(Call& call) {
  push(call, call.arg(0));
  succeed(call);
}

void pop_context(Call& call) {
  store_current(call, call.arg(0));
  pop(call);
  succeed(call);
}

void set_context(Call& call) {
  pop(call);
  when(call, negate(is_null(call, call.arg(0))), [&] { push(call, call.arg(0)); });
  succeed(call);
}

void get_context(Call& call) {
  store_current(call, call.arg(0));
  succeed(call);
}

constexpr Row rows[] = {
    {"cuCtxCreate", 3, create_context, Trait::Allocates},
    {"cuCtxDestroy", 1, destroy_context},
    {"cuDevicePrimaryCtxRetain", 2, retain_primary},
    {"cuDevicePrimaryCtxRelease", 1, release_primary},
    {"cuDevicePrimaryCtxReset", 1, reset_primary},
    {"cudaDeviceReset|cudaThreadExit", 0, reset_current},
    {"cuCtxPushCurrent", 1, push_context},
    {"cuCtxPopCurrent", 1, pop_context},
    {"cuCtxSetCurrent", 1, set_context},
    {"cuCtxGetCurrent", 1, get_context},
    {"cudaDeviceSetLimit|cudaThreadSetLimit|cuCtxSetLimit", 2, set_limit, Trait::Allocates},
    {"cudaDeviceGetLimit|cudaThreadGetLimit|cuCtxGetLimit", 2, get_limit},
};

}  // namespace

Table cuda_context_models() { return rows; }

}  // namespace vramfit::models
