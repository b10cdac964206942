// cuFFT. A plan takes a work area and tables, whose sizes the library chooses.

#include <array>

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libraries/library_sizes.h"
#include "analyzer/models/pass_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

// A plan's handle is an `int`, which stands for a pointer here so that its holders can be found. It
// leads to the plan's allocation, its flags and its sizes.
constexpr Integer entry_bytes = 32;
constexpr Integer own_work_area_offset = 12;
constexpr Integer tables_offset = 16;
constexpr Integer work_offset = 24;

/// cuFFT documents a work area of at most eight complex numbers for each point.
constexpr Integer worst_case_factor = 8;
constexpr Integer module_bytes = 32 * mib;
/// The most points that a transform in one dimension was measured to do without a work area.
constexpr Integer most_points_in_place = 1 << 14;

Value new_plan(Call& call) {
  const Value plan =
      call.gpu().prepare(request_for(call, Space::Library, Family::Handle, 0), {0, {}});
  for (Integer offset = 0; offset < entry_bytes; offset += 8)
    call.store(at(call, plan, offset), Value::known(0), 8);
  call.store(call.arg(0), plan, 4);
  PassState::of(call).fft_plans.push_back(plan);
  return plan;
}

/// Runs `action` for each plan that the call's first argument may be.
void for_each_plan(Call& call, const std::function<void(Value)>& action) {
  for_each_choice(call, call.arg(0), [&](Value plan) {
    if (plan.is_known()) return;
    // No pointer escapes by a load of 32 bits, so a handle that is not known may be that of any
    // plan.
    const CauseId cause = call.cause_of(plan);
    if (cause != 0 && call.tables().causes[cause].kind != Cause::Kind::Argument) {
      for (const Value any : PassState::of(call).fft_plans) call.clobber(any, cause);
    }
    action(plan);
  });
}

void create(Call& call) {
  new_plan(call);
  succeed(call);
}

struct Transform {
  Expr points;
  Expr batch;
  Expr type;  ///< A `cufftType`.
  Expr rank;
  bool is_packed = true;  ///< It has no strides of its own.
};

// `CUFFT_C2C` and `CUFFT_Z2Z`. The types from the second up are of double precision.
constexpr Integer single_complex = 0x29;
constexpr Integer double_complex = 0x69;

Expr complex_bytes(const Expr& type) { return select(less(type, double_complex), 8, 16); }

Transform one_dimension(Call& call) {
  return {call.integer(1), call.integer(3), call.integer(2), 1};
}

Transform two_dimensions(Call& call) {
  return {call.integer(1) * call.integer(2), 1, call.integer(3), 2};
}

Transform three_dimensions(Call& call) {
  return {call.integer(1) * call.integer(2) * call.integer(3), 1, call.integer(4), 3};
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
  return {product_of_sizes(call, call.arg_bytes(10)), call.integer(10), call.integer(9),
          call.integer(1), call.arg(3).is_null() && call.arg(6).is_null()};
}

Transform many_typed(Call& call) {
  return {product_of_sizes(call, 8), call.integer(11), double_complex, call.integer(1), false};
}

/// Of one transform of the batch, as complex numbers.
Expr data_bytes(const Transform& transform) {
  return max(transform.points * complex_bytes(transform.type), 0);
}

/// Whether it was measured: its sides are powers of two, which need the least room.
bool is_simple(Call& call, const Transform& transform) {
  const Integer points = transform.points.constant().value_or(0);
  if (!is_measured_target(call) || !transform.is_packed || points < 2 ||
      (points & (points - 1)) != 0)
    return false;
  call.assume("cuFFT 12.0 takes the memory that it was measured to on compute capability 9");
  return true;
}

Expr any_work_area(Call& call, const Transform& transform, Integer factor) {
  return somewhere_in(call, {0, factor * data_bytes(transform) * transform.batch},
                      "the work area that cuFFT chooses");
}

Expr work_area(Call& call, const Transform& transform) {
  if (!is_simple(call, transform)) return any_work_area(call, transform, worst_case_factor);
  const bool is_complex =
      transform.type == Expr(single_complex) || transform.type == Expr(double_complex);
  if (!is_complex || transform.rank != Expr(1)) return any_work_area(call, transform, 1);
  return select(less(most_points_in_place, transform.points),
                data_bytes(transform) * max(transform.batch, 0), 0);
}

