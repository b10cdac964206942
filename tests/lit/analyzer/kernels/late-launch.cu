// A kernel that prints is first launched in an iteration that only the loop's summary reaches.
// RUN: %check %s --args= | %expect %s --implicit-check-not "could not summarise"
// CHECK: peak: device 3.0 KiB (3072 bytes)

#include <cstdio>

__global__ void report(float* data) { printf("%f\n", *data); }

int main() {
  float *data, *after;
  cudaMalloc(&data, 1024);
  for (int step = 1; step <= 100000000; ++step) {
    if (step % 50000000 == 0) report<<<1, 1>>>(data);
  }
  cudaMalloc(&after, 2048);
}
