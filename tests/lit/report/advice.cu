// Each kind of advice is made under APPLIED, and the peak is then exactly the one that was promised.
// DEFINE: %{entry} =
// DEFINE: %{options} =
// DEFINE: %{both} = %vramfit report %s --entry %{entry} %{options} --format json > %t \
// DEFINE:   && %check %s --entry %{entry} %{options} --format json -- -DAPPLIED >> %t \
// DEFINE:   && FileCheck %s --check-prefix %{entry} < %t
#include <cuda_runtime.h>

#include <vector>

#ifdef APPLIED
constexpr bool applied = true;
#else
constexpr bool applied = false;
#endif
constexpr size_t million = 1000000;

template <class In, class Out>
__global__ void work(const In* in, Out* out) {
  if (in == nullptr) *out = Out();
}

template <class T = float>
T* take(size_t count) {
  T* block;
  cudaMalloc(&block, count * sizeof(T));
  return block;
}

void finish_with(void* block) {
  cudaDeviceSynchronize();
  cudaFree(block);
}

// REDEFINE: %{entry} = removed
// RUN: %{both}
// removed: "kind": "remove"
// removed-NEXT: "buffer": "debug"
// removed: "max": 40000000
// removed: "schema"
// removed: "peak"
// removed: "max": 40000000
// removed-NOT: unused-allocation
void removed() {
  float* field = take(10 * million);
  float* debug = applied ? nullptr : take(7 * million);
  work<<<1, 1>>>(field, field);
  cudaFree(debug);
  cudaFree(field);
}

// REDEFINE: %{entry} = freed
// RUN: %{both}
// freed: "kind": "free-earlier"
// freed-NEXT: "buffer": "raw"
// freed-NEXT: "wait for the GPU and free `raw` after {{.*}}advice.cu:[[@LINE+8]]"
// freed: "max": 120000000
// freed: "schema"
// freed: "peak"
// freed: "max": 120000000
void freed() {
  float* raw = take(5 * million);
  float* field = take(10 * million);
  work<<<1, 1>>>(raw, field);
  if (applied) finish_with(raw);
  float* scratch = take(20 * million);
  work<<<1, 1>>>(field, scratch);
  if (!applied) cudaFree(raw);
  cudaFree(field);
  cudaFree(scratch);
}

// REDEFINE: %{entry} = delayed
// RUN: %{both}
// delayed: "kind": "allocate-later"
// delayed-NEXT: "buffer": "result"
// delayed-NEXT: "allocate `result` just before the loop at {{.*}}advice.cu:[[@LINE+12]]"
// delayed: "max": 120000000
// delayed: "schema"
// delayed: "peak"
// delayed: "max": 120000000
void delayed() {
  float* field = take(10 * million);
  float* result = applied ? nullptr : take(5 * million);
  float* scratch = take(20 * million);
  work<<<1, 1>>>(field, scratch);
  cudaFree(scratch);
  if (applied) result = take(5 * million);
  for (int step = 0; step < 100000; ++step) work<<<1, 1>>>(field, result);
  cudaFree(field);
  cudaFree(result);
}

// REDEFINE: %{entry} = reused
// RUN: %{both}
// reused: "kind": "reuse"
// reused-NEXT: "buffer": "second"
// reused-NEXT: "let `first` and `second` share one buffer of 30.5 MiB
// reused: "max": 72000000
// reused: "schema"
// reused: "peak"
// reused: "max": 72000000
void reused() {
  float* field = take(10 * million);
  float* first = take((applied ? 8 : 6) * million);
  float* second = applied ? first : take(8 * million);
  work<<<1, 1>>>(first, field);
  work<<<1, 1>>>(field, second);
  cudaFree(field);
  cudaFree(first);
  if (!applied) cudaFree(second);
}

// Neither change helps without the other.
// REDEFINE: %{entry} = rescheduled
// RUN: %{both}
// rescheduled: "kind": "allocate-later"
// rescheduled-NEXT: "buffer": "second"
// rescheduled-NOT: "peak"
// rescheduled: "kind": "free-earlier"
// rescheduled-NEXT: "buffer": "first"
// rescheduled: "max": 72000000
// rescheduled: "schema"
// rescheduled: "peak"
// rescheduled: "max": 72000000
void rescheduled() {
  float* field = take(10 * million);
  float* first = take(6 * million);
  float* second = applied ? nullptr : take(8 * million);
  work<<<1, 1>>>(first, field);
  if (applied) finish_with(first);
  if (applied) second = take(8 * million);
  work<<<1, 1>>>(field, second);
  cudaFree(field);
  if (!applied) cudaFree(first);
  cudaFree(second);
}

// REDEFINE: %{entry} = reserved
// RUN: %{both}
// reserved: "kind": "reserve"
// reserved-NEXT: "buffer": "list"
// reserved-NEXT: "reserve 16000000 elements for `list`
// reserved: "max": 64000000
// reserved: "schema"
// reserved: "peak"
// reserved: "max": 64000000
void reserved() {
  size_t room = (applied ? 16 : 1) * million;
  float* list = take(room);
  for (size_t size = million; size <= 16 * million; size += million) {
    if (size > room) {
      float* larger = take(2 * room);
      cudaMemcpy(larger, list, room * sizeof(float), cudaMemcpyDeviceToDevice);
      cudaFree(list);
      list = larger;
      room *= 2;
    }
    work<<<1, 1>>>(list, list);
  }
  cudaFree(list);
}

