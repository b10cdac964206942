#include "analyzer/models/cuda/gpu_state.h"

#include <algorithm>
#include <array>
#include <string>

#include "analyzer/models/cuda/cuda_limits.h"

namespace vramfit::models {
namespace {

void on_gpus_from(Call& call, const Expr& gpu, unsigned first,
                  const std::function<void(unsigned)>& action) {
  if (first + 1 >= call.target().gpus) return action(first);
  when(
      call, equal(gpu, first), [&] { action(first); },
      [&] { on_gpus_from(call, gpu, first + 1, action); });
}

// Deferred work is a list in the program's memory, so that it forks and merges with the rest.
constexpr Integer next_offset = 0;
constexpr Integer function_offset = 8;
constexpr Integer pointer_offset = 16;
constexpr Integer bytes_offset = 24;

void defer(Call& call, Value function, Value pointer, const Expr& bytes) {
  const Value head = call.variable("graph work");
  const Value node = call.allocate_host(32);
  call.store(at(call, node, next_offset), call.load(head, 8), 8);
  call.store(at(call, node, function_offset), function, 8);
  call.store(at(call, node, pointer_offset), pointer, 8);
  call.store_integer(at(call, node, bytes_offset), bytes, 8);
  call.store(head, node, 8);
}

}  // namespace

Value last_error(Call& call) { return call.thread_variable("last CUDA error"); }

void fail(Call& call, Status status) {
  const Value code = Value::known(static_cast<std::uint64_t>(status));
  if (call.symbol().starts_with("cuda")) call.store(last_error(call), code, 4);
  call.give(code);
}

Value thread_gpu(Call& call) { return call.thread_variable("__vramfit_thread_gpu"); }

Expr current_gpu(Call& call) {
  const unsigned gpus = call.target().gpus;
  return gpus == 1 ? Expr(0) : max(0, min(load_int(call, thread_gpu(call)), gpus - 1));
}

std::optional<unsigned> ordinal(const Call& call, const Expr& gpu) {
  const Range range = intersect(gpu.range(), {0, call.target().gpus - 1});
  return range.single() ? std::optional(static_cast<unsigned>(range.low)) : std::nullopt;
}

void on_gpu(Call& call, const Expr& gpu, const std::function<void(unsigned)>& action) {
  if (const auto known = ordinal(call, gpu)) return action(*known);
  on_gpus_from(call, gpu, 0, action);
}

void if_gpu_exists(Call& call, const Expr& gpu, const std::function<void()>& action) {
  when(
      call, both(less(-1, gpu), less(gpu, call.target().gpus)),
      [&] {
        action();
        succeed(call);
      },
      [&] { fail(call, Status::InvalidDevice); });
}

Value gpu_variable(Call& call, GpuState state, unsigned gpu) {
  return call.variable("GPU " + std::to_string(gpu) + "." +
                       std::to_string(static_cast<unsigned>(state)));
}

void use_gpu(Call& call, const Expr& gpu) {
  const auto known = ordinal(call, gpu);
  if (known) {
    const Value in_use = gpu_variable(call, GpuState::InUse, *known);
    if (call.load(in_use, 4) == Value::known(1)) return;
    call.store(in_use, Value::known(1), 4);
  }
  call.gpu().record(UseGpu{known});
}

void reset_gpu(Call& call, const Expr& gpu) {
  on_gpu(call, gpu, [&](unsigned known) {
    call.gpu().record(Reset{known});
    for (const GpuState state :
         {GpuState::InUse, GpuState::Contexts, GpuState::CurrentPool, GpuState::Limits,
          GpuState::Reservations, GpuState::Launches, GpuState::Blas}) {
      call.fill(gpu_variable(call, state, known), Value::known(0), 256);
    }
  });
}

// Most programs have no pool, and their loops then leave no events.
void synchronize(Call& call) {
  if (!call.load(call.variable("pools used"), 4).is_null()) call.gpu().record(Synchronize{});
}

void note_pool_use(Call& call) { call.store(call.variable("pools used"), Value::known(1), 4); }

Expr property(Call& call, std::string_view name) {
  const auto& properties = call.target().device.properties;
  if (const auto found = properties.find(name); found != properties.end()) return found->second;
  const std::string what = "the device property `" + std::string(name) + "`";
  const Range range{0, name == "totalGlobalMem" ? long_max : int_max};
  return remembered(call, what, range, [&] {
    return call.unknown(call.cause(Cause::Kind::Environment, what), range);
  });
}

Value new_handle(Call& call) {
  const Value handle = call.allocate_host(8);
  call.store_integer(handle, current_gpu(call), 4);
  return handle;
}

Expr gpu_of_stream(Call& call, Value stream) {
  // The default streams are small constants.
  if (call.target().gpus == 1 || stream.is_known()) return current_gpu(call);
  if (stream.has_object()) return load_int(call, stream);
  return call.unknown(call.cause_of(stream), {0, call.target().gpus - 1});
}

Value allocate_for_library(Call& call, const Expr& bytes, const CallShape& shape) {
  Allocation request;
  request.space = Space::Library;
  request.family = Family::Handle;
  request.bytes = bytes;
  request.gpu = ordinal(call, current_gpu(call));
  use_gpu(call, current_gpu(call));
  return call.gpu().allocate(request, shape);
}

CauseId gpu_result(Call& call) {
  return call.cause(Cause::Kind::Gpu, "a value computed on the GPU");
}

bool may_be_capturing(Call& call) { return !call.load(call.variable("captures"), 4).is_null(); }

void defer_write(Call& call, Value pointer, const Expr& bytes) {
  if (!pointer.is_null()) defer(call, Value::known(0), pointer, bytes);
}

void defer_call(Call& call, Value function, Value argument) { defer(call, function, argument, 0); }

// Which graph holds which work is not tracked, so each piece may or may not happen.
void run_deferred(Call& call) {
  const CauseId cause = gpu_result(call);
  std::vector<Value> nodes;
  Value node = call.load(call.variable("graph work"), 8);
  for (; node.is(Value::Kind::Pointer); node = load_pointer(call, node, next_offset)) {
    if (std::ranges::find(nodes, node) != nodes.end()) break;
    nodes.push_back(node);
  }
  if (!node.is_null()) {
    return call.control().give_up(
        call.cause(Cause::Kind::Approximation, "the work that a graph holds"));
  }
  const auto write_all = [&] {
    for (const Value piece : nodes) {
      if (!load_pointer(call, piece, function_offset).is_null()) continue;
      overwrite(call, load_pointer(call, piece, pointer_offset),
                load_size(call, piece, bytes_offset), cause);
    }
  };
  write_all();
  std::ranges::reverse(nodes);
  for (const Value piece : nodes) {
    const Value function = load_pointer(call, piece, function_offset);
    if (function.is_null()) continue;
    const std::array arguments{load_pointer(call, piece, pointer_offset)};
    when(call, maybe(call, cause), [&] { call.control().invoke(function, arguments); });
    write_all();
  }
}

void touch_gpu(Call& call) {
  check_heap_pointers(call);
  use_gpu(call, current_gpu(call));
  succeed(call);
}

void create_handle(Call& call) {
  call.store(call.arg(0), new_handle(call), 8);
  touch_gpu(call);
}

void query(Call& call) {
  call.clobber_arguments(
      call.cause(Cause::Kind::Library, "what " + quoted_name(call) + " reports"));
  succeed(call);
}

}  // namespace vramfit::models
