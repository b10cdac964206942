// The objects of OpenCL that hold no data: devices, contexts, queues, programs and events.

#include "analyzer/models/opencl/opencl_objects.h"

#include <functional>

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/cuda/visible_gpus.h"
#include "analyzer/models/opencl/opencl_lifetimes.h"
#include "analyzer/models/opencl/opencl_programs.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace opencl {
namespace {

constexpr Integer word = 8;
constexpr Integer default_or_gpu = 1 | 4;

void get_platforms(Call& call) {
  call.assume("OpenCL has one platform, whose devices are the target's GPUs");
  when(call, less(0, call.size(0)), [&] { store_if_wanted(call, call.arg(1), platform(call), 8); });
  store_if_wanted(call, call.arg(2), Value::known(1), 4);
  succeed(call);
}

/// `CL_DEVICE_TYPE_DEFAULT` alone is the first GPU.
Expr devices_of_type(Call& call, const Expr& type) {
  return min(select(has_flag(type, 4), call.target().gpus, has_flag(type, default_or_gpu)),
             visible_gpu_count(call));
}

void get_devices(Call& call) {
  const Expr count = devices_of_type(call, call.size(1));
  for (unsigned gpu = 0; gpu < call.target().gpus && !call.arg(3).is_null(); ++gpu) {
    when(call, less(gpu, min(count, call.size(2))),
         [&] { call.store(at(call, call.arg(3), word * gpu), device_handle(call, gpu), 8); });
  }
  store_if_wanted(call, call.arg(4), call.to_value(count, 4), 4);
  call.give_integer(select(equal(count, 0), static_cast<Integer>(Error::DeviceNotFound), 0));
}

void give_context(Call& call, const Expr& count, const std::function<Value(unsigned)>& device) {
  const unsigned gpus = call.target().gpus;
  const Record context = new_context(call);
  context.set(Field::Count, gpus == 1 ? Expr(1) : min(count, gpus));
  for (unsigned index = 0; index < gpus; ++index) {
    when(call, gpus == 1 ? Expr(1) : less(index, count), [&] {
      const Value handle = gpus == 1 ? device_handle(call, 0) : device(index);
      call.store(context.item(index), handle, 8);
      on_gpu(call, gpu_of_device(call, handle),
             [&](unsigned gpu) { open_context(call, context, gpu); });
    });
  }
  give_object(call, context.handle());
}

void create_context(Call& call) {
  give_context(call, call.size(1),
               [&](unsigned index) { return load_pointer(call, call.arg(2), word * index); });
}

void create_context_of_type(Call& call) {
  const Expr count = devices_of_type(call, call.size(1));
  when(
      call, equal(count, 0), [&] { give_object(call, Value::known(0), Error::DeviceNotFound); },
      [&] { give_context(call, count, [&](unsigned gpu) { return device_handle(call, gpu); }); });
}

void create_queue(Call& call) {
  const Record queue = new_in_context(call, call.arg(0));
  queue.set(Field::Device, call.arg(1));
  open_queue(call, queue);
  give_object(call, queue.handle());
}

void create_in_context(Call& call) {
  give_object(call, new_in_context(call, call.arg(0)).handle());
}

void create_from_source(Call& call) {
  const Record program = new_in_context(call, call.arg(0));
  keep_source(call, program);
  give_object(call, program.handle());
}

void create_from_binaries(Call& call) {
  if (!call.arg(5).is_null()) call.fill(call.arg(5), Value::known(0), 4 * call.size(1));
  create_in_context(call);
}

/// Callbacks run where they are registered, as the work before them is taken to be done.
void notify(Call& call, Value function, std::initializer_list<Value> arguments) {
  when(call, negate(is_null(call, function)), [&] { call.control().invoke(function, arguments); });
}

template <unsigned callback>
void build_program(Call& call) {
  build(call, {call, call.arg(0)}, call.arg(3));
  notify(call, call.arg(callback), {call.arg(0), call.arg(callback + 1)});
  succeed(call);
}

void link_program(Call& call) {
  const Value program = new_in_context(call, call.arg(0)).handle();
  notify(call, call.arg(6), {program, call.arg(7)});
  give_object(call, program);
}

void set_event_callback(Call& call) {
  notify(call, call.arg(2), {call.arg(0), call.arg(1), call.arg(3)});
  succeed(call);
}

/// An event holds nothing but a reference to its context, so it is given that context's handle.
Value new_event(Call& call, Value context) {
  retain_object(call, context);
  return context;
}

void create_user_event(Call& call) { give_object(call, new_event(call, call.arg(0))); }

void release_event(Call& call, Value event) {
  for_each_choice(call, event, [&](Value one) {
    if (!one.is(Value::Kind::Uninitialized)) release_context(call, one);
  });
}

template <void (&change)(Call&, Value)>
void change_references(Call& call) {
  change(call, call.arg(0));
  succeed(call);
}

constexpr Row rows[] = {
    {"clGetPlatformIDs", 3, get_platforms},
    {"clGetDeviceIDs", 5, get_devices},
    {"clCreateContext", 6, create_context, Trait::Allocates},
    {"clCreateContextFromType", 5, create_context_of_type, Trait::Allocates},
    {"clCreateCommandQueue|clCreateCommandQueueWithProperties", 4, create_queue, Trait::Allocates},
    {"clCreateProgramWithSource", 5, create_from_source},
    {"clCreateProgramWithIL|clCreateProgramWithBuiltInKernels|"
     "clCreateSampler|clCreateSamplerWithProperties",
     3, create_in_context},
    {"clCreateProgramWithBinary", 7, create_from_binaries},
    {"clBuildProgram", 6, build_program<4>, Trait::Allocates},
    {"clCompileProgram", 9, build_program<7>, Trait::Allocates},
    {"clLinkProgram", 9, link_program},
    {"clCreateUserEvent", 2, create_user_event},
    {"clSetEventCallback", 4, set_event_callback},
    {"clRetainContext|clRetainCommandQueue|clRetainProgram|clRetainKernel|clRetainSampler|"
     "clRetainMemObject|clRetainEvent",
     1, change_references<retain_object>},
    {"clReleaseContext", 1, change_references<release_context>},
    {"clReleaseCommandQueue", 1, change_references<release_queue>},
    {"clReleaseProgram|clReleaseSampler", 1, change_references<release_in_context>},
    {"clReleaseKernel", 1, change_references<release_kernel>},
    {"clReleaseEvent", 1, change_references<release_event>},
    {"clRetainDevice|clReleaseDevice|clFlush|clFinish|"
     "clWaitForEvents|clEnqueueWaitForEvents|clEnqueueBarrier|clSetUserEventStatus|"
     "clUnloadCompiler|clUnloadPlatformCompiler|clSetProgramSpecializationConstant",
     0, succeed},
};

}  // namespace

