// RUN: not %check %s --args copy | %expect %s --check-prefix COPY
// RUN: not %check %s --args pinned | %expect %s --check-prefix PINNED
// RUN: not %check %s --args free | %expect %s --check-prefix FREE
// RUN: not %check %s --args host | %expect %s --check-prefix HOST
// RUN: not %check %s --args inside | %expect %s --check-prefix INSIDE
// RUN: %check %s --args sometimes | %expect %s --check-prefix SOMETIMES

// Two releases that no run makes both of, and a pointer that is cleared in between.
// RUN: %check %s --args or-host | %expect %s --check-prefix OR-HOST
// RUN: %check %s --args either | %expect %s --check-prefix FITS
// RUN: %check %s --args null | %expect %s --check-prefix FITS
// Each iteration releases its own buffer, however the loop is left.
// RUN: %check %s --args turns | %expect %s --check-prefix FITS
// A view and the flag that marks it are both lost in a long loop.
// RUN: %check %s --args view | %expect %s --check-prefix FITS
// FITS: fits h100
#include "../Inputs/chance.h"

struct Owner {
  void* data;
  Owner() { cudaMalloc(&data, 4096); }
  // COPY: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} (4.0 KiB) is released twice [mismatched-free]
  ~Owner() { cudaFree(data); }
};

static void by_value(Owner) {}

int main(int, char** argv) {
  const char mode = argv[1][0];
  Owner owner;
  char *device, *staging;
  cudaMalloc(&device, 1024);
  cudaHostAlloc(&staging, 1024, 0);
  if (mode == 'c') by_value(owner);
  // PINNED: :[[@LINE+2]]:{{[0-9]+}}: error: `staging` (1.0 KiB) comes from `cudaHostAlloc` and is released by `cudaFree`
  // PINNED: help: release it with `cudaFreeHost`
  if (mode == 'p') cudaFree(staging);
  // FREE: :[[@LINE+1]]:{{[0-9]+}}: error: `device` {{.*}} is released by `free`
  if (mode == 'f') std::free(device);
  // HOST: :[[@LINE+1]]:{{[0-9]+}}: error: `cudaFreeHost` is given memory that CUDA did not allocate
  if (mode == 'h') cudaFreeHost(std::malloc(64));
  // INSIDE: :[[@LINE+1]]:{{[0-9]+}}: error: `cudaFree` is given a pointer 512 bytes into `device`
  if (mode == 'i') cudaFree(device + 512);
  for (int turn = 0; mode == 't' && turn < 100; ++turn) {
    Owner result;
    int status;
    cudaMemcpy(&status, result.data, sizeof status, cudaMemcpyDeviceToHost);
    if (status != 7) break;
  }
  if (mode == 'v') {
    unsigned long state = 1, twin = 1;
    for (long i = 0; i < 1L << 40; ++i) state = state * 3 + i, twin = twin * 3 + i;
    char* volatile part = device + 512;
    if (state % 2 == 0) cudaMalloc(const_cast<char**>(&part), 64);
    if (twin % 2 == 0) cudaFree(part);
  }
  const bool early = std::rand() % 2 == 0;
  // OR-HOST: :[[@LINE+1]]:{{[0-9]+}}: warning: `cudaFreeHost` may be given memory that CUDA did not
  if (mode == 'o') cudaFreeHost(early ? staging : std::malloc(64));
  if (early && (mode == 's' || mode == 'e' || mode == 'n')) {
    cudaFree(device);
    if (mode == 'n') device = nullptr;
  }
  // SOMETIMES: :[[@LINE+1]]:{{[0-9]+}}: warning: `device` (1.0 KiB) may be released twice
  if (mode != 'e' || !early) cudaFree(device);
}
