// The parts of allocations that are carved up. With n = 2^20, a `float` for each is 4 MiB.
// DEFINE: %{entry} =
// DEFINE: %{run} = %vramfit report %s --entry %{entry} --set n=1048576 > %t.txt \
// DEFINE:   && %vramfit report %s --entry %{entry} --set n=1048576 --format json > %t.json \
// DEFINE:   && %multiply_out %t.json %t.txt && FileCheck %s --check-prefix %{entry} < %t.txt
#include <cuda_runtime.h>

__global__ void work(const float* in, float* out) {
  if (in == nullptr) *out = 0;
}

// The stores go through a table, which names nothing.
// REDEFINE: %{entry} = table
// RUN: %{run}
// table: By what it grows with
// table-NEXT: 64.0 MiB {{.*}} `n^2/65536`
// table: 72.0 MiB 4.0 MiB yes let `net.acts.input` and `net.acts.output` share their room in `net.memory`
// table: Inside the large buffers
// table: 64.0 MiB `net.acts.scores` 4*(n^2/65536) first in {{.*}}:[[@LINE+20]]), last in {{.*}}:[[@LINE+21]])
// table-NEXT: 8.0 MiB `net.acts.output` 8*n first and last in `table` ({{.*}}:[[@LINE+20]])
// table-NEXT: 4.0 MiB `net.acts.input` 4*n first and last in `table` ({{.*}}:[[@LINE+18]])
struct Activations {
  float *input, *scores, *output;
};
float* carve(float** targets[], const size_t* sizes) {
  float* memory;
  cudaMalloc(&memory, (sizes[0] + sizes[1] + sizes[2]) * sizeof(float));
  for (size_t i = 0, used = 0; i < 3; used += sizes[i++]) *targets[i] = memory + used;
  return memory;
}
float* make(Activations* acts, size_t n) {
  float** targets[] = {&acts->input, &acts->scores, &acts->output};
  const size_t sizes[] = {n, n * n / 65536, 2 * n};
  return carve(targets, sizes);
}
void table(size_t n) {
  struct { Activations acts; float* memory; } net;
  net.memory = make(&net.acts, n);
  work<<<1, 1>>>(net.acts.input, net.acts.scores);
  work<<<1, 1>>>(net.acts.scores, net.acts.output);
  cudaFree(net.memory);
}

// REDEFINE: %{entry} = locals
// RUN: %{run}
// Work on the whole, and a copy across two parts, keep them all in use.
// locals-NOT: share their room
// locals: 12.0 MiB `values` 12*n
// locals-NEXT: 8.0 MiB `sums` 8*n
// locals-NEXT: 4.0 MiB `keys` 4*n
void locals(size_t n) {
  float* all;
  cudaMalloc(&all, 6 * n * sizeof(float));
  float* keys = all;
  float* values = keys + n;
  float* sums = values + 3 * n;
  cudaMemset(values, 0, 5 * n * sizeof(float));
  work<<<1, 1>>>(keys, values);
  work<<<1, 1>>>(values, sums);
  work<<<1, 1>>>(all, all);
  cudaFree(all);
}

// The second round is the fuller.
// REDEFINE: %{entry} = pooled
// RUN: %{run}
// pooled: 20.0 MiB 44.0 MiB yes shrink `pool.base` to the 20971520 bytes that it hands out at most
// pooled: 44.0 MiB not handed out 44*n
// pooled-NEXT: 12.0 MiB `wide` 12*n
// pooled-NEXT: 8.0 MiB `last` 8*n
struct Pool {
  char* base;
  size_t used = 0;
  float* take(size_t bytes) {
    char* start = base + used;
    used += bytes;
    return reinterpret_cast<float*>(start);
  }
};
void pooled(size_t n) {
  Pool pool;
  cudaMalloc(&pool.base, 64 * n);
  float* early = pool.take(4 * n);
  float* also = pool.take(4 * n);
  work<<<1, 1>>>(early, also);
  pool.used = 0;
  float* wide = pool.take(12 * n);
  float* last = pool.take(8 * n);
  work<<<1, 1>>>(wide, last);
  cudaFree(pool.base);
}

// A pointer that walks, a row and a halo are no parts.
// REDEFINE: %{entry} = plain
// RUN: %{run}
// plain-NOT: Inside the large buffers
// plain: Live at the peak
struct Matrix {
  float* data;
  float* row(size_t i, size_t n) const { return data + i * n; }
};
void plain(size_t n) {
  Matrix matrix;
  float* grid;
  cudaMalloc(&matrix.data, 16 * n);
  cudaMalloc(&grid, 4 * n + 64);
  float* inside = grid + 8;
  for (int i = 0; i < 4; ++i) {
    float* row = matrix.row(i, n);
    work<<<1, 1>>>(row, inside);
  }
  cudaFree(matrix.data);
  cudaFree(grid);
}

// A free list stores the room that is left beside the place where it starts.
// REDEFINE: %{entry} = free_list
// RUN: %{run}
// free_list: Inside the large buffers
// free_list: 992.0 MiB not handed out
// free_list-NEXT: 20.0 MiB `scratch`
// free_list-NEXT: 12.0 MiB `field`
struct FreeList {
  char* base;
  size_t start, room;
  float* take(size_t bytes) {
    room -= bytes;
    start += bytes;
    return (float*)(base + start - bytes);
  }
};
void free_list(size_t n) {
  FreeList list{nullptr, 0, 1024 * n};
  cudaMalloc(&list.base, list.room);
  float* field = list.take(12 * n);
  float* scratch = list.take(20 * n);
  work<<<1, 1>>>(field, scratch);
  cudaFree(list.base);
}
