// Every function here is an entry. Only the first three may get advice about a buffer's time.
// RUN: %check %s | FileCheck %s --implicit-check-not='[idle-at-peak]' \
// RUN:   --implicit-check-not='[unused-allocation]'
#include <cuda_runtime.h>

#include <thread>

constexpr size_t bytes = 64 << 20;

struct View { float* data; };
__constant__ float* constant_pointer;
__device__ float* device_pointer;

__global__ void touch(float* one, float* other = nullptr) { *one = other != nullptr ? *other : 0; }
__global__ void through_struct(View view, float* out) { *out = *view.data; }
__global__ void through_table(float** table, float* out) { *out = *table[0]; }
__global__ void through_variables(float* out) { *out = *constant_pointer + *device_pointer; }
__global__ void through_texture(cudaTextureObject_t texture, float* out) { *out = texture; }
__global__ void enter(float** table, float* block) { table[0] = block; }
__global__ void remember(float* block) { device_pointer = block; }
__global__ void hide(unsigned long long* numbers, float* block) {
  *numbers = reinterpret_cast<unsigned long long>(block);
}
__global__ void reveal(unsigned long long* numbers, float* out) {
  *out = *reinterpret_cast<float*>(*numbers);
}

template <class T = float>
static T* take(size_t size = bytes) {
  T* block;
  cudaMalloc(&block, size);
  return block;
}

static float* take_and_touch() {
  float* block = take();
  touch<<<1, 1>>>(block);
  return block;
}

void after_last_use() {
  // CHECK: :[[@LINE+3]]:{{.*}} note: `raw` is live at the peak, after its last use [idle-at-peak]
  // CHECK: help: wait for the GPU and free `raw` after the loop at {{.*}}:[[@LINE+3]];
  // CHECK-SAME: the peak falls from 128.0 MiB to 64.0 MiB
  float* raw = take();
  for (int step = 0; step < 1000000; ++step) touch<<<1, 1>>>(raw);
  take_and_touch();
}

void before_first_use() {
  // CHECK: :[[@LINE+1]]:{{.*}} note: `result` is live at the peak, before its first use [idle-at-peak]
  float* result = take();
  cudaFree(take_and_touch());
  cudaMemset(result, 0, bytes);
}

void once_the_stream_is_done() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  // CHECK: :[[@LINE+2]]:{{.*}} note: `input` is live at the peak, after its last use [idle-at-peak]
  // CHECK: free `input` after {{.*}}:[[@LINE+3]];
  float* input = take();
  touch<<<1, 1, 0, stream>>>(input);
  cudaStreamSynchronize(stream);
  take_and_touch();
}

void still_on_a_stream() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  float* input = take();
  touch<<<1, 1, 0, stream>>>(input);
  take_and_touch();
  cudaStreamSynchronize(stream);
}

void in_a_later_turn() {
  float* table = take();
  for (int step = 0; step < 1000000; ++step) {
    touch<<<1, 1>>>(table);
    cudaFree(take_and_touch());
  }
}

void in_some_turn(int when) {
  float* table = take_and_touch();
  for (int step = 0; step < 1000000; ++step) {
    cudaFree(take_and_touch());
    if (step == when) touch<<<1, 1>>>(table);
  }
}

void in_one_arm(int verbose) {
  float* table = take_and_touch();
  float* out = take_and_touch();
  if (verbose > 0) touch<<<1, 1>>>(out, table);
}

void in_a_struct() {
  const View view{take_and_touch()};
  through_struct<<<1, 1>>>(view, take());
}

void in_a_copied_table() {
  float* row = take_and_touch();
  float** table = take<float*>(8);
  cudaMemcpy(table, &row, 8, cudaMemcpyHostToDevice);
  through_table<<<1, 1>>>(table, take());
}

void in_a_managed_table() {
  float** table;
  cudaMallocManaged(&table, 8);
  table[0] = take_and_touch();
  cudaDeviceSynchronize();
  through_table<<<1, 1>>>(table, take());
}

void in_a_table_that_a_kernel_fills() {
  float** table = take<float*>(8);
  float* row = take();
  enter<<<1, 1>>>(table, row);
  through_table<<<1, 1>>>(table, take());
}

void as_a_number() {
  auto* numbers = take<unsigned long long>(8);
  float* row = take();
  hide<<<1, 1>>>(numbers, row);
  reveal<<<1, 1>>>(numbers, take());
}

void in_variables() {
  float* copied = take();
  cudaMemcpyToSymbol(constant_pointer, &copied, sizeof copied);
  float* stored = take();
  remember<<<1, 1>>>(stored);
  through_variables<<<1, 1>>>(take());
}

void in_a_texture() {
  float* image = take_and_touch();
  cudaResourceDesc resource{};
  resource.res.linear.devPtr = image;
  const cudaTextureDesc description{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  through_texture<<<1, 1>>>(texture, take());
}

void in_a_graph() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  float* input = take();
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  touch<<<1, 1, 0, stream>>>(input);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaDeviceSynchronize();
  take_and_touch();
  cudaGraphLaunch(ready, stream);
}

void in_a_thread() {
  float* input = take();
  std::thread worker([input] { touch<<<1, 1>>>(input); });
  take_and_touch();
  worker.join();
}

void keep(float*);
void in_code_that_is_not_known() {
  float* input = take();
  keep(input);
  take_and_touch();
}