Expr table_bytes(Call& call, const Transform& transform) {
  Expr most = module_bytes;
  if (!is_simple(call, transform)) {
    call.assume("a cuFFT plan's tables take at most 8 times one transform's data, plus 32 MiB");
    most = most + worst_case_factor * data_bytes(transform);
  }
  return somewhere_in(call, {0, most}, "the tables of a cuFFT plan");
}

/// Returns the size of the work area.
Expr build_plan(Call& call, Value entry, const Transform& transform, const CallShape& shape) {
  const Expr work = work_area(call, transform);
  const Expr tables = table_bytes(call, transform);
  const Expr automatic = equal(load_int(call, entry, own_work_area_offset), 0);
  call.store(entry, allocate_for_library(call, tables + select(automatic, work, 0), shape), 8);
  call.store_integer(at(call, entry, tables_offset), tables, 8);
  call.store_integer(at(call, entry, work_offset), work, 8);
  succeed(call);
  return work;
}

template <Transform (*transform)(Call&)>
void plan(Call& call) {
  build_plan(call, new_plan(call), transform(call), {0, {}});
}

template <Transform (*transform)(Call&), int size_from_end = 1>
void make_plan(Call& call) {
  const Expr work = build_plan(call, call.arg(0), transform(call), {});
  store_if_wanted(call, call.arg(call.arity() - size_from_end), call.to_value(work, 8), 8);
}

template <Transform (*transform)(Call&)>
void get_size(Call& call) {
  call.store_integer(call.arg(call.arity() - 1), work_area(call, transform(call)), 8);
  succeed(call);
}

void set_auto_allocation(Call& call) {
  for_each_plan(call, [&](Value plan) {
    call.store_integer(at(call, plan, own_work_area_offset), equal(call.integer(1), 0), 4);
  });
  succeed(call);
}

// The plan gives up its own work area.
void set_work_area(Call& call) {
  for_each_plan(call, [&](Value entry) {
    call.check_extent(call.arg(1), load_size(call, entry, work_offset));
    when(call, equal(load_int(call, entry, own_work_area_offset), 0), [&] {
      call.release(call.load(entry, 8), Family::Handle);
      call.store(entry, allocate_for_library(call, load_size(call, entry, tables_offset)), 8);
      call.store(at(call, entry, own_work_area_offset), Value::known(1), 4);
    });
  });
  // Each later transform writes there.
  call.gpu().clobber_memory(std::array{call.arg(1)}, gpu_result(call));
  succeed(call);
}

void destroy(Call& call) {
  for_each_plan(call, [&](Value plan) {
    if (!plan.has_object()) return call.release(plan, Family::Handle);
    call.release(call.load(plan, 8), Family::Handle);
    call.store(plan, Value::known(0), 8);
  });
  succeed(call);
}

constexpr Row rows[] = {
    {"cufftCreate", 1, create, Trait::Allocates},
    {"cufftPlan1d", 4, plan<one_dimension>, Trait::Allocates},
    {"cufftPlan2d", 4, plan<two_dimensions>, Trait::Allocates},
    {"cufftPlan3d", 5, plan<three_dimensions>, Trait::Allocates},
    {"cufftPlanMany", 11, plan<many>, Trait::Allocates},
    {"cufftMakePlan1d", 5, make_plan<one_dimension>, Trait::Allocates},
    {"cufftMakePlan2d", 5, make_plan<two_dimensions>, Trait::Allocates},
    {"cufftMakePlan3d", 6, make_plan<three_dimensions>, Trait::Allocates},
    {"cufftMakePlanMany|cufftMakePlanMany64", 12, make_plan<many>, Trait::Allocates},
    {"cufftXtMakePlanMany", 14, make_plan<many_typed, 2>, Trait::Allocates},
    {"cufftGetSize1d", 5, get_size<one_dimension>},
    {"cufftGetSize2d", 5, get_size<two_dimensions>},
    {"cufftGetSize3d", 6, get_size<three_dimensions>},
    {"cufftGetSizeMany|cufftGetSizeMany64", 12, get_size<many>},
    {"cufftGetSize|cufftXtGetSizeMany|cufftEstimate*", 2, report_workspace<8>},
    {"cufftSetAutoAllocation", 2, set_auto_allocation},
    {"cufftDestroy", 1, destroy},
    {"cufftExec?2?|cufftXtExec", 3, compute_on_gpu},
    {"cufftSetWorkArea", 2, set_work_area, Trait::Allocates},
    {"cufftSetStream", 0, succeed},
    {"cufftGetVersion|cufftGetProperty", 0, query},
};

}  // namespace

Table cufft_models() { return rows; }

}  // namespace vramfit::models
