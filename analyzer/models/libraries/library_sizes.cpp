#include "analyzer/models/libraries/library_sizes.h"

#include <cctype>
#include <string>
#include <vector>

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/cuda/kernel_code.h"

namespace vramfit::models {

namespace {

/// A query and its work share this many arguments at least, or all but one of the query's.
constexpr unsigned shared_arguments = 4;
/// A library call is taken to be this many nodes of a graph at most, with parameters of this size.
constexpr int most_kernels = 8;
constexpr Integer kernel_parameter_bytes = kib;

/// Holds the latest answer of the query that belongs to the called function.
Value latest_answer(Call& call, std::string_view key = {}) {
  const std::string_view name = call.symbol();
  const std::string_view stem = name.substr(0, name.starts_with("cudnn") ? 5 : name.find('_'));
  return call.variable("workspace " + std::string(stem) + std::string(key));
}

Expr answer_in(Call& call, Value slot) { return call.to_expr(call.load(slot, 8), 8, true); }

/// Tells apart the queries of one function, by their sizes and descriptors.
std::optional<std::string> subject_of(Call& call) {
  std::string key;
  for (unsigned index = 1; index <= shared_arguments && index + 1 < call.arity(); ++index) {
    const Value argument = call.arg(index);
    if (!argument.is_known() && !argument.has_object()) return std::nullopt;
    key += " " + std::to_string(argument.is_known() ? argument.bits() : argument.object());
  }
  return key;
}

void check_size(Call& call, Value workspace, const Expr& count) {
  if (call.gpu().allocation_of(workspace) == nullptr) return;
  when(call, less(0, count), [&] { call.check_extent(workspace, count * workspace_unit(call)); });
}

/// Where a query's answer is passed on, the pointer before it is the workspace.
void check_sized_workspace(Call& call) {
  const Value slot = latest_answer(call);
  if (call.load(slot, 8).is_null()) return;
  const Expr asked = answer_in(call, slot);
  for (unsigned index = call.arity(); index-- > 1;) {
    const Value argument = call.arg(index);
    const bool is_number = argument.is_known() || argument.is(Value::Kind::Formula);
    if (is_number && call.integer(index) == asked)
      return check_size(call, call.arg(index - 1), asked);
  }
}

}  // namespace

// cuSOLVER's older functions count in elements, of the type that their name has.
Integer workspace_unit(const Call& call) {
  constexpr std::string_view solver = "cusolverDn";
  const std::string_view name = call.symbol();
  if (!name.starts_with(solver) || name.size() < solver.size() + 2) return 1;
  const char type = name[solver.size()];
  if (std::isupper(name[solver.size() + 1]) != 0 || type == 'X') return 1;
  return type == 'S' ? 4 : (type == 'Z' ? 16 : 8);
}

void check_workspace(Call& call, Value workspace) {
  if (const auto subject = subject_of(call))
    check_size(call, workspace, answer_in(call, latest_answer(call, *subject)));
}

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
  // An `int` that is too small for the answer was measured to come back negative.
  const Range range = bytes == 4 ? Range::of_type(32, true) : Range{0, unbounded};
  const bool is_known = measured && is_measured_target(call);
  if (is_known) {
    call.assume(std::string(library) +
                " asks for the workspaces that it was measured to on compute capability 9");
  }
  const Expr size =
      is_known ? somewhere_in(call, *measured, what) : library_input(call, what, range, receiver);
  const Value answer = call.to_value(size, bytes);
  call.store(call.arg(receiver), answer, bytes);
  const Expr asked = call.to_expr(answer, bytes, true);
  call.store_integer(latest_answer(call), asked, 8);
  if (const auto subject = subject_of(call))
    call.store_integer(latest_answer(call, *subject), asked, 8);
  succeed(call);
}

void compute_on_gpu(Call& call) {
  check_sized_workspace(call);
  load_library_code(call);
  for (int node = 0; node < most_kernels && may_be_capturing(call); ++node)
    note_captured_node(call, kernel_parameter_bytes);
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
