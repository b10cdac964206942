#include "analyzer/models/libraries/library_sizes.h"

#include <string>
#include <vector>

#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models {

bool is_measured_target(Call& call) { return property(call, "major") == Expr(9); }

Expr somewhere_in(Call& call, const SizeBounds& bounds, std::string_view what) {
  if (bounds.low == bounds.high) return bounds.low;
  const Expr slack = max(bounds.high - bounds.low, 0);
  const CauseId cause = call.cause(Cause::Kind::Library, what);
  return bounds.low + min(call.unknown(cause, {0, slack.range().high}), slack);
}

Expr library_input(Call& call, std::string_view what, Range range, unsigned receiver) {
  return call.input(call.cause(Cause::Kind::Library, what), range, {receiver, {}});
}

void give_workspace(Call& call, unsigned receiver, unsigned bytes,
                    const std::optional<SizeBounds>& measured, std::string_view library) {
  const std::string what = "the workspace that " + quoted_name(call) + " asks for";
  const Range range{0, bytes == 4 ? int_max : unbounded};
  const bool is_known = measured && is_measured_target(call);
  if (is_known) {
    call.assume(std::string(library) +
                " asks for the workspaces that it was measured to on compute capability 9");
  }
  call.store_integer(
      call.arg(receiver),
      is_known ? somewhere_in(call, *measured, what) : library_input(call, what, range, receiver),
      bytes);
  succeed(call);
}

void compute_on_gpu(Call& call) {
  std::vector<Value> roots;
  for (unsigned index = 0; index < call.arity(); ++index) {
    if (call.arg_bytes(index) == 8 && call.arg_real_bytes(index) == 0) {
      roots.push_back(call.arg(index));
    }
  }
  call.gpu().clobber_memory(roots, gpu_result(call));
  succeed(call);
}

void compute_and_report(Call& call) {
  call.clobber_arguments(result_cause(call, Cause::Kind::Gpu));
  compute_on_gpu(call);
}

void compute_with_scratch(Call& call) {
  call.release(allocate_for_library(call, own_memory(call)), Family::Handle);
  compute_and_report(call);
}

void create_on_host(Call& call) {
  call.store(call.arg(0), new_handle(call), 8);
  succeed(call);
}

void destroy_handle(Call& call) {
  call.release(call.arg(0), Family::Handle);
  succeed(call);
}

// A cause of one word names the input, where no variable does.
Expr own_memory(Call& call, Integer least) {
  return library_input(call, std::string(call.symbol()) + "_bytes", {least, unbounded},
                       call.arity());
}

}  // namespace vramfit::models
