// RUN: not %check %s --args 160000 | %expect %s
// RUN: %check %s --args 140000 | %expect %s --check-prefix FITS
// RUN: not %check %s --args=-1 | %expect %s --check-prefix NEGATIVE
// RUN: %check %s --args 160000 -- -DALLOCATE=cudaMallocManaged | %expect %s --check-prefix MANAGED
// FITS: fits h100
// NEGATIVE: error: {{.*}} [size-overflow]
// NEGATIVE: error: `distances` asks for 16.0 EiB
// NEGATIVE: help: check how the size is computed: as a signed number it is -4
// NEGATIVE: error: {{.*}} [device-overcommit]
// MANAGED: warning: managed memory of 95.4 GiB {{.*}} [managed-oversubscription]
// MANAGED: cannot determine
#include <cstdlib>

#ifndef ALLOCATE
#define ALLOCATE cudaMalloc
#endif

int main(int, char** argv) {
  const long n = std::atol(argv[1]);
  const long columns = n < 0 ? 1 : n;
  float* distances;
  // CHECK: :[[@LINE+3]]:3: error: `distances` asks for 95.4 GiB at once, and h100 has 78.7 GiB free [allocation-too-large]
  // CHECK: ^ `n * columns * sizeof(float)` is 102400000000 bytes
  // CHECK: :[[@LINE+1]]:3: error: {{.*}} [device-overcommit]
  ALLOCATE(&distances, n * columns * sizeof(float));
}
