// The routines of OpenMP and OpenACC that concern devices.

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/offload/offload_runtime.h"
#include "analyzer/models/offload/present_table.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

namespace item = offload::item;

// Of `acc_device_t` and `acc_device_property_t`, where GCC's header and NVIDIA's agree with ours.
constexpr Integer acc_device_host = 2;
constexpr Integer acc_property_memory = 1;

void not_counted(Call& call) {
  const CauseId cause =
      call.cause(Cause::Kind::Unmodelled, quoted_name(call) + ", which has no model in this build");
  call.clobber_arguments(cause);
  call.gpu().record(Gap{cause});
}

/// Without a flag that offloads, a routine may belong to any runtime.
template <void (*run)(Call&)>
void openmp(Call& call) {
  is_built_with(call, offload::openmp_mark) ? run(call) : not_counted(call);
}

template <void (*run)(Call&)>
void openmp_query(Call& call) {
  if (is_built_with(call, offload::openmp_mark)) run(call);
}

template <void (*run)(Call&)>
void openacc(Call& call) {
  is_built_with(call, offload::openacc_mark) ? run(call) : not_counted(call);
}

/// OpenMP's routines take the device last, and there -1 is the host.
Expr device_of(Call& call) {
  if (!call.symbol().starts_with("omp_")) return offload::openacc_device;
  const Expr device = call.integer(call.arity() - 1);
  return select(less(device, 0), call.target().gpus, device);
}

std::uint64_t deferral_of(const Call& call) {
  return call.symbol().ends_with("_async") ? item::deferred : 0;
}

void with_table(Call& call, const std::function<void(PresentTable)>& action,
                const std::function<void()>& on_host = {}) {
  on_offload_device(
      call, device_of(call), [&](unsigned gpu) { action(PresentTable(call, gpu)); }, on_host);
}

void allocate(Call& call) {
  const Expr bytes = call.size(0);
  if (bytes == Expr(0)) return call.give(Value::known(0));
  const auto on_gpu = [&](unsigned gpu) {
    HeldMemory(call, gpu, call.bounded(bytes)).before_allocation();
    call.give(call.gpu().allocate(offload_request(gpu, Space::Device, bytes), {std::nullopt, {0}}));
  };
  on_offload_device(call, device_of(call), on_gpu, [&] { call.give(call.allocate_host(bytes)); });
}

void release(Call& call) {
  const auto on_gpu = [&](unsigned gpu) {
    for_each_choice(call, call.arg(0), [&](Value buffer) {
      const std::optional<Expr> bytes = call.object_bytes(buffer);
      call.release(buffer, Family::Device);
      if (bytes) HeldMemory(call, gpu, *bytes).after_release(false);
    });
  };
  on_offload_device(call, device_of(call), on_gpu,
                    [&] { call.release(call.arg(0), Family::Malloc); });
}

void copy_between(Call& call, Value to, Value from) {
  call.check_extent(to, call.size(2));
  call.check_extent(from, call.size(2));
  if (!to.is_null() && !from.is_null()) call.copy(to, from, call.size(2));
  succeed(call);
}

void copy(Call& call) { copy_between(call, call.arg(0), call.arg(1)); }

void copy_at_offsets(Call& call) {
  copy_between(call, call.advance(call.arg(0), call.size(3)),
               call.advance(call.arg(1), call.size(4)));
}

void write_first_argument(Call& call) { call.clobber(call.arg(0), gpu_result(call)); }

void give_device_address(Call& call) {
  const auto look_up = [&](PresentTable table) {
    table.translate(
        call.arg(0), [&](Value address) { call.give(address); },
        [&] { call.give(Value::known(0)); });
  };
  with_table(call, look_up, [&] { give_first_argument(call); });
}

void is_present(Call& call) {
  const auto look_up = [&](PresentTable table) {
    table.translate(
        call.arg(0), [&](Value) { call.give_integer(1); }, [&] { call.give_integer(0); });
  };
  with_table(call, look_up, [&] { call.give_integer(1); });
}

void enter(Call& call) {
  with_table(call, [&](PresentTable table) { table.enter({call.arg(0), call.size(1)}, {0, {1}}); });
  give_device_address(call);
}

template <std::uint64_t flags>
void exit(Call& call) {
  with_table(call, [&](PresentTable table) {
    table.exit({call.arg(0), call.size(1), flags | deferral_of(call)});
  });
}

void update_host(Call& call) { copy_back(call, call.arg(0), call.size(1)); }

void associate(Call& call) {
  const Value device = call.advance(call.arg(1), call.arity() > 3 ? call.size(3) : Expr(0));
  with_table(call,
             [&](PresentTable table) { table.associate({call.arg(0), call.size(2)}, device); });
  succeed(call);
}

void dissociate(Call& call) {
  with_table(call, [&](PresentTable table) { table.dissociate(call.arg(0)); });
  succeed(call);
}

void count_gpus(Call& call) { call.give_integer(openmp_gpus(call)); }

void count_of_type(Call& call) {
  call.give_integer(select(equal(call.integer(0), acc_device_host), 1, call.target().gpus));
}

