// The calls of the runtime and the driver that no other table has: they report, set what does not
// bear on memory, or are known not to be followed.

#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// The other arguments are handles, which stay as they are.
void report_through_first(Call& call) {
  call.clobber(call.arg(0), result_cause(call, Cause::Kind::Library));
  succeed(call);
}

/// The argument points to a list that leads to each destination.
template <unsigned list>
void write_batch(Call& call) {
  const Value roots = call.arg(list);
  call.gpu().clobber_memory({&roots, 1}, gpu_result(call));
  call.clobber(roots, gpu_result(call));
  touch_gpu(call);
}

constexpr Row rows[] = {
    {"cudaFuncGetName|cuFuncGetName|cudaLogsCurrent|cuLogsCurrent|cudaLibraryGetKernelCount|"
     "cuLibraryGetKernelCount|cudaArrayGetSparseProperties|cuArrayGetSparseProperties|"
     "cudaMipmappedArrayGetSparseProperties|cuMipmappedArrayGetSparseProperties|"
     "cudaMipmappedArrayGetMemoryRequirements|cuMipmappedArrayGetMemoryRequirements|"
     "cudaDeviceGetHostAtomicCapabilities|cuDeviceGetHostAtomicCapabilities|"
     "cudaDeviceGetP2PAtomicCapabilities|cuDeviceGetP2PAtomicCapabilities|"
     "cudaDeviceGetNvSciSyncAttributes|cuDeviceGetNvSciSyncAttributes|cuKernelGetName|"
     "cuFuncIsLoaded|cuModuleGetFunctionCount|cuModuleGetLoadingMode|"
     "cuDeviceGetExecAffinitySupport|cuCtxGetExecAffinity|cuMulticastGetGranularity|"
     "cuTensorMapEncodeIm2colWide|cuTexRefSetAddress|cuSurfRefGetArray|cuFuncGetModule|"
     "cuKernelGetLibrary|cuLibraryGetModule|cuModuleEnumerateFunctions|cuLibraryEnumerateKernels|"
     "cudaLibraryEnumerateKernels|cuTexRefGet*",
     1, report_through_first},
    {"cudaFuncGetParamInfo|cuFuncGetParamInfo|cudaGraphKernelNodeGetAttribute|"
     "cuGraphKernelNodeGetAttribute|cudaGraphNodeGetDependencies|cuGraphNodeGetDependencies|"
     "cudaGraphNodeGetDependentNodes|cuGraphNodeGetDependentNodes|cudaGraphNodeGetEnabled|"
     "cuGraphNodeGetEnabled|cudaGraphExecGetFlags|cuGraphExecGetFlags|"
     "cudaGraphEventRecordNodeGetEvent|cuGraphEventRecordNodeGetEvent|"
     "cudaGraphEventWaitNodeGetEvent|cuGraphEventWaitNodeGetEvent|cuKernelGetParamInfo|"
     "cuCtxGetApiVersion|cuCtxGetDevResource|cuDeviceGetDevResource|cuGraphGetEdges|"
     "cuStreamGetGreenCtx|cuDeviceGetGraphMemAttribute|cuGraph*NodeGetParams",
     1, query_handle},
    {"cuCoredumpGetAttribute|cuCoredumpGetAttributeGlobal|cuDevResourceGenerateDesc|"
     "cuDevSmResourceSplitByCount|cuLinkCreate|cuLinkComplete|cudaLogsDumpToMemory|"
     "cuLogsDumpToMemory|cudaLogsDumpToFile|cuLogsDumpToFile",
     0, query},
    {"cudaGraphKernelNodeCopyAttributes|cuGraphKernelNodeCopyAttributes|"
     "cudaGraphEventRecordNodeSetEvent|cuGraphEventRecordNodeSetEvent|"
     "cudaGraphEventWaitNodeSetEvent|cuGraphEventWaitNodeSetEvent|"
     "cudaGraphExecEventRecordNodeSetEvent|cuGraphExecEventRecordNodeSetEvent|"
     "cudaGraphExecEventWaitNodeSetEvent|cuGraphExecEventWaitNodeSetEvent|"
     "cudaDeviceSetGraphMemAttribute|cuDeviceSetGraphMemAttribute|"
     "cudaDeviceUnregisterAsyncNotification|cuDeviceUnregisterAsyncNotification|"
     "cudaLogsUnregisterCallback|cuLogsUnregisterCallback|cudaDeviceFlushGPUDirectRDMAWrites|"
     "cuFlushGPUDirectRDMAWrites|cuGraphKernelNodeSetAttribute|cuStreamUpdateCaptureDependencies|"
     "cuKernelSetCacheConfig|cuCoredumpSetAttribute|cuCoredumpSetAttributeGlobal|cuLinkAddData|"
     "cuLinkAddFile|cuLinkDestroy|cuTexRefDestroy|cuTexRefSetAddress2D|cuTexRefSetBorderColor|"
     "cuTexRefSetMaxAnisotropy|cuTexRefSetMipmapFilterMode|cuTexRefSetMipmapLevelBias|"
     "cuTexRefSetMipmapLevelClamp|cuTexRefSetMipmappedArray|cuFuncLoad",
     0, succeed},
    {"cuTexRefCreate", 1, create_handle},
    {"cudaMemcpyBatchAsync|cuMemcpyBatchAsync|cudaMemDiscardBatchAsync|cuMemDiscardBatchAsync|"
     "cudaMemDiscardAndPrefetchBatchAsync|cuMemDiscardAndPrefetchBatchAsync|"
     "cuMemBatchDecompressAsync",
     1, write_batch<0>},
    {"cudaMemcpy3DBatchAsync|cuMemcpy3DBatchAsync", 2, write_batch<1>},
    {"cuStreamBatchMemOp", 3, write_batch<2>},

    // The rest are not followed, so a call of one takes the upper bound away.
    // Graphs within graphs, nodes of any type, and the objects that graphs own.
    {"cudaGraphAddNode|cuGraphAddNode|cudaGraphNodeSetParams|cuGraphNodeSetParams|"
     "cudaGraphExecNodeSetParams|cuGraphExecNodeSetParams|cudaGraphAddChildGraphNode|"
     "cuGraphAddChildGraphNode|cudaGraphChildGraphNodeGetGraph|cuGraphChildGraphNodeGetGraph|"
     "cudaGraphExecChildGraphNodeSetParams|cuGraphExecChildGraphNodeSetParams|"
     "cudaGraphConditionalHandleCreate|cuGraphConditionalHandleCreate|cudaGraphRetainUserObject|"
     "cuGraphRetainUserObject|cudaGraphReleaseUserObject|cuGraphReleaseUserObject|"
     "cudaUserObjectCreate|cuUserObjectCreate|cudaUserObjectRetain|cuUserObjectRetain|"
     "cudaUserObjectRelease|cuUserObjectRelease|cuGraphAddMemcpyNode|cuGraphAddMemsetNode|"
     "cuGraphAddBatchMemOpNode|cuGraphMemcpyNodeSetParams|cuGraphMemsetNodeSetParams|"
     "cuGraphBatchMemOpNodeSetParams|cuGraphExecMemcpyNodeSetParams|"
     "cuGraphExecMemsetNodeSetParams|cuGraphExecBatchMemOpNodeSetParams",
     0, nullptr},
    // Other ways to contexts, pools and physical memory.
    {"cudaMemGetDefaultMemPool|cuMemGetDefaultMemPool|cudaMemGetMemPool|cuMemGetMemPool|"
     "cudaMemSetMemPool|cuMemSetMemPool|cudaSetValidDevices|cuCtxAttach|cuCtxDetach|"
     "cuCtxFromGreenCtx|cuCtxRecordEvent|cuCtxWaitEvent|cuGreenCtxCreate|"
     "cuGreenCtxDestroy|cuGreenCtxGetDevResource|cuGreenCtxGetId|cuGreenCtxRecordEvent|"
     "cuGreenCtxStreamCreate|cuGreenCtxWaitEvent|cuMemMapArrayAsync|cuMemRetainAllocationHandle|"
     "cuMemImportFromShareableHandle|cuMulticastAddDevice|cuMulticastBindAddr|cuMulticastBindMem|"
     "cuMulticastCreate|cuMulticastUnbind|cuCheckpointProcessCheckpoint|"
     "cuCheckpointProcessGetRestoreThreadId|cuCheckpointProcessGetState|cuCheckpointProcessLock|"
     "cuCheckpointProcessRestore|cuCheckpointProcessUnlock",
     0, nullptr},
    // Code or data that is not seen, and rare ways to launch.
    {"cudaGetExportTable|cuGetExportTable|cudaLibraryGetManaged|cuLibraryGetManaged|"
     "cudaLibraryGetUnifiedFunction|cuLibraryGetUnifiedFunction|"
     "cudaDeviceRegisterAsyncNotification|cuDeviceRegisterAsyncNotification|"
     "cudaLogsRegisterCallback|cuLogsRegisterCallback|cudaKernelSetAttributeForDevice|"
     "cuLaunchCooperativeKernelMultiDevice|cuFuncSetSharedSize",
     0, nullptr},
};

}  // namespace

Table cuda_rare_call_models() { return rows; }

}  // namespace vramfit::models
