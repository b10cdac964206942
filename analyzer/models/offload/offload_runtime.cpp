#include "analyzer/models/offload/offload_runtime.h"

#include <algorithm>
#include <utility>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/kernels/device_code.h"
#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models {
namespace {

/// A module that uses `malloc` and `printf` was measured at 212 MiB at most. The rest is for code,
/// reduction buffers and small blocks that are kept.
constexpr Integer runtime_bytes = 256 * mib;
/// libgomp gives each resident warp a stack of 128 KiB.
constexpr Integer gcc_thread_bytes = 128 * kib / 32;
/// A model's variable has room for a count and so many pointers.
constexpr Integer slots_of_list = 31;

Allocation allowance(unsigned gpu, const Expr& most) {
  Allocation request = offload_request(gpu, Space::Library, 0);
  request.leeway = most;
  return request;
}

void reserve(Call& call, unsigned gpu, const Expr& most) {
  call.gpu().leave_to_driver(call.gpu().allocate(allowance(gpu, most), {}));
}

/// Holds whether the runtime has started, then the largest frame so far.
Value runtime_state(Call& call, unsigned gpu) {
  return call.variable("offload runtime " + std::to_string(gpu));
}

void start_runtime(Call& call, unsigned gpu) {
  use_primary_context(call, gpu);
  const Value state = runtime_state(call, gpu);
  when(call, equal(load_size(call, state), 0), [&] {
    call.assume(
        "the offload runtime has its default settings, and takes at most 256 MiB beyond stacks "
        "and the buffers that it keeps");
    // libgomp may make a context of its own beside CUDA's.
    const bool may_add_context =
        is_built_with(call, offload::gcc_mark) && call.global("cudaMalloc").has_value();
    reserve(call, gpu,
            runtime_bytes + (may_add_context ? call.target().device.context.bytes.count() : 0));
  });
  call.store(state, Value::known(1), 8);
}

/// Reserves `unit` bytes for each by which `wanted` passes the number at `mark`.
void raise_mark(Call& call, unsigned gpu, Value mark, const Expr& wanted, const Expr& unit) {
  const Expr reached = load_size(call, mark);
  when(call, less(reached, wanted), [&] { reserve(call, gpu, max(wanted - reached, 0) * unit); });
  call.store_integer(mark, max(reached, wanted), 8);
}

/// Whether a formula has one value in all iterations of any loop, so that it can be a key.
bool is_steady(const Expr& expr) {
  return std::ranges::all_of(symbols_of(expr), [](const Expr& symbol) {
    return symbol.symbol().kind == Symbol::Kind::Input;
  });
}

void release_slot(Call& call, Value slot) {
  for_each_choice(call, load_pointer(call, slot), [&](Value held) {
    if (held.has_object()) call.release(held, Family::Handle);
  });
}

/// A count, then the addresses of slots.
Value deferred_slots(Call& call) { return call.thread_variable("deferred offload buffers"); }

}  // namespace

bool is_built_with(Call& call, std::string_view mark) { return call.global(mark).has_value(); }

bool is_openacc_device(const Expr& device) {
  return device == Expr(offload::openacc_device) || device == Expr(offload::openacc_async_device);
}

Expr openmp_gpus(Call& call) {
  if (!is_built_with(call, offload::openmp_mark)) return 0;
  if (!is_built_with(call, offload::doubt_mark)) return call.target().gpus;
  const Expr offloads = remembered(call, "has an offload compiler", {0, 1}, [&] {
    return maybe(call,
                 call.cause(Cause::Kind::Environment,
                            "whether GCC has an offload compiler, which `-foffload` would say"));
  });
  return offloads * call.target().gpus;
}

// A thread's variable holds one more than its own choice. Without one, it has the first thread's.
Expr default_offload_device(Call& call) {
  const Expr own = load_int(call, call.thread_variable("own default device"));
  return select(equal(own, 0), load_int(call, call.variable("default device")), own - 1);
}

void set_default_offload_device(Call& call, const Expr& device) {
  call.store_integer(call.thread_variable("own default device"), device + 1, 4);
  if (call.surroundings().thread() == 0)
    call.store_integer(call.variable("default device"), device, 4);
}

void on_offload_device(Call& call, const Expr& device, const std::function<void(unsigned)>& action,
                       const std::function<void()>& on_host) {
  const auto run = [&](unsigned gpu) {
    start_runtime(call, gpu);
    action(gpu);
  };
  // OpenACC shares CUDA's choice of GPU.
  if (is_openacc_device(device)) return on_gpu(call, current_gpu(call), run);
  const Expr number =
      select(equal(device, offload::default_device), default_offload_device(call), device);
  const Expr gpus = openmp_gpus(call);
  when(
      call, gpus == Expr(0) ? Expr(0) : both(less(-1, number), less(number, gpus)),
      [&] { on_gpu(call, number, run); }, on_host);
}

