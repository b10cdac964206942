#include "analyzer/models/cuda/contexts.h"

#include <string>

#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models {
namespace {

// A context, after its GPU's ordinal. One of the program's own also holds its `GpuState`.
constexpr Integer id_offset = 4;
constexpr Integer active_offset = 8;
constexpr Integer allocation_offset = 16;
constexpr Integer state_bytes = 256;
constexpr Integer state_count = static_cast<Integer>(GpuState::Blas) + 1;

// A thread's contexts are a list, innermost first, of a link and a context.
constexpr Integer stack_offset = 8;

/// A further context took 3.25 MiB less than the first, and totals are rounded up to pages.
constexpr Integer shared_by_contexts = 6 * mib;

Value primary_state(Call& call, Integer state, unsigned gpu) {
  return call.variable("GPU " + std::to_string(gpu) + "." + to_string(state));
}

Value active_count(Call& call, unsigned gpu) {
  return call.variable("contexts " + std::to_string(gpu));
}

void activate(Call& call, Value context, unsigned gpu) {
  const Expr others = load_int(call, active_count(call, gpu));
  call.store(at(call, context, active_offset), Value::known(1), 4);
  call.store_integer(active_count(call, gpu), others + 1, 4);
  call.gpu().record(UseGpu{gpu});
  when(call, less(0, others), [&] {
    const Figure& size = call.target().device.context;
    Allocation request;
    request.space = Space::Library;
    request.family = Family::Context;
    request.gpu = gpu;
    request.context = no_context;
    request.bytes = std::max<Integer>(size.low.count() - shared_by_contexts, 0);
    request.leeway = Integer{size.high.count()} - request.bytes;
    // It stands for the first context too, where that ends before it.
    request.untracked = true;
    call.store(at(call, context, allocation_offset), call.gpu().allocate(request, {0, {}}), 8);
  });
}

void select_gpu_of(Call& call, Value context) {
  if (call.target().gpus == 1) return;
  when(call, negate(is_null(call, context)),
       [&] { call.store(thread_gpu(call), call.load(context, 4), 4); });
}

}  // namespace

Value gpu_variable(Call& call, GpuState state, unsigned gpu) {
  const Value primary = primary_state(call, static_cast<Integer>(state), gpu);
  const Value context = current_context(call);
  if (!context.has_object() || current_context_id(call).constant().value_or(0) == 0) return primary;
  if (load_int(call, context) != Expr(gpu)) return primary;
  return at(call, context, state_bytes * (1 + static_cast<Integer>(state)));
}

Value primary_context_of(Call& call, unsigned gpu) {
  const Value context = call.variable("primary context " + std::to_string(gpu));
  if (load_int(call, context) != Expr(gpu)) call.store(context, Value::known(gpu), 4);
  return context;
}

Value new_context(Call& call, unsigned gpu) {
  const Value context = allocate_zeroed(call, state_bytes * (1 + state_count));
  call.store(context, Value::known(gpu), 4);
  call.store(at(call, context, id_offset), Value::known(call.control().fresh_id()), 4);
  call.store(call.variable("own contexts"), Value::known(1), 4);
  activate(call, context, gpu);
  return context;
}

bool has_own_contexts(Call& call) { return !call.load(call.variable("own contexts"), 4).is_null(); }

Expr is_active(Call& call, Value context) {
  return negate(equal(load_int(call, context, active_offset), 0));
}

void use_primary_context(Call& call, const Expr& gpu) {
  const std::optional<unsigned> known = ordinal(call, gpu);
  if (!known) return call.gpu().record(UseGpu{});
  const Value context = primary_context_of(call, *known);
  const Expr active = is_active(call, context);
  if (active == Expr(1)) return;
  // Where the program makes no context of its own, it does not matter whether this is the first
  // use.
  if (!has_own_contexts(call)) {
    call.store(active_count(call, *known), Value::known(0), 4);
    return activate(call, context, *known);
  }
  when(call, negate(active), [&] { activate(call, context, *known); });
}

void end_context(Call& call, Value context) {
  const std::optional<Integer> id = load_int(call, context, id_offset).constant();
  on_gpu(call, load_int(call, context), [&](unsigned gpu) {
    call.gpu().record(Reset{gpu, id ? std::optional(static_cast<ContextId>(*id)) : std::nullopt});
    const Expr others = load_int(call, active_count(call, gpu)) - is_active(call, context);
    const Value allocation = load_pointer(call, context, allocation_offset);
    call.release(allocation, Family::Context);
    when(call, both(is_null(call, allocation), both(is_active(call, context), less(0, others))),
         [&] {
           const CauseId cause =
               call.cause(Cause::Kind::Library, "the order in which contexts end");
           call.gpu().record(ReleaseUntracked{Family::Context, cause});
         });
    call.store_integer(active_count(call, gpu), max(others, 0), 4);
    if (id) call.fill(at(call, context, active_offset), Value::known(0), 16);
    if (id != 0) return;
    for (Integer state = 0; state < state_count; ++state)
      call.fill(primary_state(call, state, gpu), Value::known(0), state_bytes);
  });
}

Value current_context(Call& call) {
  const Value node = load_pointer(call, thread_gpu(call), stack_offset);
  if (node.is_null()) return node;
  return call.choose(is_null(call, node), Value::known(0), load_pointer(call, node, 8));
}

Expr current_context_id(Call& call) {
  const Value context = current_context(call);
  if (context.is_null() || !has_own_contexts(call)) return primary_context;
  return select(is_null(call, context), primary_context, load_int(call, context, id_offset));
}

void push_context(Call& call, Value context) {
  const Value top = at(call, thread_gpu(call), stack_offset);
  const Value node = call.allocate_host(16);
  call.store(node, call.load(top, 8), 8);
  call.store(at(call, node, 8), context, 8);
  call.store(top, node, 8);
  select_gpu_of(call, context);
}

void pop_context(Call& call) {
  const Value top = at(call, thread_gpu(call), stack_offset);
  when(call, negate(is_null(call, call.load(top, 8))), [&] {
    call.store(top, load_pointer(call, call.load(top, 8)), 8);
    select_gpu_of(call, current_context(call));
  });
}

}  // namespace vramfit::models
