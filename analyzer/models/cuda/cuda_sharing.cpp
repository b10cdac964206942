// Memory that the program shares with other processes, or with OpenGL and Vulkan. It counts for
// whoever allocated it.

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

CauseId other_side(Call& call) {
  return call.cause(Cause::Kind::Environment, "what another process or API shares");
}

void export_handle(Call& call) {
  call.clobber(call.arg(0), other_side(call));
  touch_gpu(call);
}

void export_memory(Call& call) {
  call.share(call.arg(1), other_side(call));
  export_handle(call);
}

void import_handle(Call& call) {
  use_gpu(call, current_gpu(call));
  create_handle(call);
}

void map_foreign_memory(Call& call) {
  call.assume("the GPU memory that another process or API shares with it is not counted");
  call.store(call.arg(0), Value::unknown(other_side(call)), 8);
  touch_gpu(call);
}

void map_resource(Call& call) {
  store_if_wanted(call, call.arg(1), Value::unknown(other_side(call)), 8);
  map_foreign_memory(call);
}

constexpr Row rows[] = {
    {"cudaIpcGetMemHandle|cuIpcGetMemHandle|cudaMemPoolExportPointer|cuMemPoolExportPointer", 2,
     export_memory},
    {"cudaIpcGetEventHandle|cuIpcGetEventHandle|cudaMemPoolExportToShareableHandle|"
     "cuMemPoolExportToShareableHandle|cuMemExportToShareableHandle|cuMemGetHandleForAddressRange",
     1, export_handle},
    {"cudaIpcOpenMemHandle|cuIpcOpenMemHandle|cudaMemPoolImportPointer|cuMemPoolImportPointer|"
     "cudaExternalMemoryGetMappedBuffer|cuExternalMemoryGetMappedBuffer|"
     "cudaExternalMemoryGetMappedMipmappedArray|cuExternalMemoryGetMappedMipmappedArray|"
     "cudaGraphicsSubResourceGetMappedArray|cuGraphicsSubResourceGetMappedArray|"
     "cudaGraphicsResourceGetMappedMipmappedArray|cuGraphicsResourceGetMappedMipmappedArray",
     1, map_foreign_memory},
    {"cudaGraphicsResourceGetMappedPointer|cuGraphicsResourceGetMappedPointer", 2, map_resource},
    {"cudaIpcOpenEventHandle|cuIpcOpenEventHandle|cudaImportExternalMemory|cuImportExternalMemory|"
     "cudaImportExternalSemaphore|cuImportExternalSemaphore|cudaMemPoolImportFromShareableHandle|"
     "cuMemPoolImportFromShareableHandle|cudaGraphicsGLRegisterBuffer|cuGraphicsGLRegisterBuffer|"
     "cudaGraphicsGLRegisterImage|cuGraphicsGLRegisterImage",
     1, import_handle},
    {"cudaIpcCloseMemHandle|cuIpcCloseMemHandle|cudaDestroyExternalMemory|cuDestroyExternalMemory|"
     "cudaDestroyExternalSemaphore|cuDestroyExternalSemaphore|cudaSignalExternalSemaphoresAsync|"
     "cuSignalExternalSemaphoresAsync|cudaWaitExternalSemaphoresAsync|"
     "cuWaitExternalSemaphoresAsync|cudaGraphicsMapResources|cuGraphicsMapResources|"
     "cudaGraphicsUnmapResources|cuGraphicsUnmapResources|cudaGraphicsUnregisterResource|"
     "cuGraphicsUnregisterResource|cudaGraphicsResourceSetMapFlags|cuGraphicsResourceSetMapFlags|"
     "cudaGraph*ExternalSemaphores*NodeSetParams|cuGraph*ExternalSemaphores*NodeSetParams",
     0, touch_gpu},
    {"cudaGraphAddExternalSemaphoresSignalNode|cuGraphAddExternalSemaphoresSignalNode|"
     "cudaGraphAddExternalSemaphoresWaitNode|cuGraphAddExternalSemaphoresWaitNode",
     0, nullptr},
};

}  // namespace

Table cuda_sharing_models() { return rows; }

}  // namespace vramfit::models