void reserve_for_region(Call& call, unsigned gpu, const Expr& thread_bytes,
                        const Expr& data_bytes) {
  const Value state = runtime_state(call, gpu);
  const Expr resident =
      property(call, "multiProcessorCount") * property(call, "maxThreadsPerMultiProcessor");
  const Integer more = is_built_with(call, offload::gcc_mark) ? gcc_thread_bytes : 0;
  raise_mark(call, gpu, at(call, state, 8), thread_bytes + more, resident);
  // Each region's data stays, and a mark for each size counts it once.
  if (data_bytes.range().high > 64 * kib) {
    const std::string key = std::to_string(gpu) + " " + std::to_string(data_bytes.hash());
    raise_mark(call, gpu, call.variable("offload data " + key), data_bytes, 1);
  }
}

void reserve_scratch(Call& call, unsigned gpu, const Expr& most) {
  raise_mark(call, gpu, call.variable("scratch " + std::to_string(gpu)), most, 1);
}

// Only the first time, since an unknown inside a summarised loop loses its cause.
void reserve_unknown(Call& call, unsigned gpu, const std::string& what) {
  const Expr any = call.unknown(call.cause(Cause::Kind::Library, what), {0, long_max});
  raise_mark(call, gpu, call.variable("offload " + std::to_string(gpu) + " " + what), 1, any);
}

Allocation offload_request(unsigned gpu, Space space, const Expr& bytes) {
  Allocation request;
  request.space = space;
  request.family = space == Space::Library ? Family::Handle : Family::Device;
  request.bytes = bytes;
  request.gpu = gpu;
  return request;
}

HeldMemory::HeldMemory(Call& call, unsigned gpu, Expr bytes, Value host)
    : call_(call), gpu_(gpu), bytes_(std::move(bytes)), host_(host) {}

// Small blocks are part of `runtime_bytes`.
bool HeldMemory::is_listed() const {
  return is_built_with(call_, offload::nvhpc_mark) && bytes_.range().high > 4 * kib;
}

// It counts the live buffers of its size. Slot `i` is held while at most `i` are live, once more
// have been. So a loop that takes and gives up the same buffers leaves the list as it was.
Value HeldMemory::list_of_size() {
  return call_.variable("kept " + std::to_string(gpu_) + " " + std::to_string(bytes_.hash()));
}

// The same data is never on the GPU twice.
std::optional<Value> HeldMemory::slot_of_host() {
  if (!host_.is(Value::Kind::Pointer) || !is_steady(bytes_)) return std::nullopt;
  return call_.variable("deferred " + std::to_string(gpu_) + " " + std::to_string(host_.object()) +
                        " " + std::to_string(host_.offset()) + " " + std::to_string(bytes_.hash()));
}

void HeldMemory::on_slot(const Expr& index,
                         const std::function<void(std::optional<Value>)>& action) {
  const Range range = index.range();
  if (range.low < 0 || range.high >= slots_of_list) return action(std::nullopt);
  for (Integer each = range.low; each <= range.high; ++each)
    when(call_, equal(index, each), [&] { action(at(call_, list_of_size(), 8 + 8 * each)); });
}

// Without a slot it is held to the end.
void HeldMemory::hold(std::optional<Value> slot) {
  if (!slot) return reserve(call_, gpu_, bytes_);
  for_each_choice(call_, load_pointer(call_, *slot), [&](Value held) {
    if (!held.has_object()) {
      held = call_.gpu().prepare(allowance(gpu_, bytes_), {});
      call_.gpu().leave_to_driver(held);
      call_.store(*slot, held, 8);
    }
    call_.gpu().commit(held, unknown_queue);
  });
}

void HeldMemory::before_allocation() {
  if (!call_.load(call_.variable("any deferred offload"), 4).is_null()) {
    if (const auto slot = slot_of_host()) release_slot(call_, *slot);
  }
  if (!is_listed() || !is_steady(bytes_)) return;
  const Expr live = load_size(call_, list_of_size());
  on_slot(live, [&](std::optional<Value> slot) {
    if (slot) release_slot(call_, *slot);
  });
  call_.store_integer(list_of_size(), live + 1, 8);
}

void HeldMemory::after_release(bool is_deferred) {
  if (is_listed() && is_steady(bytes_)) {
    const Expr live = max(load_size(call_, list_of_size()) - 1, 0);
    call_.store_integer(list_of_size(), live, 8);
    if (!is_deferred) on_slot(live, [&](std::optional<Value> slot) { hold(slot); });
  } else if (is_listed() && !is_deferred) {
    hold(std::nullopt);
  }
  if (!is_deferred || bytes_.range().high <= 4 * kib) return;
  call_.store(call_.variable("any deferred offload"), Value::known(1), 4);
  const std::optional<Value> slot = slot_of_host();
  const bool is_new = slot && load_pointer(call_, *slot).is_null();
  hold(slot);
  const Integer count = load_size(call_, deferred_slots(call_)).constant().value_or(slots_of_list);
  if (!is_new || is_listed() || count >= slots_of_list) return;
  call_.store(at(call_, deferred_slots(call_), 8 + 8 * count), *slot, 8);
  call_.store_integer(deferred_slots(call_), count + 1, 8);
}

void HeldMemory::end_deferred(Call& call) {
  const Value list = deferred_slots(call);
  const Integer count = std::min(load_size(call, list).range().low, slots_of_list);
  for (Integer index = 0; index < count; ++index)
    release_slot(call, load_pointer(call, list, 8 + 8 * index));
}

}  // namespace vramfit::models
