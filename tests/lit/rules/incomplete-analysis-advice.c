// The advice fits the cause.
// RUN: %check %s --args variable | FileCheck %s --check-prefix VARIABLE
// RUN: %check %s --args file | FileCheck %s --check-prefix FILE
// RUN: %check %s --args thread | FileCheck %s --check-prefix THREAD
// RUN: %check %s --args loops | FileCheck %s --check-prefix LOOPS
// LOOPS: too long to follow {{.*}}[incomplete-analysis]
// LOOPS: note: this is the first of 4 such places in the file
// LOOPS-NOT: [incomplete-analysis]
#include <cuda_runtime.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

void* data;
_Atomic int is_ready;
void* prepare(void* unused) { return is_ready = 1, unused; }

#define LONG_LOOP(state)                                 \
  for (long i = 0; i < 1L << 44; ++i) state ^= state + i; \
  cudaMalloc(&data, state % 1000)

int main(int argc, char** argv) {
  // VARIABLE: help: give its value with --env LARGE=VALUE
  if (argv[1][0] == 'v') cudaMalloc(&data, getenv("LARGE") ? 2000 : 1000);
  // FILE: depends on whether a file can be opened
  // FILE: help: give --read-inputs
  if (argv[1][0] == 'f') cudaMalloc(&data, fopen("large", "r") ? 2000 : 1000);
  if (argv[1][0] == 't') {
    pthread_t thread;
    pthread_create(&thread, NULL, prepare, NULL);
    // THREAD: help: timing decides it: record a run
    cudaMalloc(&data, is_ready ? 2000 : 1000);
    pthread_join(thread, NULL);
  }
  if (argv[1][0] == 'l') {
    unsigned long first = 1, second = 2, third = 3, fourth = 4;
    LONG_LOOP(first);
    LONG_LOOP(second);
    LONG_LOOP(third);
    LONG_LOOP(fourth);
  }
}
