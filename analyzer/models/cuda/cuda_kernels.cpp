// The calls that lead to a launch, and questions about kernels.

#include <array>
#include <string>

#include "analyzer/models/cuda/cuda_launch.h"
#include "analyzer/models/cuda/cuda_shared_memory.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer most_registers_a_thread = 255;

// `<<<...>>>` pushes two `dim3`, of two registers each, a size and a stream; the stub pops them.
constexpr std::array<unsigned, 6> configuration_bytes{8, 4, 8, 4, 8, 8};

void push_configuration(Call& call) {
  const Value saved = call.thread_variable("launch configuration");
  for (unsigned index = 0; index < configuration_bytes.size(); ++index) {
    call.store(at(call, saved, 8 * index), call.arg(index), configuration_bytes[index]);
  }
  succeed(call);
}

void pop_configuration(Call& call) {
  const Value saved = call.thread_variable("launch configuration");
  call.copy(call.arg(0), saved, 12);
  call.copy(call.arg(1), at(call, saved, 16), 12);
  call.copy(call.arg(2), at(call, saved, 32), 8);
  call.copy(call.arg(3), at(call, saved, 40), 8);
  succeed(call);
}

CauseId compiled_kernel(Call& call) {
  return call.cause(Cause::Kind::Gpu, "the registers and shared memory of a compiled kernel");
}

/// By the codes of `CUfunction_attribute`.
Expr kernel_attribute(Call& call, Integer code) {
  const auto up_to = [&](Integer low, const Expr& high) {
    return call.unknown(compiled_kernel(call), {low, std::max(low, high.range().high)});
  };
  switch (code) {
    case 0:
      return up_to(1, property(call, "maxThreadsPerBlock"));
    case 1:
      return up_to(0, property(call, "sharedMemPerBlock"));
    case 4:
      return up_to(1, most_registers_a_thread);
    case 5:
    case 6:
      call.assume("kernels are compiled for the target's compute capability");
      return 10 * property(call, "major") + property(call, "minor");
    default:
      return up_to(-1, int_max);
  }
}

void get_attributes(Call& call) {
  struct Field {
    Integer offset;
    unsigned bytes;
    Integer code;
  };
  // Later versions of `cudaFuncAttributes` only add fields after these.
  const auto fields = call.layout("cudaFuncAttributes");
  overwrite(call, call.arg(0), fields.empty() ? 72 : fields.back().offset + fields.back().bytes,
            compiled_kernel(call));
  for (const Field field : {Field{0, 8, 1}, {24, 4, 0}, {28, 4, 4}, {32, 4, 5}, {36, 4, 6}}) {
    call.store_integer(at(call, call.arg(0), field.offset), kernel_attribute(call, field.code),
                       field.bytes);
  }
  touch_gpu(call);
}

void get_attribute(Call& call) {
  call.store_integer(call.arg(0), kernel_attribute(call, call.integer(1).constant().value_or(-1)),
                     4);
  touch_gpu(call);
}

void get_occupancy(Call& call) {
  const Value kernel = call.arg(1);
  const Expr threads = call.integer(2);
  const Expr shared_bytes = call.size(3);
  const Expr most = most_resident_blocks(call, threads, shared_bytes);
  // Any kernel fits once with 256 threads of 255 registers; a larger block may not fit at all.
  const bool fits = threads.range().high <= 256 && shared_bytes == Expr(0);
  const Range range{std::min<Integer>(fits ? 1 : 0, most.range().high), most.range().high};
  const auto any = [&] { return call.unknown(compiled_kernel(call), range); };
  // Libraries ask once to size their scratch space, and again to check it.
  const bool repeatable = kernel.has_object() && threads.constant() && shared_bytes.constant();
  const std::string key = "occupancy " + std::to_string(kernel.object()) + " " +
                          to_string(threads.range().low) + " " +
                          to_string(shared_bytes.range().low);
  call.store_integer(call.arg(0), min(repeatable ? remembered(call, key, range, any) : any(), most),
                     4);
  touch_gpu(call);
}

void suggest_block_size(Call& call) {
  const Expr most_blocks = most_resident_blocks(call, 1, 0) * property(call, "multiProcessorCount");
  call.store_integer(call.arg(0),
                     call.unknown(compiled_kernel(call), {0, most_blocks.range().high}), 4);
  call.store_integer(call.arg(1), kernel_attribute(call, 0), 4);
  touch_gpu(call);
}

template <int bytes>
void report_of_kernel(Call& call) {
  overwrite(call, call.arg(0), bytes, compiled_kernel(call));
  touch_gpu(call);
}

