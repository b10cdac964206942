// Launches: what each asks of shared memory, the stack and the heap.

#include "analyzer/models/cuda/cuda_launch.h"

#include "analyzer/models/cuda/cuda_copies.h"
#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/cuda_shared_memory.h"
#include "analyzer/models/cuda/device_functions.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/cuda/kernel_code.h"

namespace vramfit::models {
namespace {

constexpr Integer warp = 32;

struct Configuration {
  Grid grid;
  Expr shared_bytes;
  Value arguments;
  std::optional<Value> stream{};  ///< Empty for a graph's node.
};

/// Takes what the most demanding of the program's kernels could need.
void reserve_for_any_kernel(Call& call) {
  Kernel any;
  for (const Kernel* kernel : call.gpu().device_code().kernels()) {
    any.module.include(kernel->module);
    if (any.missing_code.empty() && kernel->takes_memory())
      any.missing_code = "which kernel is launched";
  }
  on_gpu(call, current_gpu(call), [&](unsigned gpu) { reserve_for(call, gpu, any); });
}

void launch_stub(Call& call, Value stub, const Configuration& configuration) {
  DeviceCode& code = call.gpu().device_code();
  const Kernel* kernel = code.kernel_at(stub);
  const auto asking = [&](Question question) {
    return make_launch(call, kernel, configuration.grid, configuration.arguments, question);
  };
  // These come first, since the launch may change what its arguments lie in.
  std::optional<Amount> stack;
  if (kernel != nullptr) {
    if (kernel->may_overflow()) stack = code.most_held(call, asking(Question::Stack));
    check_shared_memory(call, stub, *kernel, configuration.shared_bytes);
    check_shared_memory_of_children(call, asking(Question::ChildShared));
  }
  KernelLaunch work = asking(Question::Heap);
  if (configuration.stream && !may_be_capturing(call) && has_exact_memory(call))
    work.find_builtin = find_device_builtin;
  const auto demand = code.launch(call, work, gpu_result(call));
  if (kernel == nullptr) return reserve_for_any_kernel(call);
  if (!kernel->takes_memory() && kernel->module == ModuleFeatures{}) return;
  on_gpu(call, current_gpu(call), [&](unsigned gpu) {
    reserve_for(call, gpu, *kernel);
    if (stack) use_stack(call, gpu, *kernel, *stack);
    if (demand) use_heap(call, gpu, *kernel, *demand, configuration.stream);
  });
}

// A launch that passes a limit is taken to succeed, so that the rest of the run counts.
void launch(Call& call, Value stub, const Configuration& configuration) {
  for_each_choice(call, stub, [&](Value one) { launch_stub(call, one, configuration); });
  load_own_code(call);
  submit(call, may_be_capturing(call) ? parameter_bytes(call, configuration.arguments) : 0);
}

/// The driver's calls may pack the arguments in another parameter instead.
Value arguments_or_unknown(Value arguments) {
  return arguments.is_null() ? Value::unknown(0) : arguments;
}

Expr load_unsigned(Call& call, Value pointer, Integer offset) {
  return call.to_expr(call.load(at(call, pointer, offset), 4), 4, false);
}

Grid grid_of(Call& call, const std::function<Expr(unsigned)>& extent) {
  Grid grid;
  for (unsigned axis = 0; axis < Grid::axes; ++axis) {
    Expr& own = grid.extents[axis] = call.bounded(extent(axis));
    // A launch with larger blocks runs no thread.
    if (axis >= Grid::first_thread_axis && !own.constant()) own = min(own, 1024);
  }
  return grid;
}

/// From a struct in which a grid, a block and the bytes of shared memory follow each other.
Configuration configuration_at(Call& call, Value start, Value arguments,
                               std::optional<Value> stream = {}) {
  return {grid_at(call, start, at(call, start, 12)), load_unsigned(call, start, 24),
          arguments_or_unknown(arguments), stream};
}

}  // namespace

Grid grid_at(Call& call, Value blocks, Value threads) {
  return grid_of(call, [&](unsigned axis) {
    return load_unsigned(call, axis < Grid::first_thread_axis ? blocks : threads,
                         Integer{4} * (axis % Grid::first_thread_axis));
  });
}

KernelLaunch make_launch(Call& call, const Kernel* kernel, const Grid& grid, Value arguments,
                         Question question) {
  const Expr resident =
      most_resident_blocks(call, grid.block_threads(), 0) * property(call, "multiProcessorCount");
  return {kernel, grid, resident, arguments, device_models(question), question};
}

void launch_node(Call& call, Value parameters) {
  Value function = load_pointer(call, parameters);
  // Only the driver's struct may leave it null, and then names a `CUkernel` further on.
  if (function.is_null()) function = load_pointer(call, parameters, 56);
  launch(call, function,
         configuration_at(call, at(call, parameters, 8), load_pointer(call, parameters, 40)));
}

Expr most_resident_blocks(Call& call, const Expr& threads, const Expr& shared_bytes) {
  const Expr by_threads =
      floor_div(property(call, "maxThreadsPerMultiProcessor"), round_up(max(threads, 1), warp));
  const Expr by_memory =
      floor_div(property(call, "sharedMemPerMultiprocessor"), max(shared_bytes, 1));
  const Expr blocks = min(by_threads, property(call, "maxBlocksPerMultiProcessor"));
  return select(equal(shared_bytes, 0), blocks, min(blocks, by_memory));
}

// A `dim3` comes in two registers, and only memory takes the first apart.
void launch_kernel(Call& call) {
  const Value scratch = call.thread_variable("launch extents");
  for (unsigned part = 0; part < 4; ++part)
    call.store(at(call, scratch, Integer{8} * part), call.arg(part + 1), part % 2 == 0 ? 8 : 4);
  const Grid grid = grid_at(call, scratch, at(call, scratch, 16));
  call.fill(scratch, Value::known(0), 32);
  launch(call, call.arg(0), {grid, call.size(6), call.arg(5), call.arg(7)});
}

void launch_configured_kernel(Call& call) {
  const Value fields = call.arg(0);
  launch(call, call.arg(1),
         {grid_at(call, fields, at(call, fields, 12)), load_size(call, fields, 24), call.arg(2),
          load_pointer(call, fields, 32)});
}

void launch_function(Call& call) {
  launch(call, call.arg(0),
         {grid_of(call, [&](unsigned axis) { return call.size(axis + 1); }), call.size(7),
          arguments_or_unknown(call.arg(9)), call.arg(8)});
}

void launch_configured_function(Call& call) {
  launch(call, call.arg(1),
         configuration_at(call, call.arg(0), call.arg(2), load_pointer(call, call.arg(0), 32)));
}

void launch_any_kernel(Call& call) { launch(call, Value::unknown(0), {{}, 0, Value::unknown(0)}); }

}  // namespace vramfit::models
