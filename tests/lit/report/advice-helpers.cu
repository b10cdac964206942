// Advice points at the line of one buffer, and not into a helper that allocates them all.
// RUN: %vramfit report %s --args= | FileCheck %s
// RUN: %check %s --args= -- -DAPPLIED | FileCheck %s --check-prefix APPLIED
#include <cuda_runtime.h>

constexpr size_t mib = 1 << 20;
__global__ void forward(float*, float*) {}

float* make_array(size_t bytes) {
  float* array;
  cudaMalloc(&array, bytes);
  cudaMemset(array, 0, bytes);
  return array;
}

struct Layer {
  float *weights, *updates, *output;
};

// The layers take 1 + 2 + 4 times 16 and 32 MiB, of which the updates have 96.
// CHECK: device 336.0 MiB
// CHECK: A change to a buffer was made in this run's requests
// APPLIED: device 240.0 MiB
Layer make_layer(size_t bytes) {
  Layer layer;
  layer.weights = make_array(bytes);
  // CHECK: 240.0 MiB 96.0 MiB yes wait for the GPU and free `{{.*}}updates` after {{.*}}.cu:[[@LINE+2]]:
  // CHECK-SAME: only the call that allocates it uses it
  layer.updates = make_array(2 * bytes);
#ifdef APPLIED
  cudaDeviceSynchronize();
  cudaFree(layer.updates);
#endif
  // CHECK: let each of the 2 allocations of `{{.*}}updates` share a buffer with one of `{{.*}}output`
  layer.output = make_array(4 * bytes);
  return layer;
}

int main() {
  Layer layers[2];
  for (int i = 0; i < 2; ++i) layers[i] = make_layer((i + 1) * 16 * mib);
  for (const Layer& layer : layers) forward<<<1, 1>>>(layer.weights, layer.output);
}
