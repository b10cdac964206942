#include "analyzer/models/opencl/opencl_lifetimes.h"

#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models::opencl {
namespace {

// Measured on an H200: see docs/internals/measurements.md.
constexpr Integer first_context_only = 3328 * kib;
constexpr Integer further_queue_bytes = 558 * kib;

/// What a context keeps for each GPU, after its list of devices.
enum class PerGpu : std::uint8_t {
  IsFirst = 1,  ///< It is the one context that every total includes.
  Allocation,
  Queues,
  MostQueues,
  QueueAllocation,
  MostStacks,
  StackAllocation,
  MostPrintf,
  PrintfAllocation,
  End,
};

Value word_for(Call& call, const Record& context, PerGpu word, unsigned gpu) {
  return context.item(static_cast<Integer>(word) * call.target().gpus + gpu);
}

/// Who has the context that every total includes. With `Nobody`, CUDA has it if the GPU is in use.
enum Holder : std::uint8_t { Nobody, LiveContext, EndedContext };

Value first_holder(Call& call, unsigned gpu) {
  return at(call, call.variable("OpenCL first contexts"), 4 * gpu);
}

Value take_for_driver(Call& call, const Expr& bytes, unsigned gpu, const Expr& leeway = 0) {
  Allocation request;
  request.space = Space::Library;
  request.family = Family::Handle;
  request.bytes = bytes;
  request.leeway = leeway;
  request.gpu = gpu;
  return call.gpu().allocate(request, {});
}

Expr further_context_bytes(Call& call) {
  const Figure& first = call.target().device.context;
  const Range bytes{(first.low - Bytes(first_context_only)).count(),
                    (first.high - Bytes(first_context_only)).count()};
  if (bytes.single()) return bytes.low;
  return call.unknown(call.cause(Cause::Kind::Library, "the size of a further context"), bytes);
}

using RecordAction = std::function<void(const Record&)>;

void for_each_record(Call& call, Value handle, const RecordAction& action) {
  for_each_choice(call, handle, [&](Value one) {
    if (one.has_object()) action({call, one});
  });
}

/// Runs `end` where this was the last reference.
void drop_reference(Call& call, Value handle, const RecordAction& end) {
  for_each_choice(call, handle, [&](Value one) {
    // An unknown handle may be the last one of any context that has escaped.
    if (!one.has_object()) return call.release(one, Family::Handle);
    const Record object(call, one);
    const Expr references = object.number(Field::References);
    object.set(Field::References, max(references - 1, 0));
    when(call, equal(references, 1), [&] { end(object); });
  });
}

void count_queue(Call& call, const Record& context, unsigned gpu) {
  const Value queues = word_for(call, context, PerGpu::Queues, gpu);
  const Value most = word_for(call, context, PerGpu::MostQueues, gpu);
  const Expr others = load_size(call, queues);
  call.store_integer(queues, others + 1, 8);
  // The driver keeps the memory of a released queue until the context ends.
  when(call, less(load_size(call, most), others), [&] {
    const Value allocation = word_for(call, context, PerGpu::QueueAllocation, gpu);
    call.store_integer(most, others, 8);
    call.release(call.load(allocation, 8), Family::Handle);
    call.store(allocation, take_for_driver(call, others * further_queue_bytes, gpu), 8);
  });
}

/// Calls `action` with the queue's context and GPU.
void at_queue(Call& call, const Record& queue,
              const std::function<void(const Record&, unsigned)>& action) {
  for_each_record(call, queue.get(Field::Context), [&](const Record& context) {
    on_gpu(call, gpu_of_device(call, queue.get(Field::Device)),
           [&](unsigned gpu) { action(context, gpu); });
  });
}

}  // namespace

Record new_context(Call& call) {
  const Record context =
      Record::create(call, static_cast<Integer>(PerGpu::End) * call.target().gpus);
  context.set(Field::References, 1);
  return context;
}

