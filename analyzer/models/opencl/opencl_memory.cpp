// OpenCL's buffers, images and shared virtual memory: their creation, their GPU and their end.

#include <array>
#include <string>

#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/opencl/opencl_lifetimes.h"
#include "analyzer/models/opencl/opencl_objects.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace opencl {
namespace {

constexpr Integer allocate_host_pointer = 1 << 4;
constexpr Integer copy_host_pointer = 1 << 5;
constexpr Integer fine_grained = 1 << 10;

enum ImageType : std::uint16_t { Plane = 0x10F1, Volume, Planes, Line, Lines };

Allocation request_for(Space space, const Expr& bytes, std::optional<unsigned> gpu) {
  Allocation request;
  request.api = Api::OpenCl;
  request.space = space;
  request.family = space == Space::Pinned ? Family::PinnedHost : Family::Device;
  request.bytes = bytes;
  request.gpu = gpu;
  return request;
}

// Cards of one model differ, unless the program goes by what its own card reports.
void check_size(Call& call, const Expr& bytes) {
  const Figure& limit = call.target().device.opencl.largest_buffer;
  const bool adapts = !call.load(asked_largest_buffer(call), 4).is_null();
  LimitCheck check;
  check.kind = LimitCheck::Kind::OpenClBuffer;
  check.limit = limit.bytes.count();
  check.each = check.likely = bytes;
  // NVIDIA's driver reports a limit, and on an H100 granted a buffer of nearly four times that.
  const bool is_firm = limit.origin == Origin::Configured || limit.origin == Origin::Documented;
  check.least = is_firm ? bytes - (limit.high - limit.bytes).count() : 0;
  check.most = bytes + (adapts ? 0 : (limit.bytes - limit.low).count());
  check_limit(call, check);
}

/// The bytes of all buffers that were created without a GPU.
Value waiting_bytes(Call& call) { return call.variable("OpenCL bytes without a GPU"); }

Expr has_one_device(Call& call, const Record& context) {
  return call.target().gpus == 1 ? Expr(1) : equal(context.number(Field::Count), 1);
}

Expr first_gpu(Call& call, const Record& context) {
  return gpu_of_device(call, call.load(context.item(0), 8));
}

Expr gpu_of_queue(Call& call, Value queue) {
  return gpu_of_device(call, Record(call, queue).get(Field::Device));
}

Allocation request_on(unsigned gpu, const Record& memory, const Expr& bytes) {
  Allocation request = request_for(Space::Device, bytes, gpu);
  request.leeway = memory.number(Field::Padding);
  return request;
}

struct Description {
  Expr flags;
  Expr bytes;
  Value host_pointer;
  CallShape shape;
  Expr type = buffer_type;
};

Record new_memory(Call& call, Value context, const Description& wanted) {
  const Record memory = new_in_context(call, context, call.target().gpus);
  memory.set(Field::IsMemory, Value::known(memory_tag));
  memory.set(Field::Type, wanted.type);
  memory.set(Field::Flags, wanted.flags);
  memory.set(Field::Bytes, wanted.bytes);
  return memory;
}

void take_memory(Call& call, const Record& memory, const Description& wanted) {
  const Record context = memory.record(Field::Context);
  const Expr gpu = first_gpu(call, context);
  check_size(call, wanted.bytes);
  when(call, has_flag(wanted.flags, use_host_pointer),
       [&] { memory.set(Field::HostPointer, wanted.host_pointer); });
  when(call, has_flag(wanted.flags, allocate_host_pointer), [&] {
    memory.set(Field::PinnedBlock,
               call.gpu().allocate(request_for(Space::Pinned, wanted.bytes, ordinal(call, gpu)),
                                   wanted.shape));
  });
  const auto take_now = [&](unsigned known) {
    const Value allocation =
        call.gpu().allocate(request_on(known, memory, wanted.bytes), wanted.shape);
    call.store(memory.item(known), allocation, 8);
    when(call, has_flag(wanted.flags, copy_host_pointer), [&] {
      if (wanted.type != Expr(buffer_type)) return;
      const Value pinned = memory.get(Field::PinnedBlock);
      call.check_extent(wanted.host_pointer, wanted.bytes);
      call.copy(pinned.is_null() ? allocation : pinned, wanted.host_pointer, wanted.bytes);
    });
  };
  when(
      call, has_one_device(call, context), [&] { on_gpu(call, gpu, take_now); },
      [&] {
        call.assume("in a context of several GPUs, a buffer stays on each that has used it");
        memory.set(Field::Site, call.site(wanted.shape));
        call.store_integer(waiting_bytes(call), load_size(call, waiting_bytes(call)) + wanted.bytes,
                           8);
      });
}

/// `first` is the position of the flags.
template <unsigned first>
void create_buffer(Call& call) {
  const Description wanted{
      call.size(first), call.size(first + 1), call.arg(first + 2), {{}, {first + 1}}};
  if (wanted.bytes == Expr(0)) return give_object(call, Value::known(0), Error::InvalidBufferSize);
  const Record memory = new_memory(call, call.arg(0), wanted);
  take_memory(call, memory, wanted);
  give_object(call, memory.handle());
}

/// The view keeps the buffer at the root alive, and takes nothing itself.
void share_memory(Call& call, const Record& view, const Record& viewed, const Expr& origin) {
  const Value parent = viewed.get(Field::Parent);
  const Record root(call, call.choose(is_null(call, parent), viewed.handle(), parent));
  view.set(Field::Parent, root.handle());
  view.set(Field::Origin, viewed.number(Field::Origin) + origin);
  retain_object(call, root.handle());
}

void create_sub_buffer(Call& call) {
  const Record buffer(call, call.arg(0));
  const Record part = new_memory(call, buffer.get(Field::Context),
                                 {call.size(1), load_size(call, call.arg(3), 8), {}, {}});
  share_memory(call, part, buffer, load_size(call, call.arg(3)));
  give_object(call, part.handle());
}

/// Of a `cl_image_format`.
Expr element_bytes(Call& call, Value format) {
  // By the codes from `CL_R` and from `CL_SNORM_INT8` on. A negative size is that of all channels.
  constexpr std::array channels{1, 1, 2, 2, 3, 4, 4, 4, 1, 1, 2, 3, 4, 1, 2, 3, 4, 4, 4, 4};
  constexpr std::array sizes{1, 2, 1, 2, -2, -2, -4, 1, 2, 4, 1, 2, 4, 2, 4, -4, -4};
  const Integer order = load_int(call, format).constant().value_or(0) - 0x10B0;
  const Integer type = load_int(call, format, 4).constant().value_or(0) - 0x10D0;
  if (order < 0 || order >= std::ssize(channels) || type < 0 || type >= std::ssize(sizes))
    return call.unknown(call.cause(Cause::Kind::Approximation, "the format of an image"), {1, 16});
  return sizes[type] < 0 ? -sizes[type] : sizes[type] * channels[order];
}

struct ImageShape {
  Expr type;
  Expr width;
  Expr height = 1;
  Expr depth = 1;
  Expr layers = 1;
  Value buffer = Value::known(0);
};

/// Bounds the layout of a CUDA array: rows of 64 bytes, in tiles of up to 128 rows and 16 slices.
Expr most_tiled_bytes(const ImageShape& shape, const Expr& element) {
  const Expr rows = min(round_up(shape.height, 128), max(2 * shape.height, 8));
  const Expr slices = min(round_up(shape.depth, 16), 2 * shape.depth - 1);
  return round_up(shape.width * element, 64) * rows * slices * shape.layers;
}

/// `first` is the position of the flags, which the format follows.
void give_image(Call& call, unsigned first, const ImageShape& shape) {
  const Value format = call.arg(first + 1);
  const Expr element = element_bytes(call, format);
  const Description wanted{call.size(first),
                           element * shape.width * shape.height * shape.depth * shape.layers,
                           call.arg(call.arity() - 2),
                           {},
                           shape.type};
  const Record image = new_memory(call, call.arg(0), wanted);
  image.set(Field::Format, call.load(format, 8));
  image.set(Field::ElementBytes, element);
  image.set(Field::Width, shape.width);
  image.set(Field::Height, shape.height);
  image.set(Field::Depth, shape.depth);
  image.set(Field::Layers, shape.layers);
  image.set(Field::Padding, max(most_tiled_bytes(shape, element) - wanted.bytes, 0));
  when(
      call, is_null(call, shape.buffer), [&] { take_memory(call, image, wanted); },
      [&] { share_memory(call, image, {call, shape.buffer}, 0); });
  give_object(call, image.handle());
}

template <unsigned first>
void create_image(Call& call) {
  const Value description = call.arg(first + 2);
  const Expr type = load_int(call, description);
  // A field that the type does not use may be left unset.
  const auto extent = [&](Integer offset, std::initializer_list<Integer> types) {
    Expr is_used = 0;
    for (const Integer each : types) is_used = either(is_used, equal(type, each));
    return is_used == Expr(0) ? Expr(1) : select(is_used, load_size(call, description, offset), 1);
  };
  if (const Value levels = call.load(at(call, description, 56), 4);
      !levels.is(Value::Kind::Uninitialized) && call.to_expr(levels, 4, false).range().high > 1)
    call.gpu().record(Gap{call.cause(Cause::Kind::Approximation, "the mipmap levels of an image")});
  const Value buffer = load_pointer(call, description, 64);
  give_image(call, first,
             {type, load_size(call, description, 8), extent(16, {Plane, Volume, Planes}),
              extent(24, {Volume}), extent(32, {Planes, Lines}),
              buffer.is(Value::Kind::Uninitialized) ? Value::known(0) : buffer});
}

void create_plane(Call& call) { give_image(call, 1, {Plane, call.size(3), call.size(4)}); }

void create_volume(Call& call) {
  give_image(call, 1, {Volume, call.size(3), call.size(4), call.size(5)});
}

void release_allocations(Call& call, const Record& memory) {
  for (unsigned gpu = 0; gpu < call.target().gpus; ++gpu)
    call.release(call.load(memory.item(gpu), 8), Family::Device);
  call.release(memory.get(Field::PinnedBlock), Family::PinnedHost);
}

// The record stays, so that a release too many reaches the allocation again and is reported.
void release(Call& call, Value handle, bool may_have_parent) {
  if (handle.is(Value::Kind::Choice)) {
    return for_each_choice(call, handle, [&](Value one) { release(call, one, may_have_parent); });
  }
  if (handle.is_null() || handle.is(Value::Kind::Uninitialized)) return;
  const Record memory(call, handle);
  // A count that is left too high only keeps an allocation for the upper bound.
  if (!handle.has_object()) {
    release_context(call, memory.get(Field::Context));
    return release_allocations(call, memory);
  }
  const Expr references = memory.number(Field::References);
  memory.set(Field::References, max(references - 1, 0));
  when(call, less(references, 2), [&] {
    release_allocations(call, memory);
    const Value callback = memory.get(Field::Callback);
    when(call, both(equal(references, 1), negate(is_null(call, callback))), [&] {
      call.control().invoke(callback, std::array{handle, memory.get(Field::CallbackData)});
    });
    when(call, equal(references, 1), [&] { release_context(call, memory.get(Field::Context)); });
    if (may_have_parent) release(call, memory.get(Field::Parent), false);
  });
}

void release_memory(Call& call) {
  release(call, call.arg(0), true);
  succeed(call);
}

void set_destructor(Call& call) {
  const Record memory(call, call.arg(0));
  if (!memory.get(Field::Callback).is_null()) return cannot_follow(call);
  memory.set(Field::Callback, call.arg(1));
  memory.set(Field::CallbackData, call.arg(2));
  succeed(call);
}

// Fine-grained memory moves between the host and the GPUs, as managed memory does.
void allocate_shared(Call& call) {
  const Record context(call, call.arg(0));
  const Expr bytes = call.size(2);
  if (bytes == Expr(0)) return call.give(Value::known(0));
  check_size(call, bytes);
  const auto gpu = has_one_device(call, context) == Expr(1)
                       ? ordinal(call, first_gpu(call, context))
                       : std::nullopt;
  const auto take = [&](Space space) {
    call.give(call.gpu().allocate(request_for(space, bytes, gpu), {{}, {2}}));
  };
  when(
      call, has_flag(call.size(1), fine_grained), [&] { take(Space::Managed); },
      [&] { take(Space::Device); });
}

void free_shared(Call& call) { call.release(call.arg(1), Family::Device); }

void enqueue_free(Call& call) {
  const auto count = call.size(1).constant();
  if (!call.arg(3).is_null()) {
    call.control().invoke(call.arg(3),
                          std::array{call.arg(0), call.arg(1), call.arg(2), call.arg(4)});
  } else if (!count) {
    return cannot_follow(call);
  } else {
    for (Integer index = 0; index < *count; ++index)
      call.release(load_pointer(call, call.arg(2), 8 * index), Family::Device);
  }
  give_event(call, call.arg(7));
}

constexpr Row rows[] = {
    {"clCreateBuffer", 5, create_buffer<1>, Trait::Allocates},
    {"clCreateBufferWithProperties", 6, create_buffer<2>, Trait::Allocates},
    {"clCreateSubBuffer", 5, create_sub_buffer},
    {"clCreateImage", 6, create_image<1>, Trait::Allocates},
    {"clCreateImageWithProperties", 7, create_image<2>, Trait::Allocates},
    {"clCreateImage2D", 8, create_plane, Trait::Allocates},
    {"clCreateImage3D", 10, create_volume, Trait::Allocates},
    {"clReleaseMemObject", 1, release_memory},
    {"clSetMemObjectDestructorCallback", 3, set_destructor},
    {"clSVMAlloc", 4, allocate_shared, Trait::Allocates},
    {"clSVMFree", 2, free_shared},
    {"clEnqueueSVMFree", 8, enqueue_free},
};

/// Allocates a buffer that waits for its GPU, in the name of the call that created it.
void take_late(Call& call, const Record& memory, unsigned gpu) {
  const Expr site = memory.number(Field::Site);
  const Expr is_absent = is_null(call, call.load(memory.item(gpu), 8));
  when(call, both(less(0, site), is_absent), [&] {
    const std::size_t id = call.tables().allocations.size();
    const Value allocation =
        call.gpu().allocate(request_on(gpu, memory, memory.number(Field::Bytes)), {});
    if (site.constant()) call.tables().allocations[id].site = static_cast<SiteId>(site.number());
    call.store(memory.item(gpu), allocation, 8);
  });
}

}  // namespace

