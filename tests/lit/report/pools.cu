// What a pool takes from CUDA, and what it hands out at its fullest. With n = 2^20, a `float` for
// each is 4 MiB.
// DEFINE: %{entry} =
// DEFINE: %{run} = %vramfit report %s --entry %{entry} --set n=1048576 > %t.txt \
// DEFINE:   && %vramfit report %s --entry %{entry} --set n=1048576 --format json > %t.json \
// DEFINE:   && %multiply_out %t.json %t.txt && FileCheck %s --check-prefix %{entry} < %t.txt
#include <cuda_runtime.h>

#include <map>

__global__ void work(const float* in, float* out) {
  if (in == nullptr) *out = 0;
}

struct Resource {
  virtual void* allocate(size_t bytes) = 0;
  virtual void deallocate(void* block) = 0;
};

class FirstFit : public Resource {
 public:
  explicit FirstFit(size_t bytes) {
    cudaMalloc(&base_, bytes);
    free_[base_] = bytes;
  }
  ~FirstFit() { cudaFree(base_); }
  void* allocate(size_t bytes) override {
    for (const auto [start, room] : free_) {
      if (room < bytes) continue;
      free_.erase(start);
      if (room > bytes) free_[start + bytes] = room - bytes;
      busy_[start] = bytes;
      return start;
    }
    return nullptr;
  }
  void deallocate(void* block) override {
    char* start = static_cast<char*>(block);
    free_[start] = busy_[start];
    busy_.erase(start);
  }

 private:
  char* base_;
  std::map<char*, size_t> free_, busy_;
};

struct Field {
  Field(Resource& from, size_t cells) : from(from) {
    data = static_cast<float*>(from.allocate(cells * sizeof(float)));
  }
  ~Field() { from.deallocate(data); }
  Resource& from;
  float* data;
};

// A function that is given a block, and takes another for itself, does not return the first.
void smooth(Resource& pool, float* values, size_t n) {
  Field halo(pool, 2 * n);
  work<<<1, 1>>>(values, halo.data);
}

// At its fullest it has 40 + 20 + 8 MiB out. `input` is back by then, and `density` has its place.
// REDEFINE: %{entry} = reused
// RUN: %{run}
// reused-NOT: shrink
// reused: Inside the large buffers
// reused: 256.0 MiB
// reused: 188.0 MiB not handed out
// reused-NEXT: 40.0 MiB `pressure`
// reused-NEXT: 20.0 MiB `density`
// reused-NEXT: 8.0 MiB `halo`
void reused(size_t n) {
  FirstFit pool(256 * n);
  Field pressure(pool, 10 * n);
  {
    Field input(pool, 6 * n);
    work<<<1, 1>>>(input.data, pressure.data);
  }
  smooth(pool, pressure.data, n);
  Field density(pool, 5 * n);
  smooth(pool, density.data, n);
}

// The first iterations do not tell how much is out after the last.
// REDEFINE: %{entry} = growing
// RUN: %{run}
// growing-NOT: not handed out
// growing: Live at the peak
// growing-NOT: not handed out
void growing(size_t n) {
  FirstFit pool(256 * n);
  { Field first(pool, n); }
  for (size_t i = 0; i < n; ++i) work<<<1, 1>>>(nullptr, static_cast<float*>(pool.allocate(128)));
}
