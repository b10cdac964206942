// What device code calls: the heap, a thread's place in its grid, and arithmetic.

#include "analyzer/models/cuda/device_functions.h"

#include <algorithm>

#include "analyzer/exec/kernels/device_code.h"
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

constexpr std::pair<std::string_view, Model> functions[] = {
    {"malloc", {allocate_on_heap, 1, true}},
    {"__nv_aligned_device_malloc", {allocate_on_heap, 1, true}},
    {"free", {free_allocation, 1}},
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
constexpr std::pair<std::string_view, Model> registers[] = {
    {"ctaid.", {read_place<0, false>}},
    {"nctaid.", {read_place<0, true>}},
    {"tid.", {read_place<Grid::first_thread_axis, false>}},
    {"ntid.", {read_place<Grid::first_thread_axis, true>}},
    {"warpsize", {warp_size}},
};

}  // namespace

std::optional<Model> find_device_model(std::string_view symbol, std::string_view /*signature*/) {
  for (const auto& [name, model] : functions) {
    if (symbol == name) return model;
  }
  if (symbol.starts_with(register_prefix) && !symbol.ends_with(".w")) {
    for (const auto& [name, model] : registers) {
      if (symbol.substr(register_prefix.size()).starts_with(name)) return model;
    }
  }
  return Model{any_function};
}

}  // namespace vramfit::models