Record Record::create(Call& call, Integer items) {
  return {call, allocate_zeroed(call, word * (static_cast<Integer>(Field::List) + items))};
}

Value Record::address(Field field) const {
  return at(call_, handle_, word * static_cast<Integer>(field));
}

Value Record::item(const Expr& index) const {
  return call_.advance(address(Field::List), word * index);
}

Value platform(Call& call) { return call.variable("OpenCL platform"); }

Value device_handle(Call& call, unsigned gpu) {
  const Value handle = at(call, call.variable("OpenCL devices"), word * gpu);
  if (call.load(handle, 4) != Value::known(gpu)) call.store(handle, Value::known(gpu), 4);
  return handle;
}

Expr gpu_of_device(Call& call, Value device) {
  const unsigned gpus = call.target().gpus;
  return gpus == 1 ? Expr(0) : max(0, min(load_int(call, device), gpus - 1));
}

void give_object(Call& call, Value object, Error error) {
  store_if_wanted(call, call.arg(call.arity() - 1), call.to_value(static_cast<Integer>(error), 4),
                  4);
  call.give(object);
}

void give_event(Call& call, Value wanted) {
  when(call, negate(is_null(call, wanted)), [&] {
    call.store(wanted, new_event(call, Record(call, call.arg(0)).get(Field::Context)), 8);
  });
  succeed(call);
}

Value asked_largest_buffer(Call& call) { return call.variable("OpenCL largest buffer asked"); }

}  // namespace opencl

Table opencl_object_models() { return opencl::rows; }

}  // namespace vramfit::models
