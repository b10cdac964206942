// RUN: %check %s --args= --format json --gpus 2 | %flat | FileCheck %s
// RUN: %check %s --args= --format json --gpus 2 -- -DCUDA_API_PER_THREAD_DEFAULT_STREAM \
// RUN:   | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:10}

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#include <cstring>

#include "Inputs/claims.h"

__device__ int table[4];
__global__ void kernel(int* data) { data[0] = table[0]; }

void devices() {
  int count, device, value;
  EXPECT(cudaGetDeviceCount(&count) == cudaSuccess && count == 2);
  EXPECT(cudaSetDevice(1) == cudaSuccess && cudaSetDevice(2) == cudaErrorInvalidDevice);
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaSuccess);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  EXPECT(cudaGetDevice(&device) == cudaSuccess && device == 1);
  cudaSetDevice(0);
  EXPECT(cudaStreamGetDevice(stream, &device) == cudaSuccess && device == 1);

  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  EXPECT(properties.multiProcessorCount == 132 && properties.maxThreadsDim[2] == 64);
  EXPECT(properties.totalGlobalMem == 85017493504 && strstr(properties.name, "H100"));
  UNKNOWN(properties.pciBusID == 0);
  cudaDeviceGetAttribute(&value, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
  EXPECT(value == 2048);
  cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  EXPECT(value == 9);
  char name[7];
  size_t total;
  cuDeviceGetName(name, sizeof name, 0);
  cuDeviceTotalMem(&total, 0);
  EXPECT(strcmp(name, "NVIDIA") == 0 && total == properties.totalGlobalMem);
  cudaDeviceCanAccessPeer(&value, 0, 1);
  UNKNOWN(value == 1);
  UNKNOWN(cudaStreamQuery(stream) == cudaErrorNotReady);
  nvtxRangePushA("range");
  nvtxRangePop();
}

// Managed memory stands in for device memory, which the claims use.
int* gpu_ints(int count) {
  void* block;
  cudaMallocManaged(&block, count * sizeof(int));
  return static_cast<int*>(block);
}

void copies() {
  int* data = gpu_ints(8);
  int host[4] = {1, 2, 3, 4}, back[4] = {};
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemsetAsync(data, 0, 4);
  cuMemcpyDtoH(back, reinterpret_cast<CUdeviceptr>(data), 12);
  EXPECT(back[0] == 0 && back[2] == 3 && back[3] == 0);
  cudaMemcpy2D(data, 16, host, 8, 8, 2, cudaMemcpyHostToDevice);
  EXPECT(data[1] == 2 && data[4] == 3);
  cudaMemcpyToSymbol(table, host, 8, 4);
  cudaMemcpyFromSymbol(back, table, 4, 8);
  size_t bytes;
  cudaGetSymbolSize(&bytes, table);
  EXPECT(back[0] == 2 && bytes == 16);
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, data);
  EXPECT(attributes.type == cudaMemoryTypeManaged);

  cudaMemcpy3DParms box{};
  box.srcPtr = make_cudaPitchedPtr(data, 8, 8, 1);
  box.dstPtr = make_cudaPitchedPtr(host, 8, 8, 1);
  box.extent = make_cudaExtent(8, 1, 1);
  cudaMemcpy3D(&box);
  UNKNOWN(host[1] == 2);
  EXPECT(host[2] == 3);
  CUDA_MEMCPY2D rows{};
  rows.dstMemoryType = CU_MEMORYTYPE_HOST;
  rows.dstHost = host;
  rows.dstPitch = rows.WidthInBytes = 12;
  rows.Height = 1;
  cuMemcpy2D(&rows);
  UNKNOWN(host[2] == 3);
  EXPECT(host[3] == 4);
}

void launches() {
  int* data = gpu_ints(1);
  int seen = 5;
  data[0] = 6;
  cudaMemcpyToSymbol(table, &seen, 4);
  kernel<<<1, 32>>>(data);
  EXPECT(seen == 5);
  EXPECT(data[0] == 5);
  cudaMemcpyFromSymbol(&seen, table, 4);
  EXPECT(seen == 5);
  data[0] = 6;
  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel(kernel, 1, 32, arguments);
  EXPECT(data[0] == 5);

  int calls = 0;
  cudaLaunchHostFunc(nullptr, [](void* count) { ++*static_cast<int*>(count); }, &calls);
  cudaStreamSynchronize(nullptr);
  cudaStreamAddCallback(nullptr, [](cudaStream_t, cudaError_t, void* count) { ++*static_cast<int*>(count); }, &calls, 0);
  cudaStreamSynchronize(nullptr);
  EXPECT(calls == 2);

  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, kernel);
  EXPECT(attributes.ptxVersion == 90 && attributes.maxThreadsPerBlock <= 1024);
  int blocks, again;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 256, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&again, kernel, 256, 0);
  EXPECT(blocks >= 1 && blocks <= 2048 / 256 && blocks == again);
  UNKNOWN(blocks == 8);
}

// What a graph holds happens again at each launch.
void graphs() {
  int* data = gpu_ints(1);
  int result = 1, filled = 1, calls = 0, untouched = 1;
  cudaGraph_t graph;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  kernel<<<1, 1, 0, cudaStreamPerThread>>>(data);
  cudaMemcpyAsync(&result, data, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphNode_t node;
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, &filled, data, 4, cudaMemcpyDeviceToHost);
  const cudaHostNodeParams host{[](void* count) { ++*static_cast<int*>(count); }, &calls};
  cudaGraphAddHostNode(&node, graph, nullptr, 0, &host);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  result = data[0] = 1;
  EXPECT(filled == 1 && calls == 0);
  cudaGraphLaunch(executable, nullptr);
  UNKNOWN(result == 1);
  UNKNOWN(filled == 1);
  UNKNOWN(calls == 1);
  UNKNOWN(data[0] == 1);
  EXPECT(untouched == 1);
}

int main() {
  devices();
  copies();
  launches();
  graphs();
  return finish();
}
