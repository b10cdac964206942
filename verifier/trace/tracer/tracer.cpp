// CUDA loads this through CUDA_INJECTION64_PATH. It watches the driver's calls, which a static and
// a shared runtime both make.
#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>

#include "verifier/trace/tracer/log.h"

namespace vramfit::verifier {
namespace {

using Clock = std::chrono::steady_clock;

struct Tracer {
  TraceLog log;
  /// Synchronisations matter only once a pool has something to give back.
  std::atomic<bool> pool_has_spare = false;
  std::atomic<unsigned> looks = 0;
  std::atomic<Clock::time_point> last_look{};
};

struct DriverCall {
  Tracer& tracer;
  const CUpti_CallbackData& data;

  [[nodiscard]] bool succeeded() const {
    return *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  }

  [[nodiscard]] std::uint32_t gpu() const {
    std::uint32_t ordinal = 0;
    cuptiGetDeviceId(data.context, &ordinal);
    return ordinal;
  }

  // A look costs more than a small request, so a program that makes many gets one now and then.
  void look_at_card() const {
    static auto* const get_info = reinterpret_cast<decltype(&cuMemGetInfo)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetInfo_v2"));
    const Clock::time_point now = Clock::now();
    if (++tracer.looks > 2000 && now < tracer.last_look.load() + std::chrono::milliseconds(2))
      return;
    tracer.last_look = now;
    std::size_t free = 0;
    std::size_t total = 0;
    if (data.context != nullptr && get_info(&free, &total) == CUDA_SUCCESS)
      tracer.log.write("used", {gpu(), total - free});
  }

  void take(Taken kind, const auto* address, std::uint64_t bytes) const {
    tracer.log.take(kind, gpu(), succeeded() ? (std::uint64_t)*address : 0, bytes);
    look_at_card();
  }

  void free(Taken kind, auto address) const {
    look_at_card();
    if (address)
      tracer.log.write("free", {static_cast<std::uint64_t>(kind), (std::uint64_t)address});
  }
};

std::uint64_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  const CUarray_format format = shape.Format;
  const bool one = format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8;
  const bool two = format == CU_AD_FORMAT_UNSIGNED_INT16 || format == CU_AD_FORMAT_SIGNED_INT16 ||
                   format == CU_AD_FORMAT_HALF;
  const bool layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  const std::size_t longest = std::max({shape.Width, shape.Height, layered ? 0 : shape.Depth});
  std::uint64_t elements = 0;
  for (unsigned level = 0; level < std::clamp(levels, 1U, 32U) && longest >> level != 0; ++level) {
    const auto shrunk = [](std::size_t extent, unsigned by) {
      return std::max<std::size_t>(extent >> by, 1);
    };
    elements += shrunk(shape.Width, level) * shrunk(shape.Height, level) *
                shrunk(shape.Depth, layered ? 0 : level);
  }
  return elements * shape.NumChannels * (one ? 1 : two ? 2 : 4);
}

void on_physical(const DriverCall& call, const cuMemCreate_params& p) {
  const bool on_device = p.prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  if (on_device)
    call.tracer.log.take(Taken::Physical, p.prop->location.id, call.succeeded() ? *p.handle : 0,
                         p.size);
}

void on_pooled_release(const DriverCall& call, CUdeviceptr address) {
  call.free(Taken::Device, address);
  call.tracer.pool_has_spare = true;
}

void on_synchronize(const DriverCall& call) {
  call.look_at_card();
  if (call.tracer.pool_has_spare.exchange(false)) call.tracer.log.write("sync", {});
}

struct Hook {
  CUpti_CallbackId id;
  CUpti_ApiCallbackSite when;
  void (*run)(const DriverCall&);
};

// A release is logged on entry, before another thread can be given its address.
#define HOOK(name, when, action)                                                   \
  Hook {                                                                           \
    CUPTI_DRIVER_TRACE_CBID_##name, CUPTI_API_##when, [](const DriverCall& call) { \
      [[maybe_unused]] const auto& p =                                             \
          *static_cast<const name##_params*>(call.data.functionParams);            \
      action;                                                                      \
    }                                                                              \
  }
#define STREAM_HOOK(name, when, action) HOOK(name, when, action), HOOK(name##_ptsz, when, action)