// REDEFINE: %{entry} = reordered
// RUN: %{both}
// reordered: "kind": "reorder-fields"
// reordered: "order the fields of `Body` as `mass, id, kind, alive`, which makes it 16 bytes and not 24"
// reordered: "max": 48000000
// reordered: "schema"
// reordered: "peak"
// reordered: "max": 48000000
#ifdef APPLIED
struct Body { double mass; int id; char kind; bool alive; };
#else
struct Body { char kind; double mass; bool alive; int id; };
#endif
void reordered() {
  Body* before = take<Body>(million);
  Body* after = take<Body>(2 * million);
  work<<<1, 1>>>(before, after);
  cudaFree(before);
  cudaFree(after);
}

// REDEFINE: %{entry} = unpitched
// RUN: %{both}
// unpitched: "kind": "drop-pitch"
// unpitched: "max": 40000000
// unpitched: "schema"
// unpitched: "peak"
// unpitched: "max": 40000000
void unpitched() {
  float* rows;
  size_t pitch;
  applied ? cudaMalloc(&rows, 400 * 100000) : cudaMallocPitch(&rows, &pitch, 400, 100000);
  work<<<1, 1>>>(rows, rows);
  cudaFree(rows);
}

// REDEFINE: %{entry} = narrowed
// REDEFINE: %{options} = --cpu-entry on_cpu
// RUN: %{both}
// narrowed: "kind": "narrow-type"
// narrowed: "store `float` and not `double` in `now`, `next`, as the CPU does"
// narrowed: "max": 80000000
// narrowed: "schema"
// narrowed: "peak"
// narrowed: "max": 80000000
#ifdef APPLIED
using Real = float;
#else
using Real = double;
#endif
void on_cpu() { const std::vector<float> field(10 * million); }
void narrowed() {
  Real* now = take<Real>(10 * million);
  Real* next = take<Real>(10 * million);
  work<<<1, 1>>>(now, next);
  cudaFree(now);
  cudaFree(next);
}

// REDEFINE: %{entry} = spread
// REDEFINE: %{options} = --gpus 2
// RUN: %{both}
// spread: "kind": "spread"
// spread: "put `right_in`, `right_out` on GPU 1, with the work that uses it"
// spread: "max": 72000000
// spread: "schema"
// spread: "peak"
// spread: "max": 72000000
void spread() {
  float* left_in = take(10 * million);
  float* left_out = take(8 * million);
  cudaSetDevice(applied ? 1 : 0);
  float* right_in = take(7 * million);
  float* right_out = take(6 * million);
  for (int step = 0; step < 3; ++step) {
    cudaSetDevice(0);
    work<<<1, 1>>>(left_in, left_out);
    cudaSetDevice(applied ? 1 : 0);
    work<<<1, 1>>>(right_in, right_out);
  }
  for (float* block : {left_in, left_out, right_in, right_out}) cudaFree(block);
}

// The value fits, and the next does not.
// RUN: %vramfit report %s --entry lowered --set batch=30000 --fail-on never --format json > %t
// RUN: sed -n 's/.*"lower `batch` from 30000 to \([0-9]*\), the largest value.*/\1/p' %t > %t.value
// RUN: sh -c '%check %s --entry lowered --set batch=$(cat %t.value)' | grep 'lowered: fits'
// RUN: sh -c '%check %s --entry lowered --fail-on never --set batch=$(($(cat %t.value) + 1))' \
// RUN:   | not grep 'lowered: fits'
void lowered(int batch) {
  float* weights = take(10 * million);
  float* activations = take(batch * million);
  work<<<1, 1>>>(weights, activations);
  cudaFree(weights);
  cudaFree(activations);
}

// Code that is not followed leaves only a lower bound, and advice on sizes still holds for that.
// RUN: not %vramfit report %s --entry unbounded --set batch=30000 | FileCheck %s --check-prefix LOWER
// LOWER: Not all requests are known
// LOWER: at least 111.8 GiB 111.8 GiB no store `float` and not `double` in `samples`, if 7 digits are enough
// LOWER-NOT: free `samples`
// RUN: not %vramfit report %s --entry unbounded --set batch=30000 \
// RUN:   | grep 'not shown .*lower `batch` from 30000 to [0-9]*, where the requests that are known'
void unseen(double*);
void unbounded(int batch) {
  double* samples = take<double>(batch * million);
  unseen(samples);
  cudaFree(samples);
}

// Two buffers have one name, so the advice gives its line.
// RUN: %vramfit report %s --entry namesakes | FileCheck %s --check-prefix NAMESAKES
// NAMESAKES: free `data` of {{.*}}advice.cu:[[@LINE+2]] after
void namesakes() {
  float* data = take(5 * million);
  work<<<1, 1>>>(data, data);
  {
    float* data = take(10 * million);
    work<<<1, 1>>>(data, data);
    cudaFree(data);
  }
  cudaFree(data);
}
