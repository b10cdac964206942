// Launches: what each asks of shared memory, the stack and the heap.

#include "analyzer/models/cuda/cuda_launch.h"

#include <array>
#include <string>

#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/device_functions.h"
#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models {
namespace {

constexpr Integer warp = 32;
constexpr Integer most_dynamic_shared_attribute = 8;

struct Configuration {
  Grid grid;
  Expr shared_bytes;
  Value arguments;
};

/// Holds the dynamic shared memory that the kernel opted in to, then whether it did, then where.
Value opt_in_of(Call& call, Value stub) {
  return call.variable("shared opt-in " + std::to_string(stub.object()));
}

/// Not zero once a kernel that could be any has opted in.
Value any_opt_in(Call& call) { return call.variable("shared opt-in"); }

LimitCheck shared_demand(LimitCheck::Kind kind, const Kernel& kernel, const Expr& dynamic) {
  LimitCheck check;
  check.kind = kind;
  check.kernel = kernel.name;
  check.origin = kernel.where;
  check.each = kernel.shared_bytes;
  check.least = check.likely = check.most = dynamic + kernel.shared_bytes;
  return check;
}

/// A library fits its own requests to the card, by sizes that the analysis does not know.
bool is_worth_checking(const Kernel* kernel, const Expr& dynamic) {
  return kernel != nullptr && (kernel->body != nullptr || dynamic.constant());
}

void check_shared_memory(Call& call, Value stub, const Kernel& kernel, const Expr& dynamic) {
  LimitCheck check = shared_demand(LimitCheck::Kind::Shared, kernel, dynamic);
  if (check.most == Expr(0)) return;
  check.limit = property(call, "sharedMemPerBlock");
  // No call raises the limit for static shared memory.
  if (kernel.shared_bytes <= check.limit.range().high) {
    const Value opt_in = opt_in_of(call, stub);
    const Expr own = select(equal(load_int(call, opt_in, 8), 0), check.limit,
                            load_size(call, opt_in) + kernel.shared_bytes);
    check.limit = select(equal(load_int(call, any_opt_in(call)), 0), own,
                         property(call, "sharedMemPerBlockOptin"));
    check.earlier = static_cast<SiteId>(load_int(call, opt_in, 12).constant().value_or(0));
  }
  check_limit(call, check);
}

void launch_stub(Call& call, Value stub, const Configuration& configuration) {
  const Kernel* kernel = call.gpu().device_code().kernel_at(stub);
  const Expr resident = most_resident_blocks(call, configuration.grid.block_threads(), 0) *
                        property(call, "multiProcessorCount");
  const auto demand = call.gpu().device_code().launch(
      call, {kernel, configuration.grid, resident, configuration.arguments, find_device_model},
      gpu_result(call));
  if (is_worth_checking(kernel, configuration.shared_bytes))
    check_shared_memory(call, stub, *kernel, configuration.shared_bytes);
  if (kernel == nullptr) return reserve_for_any_kernel(call);
  if (!kernel->takes_memory() && kernel->module == ModuleFeatures{}) return;
  on_gpu(call, current_gpu(call), [&](unsigned gpu) {
    reserve_for(call, gpu, *kernel);
    if (demand) use_heap(call, gpu, *kernel, *demand);
  });
}

// A launch that passes a limit is taken to succeed, so that the rest of the run counts.
void launch(Call& call, Value stub, const Configuration& configuration) {
  DeviceCode::for_each_stub(call, stub, [&](Value one) { launch_stub(call, one, configuration); });
  touch_gpu(call);
}

/// From two `dim3` in memory, the second `stride` bytes after the first.
Grid grid_at(Call& call, Value first, Integer stride) {
  Grid grid;
  for (unsigned axis = 0; axis < Grid::axes; ++axis) {
    const Value extent = call.load(at(call, first, stride * (axis / 3) + 4 * Integer{axis % 3}), 4);
    grid.extents[axis] = call.bounded(call.to_expr(extent, 4, false));
  }
  // A launch with larger blocks runs no thread.
  for (unsigned axis = Grid::first_thread_axis; axis < Grid::axes; ++axis) {
    if (!grid.extents[axis].constant()) grid.extents[axis] = min(grid.extents[axis], 1024);
  }
  return grid;
}

}  // namespace

Expr most_resident_blocks(Call& call, const Expr& threads, const Expr& shared_bytes) {
  const Expr by_threads =
      floor_div(property(call, "maxThreadsPerMultiProcessor"), round_up(max(threads, 1), warp));
  const Expr by_memory =
      floor_div(property(call, "sharedMemPerMultiprocessor"), max(shared_bytes, 1));
  const Expr blocks = min(by_threads, property(call, "maxBlocksPerMultiProcessor"));
  return select(equal(shared_bytes, 0), blocks, min(blocks, by_memory));
}

void reserve_for_any_kernel(Call& call) {
  Kernel any;
  for (const Kernel* kernel : call.gpu().device_code().kernels()) {
    any.module.include(kernel->module);
    if (kernel->takes_memory()) any.missing_code = "which kernel is launched";
  }
  on_gpu(call, current_gpu(call), [&](unsigned gpu) { reserve_for(call, gpu, any); });
}

// A `dim3` comes in two registers, and only memory takes the first apart.
void launch_kernel(Call& call) {
  const Value scratch = call.thread_variable("launch extents");
  for (unsigned part = 0; part < 4; ++part)
    call.store(at(call, scratch, Integer{8} * part), call.arg(part + 1), part % 2 == 0 ? 8 : 4);
  const Grid grid = grid_at(call, scratch, 16);
  call.fill(scratch, Value::known(0), 32);
  launch(call, call.arg(0), {grid, call.size(6), call.arg(5)});
}

void launch_configured_kernel(Call& call) {
  launch(call, call.arg(1),
         {grid_at(call, call.arg(0), 12), load_size(call, call.arg(0), 24), call.arg(2)});
}

void launch_any_kernel(Call& call) { launch(call, Value::unknown(0), {{}, 0, Value::unknown(0)}); }

void set_kernel_attribute(Call& call) {
  const auto opt_in = [&](Value stub) {
    const Kernel* kernel = call.gpu().device_code().kernel_at(stub);
    if (kernel == nullptr) return call.store(any_opt_in(call), Value::known(1), 4);
    const Expr bytes = call.size(2);
    if (is_worth_checking(kernel, bytes)) {
      LimitCheck check = shared_demand(LimitCheck::Kind::SharedOptIn, *kernel, bytes);
      check.limit = property(call, "sharedMemPerBlockOptin");
      check_limit(call, check);
    }
    const Value state = opt_in_of(call, stub);
    call.store_integer(state, bytes, 8);
    call.store(at(call, state, 8), Value::known(1), 4);
    call.store_integer(at(call, state, 12), call.site({}), 4);
  };
  // `cuKernelSetAttribute` names the kernel last.
  if (call.symbol() == "cuKernelSetAttribute") {
    opt_in(Value::unknown(0));
  } else {
    when(call, equal(call.integer(1), most_dynamic_shared_attribute),
         [&] { DeviceCode::for_each_stub(call, call.arg(0), opt_in); });
  }
  succeed(call);
}

}  // namespace vramfit::models
