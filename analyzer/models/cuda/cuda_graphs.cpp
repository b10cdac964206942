// Graphs. Nodes that allocate or free, or that hold other graphs, have no model.

#include "analyzer/models/cuda/cuda_copies.h"
#include "analyzer/models/cuda/cuda_launch.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

template <int step>
void count_captures(Call& call) {
  const Value captures = call.variable("captures");
  call.store_integer(captures, max(load_int(call, captures) + step, 0), 4);
  touch_gpu(call);
}

void end_capture(Call& call) {
  store_if_wanted(call, call.arg(1), new_handle(call), 8);
  count_captures<-1>(call);
}

void is_capturing(Call& call) {
  call.store_integer(call.arg(1), may_be_capturing(call) ? maybe(call, approximation(call)) : 0, 4);
  succeed(call);
}

/// The functions that add a node store it through their first argument; the others change one.
void finish_node(Call& call) {
  if (call.symbol().find("GraphAdd") != std::string_view::npos) return create_handle(call);
  succeed(call);
}

Value last_argument(Call& call, unsigned from_end = 0) {
  return call.arg(call.arity() - 1 - from_end);
}

void copy_node(Call& call) {
  const Written written = written_by_3d_copy(call, last_argument(call));
  defer_write(call, written.start, written.bytes);
  finish_node(call);
}

void linear_copy_node(Call& call) {
  defer_write(call, last_argument(call, 3), call.size(call.arity() - 2));
  finish_node(call);
}

void symbol_copy_node(Call& call) {
  const Expr count = call.size(call.arity() - 3);
  const bool to_symbol = call.symbol().find("ToSymbol") != std::string_view::npos;
  defer_write(call, last_argument(call, 4),
              to_symbol ? count + call.size(call.arity() - 2) : count);
  finish_node(call);
}

void fill_node(Call& call) {
  const Value fields = last_argument(call);
  const Written written = written_rows(load_pointer(call, fields), load_size(call, fields, 8),
                                       load_int(call, fields, 20) * load_size(call, fields, 24),
                                       load_size(call, fields, 32));
  defer_write(call, written.start, written.bytes);
  finish_node(call);
}

void host_node(Call& call) {
  const Value fields = last_argument(call);
  defer_call(call, load_pointer(call, fields), load_pointer(call, fields, 8));
  finish_node(call);
}

void launch(Call& call) {
  call.gpu().clobber_memory({}, gpu_result(call));
  touch_gpu(call);
  run_deferred(call);
}

void list_nodes(Call& call) {
  const CauseId cause = approximation(call);
  if (!call.arg(1).is_null()) overwrite(call, call.arg(1), 8 * load_size(call, call.arg(2)), cause);
  overwrite(call, call.arg(2), 8, cause);
  succeed(call);
}

// An update is refused where the graph's shape has changed.
void update(Call& call) { call.clobber_arguments(result_cause(call, Cause::Kind::Library)); }

void add_kernel_node(Call& call) {
  reserve_for_any_kernel(call);
  create_handle(call);
}

constexpr Row rows[] = {
    {"cudaGraphAddKernelNode|cuGraphAddKernelNode", 1, add_kernel_node},
    {"cudaStreamBeginCapture|cuStreamBeginCapture|cudaStreamBeginCaptureToGraph|"
     "cuStreamBeginCaptureToGraph",
     0, count_captures<1>},
    {"cudaStreamEndCapture|cuStreamEndCapture", 2, end_capture},
    {"cudaStreamIsCapturing|cuStreamIsCapturing", 2, is_capturing},
    {"cudaGraphCreate|cuGraphCreate|cudaGraphClone|cuGraphClone|cudaGraphInstantiate|"
     "cudaGraphInstantiateWithFlags|cuGraphInstantiate|cuGraphInstantiateWithFlags|"
     "cudaGraphAddEmptyNode|cuGraphAddEmptyNode|"
     "cudaGraphAddEventRecordNode|cudaGraphAddEventWaitNode|cuGraphAddEventRecordNode|"
     "cuGraphAddEventWaitNode|cudaGraphNodeFindInClone|cuGraphNodeFindInClone",
     1, create_handle},
    {"cudaGraphAddMemcpyNode|cudaGraphMemcpyNodeSetParams|cudaGraphExecMemcpyNodeSetParams", 2,
     copy_node},
    {"cudaGraphAddMemcpyNode1D|cudaGraphMemcpyNodeSetParams1D|cudaGraphExecMemcpyNodeSetParams1D",
     5, linear_copy_node},
    {"cudaGraph*MemcpyNode*Symbol", 6, symbol_copy_node},
    {"cudaGraphAddMemsetNode|cudaGraphMemsetNodeSetParams|cudaGraphExecMemsetNodeSetParams", 2,
     fill_node},
    {"cudaGraphAddHostNode|cudaGraphHostNodeSetParams|cudaGraphExecHostNodeSetParams|"
     "cuGraphAddHostNode|cuGraphHostNodeSetParams|cuGraphExecHostNodeSetParams",
     2, host_node},
    {"cudaGraphLaunch|cuGraphLaunch", 0, launch},
    {"cudaGraphGetNodes|cudaGraphGetRootNodes|cuGraphGetNodes|cuGraphGetRootNodes", 3, list_nodes},
    {"cudaGraphExecUpdate|cuGraphExecUpdate", 0, update},
    {"cudaGraphDestroy|cuGraphDestroy|cudaGraphExecDestroy|cuGraphExecDestroy|cudaGraphUpload|"
     "cuGraphUpload|cudaGraphDestroyNode|cuGraphDestroyNode|cudaGraphAddDependencies|"
     "cuGraphAddDependencies|cudaGraphRemoveDependencies|cuGraphRemoveDependencies|"
     "cudaGraphKernelNodeSetParams|cuGraphKernelNodeSetParams|cudaGraphExecKernelNodeSetParams|"
     "cuGraphExecKernelNodeSetParams|cudaGraphKernelNodeSetAttribute|cudaGraphNodeSetEnabled|"
     "cuGraphNodeSetEnabled|cudaGraphDebugDotPrint|cuGraphDebugDotPrint|cudaDeviceGraphMemTrim|"
     "cuDeviceGraphMemTrim|cudaStreamUpdateCaptureDependencies",
     0, succeed},
    {"cudaStreamGetCaptureInfo|cuStreamGetCaptureInfo|cudaThreadExchangeStreamCaptureMode|"
     "cuThreadExchangeStreamCaptureMode|cudaGraphNodeGetType|cuGraphNodeGetType|cudaGraphGetEdges|"
     "cudaGraph*NodeGetParams|cudaDeviceGetGraphMemAttribute",
     0, query},
};

}  // namespace

Table cuda_graph_models() { return rows; }

}  // namespace vramfit::models
