// A buffer goes by what keeps it in the end. Its size here, in MiB, gives its place in the table.
// RUN: %vramfit report %s --args= | sed -n '/^Live at the peak/,$p' | FileCheck %s
// RUN: %check %s --args= --format json | FileCheck %s --check-prefix JSON
#include <cuda_runtime.h>

#include <memory>
#include <utility>
#include <vector>

constexpr size_t mib = 1 << 20;
__global__ void work(float*, float*) {}

// Its size is no parameter, so it is more than a wrapper of cudaMalloc.
size_t next_size = 20;
float* take() {
  float* p;
  cudaMalloc(&p, next_size-- * mib);
  return p;
}

struct Model {
  float* weights;
  float* gradients;
  float* first;
  float* second;
};

// CHECK: 20.0 MiB `model.weights`
// CHECK: 19.0 MiB `model.gradients`
// JSON: "name": "p"
// JSON-NEXT: "owner": "model.weights"
void build(Model* m) {
  m->weights = take();
  m->gradients = take();
}

// One local carries two buffers in turn.
// CHECK: 18.0 MiB `model.first`
// CHECK: 17.0 MiB `model.second`
void in_turn(Model& m) {
  float* p;
  cudaMalloc(&p, 18 * mib);
  m.first = p;
  cudaMalloc(&p, 17 * mib);
  m.second = p;
}

// CHECK: 16.0 MiB `solver.fine.u`
// CHECK: 15.0 MiB `solver.fine.v`
// CHECK: 8.0 MiB `solver.coarse.u`
struct Grid {
  explicit Grid(size_t size) {
    cudaMalloc(&u, size * mib);
    cudaMalloc(&v, (size - 1) * mib);
  }
  float *u, *v;
};
struct Solver {
  Grid fine{16};
  Grid coarse{8};
};

// CHECK: 6.0 MiB `pair.left`
struct Pair {
  float *left, *right;
};
Pair make_pair() {
  float *left, *right;
  cudaMalloc(&left, 6 * mib);
  cudaMalloc(&right, 5 * mib);
  return {left, right};
}

// A wrapper that fills one member of its parameter.
// CHECK: 4.5 MiB `extra.right`
void fill_right(Pair* pair, size_t bytes) { cudaMalloc(&pair->right, bytes); }

int main() {
  Pair extra;
  fill_right(&extra, 9 * mib / 2);
  Model model;
  build(&model);
  in_turn(model);
  const auto solver = std::make_unique<Solver>();
  const Pair pair = make_pair();
  // CHECK: 4.0 MiB `tiles` (2 allocations)
  std::vector<float*> tiles;
  for (int i = 0; i < 2; ++i) {
    float* p;
    cudaMalloc(&p, 2 * mib);
    tiles.push_back(p);
  }
  // A swap, or a struct of arguments, is no owner.
  // CHECK: 3.0 MiB `now`
  // CHECK: 1.0 MiB `next`
  float *now, *next;
  cudaMalloc(&now, 3 * mib);
  cudaMalloc(&next, mib);
  Pair arguments;
  arguments.left = now;
  work<<<1, 1>>>(now, next);
  float* spare = next;
  next = now;
  now = spare;
}
