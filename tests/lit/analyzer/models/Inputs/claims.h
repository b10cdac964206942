// Turns claims about values into GPU memory, so that a report shows whether they hold.
//
// A test ends with `return finish();`. Its device peak is then exactly 1 byte if every EXPECT is
// known to hold; one that may fail adds a buffer at its own line. Each UNKNOWN takes 1 pinned byte
// where its condition holds, so the pinned peak is from 0 to their number if none is decided.
#pragma once

#include <stddef.h>

#ifdef NATIVE
#include <assert.h>
#define EXPECT(...) assert((__VA_ARGS__))
#define UNKNOWN(...) (void)(__VA_ARGS__)
static int finish(void) { return 0; }
#else
#include <cuda_runtime_api.h>
#define TAKE_IF(call, bytes, ...)            \
  do {                                       \
    void* claim;                             \
    if (__VA_ARGS__) call(&claim, bytes);    \
  } while (0)
#define EXPECT(...) TAKE_IF(cudaMalloc, 1000, !(__VA_ARGS__))
#define UNKNOWN(...) TAKE_IF(cudaMallocHost, 1, __VA_ARGS__)
static int finish(void) {
  void* end;
  return cudaMalloc(&end, 1);
}
#endif