// The module's code and variables are in a file or an image that the analysis does not read.
void load_module(Call& call) {
  const CauseId cause = call.cause(Cause::Kind::Library, "the size of a module loaded at run time");
  call.store(call.arg(0), allocate_for_library(call, call.unknown(cause, {0, unbounded}), {0, {}}),
             8);
  succeed(call);
}

void unload_module(Call& call) {
  call.release(call.arg(0), Family::Handle);
  succeed(call);
}

// The variable lies in the module's allocation.
void get_module_variable(Call& call) {
  const CauseId cause = result_cause(call, Cause::Kind::Library);
  store_if_wanted(call, call.arg(0), call.advance(call.arg(2), call.unknown(cause, {0, long_max})),
                  8);
  store_if_wanted(call, call.arg(1), Value::unknown(cause), 8);
  succeed(call);
}

// A kernel's stub serves as its handle, so that the driver's calls find the kernel.
void get_function(Call& call) {
  if (call.arg(1).is_known() || call.arg(1).is(Value::Kind::Uninitialized))
    return create_handle(call);
  call.store(call.arg(0), call.arg(1), 8);
  touch_gpu(call);
}

constexpr Row rows[] = {
    {"__cudaPushCallConfiguration", 6, push_configuration},
    {"__cudaPopCallConfiguration", 4, pop_configuration},
    {"cudaLaunchKernel|cudaLaunchCooperativeKernel|__cudaLaunchKernel", 7, launch_kernel},
    {"cudaLaunchKernelExC", 3, launch_configured_kernel},
    {"cuLaunchKernel|cuLaunchCooperativeKernel", 10, launch_function},
    {"cuLaunchKernelEx", 4, launch_configured_function},
    // Clang launches in this way where it cannot tell the version of CUDA.
    {"cudaSetupArgument|cudaLaunch", 1, launch_any_kernel},
    // The driver's way before CUDA 4.
    {"cuParamSetv|cuLaunch|cuLaunchGrid|cuLaunchGridAsync", 1, launch_any_kernel},
    {"cudaFuncGetAttributes", 2, get_attributes},
    {"cuFuncGetAttribute|cuKernelGetAttribute", 3, get_attribute},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessor|cuOccupancyMaxActiveBlocksPerMultiprocessor|"
     "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags|"
     "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
     4, get_occupancy},
    {"cuOccupancyMaxPotentialBlockSize|cuOccupancyMaxPotentialBlockSizeWithFlags", 2,
     suggest_block_size},
    {"cudaOccupancyAvailableDynamicSMemPerBlock|cuOccupancyAvailableDynamicSMemPerBlock", 1,
     report_of_kernel<8>},
    {"cudaOccupancyMaxPotentialClusterSize|cuOccupancyMaxPotentialClusterSize|"
     "cudaOccupancyMaxActiveClusters|cuOccupancyMaxActiveClusters",
     1, report_of_kernel<4>},
    {"cuModuleLoad|cuModuleLoadData|cuModuleLoadDataEx|cuModuleLoadFatBinary|cuLibraryLoadData|"
     "cuLibraryLoadFromFile|cudaLibraryLoadData|cudaLibraryLoadFromFile",
     1, load_module, Trait::Allocates},
    {"cuModuleUnload|cuLibraryUnload|cudaLibraryUnload", 1, unload_module},
    {"cuModuleGetGlobal|cuLibraryGetGlobal|cudaLibraryGetGlobal", 3, get_module_variable},
    {"cuModuleGetFunction|cuLibraryGetKernel|cudaLibraryGetKernel|cuModuleGetTexRef|"
     "cuModuleGetSurfRef",
     1, create_handle},
    {"cudaGetFuncBySymbol|cudaGetKernel|__cudaGetKernel|cuKernelGetFunction", 2, get_function},
    {"cudaFuncSetAttribute|cuFuncSetAttribute|cuKernelSetAttribute", 3, set_kernel_attribute},
    {"cudaConfigureCall|"
     "cudaFuncSetCacheConfig|cuFuncSetCacheConfig|cudaFuncSetSharedMemConfig|"
     "cuFuncSetSharedMemConfig|cuFuncSetBlockShape|cuParamSetSize|cuParamSetTexRef|cuParamSetf|"
     "cuParamSeti|__cudaRegister*|__cudaUnregisterFatBinary",
     0, succeed},
};

}  // namespace

Table cuda_kernel_models() { return rows; }

}  // namespace vramfit::models
