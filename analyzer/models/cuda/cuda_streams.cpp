// Streams and events. Work runs as it is queued, which is one of the orders that CUDA allows.

#include <array>

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

void create_stream(Call& call) {
  call.gpu().note_stream();
  create_handle(call);
}

void wait(Call& call) {
  call.gpu().note_wait();
  synchronize(call);
  touch_gpu(call);
}

void poll(Call& call) {
  const CauseId cause = call.cause(Cause::Kind::Gpu, "how far the GPU has come");
  call.give_integer(select(maybe(call, cause), static_cast<Integer>(Status::NotReady), 0));
}

void elapsed_time(Call& call) {
  overwrite(call, call.arg(0), 4, call.cause(Cause::Kind::Environment, "a time taken on the GPU"));
  succeed(call);
}

void launch_host_function(Call& call) {
  if (may_be_capturing(call)) {
    defer_call(call, call.arg(1), call.arg(2));
    // Its stream may be another than the one that is recording.
    when(call, maybe(call, approximation(call)),
         [&] { call.control().invoke(call.arg(1), std::array{call.arg(2)}); });
  } else if (!call.control().invoke(call.arg(1), std::array{call.arg(2)})) {
    return;
  }
  succeed(call);
}

void add_callback(Call& call) {
  if (call.control().invoke(call.arg(1), std::array{call.arg(0), Value::known(0), call.arg(2)}))
    succeed(call);
}

void get_stream_device(Call& call) {
  call.store_integer(call.arg(1), gpu_of_stream(call, call.arg(0)), 4);
  succeed(call);
}

template <int bytes>
void report_second(Call& call) {
  overwrite(call, call.arg(1), bytes, result_cause(call, Cause::Kind::Environment));
  succeed(call);
}

constexpr Row rows[] = {
    {"cudaStreamCreate|cudaStreamCreateWithFlags|cudaStreamCreateWithPriority|cuStreamCreate|"
     "cuStreamCreateWithPriority",
     1, create_stream},
    {"cudaEventCreate|cudaEventCreateWithFlags|cuEventCreate", 1, create_handle},
    {"cudaDeviceSynchronize|cudaThreadSynchronize|cudaStreamSynchronize|cudaEventSynchronize|"
     "cuCtxSynchronize|cuStreamSynchronize|cuEventSynchronize",
     0, wait},
    {"cudaStreamQuery|cudaEventQuery|cuStreamQuery|cuEventQuery", 0, poll},
    {"cudaEventElapsedTime|cuEventElapsedTime", 1, elapsed_time},
    {"cudaLaunchHostFunc|cuLaunchHostFunc", 3, launch_host_function},
    {"cudaStreamAddCallback|cuStreamAddCallback", 3, add_callback},
    {"cudaStreamGetDevice|cuStreamGetDevice", 2, get_stream_device},
    {"cudaStreamGetFlags|cuStreamGetFlags|cudaStreamGetPriority|cuStreamGetPriority", 2,
     report_second<4>},
    {"cudaStreamGetId|cuStreamGetId|cuCtxGetId", 2, report_second<8>},
    {"cudaStreamDestroy|cuStreamDestroy|cudaEventDestroy|cuEventDestroy|cudaEventRecord|"
     "cudaEventRecordWithFlags|cuEventRecord|cuEventRecordWithFlags|cudaStreamWaitEvent|"
     "cuStreamWaitEvent|cudaStreamSetAttribute|cuStreamSetAttribute|cudaStreamCopyAttributes|"
     "cuStreamCopyAttributes|cuStreamWaitValue32|cuStreamWaitValue64",
     0, succeed},
    {"cudaStreamGetAttribute|cuStreamGetAttribute", 0, query},
};

}  // namespace

Table cuda_stream_models() { return rows; }

}  // namespace vramfit::models