Place place_of(Call& call, Value memory, Value queue) {
  const Record view(call, memory);
  const Value parent = view.get(Field::Parent);
  const Record root(call, call.choose(is_null(call, parent), memory, parent));
  Value allocation = Value::known(0);
  if (call.target().gpus == 1) {
    allocation = call.load(root.item(0), 8);
  } else {
    const Expr gpu = gpu_of_queue(call, queue);
    if (memory.has_object() || memory.is(Value::Kind::Choice)) {
      on_gpu(call, gpu, [&](unsigned known) { take_late(call, root, known); });
    } else {
      place_any(call, queue);
    }
    // The copies on the other GPUs may have changed.
    if (!root.get(Field::Site).is_null()) call.gpu().clobber_memory({}, gpu_result(call));
    allocation = call.load(root.item(gpu), 8);
  }
  Value contents = allocation;
  for (const Field mirror : {Field::HostPointer, Field::PinnedBlock}) {
    const Value host = root.get(mirror);
    if (!host.is_null()) contents = call.choose(is_null(call, host), contents, host);
  }
  const Expr origin = view.number(Field::Origin);
  return {call.advance(allocation, origin), call.advance(contents, origin)};
}

void place_any(Call& call, Value queue) {
  const Expr waiting = load_size(call, waiting_bytes(call));
  if (waiting == Expr(0)) return;
  on_gpu(call, gpu_of_queue(call, queue), [&](unsigned gpu) {
    const Value counted = at(call, waiting_bytes(call), 8 * (Integer{gpu} + 1));
    const Integer rest = call.bounded(waiting - load_size(call, counted)).range().high;
    if (rest <= 0) return;
    const CauseId cause = call.cause(Cause::Kind::Approximation, "which buffers a GPU uses");
    const Value allocation =
        call.gpu().allocate(request_for(Space::Device, call.unknown(cause, {0, rest}), gpu), {});
    // It stands for allocations that the program does hold, so it is no leak.
    call.store(call.variable("OpenCL allocation " + std::to_string(call.control().fresh_id())),
               allocation, 8);
    call.store_integer(counted, waiting, 8);
  });
}

}  // namespace opencl

Table opencl_memory_models() { return opencl::rows; }

}  // namespace vramfit::models