constexpr Hook hooks[] = {
    HOOK(cuMemAlloc_v2, EXIT, call.take(Taken::Device, p.dptr, p.bytesize)),
    HOOK(cuMemAllocPitch_v2, EXIT,
         call.take(Taken::Device, p.dptr,
                   (call.succeeded() ? *p.pPitch : p.WidthInBytes) * p.Height)),
    STREAM_HOOK(cuMemAllocAsync, EXIT, call.take(Taken::Pooled, p.dptr, p.bytesize)),
    STREAM_HOOK(cuMemAllocFromPoolAsync, EXIT, call.take(Taken::Pooled, p.dptr, p.bytesize)),
    HOOK(cuMemAllocManaged, EXIT, call.take(Taken::Managed, p.dptr, p.bytesize)),
    HOOK(cuMemHostAlloc, EXIT, call.take(Taken::Pinned, p.pp, p.bytesize)),
    HOOK(cuMemAllocHost_v2, EXIT, call.take(Taken::Pinned, p.pp, p.bytesize)),
    HOOK(cuMemHostRegister_v2, EXIT, call.take(Taken::Registered, &p.p, p.bytesize)),
    HOOK(cuMemCreate, EXIT, on_physical(call, p)),
    HOOK(cuArrayCreate_v2, EXIT,
         call.take(Taken::Array, p.pHandle,
                   array_bytes({p.pAllocateArray->Width, p.pAllocateArray->Height, 0,
                                p.pAllocateArray->Format, p.pAllocateArray->NumChannels, 0},
                               1))),
    HOOK(cuArray3DCreate_v2, EXIT,
         call.take(Taken::Array, p.pHandle, array_bytes(*p.pAllocateArray, 1))),
    HOOK(
        cuMipmappedArrayCreate, EXIT,
        call.take(Taken::Array, p.pHandle, array_bytes(*p.pMipmappedArrayDesc, p.numMipmapLevels))),
    HOOK(cuMemFree_v2, ENTER, call.free(Taken::Device, p.dptr)),
    STREAM_HOOK(cuMemFreeAsync, ENTER, on_pooled_release(call, p.dptr)),
    HOOK(cuMemFreeHost, ENTER, call.free(Taken::Pinned, p.p)),
    HOOK(cuMemHostUnregister, ENTER, call.free(Taken::Registered, p.p)),
    HOOK(cuArrayDestroy, ENTER, call.free(Taken::Array, p.hArray)),
    HOOK(cuMipmappedArrayDestroy, ENTER, call.free(Taken::Array, p.hMipmappedArray)),
    HOOK(cuMemRelease, ENTER, call.free(Taken::Physical, p.handle)),
    HOOK(cuMemMap, EXIT, if (call.succeeded()) call.tracer.log.write("map", {p.ptr, p.handle})),
    HOOK(cuMemUnmap, ENTER, call.tracer.log.write("unmap", {p.ptr, p.size})),
    STREAM_HOOK(cuLaunchKernel, EXIT, call.look_at_card()),
    STREAM_HOOK(cuStreamSynchronize, EXIT, on_synchronize(call)),
    HOOK(cuEventSynchronize, EXIT, on_synchronize(call)),
    {CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, CUPTI_API_EXIT, on_synchronize},
#if CUDA_VERSION >= 13000
    {CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize_v2, CUPTI_API_EXIT, on_synchronize},
#endif
};

void CUPTIAPI on_event(void* state, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                       const void* raw) {
  Tracer& tracer = *static_cast<Tracer*>(state);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    std::uint32_t gpu = 0;
    cuptiGetDeviceId(static_cast<const CUpti_ResourceData*>(raw)->context, &gpu);
    return tracer.log.write("reset", {gpu});
  }
  const auto& data = *static_cast<const CUpti_CallbackData*>(raw);
  for (const Hook& hook : hooks) {
    if (hook.id == id && hook.when == data.callbackSite) hook.run({tracer, data});
  }
}

}  // namespace
}  // namespace vramfit::verifier

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks it up.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace vramfit::verifier;
  const char* path = std::getenv(trace_log_variable);
  if (path == nullptr) return 1;
  // Never destroyed: the program's own destructors still release memory.
  auto* tracer = new Tracer{TraceLog(path)};
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult status = cuptiSubscribe(&subscriber, on_event, tracer);
      status != CUPTI_SUCCESS) {
    tracer->log.write("blind", {status});
    return 1;
  }
  for (const Hook& hook : hooks)
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, hook.id);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                      CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  return 1;
}
