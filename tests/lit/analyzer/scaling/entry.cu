// RUN: %check %s | %expect %s --implicit-check-not helper: --implicit-check-not cpu_only:
// RUN: %check %s --entry make_grid --set rows=10 --set cols=20 | %expect %s --check-prefix GRID
// RUN: %check %s --set rows=10 --set cols=20 | %expect %s --check-prefix GRID
// RUN: %check %s --entry 'reserve(long)' --set bytes=4096 | %expect %s --check-prefix ONE
// RUN: not %check %s --entry reserve 2>&1 | FileCheck %s --check-prefix SEVERAL
// RUN: not %check %s --entry absent 2>&1 | FileCheck %s --check-prefix ABSENT
// RUN: not %check %s --set size=1 2>&1 | FileCheck %s --check-prefix NAMES
// ONE: peak: device {{.*}} (4096 bytes)
// SEVERAL: 'reserve' names several functions; give one of 'reserve(int, int)', 'reserve(long)'
// ABSENT: define no host function 'absent'; these allocate: make_grid,
// NAMES: no input is named 'size'; known: {{.*}}cols, {{.*}}rows

static void* helper(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);
  return block;
}

// CHECK: make_grid: whether it fits h100 depends on its input
// CHECK: device bytes: 4*cols*rows
// CHECK: input: `rows`, from the parameter `rows`
// GRID: make_grid: fits h100
// GRID-NEXT: peak: device 800 B
int make_grid(float** grid, size_t rows, int cols) {
  cudaMalloc(grid, rows * cols * sizeof(float));
  return 7;
}

int cpu_only(int n) { return n + 1; }

// CHECK: reserve(long): whether
void* reserve(long bytes) { return helper(bytes); }
// CHECK: reserve(int, int): whether
void* reserve(int count, int width) { return helper(size_t(count) * width); }

// CHECK: largest fit: `cells` = 4294967295 (all that its type holds)
void* wide(unsigned cells) { return helper(cells * sizeof(float)); }

struct Plan {
  float scale;
  int batch;
  long width;
};
// CHECK: device bytes: 2*plan.batch*plan.width
void* for_plan(const Plan& plan) { return helper(2 * plan.width * plan.batch); }

// An earlier call may have set it, so its first value is only a default.
static int capacity = 0;
void set_capacity(int value) { capacity = value; }
// CHECK: fill: whether it fits h100 depends on its input
// CHECK: device bytes: 64*capacity
void* fill() { return helper(64L * capacity); }
