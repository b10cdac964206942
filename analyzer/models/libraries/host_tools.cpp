// NVML and NVRTC. They work on the host, and need no context.

#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

void count_gpus(Call& call) {
  call.store_integer(call.arg(0), call.target().gpus, 4);
  succeed(call);
}

/// A card may not support a query, and a text may not compile.
void report_or_fail(Call& call) {
  call.clobber_arguments(
      call.cause(Cause::Kind::Library, "what " + quoted_name(call) + " reports"));
}

void keep_callback(Call& call) {
  const std::array arguments{call.arg(2), Value::known(0)};
  call.control().call_back(call.arg(1), arguments, CallbackTime::Later);
  succeed(call);
}

constexpr Row rows[] = {
    {"nvmlInit|nvmlInit_v2|nvmlInitWithFlags|nvmlShutdown", 0, succeed},
    {"nvmlDeviceGetCount|nvmlDeviceGetCount_v2", 1, count_gpus},
    {"nvmlErrorString|nvrtcGetErrorString", 0, give_message},
    {"nvrtcSetFlowCallback", 2, keep_callback},
    {"nvml[A-Z]*|nvrtc[A-Z]*", 0, report_or_fail},
};

}  // namespace

Table host_tool_models() { return rows; }

}  // namespace vramfit::models
