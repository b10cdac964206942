// A profile's own granularity and heap are used.
// RUN: echo '{"schema": 1, "name": "odd", "memory": {"bytes": "8GiB"}, "context": {"bytes": 0}, \
// RUN:   "granularity": {"page": "16MiB", "pitch": 4096}, "heap": {"clamp": "1GiB"}, \
// RUN:   "pinned_limit": {"bytes": "1MiB", "origin": "measured"}}' > %t.json
// RUN: %check %s --args= --device %t.json | FileCheck %s
// RUN: %check %s --args= --device %t.json --format json | %flat | FileCheck %s --check-prefix=JSON
// RUN: sed 's/16MiB/3MiB/' %t.json > %t.bad.json
// RUN: not %check %s --device %t.bad.json 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK: the driver grants 1.0 GiB
// CHECK: the limit is the device profile's (measured)
// 4096 rows of 4096 bytes fill one page, and the page tables of the pinned block begin another.
// JSON: peak:{device:{min:16777216,max:16777216}
// JSON-SAME: total:{device:{min:33554432,max:33554432}}
// BAD: `granularity.page` must be a power of two
int main() {
  void* block;
  size_t pitch;
  cudaMallocPitch(&block, &pitch, 4000, 4096);
  cudaMallocHost(&block, 2 << 20);
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2ul << 30);
}
