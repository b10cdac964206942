// RUN: %check %s | %expect %s
void step() {
  void *a, *b, *c, *d, *e, *f, *g;
  cudaMalloc(&a, 4 << 20);  // NOLINT(leak)
  // NOLINTNEXTLINE(readability-magic-numbers, Vramfit-Leak): the frame owns it.
  cudaMalloc(&b, 4 << 20);
  /* NOLINTBEGIN(le*) */
  cudaMalloc(&c, 4 << 20);
  /* NOLINTEND(le*) */
  // CHECK: :[[@LINE+1]]:3: warning: `d` leaks
  cudaMalloc(&d, 4 << 20);  // NOLINT
  // CHECK: :[[@LINE+1]]:3: warning: `e` leaks
  cudaMalloc(&e, 4 << 20);  // NOLINT(size-overflow) NOLINTNEXTLINE(unbounded-growth)
  // CHECK: :[[@LINE+1]]:3: warning: `f` leaks
  cudaMalloc(&f, 4 << 20), (void)"// NOLINT(leak)";
  // NOLINTBEGIN(leak)
  // CHECK: :[[@LINE+1]]:3: warning: `g` leaks
  cudaMalloc(&g, 4 << 20);
}

// The run passes, and the verdict stands.
// CHECK: comments: exceeds h100
// CHECK: suppressed by comment: 5 findings
int main() {
  for (int i = 0; i < 10; ++i) step();
  void* all;
  cudaMalloc(&all, 100ul << 30);  // NOLINT(allocation-too-large, device-overcommit)
}
