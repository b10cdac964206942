// What OpenCL's queues do: copies, fills, mappings and kernels. Each happens where it is queued.

#include <array>

#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/opencl/opencl_lifetimes.h"
#include "analyzer/models/opencl/opencl_objects.h"
#include "analyzer/models/opencl/opencl_programs.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace opencl {
namespace {

constexpr Integer read_only = 1 << 2;
/// A kernel's arguments take 4 KiB at most.
constexpr Integer most_arguments = 1024;

void finish(Call& call) { give_event(call, call.arg(call.arity() - 1)); }

/// Where the bytes of a command's buffer are, once its extent is checked.
Value reach(Call& call, Value memory, const Expr& offset, const Expr& bytes) {
  const Place place = place_of(call, memory, call.arg(0));
  call.check_extent(call.advance(place.allocation, offset), bytes);
  if (place.contents != place.allocation)
    call.check_extent(call.advance(place.contents, offset), bytes);
  return call.advance(place.contents, offset);
}

Value reach_all(Call& call, Value memory) {
  return reach(call, memory, 0, Record(call, memory).number(Field::Bytes));
}

void overwrite_all(Call& call, Value memory) {
  overwrite(call, reach_all(call, memory), Record(call, memory).number(Field::Bytes),
            gpu_result(call));
}

void transfer(Call& call, Value to, Value from, const Expr& bytes) {
  if (!to.is_null() && !from.is_null()) call.copy(to, from, bytes);
  finish(call);
}

void read_buffer(Call& call) {
  call.check_extent(call.arg(5), call.size(4));
  transfer(call, call.arg(5), reach(call, call.arg(1), call.size(3), call.size(4)), call.size(4));
}

void write_buffer(Call& call) {
  call.check_extent(call.arg(5), call.size(4));
  transfer(call, reach(call, call.arg(1), call.size(3), call.size(4)), call.arg(5), call.size(4));
}

void copy_buffer(Call& call) {
  const Value from = reach(call, call.arg(1), call.size(3), call.size(5));
  transfer(call, reach(call, call.arg(2), call.size(4), call.size(5)), from, call.size(5));
}

void copy_shared(Call& call) {
  call.check_extent(call.arg(2), call.size(4));
  call.check_extent(call.arg(3), call.size(4));
  transfer(call, call.arg(2), call.arg(3), call.size(4));
}

void fill_with(Call& call, Value to, Value pattern, const Expr& pattern_bytes, const Expr& bytes) {
  const Text text = read_bytes(call, pattern, pattern_bytes);
  const bool is_zero = text.complete && text.known.find_first_not_of('\0') == std::string::npos;
  if (!to.is_null())
    call.fill(to, is_zero ? Value::known(0) : Value::unknown(gpu_result(call)), bytes);
  finish(call);
}

void fill_buffer(Call& call) {
  fill_with(call, reach(call, call.arg(1), call.size(4), call.size(5)), call.arg(2), call.size(3),
            call.size(5));
}

void fill_shared(Call& call) {
  call.check_extent(call.arg(1), call.size(4));
  fill_with(call, call.arg(1), call.arg(2), call.size(3), call.size(4));
}

/// The bytes up to the end of a box of host memory. A pitch of zero stands for no padding.
Expr box_end(Call& call, Value origin, Value region, const Expr& element, unsigned pitches) {
  const auto start = [&](Integer axis) {
    return origin.is_null() ? Expr(0) : load_size(call, origin, 8 * axis);
  };
  const auto extent = [&](Integer axis) { return load_size(call, region, 8 * axis); };
  const auto pitch = [&](unsigned index, const Expr& tight) {
    return select(equal(call.size(index), 0), tight, call.size(index));
  };
  const Expr row = pitch(pitches, extent(0) * element);
  const Expr slice = pitch(pitches + 1, extent(1) * row);
  return max((start(2) + extent(2) - 1) * slice + (start(1) + extent(1) - 1) * row +
                 (start(0) + extent(0)) * element,
             0);
}

void read_box(Call& call) {
  reach_all(call, call.arg(1));
  overwrite(call, call.arg(10), box_end(call, call.arg(4), call.arg(5), 1, 8), gpu_result(call));
  finish(call);
}

void read_image(Call& call) {
  reach_all(call, call.arg(1));
  const Expr element = Record(call, call.arg(1)).number(Field::ElementBytes);
  overwrite(call, call.arg(7), box_end(call, Value::known(0), call.arg(4), element, 5),
            gpu_result(call));
  finish(call);
}

void write_part(Call& call) {
  overwrite_all(call, call.arg(1));
  finish(call);
}

void copy_part(Call& call) {
  reach_all(call, call.arg(1));
  overwrite_all(call, call.arg(2));
  finish(call);
}

void give_mapping(Call& call, Value start) {
  give_event(call, call.arg(call.arity() - 2));
  give_object(call, start);
}

void map_buffer(Call& call) {
  give_mapping(call, reach(call, call.arg(1), call.size(4), call.size(5)));
}

void map_image(Call& call) {
  const Record image(call, call.arg(1));
  const Expr element = image.number(Field::ElementBytes);
  const Expr row = image.number(Field::Width) * element;
  const Expr slice = row * image.number(Field::Height);
  store_if_wanted(call, call.arg(6), call.to_value(row, 8), 8);
  store_if_wanted(call, call.arg(7), call.to_value(slice, 8), 8);
  const auto origin = [&](Integer axis) { return load_size(call, call.arg(4), 8 * axis); };
  give_mapping(call, call.advance(reach_all(call, image.handle()),
                                  origin(0) * element + origin(1) * row + origin(2) * slice));
}

void migrate(Call& call) {
  constexpr Integer to_host = 1;
  const auto count = call.size(1).constant();
  when(call, negate(has_flag(call.size(3), to_host)), [&] {
    if (!count) return place_any(call, call.arg(0));
    for (Integer index = 0; index < *count; ++index)
      place_of(call, load_pointer(call, call.arg(2), 8 * index), call.arg(0));
  });
  finish(call);
}

/// The words that a kernel's record keeps for each argument.
enum Slot : std::uint8_t { Memory, SharedPointer, LocalBytes, Slots };

Value slot_of(const Record& kernel, const Expr& index, Slot slot) {
  return kernel.item(index * Integer{Slots} + Integer{slot});
}

Record new_kernel(Call& call) { return Record::create(call, most_arguments * Slots); }

void create_kernel(Call& call) {
  const Record kernel = new_kernel(call);
  kernel.set(Field::References, 1);
  kernel.set(Field::Program, call.arg(0));
  retain_object(call, call.arg(0));
  kernel.set(Field::Context, Record(call, call.arg(0)).get(Field::Context));
  kernel.set(Field::Name, new_text(call, read_text(call, call.arg(1), 256)));
  give_object(call, kernel.handle());
}

void clone_kernel(Call& call) {
  const Value kernel = new_kernel(call).handle();
  call.copy(kernel, call.arg(0), *call.object_bytes(kernel));
  const Record clone(call, kernel);
  clone.set(Field::References, 1);
  retain_object(call, clone.get(Field::Program));
  give_object(call, kernel);
}

/// `value` if it is a buffer or an image, or may be one whose pointer is unknown. Otherwise null.
Value as_memory(Call& call, Value value) {
  if (value.has_object()) {
    const Value tag = Record(call, value).get(Field::IsMemory);
    return tag.is_known() && tag.bits() != memory_tag ? Value::known(0) : value;
  }
  const bool may_be_lost = value.is(Value::Kind::Unknown) ||
                           (value.is(Value::Kind::Formula) && value.expr().op() == Op::Symbol &&
                            value.expr().symbol().kind == Symbol::Kind::Unknown);
  return may_be_lost ? Value::unknown(call.cause_of(value)) : Value::known(0);
}

void set_slots(Call& call, const std::array<Value, Slots>& values) {
  const Record kernel(call, call.arg(0));
  const Expr index = min(call.size(1), most_arguments - 1);
  // A store through a handle that is not known would only make other objects unknown.
  if (kernel.handle().has_object() || kernel.handle().is(Value::Kind::Choice)) {
    for (const Slot slot : {Memory, SharedPointer, LocalBytes})
      call.store(slot_of(kernel, index, slot), values[slot], 8);
    kernel.set(Field::Count, max(kernel.number(Field::Count), index + 1));
  } else if (!values[Memory].is_null() || !values[SharedPointer].is_null()) {
    call.store(kernel.item(0), values[values[Memory].is_null() ? SharedPointer : Memory], 8);
  }
  succeed(call);
}

void set_argument(Call& call) {
  const Value none = Value::known(0);
  const Value value = call.arg(3);
  const bool has_handle_size = call.size(2).range().contains(Range::of(8));
  if (value.is_null()) return set_slots(call, {none, none, call.arg(2)});
  for_each_choice(call, has_handle_size ? call.load(value, 8) : none,
                  [&](Value one) { set_slots(call, {as_memory(call, one), none, none}); });
}

void set_shared_argument(Call& call) {
  set_slots(call, {Value::known(0), call.arg(2), Value::known(0)});
}

void check_local_memory(Call& call, const Record& kernel, const Expr& bytes, Integer own_bytes) {
  // On an H200, an argument of all that the device reports was refused.
  constexpr Integer margin = 16;
  if (bytes == Expr(0) && own_bytes == 0) return;
  LimitCheck check;
  check.kind = LimitCheck::Kind::OpenClLocal;
  check.kernel = read_text(call, kernel.get(Field::Name)).known;
  check.least = check.likely = bytes;
  // The compiler may remove a kernel's own variables, and the driver may allow them more.
  check.most = bytes + own_bytes + select(equal(bytes, 0), 0, margin);
  check.limit = property(call, "sharedMemPerBlock");
  check_limit(call, check);
}

/// Returns its allocation on the queue's GPU.
Value pass_memory(Call& call, Value handle) {
  if (!handle.has_object() && !handle.is(Value::Kind::Choice)) {
    place_any(call, call.arg(0));
    return handle;
  }
  const Record memory(call, handle);
  const Place place = place_of(call, handle, call.arg(0));
  if (place.contents != place.allocation &&
      has_flag(memory.number(Field::Flags), read_only) != Expr(1))
    overwrite(call, place.contents, memory.number(Field::Bytes), gpu_result(call));
  return place.allocation;
}

void launch(Call& call) {
  const Record kernel(call, call.arg(1));
  std::vector<Value> roots;
  Expr local_bytes;
  const Expr count = call.bounded(kernel.number(Field::Count));
  if (count.range().high > most_arguments) {
    roots.push_back(pass_memory(call, Value::unknown(call.cause_of(kernel.handle()))));
  } else {
    for (Integer index = 0; index < count.range().high; ++index) {
      const Value memory = call.load(slot_of(kernel, index, Memory), 8);
      if (!memory.is_null()) roots.push_back(pass_memory(call, memory));
      roots.push_back(call.load(slot_of(kernel, index, SharedPointer), 8));
      local_bytes = local_bytes + load_size(call, slot_of(kernel, index, LocalBytes));
    }
  }
  check_local_memory(call, kernel, local_bytes,
                     reserve_for_launch(call, {call, call.arg(0)}, kernel));
  call.gpu().clobber_memory(roots, gpu_result(call));
  finish(call);
}

// In a context of several GPUs, a buffer takes its memory at the first command that names it.
constexpr Row rows[] = {
    {"clEnqueueReadBuffer", 9, read_buffer},
    {"clEnqueueWriteBuffer", 9, write_buffer},
    {"clEnqueueCopyBuffer", 9, copy_buffer},
    {"clEnqueueFillBuffer", 9, fill_buffer},
    {"clEnqueueReadBufferRect", 14, read_box},
    {"clEnqueueReadImage", 11, read_image},
    {"clEnqueueWriteBufferRect|clEnqueueWriteImage|clEnqueueFillImage", 8, write_part},
    {"clEnqueueCopyBufferRect|clEnqueueCopyImage|clEnqueueCopyImageToBuffer|"
     "clEnqueueCopyBufferToImage",
     9, copy_part},
    {"clEnqueueMapBuffer", 10, map_buffer},
    {"clEnqueueMapImage", 12, map_image},
    {"clEnqueueMigrateMemObjects", 7, migrate},
    {"clEnqueueSVMMemcpy", 8, copy_shared},
    {"clEnqueueSVMMemFill", 8, fill_shared},
    {"clEnqueueMarker|clEnqueueMarkerWithWaitList|clEnqueueBarrierWithWaitList|"
     "clEnqueueUnmapMemObject|clEnqueueSVMMap|clEnqueueSVMUnmap|clEnqueueSVMMigrateMem",
     2, finish},
    {"clCreateKernel", 3, create_kernel},
    {"clCloneKernel", 2, clone_kernel},
    {"clSetKernelArg", 4, set_argument},
    {"clSetKernelArgSVMPointer", 3, set_shared_argument},
    {"clSetKernelExecInfo", 0, succeed},
    {"clEnqueueNDRangeKernel|clEnqueueTask", 5, launch, Trait::Allocates},
};

}  // namespace
}  // namespace opencl

Table opencl_command_models() { return opencl::rows; }

}  // namespace vramfit::models