void get_default_device(Call& call) { call.give_integer(default_offload_device(call)); }
void set_default_device(Call& call) { set_default_offload_device(call, call.integer(0)); }
void get_gpu(Call& call) { call.give_integer(current_gpu(call)); }

// The HPC SDK wraps a number that is too large, and a negative one asks for the default.
void set_gpu(Call& call) {
  call.store_integer(thread_gpu(call), mod(max(call.integer(0), 0), call.target().gpus), 4);
}

void start(Call& call) {
  with_table(call, [](PresentTable) {});
}

void is_host_type(Call& call) { call.give_integer(equal(call.integer(0), acc_device_host)); }

void get_property(Call& call) {
  const Expr total = property(call, "totalGlobalMem");
  const Expr other =
      call.unknown(result_cause(call, Cause::Kind::Environment), {0, total.range().high});
  call.give_integer(select(equal(call.integer(2), acc_property_memory), total, other));
}

/// Its allocator may be one of the GPU's.
void allocate_by_allocator(Call& call) {
  if (is_built_with(call, offload::openmp_mark)) not_counted(call);
}

constexpr Row rows[] = {
    {"omp_target_alloc", 2, openmp<allocate>, Trait::Allocates},
    {"omp_target_free", 2, openmp<release>, Trait::Allocates},
    {"omp_target_memcpy|omp_target_memcpy_async", 5, openmp<copy_at_offsets>},
    {"omp_target_memcpy_rect|omp_target_memcpy_rect_async|omp_target_memset|"
     "omp_target_memset_async",
     1, openmp<write_first_argument>},
    {"omp_target_is_present", 2, openmp<is_present>, Trait::Allocates},
    {"omp_get_mapped_ptr", 2, openmp<give_device_address>, Trait::Allocates},
    {"omp_target_associate_ptr", 5, openmp<associate>, Trait::Allocates},
    {"omp_target_disassociate_ptr", 2, openmp<dissociate>, Trait::Allocates},
    {"omp_get_num_devices|omp_get_initial_device|omp_get_device_num", 0, openmp_query<count_gpus>},
    {"omp_get_default_device", 0, openmp_query<get_default_device>},
    {"omp_set_default_device", 1, set_default_device},
    {"omp_alloc|omp_calloc|omp_realloc|omp_aligned_alloc|omp_aligned_calloc", 0,
     allocate_by_allocator, Trait::Allocates},
    {"llvm_omp_target_alloc_*", 0, not_counted, Trait::Allocates},

    {"acc_malloc", 1, openacc<allocate>, Trait::Allocates},
    {"acc_free", 1, openacc<release>, Trait::Allocates},
    {"acc_copyin|acc_pcopyin|acc_present_or_copyin|acc_copyin_async|acc_create|acc_pcreate|"
     "acc_present_or_create|acc_create_async",
     2, openacc<enter>, Trait::Allocates},
    {"acc_copyout|acc_copyout_async", 2, openacc<exit<item::from>>, Trait::Allocates},
    {"acc_copyout_finalize|acc_copyout_finalize_async", 2,
     openacc<exit<item::from | item::deletes>>, Trait::Allocates},
    {"acc_delete|acc_delete_async", 2, openacc<exit<0>>, Trait::Allocates},
    {"acc_delete_finalize|acc_delete_finalize_async", 2, openacc<exit<item::deletes>>,
     Trait::Allocates},
    {"acc_update_self|acc_update_self_async", 2, openacc<update_host>},
    {"acc_map_data", 3, openacc<associate>, Trait::Allocates},
    {"acc_unmap_data", 1, openacc<dissociate>, Trait::Allocates},
    {"acc_deviceptr", 1, openacc<give_device_address>, Trait::Allocates},
    {"acc_is_present", 1, openacc<is_present>, Trait::Allocates},
    {"acc_memcpy_to_device|acc_memcpy_to_device_async|acc_memcpy_from_device|"
     "acc_memcpy_from_device_async|acc_memcpy_device|acc_memcpy_device_async",
     3, openacc<copy>},
    {"acc_get_num_devices", 1, openacc<count_of_type>},
    {"acc_get_device_num", 0, openacc<get_gpu>},
    {"acc_set_device_num|__vramfit_acc_set_device", 1, openacc<set_gpu>},
    {"acc_init|__vramfit_acc_init", 0, openacc<start>, Trait::Allocates},
    {"acc_on_device", 1, openacc<is_host_type>},
    {"acc_get_property", 3, openacc<get_property>},
    {"acc_get_property_string", 0, openacc<give_message>},
    {"acc_wait_all|acc_async_wait_all", 0, openacc<HeldMemory::end_deferred>},
    {"acc_update_device|acc_update_device_async|acc_attach|acc_attach_async|acc_detach|"
     "acc_detach_async|acc_detach_finalize|acc_detach_finalize_async|acc_wait|acc_wait_async|"
     "acc_wait_all_async|acc_async_wait|acc_async_test|acc_async_test_all|acc_get_default_async|"
     "acc_set_default_async|acc_get_device_type|acc_set_device_type|acc_shutdown|"
     "acc_get_cuda_stream|acc_set_cuda_stream|acc_clear_freelists",
     0, openacc<no_effect>},
};

}  // namespace

Table offload_routine_models() { return rows; }

}  // namespace vramfit::models
