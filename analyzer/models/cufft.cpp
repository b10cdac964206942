// cuFFT. A plan takes a work area and tables, whose sizes the library chooses.

#include <array>

#include "analyzer/models/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

// A plan's handle is an `int`. It indexes a table whose entries hold its block and its flags.
constexpr Integer most_plans = 4096;
constexpr Integer entry_bytes = 16;
constexpr Integer in_use_offset = 8;
constexpr Integer own_work_area_offset = 12;

/// cuFFT documents a work area of at most eight complex numbers for each point.
constexpr Integer worst_case_factor = 8;
constexpr Integer module_bytes = 32 * mib;

Value entry_of(Call& call, const Expr& plan) {
  const Value slot = call.variable("cuFFT plans");
  when(call, is_null(call, call.load(slot, 8)),
       [&] { call.store(slot, allocate_zeroed(call, most_plans * entry_bytes), 8); });
  return call.advance(call.load(slot, 8), max(0, min(plan, most_plans - 1)) * entry_bytes);
}

/// Entry 0 takes the plans for which no other is known to be free, and is never released.
Expr new_plan(Call& call) {
  Integer plan = most_plans - 1;
  while (plan > 0 && load_int(call, entry_of(call, plan), in_use_offset) != Expr(0)) --plan;
  call.store(at(call, entry_of(call, plan), in_use_offset), Value::known(1), 4);
  call.store_integer(call.arg(0), plan, 4);
  return plan;
}

void create(Call& call) {
  new_plan(call);
  succeed(call);
}

struct Transform {
  Expr points;
  Expr batch;
  Expr complex_bytes;
};

/// The types from `CUFFT_Z2Z` up are of double precision.
Expr complex_bytes(const Expr& type) { return select(less(type, 0x69), 8, 16); }

Transform one_dimension(Call& call) {
  return {call.integer(1), call.integer(3), complex_bytes(call.integer(2))};
}

Transform two_dimensions(Call& call) {
  return {call.integer(1) * call.integer(2), 1, complex_bytes(call.integer(3))};
}

Transform three_dimensions(Call& call) {
  return {call.integer(1) * call.integer(2) * call.integer(3), 1, complex_bytes(call.integer(4))};
}

Expr product_of_sizes(Call& call, unsigned bytes) {
  Expr points = 1;
  for (Integer axis = 0; axis < 3; ++axis) {
    const Expr exists = less(axis, call.integer(1));
    if (exists == Expr(0)) break;
    const Value size = call.load(at(call, call.arg(2), axis * bytes), bytes);
    points = points * select(exists, call.to_expr(size, bytes, true), 1);
  }
  return points;
}

Transform many(Call& call) {
  return {product_of_sizes(call, call.arg_bytes(10)), call.integer(10),
          complex_bytes(call.integer(9))};
}

Transform many_typed(Call& call) { return {product_of_sizes(call, 8), call.integer(11), 16}; }

Expr up_to(Call& call, const Expr& bound, std::string_view what) {
  const Expr most = max(bound, 0);
  return min(call.unknown(call.cause(Cause::Kind::Library, what), {0, most.range().high}), most);
}

Expr work_area(Call& call, const Transform& transform) {
  return up_to(call,
               worst_case_factor * transform.points * transform.batch * transform.complex_bytes,
               "the work area that cuFFT chooses");
}

/// Returns the size of the work area.
Expr build_plan(Call& call, const Expr& plan, const Transform& transform, const CallShape& shape) {
  call.assume("a cuFFT plan's tables take at most 8 times one transform's data, plus 32 MiB");
  const Value entry = entry_of(call, plan);
  const Expr work = work_area(call, transform);
  const Expr tables =
      up_to(call, worst_case_factor * transform.points * transform.complex_bytes + module_bytes,
            "the tables of a cuFFT plan");
  const Expr automatic = equal(load_int(call, entry, own_work_area_offset), 0);
  call.store(entry, allocate_for_library(call, tables + select(automatic, work, 0), shape), 8);
  succeed(call);
  return work;
}

template <Transform (*transform)(Call&)>
void plan(Call& call) {
  build_plan(call, new_plan(call), transform(call), {0, {}});
}

template <Transform (*transform)(Call&), int size_from_end = 1>
void make_plan(Call& call) {
  const Expr work = build_plan(call, call.integer(0), transform(call), {});
  store_if_wanted(call, call.arg(call.arity() - size_from_end), call.to_value(work, 8), 8);
}

void set_auto_allocation(Call& call) {
  call.store_integer(at(call, entry_of(call, call.integer(0)), own_work_area_offset),
                     equal(call.integer(1), 0), 4);
  succeed(call);
}

void destroy(Call& call) {
  when(call, less(0, call.integer(0)), [&] {
    const Value entry = entry_of(call, call.integer(0));
    call.release(call.load(entry, 8), Family::Handle);
    call.fill(entry, Value::known(0), entry_bytes);
  });
  succeed(call);
}

void execute(Call& call) {
  call.clobber_gpu_memory(std::array{call.arg(1), call.arg(2)}, gpu_result(call));
  succeed(call);
}

constexpr Row rows[] = {
    {"cufftCreate", 1, create},
    {"cufftPlan1d", 4, plan<one_dimension>, Trait::Allocates},
    {"cufftPlan2d", 4, plan<two_dimensions>, Trait::Allocates},
    {"cufftPlan3d", 5, plan<three_dimensions>, Trait::Allocates},
    {"cufftPlanMany", 11, plan<many>, Trait::Allocates},
    {"cufftMakePlan1d", 5, make_plan<one_dimension>, Trait::Allocates},
    {"cufftMakePlan2d", 5, make_plan<two_dimensions>, Trait::Allocates},
    {"cufftMakePlan3d", 6, make_plan<three_dimensions>, Trait::Allocates},
    {"cufftMakePlanMany|cufftMakePlanMany64", 12, make_plan<many>, Trait::Allocates},
    {"cufftXtMakePlanMany", 14, make_plan<many_typed, 2>, Trait::Allocates},
    {"cufftSetAutoAllocation", 2, set_auto_allocation},
    {"cufftDestroy", 1, destroy},
    {"cufftExec?2?|cufftXtExec", 3, execute},
    {"cufftSetStream|cufftSetWorkArea", 0, succeed},
    {"cufftGetSize*|cufftXtGetSizeMany|cufftEstimate*|cufftGetVersion|cufftGetProperty", 0, query},
};

}  // namespace

Table cufft_models() { return rows; }

}  // namespace vramfit::models