void open_context(Call& call, const Record& context, unsigned gpu) {
  const Expr holder = load_int(call, first_holder(call, gpu));
  const Expr in_use = is_active(call, primary_context_of(call, gpu));
  when(
      call,
      either(equal(holder, Integer{LiveContext}), both(equal(holder, Integer{Nobody}), in_use)),
      [&] {
        call.store(word_for(call, context, PerGpu::Allocation, gpu),
                   take_for_driver(call, further_context_bytes(call), gpu), 8);
      },
      [&] {
        call.store(first_holder(call, gpu), Value::known(LiveContext), 4);
        call.store(word_for(call, context, PerGpu::IsFirst, gpu), Value::known(1), 8);
      });
  use_gpu(call, gpu);
}

Record new_in_context(Call& call, Value context, Integer items) {
  const Record object = Record::create(call, items);
  object.set(Field::Context, context);
  object.set(Field::References, 1);
  retain_object(call, context);
  return object;
}

void open_queue(Call& call, const Record& queue) {
  at_queue(call, queue,
           [&](const Record& context, unsigned gpu) { count_queue(call, context, gpu); });
}

void reserve_in_context(Call& call, Value context, unsigned gpu, Reservation purpose, Integer most,
                        const std::function<Expr()>& bytes) {
  const bool is_stacks = purpose == Reservation::Stacks;
  const auto raise = [&](Value mark, Value held) {
    when(call, less(load_size(call, mark), most), [&] {
      call.store_integer(mark, most, 8);
      call.release(call.load(held, 8), Family::Handle);
      const Value allocation =
          bytes ? take_for_driver(call, bytes(), gpu) : take_for_driver(call, 0, gpu, most);
      call.gpu().leave_to_driver(allocation);
      call.store(held, allocation, 8);
    });
  };
  for_each_choice(call, context, [&](Value one) {
    if (!one.has_object()) {
      const Value words =
          call.variable((is_stacks ? "OpenCL stacks " : "OpenCL printf ") + std::to_string(gpu));
      return raise(words, at(call, words, 8));
    }
    raise(word_for(call, {call, one}, is_stacks ? PerGpu::MostStacks : PerGpu::MostPrintf, gpu),
          word_for(call, {call, one},
                   is_stacks ? PerGpu::StackAllocation : PerGpu::PrintfAllocation, gpu));
  });
}

void retain_object(Call& call, Value handle) {
  for_each_record(call, handle, [](const Record& object) {
    object.set(Field::References, object.number(Field::References) + 1);
  });
}

void release_context(Call& call, Value handle) {
  drop_reference(call, handle, [&](const Record& context) {
    for (unsigned gpu = 0; gpu < call.target().gpus; ++gpu) {
      for (const PerGpu word : {PerGpu::Allocation, PerGpu::QueueAllocation,
                                PerGpu::StackAllocation, PerGpu::PrintfAllocation})
        call.release(call.load(word_for(call, context, word, gpu), 8), Family::Handle);
      when(call, equal(load_size(call, word_for(call, context, PerGpu::IsFirst, gpu)), 1),
           [&] { call.store(first_holder(call, gpu), Value::known(EndedContext), 4); });
    }
  });
}

void release_queue(Call& call, Value handle) {
  drop_reference(call, handle, [&](const Record& queue) {
    at_queue(call, queue, [&](const Record& context, unsigned gpu) {
      const Value queues = word_for(call, context, PerGpu::Queues, gpu);
      call.store_integer(queues, max(load_size(call, queues) - 1, 0), 8);
    });
    release_context(call, queue.get(Field::Context));
  });
}

void release_in_context(Call& call, Value handle) {
  drop_reference(call, handle,
                 [&](const Record& object) { release_context(call, object.get(Field::Context)); });
}

void release_kernel(Call& call, Value handle) {
  drop_reference(call, handle, [&](const Record& kernel) {
    release_in_context(call, kernel.get(Field::Program));
  });
}

}  // namespace vramfit::models::opencl
