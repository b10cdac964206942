#include "analyzer/models/cuda/kernel_code.h"

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/kernels/device_code.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"

namespace vramfit::models {
namespace {

/// The most that NVIDIA's libraries were measured to load on demand, with room to spare.
constexpr Integer library_code_bytes = 32 * mib;

Value eager_flag(Call& call) { return call.variable("loads modules eagerly"); }

}  // namespace

void load_own_code(Call& call) { call.tables().code.own = call.gpu().device_code().code_bytes(); }

void load_library_code(Call& call) {
  call.tables().code.libraries = library_code_bytes;
  load_eagerly(call);
}

void load_eagerly(Call& call) {
  const std::string* given =
      call.surroundings().given_variable(std::string(module_loading_variable));
  const Expr is_eager =
      given != nullptr && *given != "LAZY" ? Expr(1) : less(0, load_int(call, eager_flag(call)));
  when(call, is_eager, [&] {
    const CauseId cause = call.cause(
        Cause::Kind::Library, "the libraries' kernels, all of which `CUDA_MODULE_LOADING` loads");
    call.gpu().leave_to_driver(allocate_for_library(call, call.unknown(cause, {0, unbounded})));
  });
}

void set_module_loading(Call& call, Value text) {
  const Text mode = text.is_null() ? Text{"LAZY"} : read_text(call, text);
  if (!mode.complete || mode.known != "LAZY") call.store_integer(eager_flag(call), 1, 4);
}

}  // namespace vramfit::models
