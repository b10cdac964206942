// Where one line allocates for several owners, a finding names the owner.
// RUN: %check %s --args= | FileCheck %s
// Fingerprints go by the name at the allocation, so they are the same for any owner.
// RUN: %check %s --args= --format json | grep '"fingerprint"' > %t
// RUN: %check %s --args= --format json -- -Dspare=renamed | grep '"fingerprint"' | diff %t -
#include <cuda_runtime.h>

__global__ void work(float*, float*) {}

// Its size is no parameter, so it is more than a wrapper of cudaMalloc.
float* take() {
  float* p;
  cudaMalloc(&p, 4 << 20);
  return p;
}

float* take_scratch() {
  float* q;
  // CHECK-DAG: :[[@LINE+1]]:3: warning: `q` (as `left`, `right`) leaks 1.0 MiB
  cudaMalloc(&q, 1 << 20);
  return q;
}

void step() {
  float* left = take_scratch();
  float* right = take_scratch();
  work<<<1, 1>>>(left, right);
}

struct Model {
  float *weights, *spare;
} model;

int main() {
  model.weights = take();
  // CHECK-DAG: note: `model.spare` is allocated and never used
  model.spare = take();
  work<<<1, 1>>>(model.weights, model.weights);
  for (int i = 0; i < 3; ++i) step();
}
