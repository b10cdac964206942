// What device code calls: the heap, the stack, launches, a thread's place, and arithmetic.

#include "analyzer/models/cuda/device_functions.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analyzer/exec/kernels/kernel_inputs.h"
#include "analyzer/exec/preparation.h"
#include "analyzer/models/cuda/cuda_launch.h"
#include "analyzer/models/cuda/warp_functions.h"
#include "analyzer/models/support.h"

namespace vramfit::models {
namespace {

constexpr std::string_view register_prefix = "nvvm.read.ptx.sreg.";

void allocate_on_heap(Call& call) {
  Allocation request;
  request.bytes = call.size(0);
  call.give(call.gpu().allocate(request, {{}, {0}}));
}

void free_allocation(Call& call) { call.release(call.arg(0), Family::Device); }

void allocate_for_kernel(Call& call) {
  Allocation request;
  request.bytes = call.size(1);
  call.store(call.arg(0), call.gpu().allocate(request, {0, {1}}), 8);
  succeed(call);
}

void free_for_kernel(Call& call) {
  free_allocation(call);
  succeed(call);
}

// The stack is a list in the thread's memory. Each frame has a link to its caller's, and the two
// bounds of the bytes that are in use, and whether it has called on. Only the ends of chains are
// noted, since a note costs as much as its chain is long.
Value top_frame(Call& call) { return call.variable("top frame"); }

Amount bytes_in_use(Call& call, Value frame) {
  return frame.is_null() ? Amount{} : Amount{load_size(call, frame, 8), load_size(call, frame, 16)};
}

void set_bytes_in_use(Call& call, Value frame, const Amount& bytes) {
  call.store_integer(at(call, frame, 8), bytes.low, 8);
  call.store_integer(at(call, frame, 16), bytes.high, 8);
}

void hold_frame(Call& call, Value frame) {
  call.gpu().device_code().hold(call, bytes_in_use(call, frame));
}

void enter_frame(Call& call) {
  const auto& frames = call.gpu().device_code().running_kernel().stack_sizes().frames;
  const auto own = frames.find(call.arg(0).bits());
  const Value caller = call.load(top_frame(call), 8);
  const Value frame = allocate_zeroed(call, 32);
  if (!caller.is_null()) call.store(at(call, caller, 24), Value::known(1), 4);
  call.store(frame, caller, 8);
  call.store(top_frame(call), frame, 8);
  set_bytes_in_use(
      call, frame,
      bytes_in_use(call, caller) + (own != frames.end() ? Amount::between(own->second) : Amount{}));
}

void grow_frame(Call& call) {
  constexpr Integer alignment = 16;
  const Value frame = call.load(top_frame(call), 8);
  const Expr bytes = min(call.size(0), int_max);
  set_bytes_in_use(call, frame, bytes_in_use(call, frame) + Amount{bytes, bytes + alignment});
  hold_frame(call, frame);
}

void leave_frame(Call& call) {
  const Value frame = call.load(top_frame(call), 8);
  if (load_int(call, frame, 24) != Expr(1)) hold_frame(call, frame);
  call.store(top_frame(call), load_pointer(call, frame), 8);
  call.release(frame, Family::Malloc);
}

void end_thread(Call& call) {
  if (const Value frame = call.load(top_frame(call), 8); !frame.is_null()) hold_frame(call, frame);
  call.control().exit(0);
}

void may_end_thread(Call& call) {
  when(call, maybe(call, approximation(call)), [&] { end_thread(call); });
}

void get_parameter_buffer(Call& call) { call.give(call.allocate_host(call.size(1))); }

/// `cudaLaunchDevice`, which `<<<...>>>` comes to in a kernel.
template <Question question>
void launch_from_kernel(Call& call) {
  DeviceCode& code = call.gpu().device_code();
  const Kernel* child = code.child_at(call.arg(0));
  if (child == nullptr) return cannot_follow(call);
  const KernelLaunch launch = make_launch(call, child, grid_at(call, call.arg(2), call.arg(3)),
                                          unpack_arguments(call, *child, call.arg(1)), question);
  if (question == Question::Heap && child->uses_heap) code.launch_child(call, launch);
  if (question == Question::Stack && child->may_overflow())
    code.hold(call, code.most_held(call, launch));
  if (question == Question::ChildShared) {
    code.hold(call, Amount::between(child->sizes().shared) + Amount::exactly(call.size(4)));
    if (!child->children.empty()) code.hold(call, code.most_held(call, launch));
  }
  succeed(call);
}

template <unsigned first_axis, bool is_extent>
void read_place(Call& call) {
  const Integer axis = first_axis + (call.symbol().back() - 'x');
  call.give(
      call.load(at(call, call.variable(thread_place_variable), 8 * axis + (is_extent ? 4 : 0)), 4));
}

void warp_size(Call& call) { call.give_integer(32); }

template <Expr (*operation)(const Expr&, const Expr&), bool is_signed>
void combine(Call& call) {
  call.give_integer(is_signed ? operation(call.integer(0), call.integer(1))
                              : operation(call.size(0), call.size(1)));
}

template <bool is_signed>
Expr product_of_24_bits(const Expr& left, const Expr& right) {
  return wrap(left, 24, is_signed) * wrap(right, 24, is_signed);
}

/// Whether it may take memory is decided for the whole kernel, before it runs.
void any_function(Call& call) { call.clobber_arguments(0); }

using Named = std::pair<std::string_view, Model>;

constexpr Named heap_functions[] = {
    {"malloc", {allocate_on_heap, 1, true}},
    {"__nv_aligned_device_malloc", {allocate_on_heap, 1, true}},
    {"free", {free_allocation, 1}},
    {"cudaMalloc", {allocate_for_kernel, 2, true}},
    {"__cudaCDP2Malloc", {allocate_for_kernel, 2, true}},
    {"cudaFree", {free_for_kernel, 1}},
    {"__cudaCDP2Free", {free_for_kernel, 1}},
};

constexpr Named stack_functions[] = {
    {enter_frame_function, {enter_frame, 1, true}},
    {grow_frame_function, {grow_frame, 1, true}},
    {leave_frame_function, {leave_frame, 0, true}},
};

constexpr Named functions[] = {
    {end_thread_function, {end_thread}},
    {may_end_thread_function, {may_end_thread}},
    {"cudaGetParameterBuffer", {get_parameter_buffer, 2}},
    {"__cudaCDP2GetParameterBuffer", {get_parameter_buffer, 2}},
    {"vprintf", {no_effect}},
    {"__nv_min", {combine<min, true>, 2}},
    {"__nv_llmin", {combine<min, true>, 2}},
    {"__nv_umin", {combine<min, false>, 2}},
    {"__nv_ullmin", {combine<min, false>, 2}},
    {"__nv_max", {combine<max, true>, 2}},
    {"__nv_llmax", {combine<max, true>, 2}},
    {"__nv_umax", {combine<max, false>, 2}},
    {"__nv_ullmax", {combine<max, false>, 2}},
    {"__nv_mul24", {combine<product_of_24_bits<true>, true>, 2}},
    {"__nv_umul24", {combine<product_of_24_bits<false>, false>, 2}},
};

/// Those of a thread's place end in `.x`, `.y` or `.z`.
constexpr Named registers[] = {
    {"ctaid.", {read_place<0, false>}},
    {"nctaid.", {read_place<0, true>}},
    {"tid.", {read_place<Grid::first_thread_axis, false>}},
    {"ntid.", {read_place<Grid::first_thread_axis, true>}},
    {"warpsize", {warp_size}},
};

std::optional<Model> find_in(std::span<const Named> table, std::string_view symbol) {
  const auto found = std::ranges::find(table, symbol, &Named::first);
  return found != table.end() ? std::optional(found->second) : std::nullopt;
}

template <Question question>
std::optional<Model> find_device_model(std::string_view symbol, std::string_view /*signature*/) {
  if (symbol.starts_with(preparation_prefix)) return std::nullopt;
  if (const auto model = find_in(functions, symbol)) return model;
  if (const auto model = find_in(heap_functions, symbol); model && question == Question::Heap)
    return model;
  if (const auto model = find_in(stack_functions, symbol); model && question == Question::Stack)
    return model;
  if (symbol.starts_with("cudaLaunchDevice") || symbol.starts_with("__cudaCDP2LaunchDevice")) {
    // The second version has its kernel and its grid in a buffer of the driver's.
    if (symbol.find("V2") != std::string_view::npos) return Model{cannot_follow, 0, true};
    return Model{launch_from_kernel<question>, 6, true};
  }
  if (symbol.starts_with(register_prefix) && !symbol.ends_with(".w")) {
    for (const auto& [name, model] : registers) {
      if (symbol.substr(register_prefix.size()).starts_with(name)) return model;
    }
  }
  return Model{any_function};
}

template <class T, bool is_min>
std::uint64_t extreme(std::uint64_t a, std::uint64_t b) {
  return (static_cast<T>(a) < static_cast<T>(b)) == is_min ? a : b;
}

template <class T>
std::uint64_t magnitude(std::uint64_t a, std::uint64_t /*unused*/) {
  return static_cast<T>(a) < 0 ? 0 - a : a;
}

template <class T>
std::uint64_t leading_zeros(std::uint64_t a, std::uint64_t /*unused*/) {
  return std::countl_zero(static_cast<T>(a));
}

std::uint64_t ones(std::uint64_t a, std::uint64_t /*unused*/) { return std::popcount(a); }

std::uint64_t first_one(std::uint64_t a, std::uint64_t /*unused*/) {
  return a == 0 ? 0 : 1 + std::countr_zero(a);
}

/// For the functions whose result IEEE 754 fixes.
template <class T, T (*function)(T)>
std::uint64_t exact_real(std::uint64_t a, std::uint64_t /*unused*/) {
  return from_number(function(to_number<T>(Value::known(a)))).bits();
}

constexpr std::pair<std::string_view, decltype(DeviceBuiltin::compute)> computed_functions[] = {
    {"__nv_min", extreme<std::int32_t, true>},
    {"__nv_max", extreme<std::int32_t, false>},
    {"__nv_llmin", extreme<std::int64_t, true>},
    {"__nv_llmax", extreme<std::int64_t, false>},
    {"__nv_umin", extreme<std::uint64_t, true>},
    {"__nv_umax", extreme<std::uint64_t, false>},
    {"__nv_ullmin", extreme<std::uint64_t, true>},
    {"__nv_ullmax", extreme<std::uint64_t, false>},
    {"__nv_abs", magnitude<std::int32_t>},
    {"__nv_llabs", magnitude<std::int64_t>},
    {"__nv_clz", leading_zeros<std::uint32_t>},
    {"__nv_clzll", leading_zeros<std::uint64_t>},
    {"__nv_popc", ones},
    {"__nv_popcll", ones},
    {"__nv_ffs", first_one},
    {"__nv_ffsll", first_one},
    {"__nv_floor", exact_real<double, floor>},
    {"__nv_floorf", exact_real<float, floorf>},
    {"__nv_ceil", exact_real<double, ceil>},
    {"__nv_ceilf", exact_real<float, ceilf>},
    {"__nv_fabs", exact_real<double, fabs>},
    {"__nv_fabsf", exact_real<float, fabsf>},
    {"__nv_sqrt", exact_real<double, sqrt>},
    {"__nv_sqrtf", exact_real<float, sqrtf>},
    {"nvvm.read.ptx.sreg.warpsize", [](std::uint64_t, std::uint64_t) { return std::uint64_t{32}; }},
};

}  // namespace

DeviceBuiltin find_device_builtin(std::string_view symbol) {
  using enum DeviceBuiltin::Kind;
  for (const auto& [name, compute] : computed_functions) {
    if (symbol == name) return {Pure, 0, compute};
  }
  if (const auto builtin = find_warp_function(symbol)) return *builtin;
  if (symbol.starts_with(register_prefix)) {
    std::string_view name = symbol.substr(register_prefix.size());
    if (name == "laneid") return {Lane};
    const bool is_extent = name.starts_with('n');
    name.remove_prefix(is_extent ? 1 : 0);
    if (name.ends_with(".w") || !(name.starts_with("ctaid.") || name.starts_with("tid.")))
      return {Pure};
    return {is_extent ? Extent : Index,
            (name.starts_with("tid.") ? Grid::first_thread_axis : 0) + (name.back() - 'x')};
  }
  if (symbol == "nvvm.barrier.cta.sync.aligned.all" || symbol == "nvvm.barrier.cta.sync.all")
    return {Barrier};
  if (symbol == "vprintf" || symbol == enter_frame_function || symbol == grow_frame_function ||
      symbol == leave_frame_function)
    return {Inert};
  // A fence or a warp's barrier orders nothing here, so threads that rely on one are seen to race.
  for (const std::string_view start :
       {"__nv_", "nvvm.shfl.", "nvvm.vote.", "nvvm.membar.", "nvvm.bar.warp.", "nvvm.redux."}) {
    if (symbol.starts_with(start)) return {Pure};
  }
  return {};
}

ModelLookup device_models(Question question) {
  if (question == Question::Stack) return find_device_model<Question::Stack>;
  if (question == Question::ChildShared) return find_device_model<Question::ChildShared>;
  return find_device_model<Question::Heap>;
}

}  // namespace vramfit::models
