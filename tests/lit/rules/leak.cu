// RUN: not %check %s --args "overwrite 100000" | %expect %s --check-prefix OVERWRITE
// RUN: %check %s --args "stream 0" | %expect %s --check-prefix STREAM
// RUN: %check %s --args "delete 20" | %expect %s --check-prefix DELETE
// RUN: %check %s --args "branch 40" | %expect %s --check-prefix BRANCH
// RUN: %check %s --args "lone 0" | %expect %s --check-prefix LONE

// Held until the end; released under the condition that took it; swapped; released by a reset.
// RUN: %check %s --args "held 20" | %expect %s --implicit-check-not [leak] --check-prefix QUIET
// RUN: %check %s --args "paired 5000" | %expect %s --implicit-check-not [leak] --check-prefix QUIET
// RUN: %check %s --args "next 50000" | %expect %s --implicit-check-not [leak] --check-prefix QUIET
// RUN: %check %s --args "reset 20" | %expect %s --implicit-check-not [leak] --check-prefix QUIET
// A buffer that is replaced only when it is too small.
// RUN: %check %s --args "grow 0" | %expect %s --implicit-check-not [leak] --check-prefix QUIET
// QUIET: h100
#include <cstdio>
#include "../Inputs/chance.h"
#include <vector>

constexpr size_t mib = 1 << 20;

static float* take(size_t bytes) {
  float* block;
  cudaMalloc(&block, bytes);
  return block;
}

struct Layer {
  float* weights;
  // DELETE: warning: {{.*}} leaks 8.0 MiB per iteration, 20 times: 160.0 MiB in all [leak]
  Layer() { cudaMalloc(&weights, 8 * mib); }
};

static void overwrite(int turns) {
  float* state = nullptr;
  // OVERWRITE: :[[@LINE+3]]:{{[0-9]+}}: error: `state` leaks 4.0 MiB per iteration
  // OVERWRITE: note: the card is full after 20137 such allocations
  // OVERWRITE: error: {{.*}} [device-overcommit]
  for (int i = 0; i < turns; ++i) state = take(4 * mib);
  cudaFree(state);
}

static void stream() {
  void* line;
  // STREAM: :[[@LINE+1]]:{{[0-9]+}}: warning: `line` {{.*}} 4.0 KiB per iteration [leak]
  while (std::getchar() != EOF) cudaMallocHost(&line, 4096);
}

static void branch() {
  // BRANCH: :[[@LINE+1]]:{{[0-9]+}}: warning: `trial` may leak 2.0 MiB per iteration, up to 40 times
  float* trial = take(2 * mib);
  if (std::rand() % 4 == 0) return;
  cudaFree(trial);
}

static void paired() {
  const bool wanted = std::rand() % 2 == 0;
  float* extra = wanted ? take(mib) : nullptr;
  float* always = take(mib);
  if (wanted) cudaFree(extra);
  cudaFree(always);
}

static void grow() {
  float* scratch = nullptr;
  size_t capacity = 0;
  while (std::getchar() != EOF) {
    const size_t needed = std::rand() % (64 * mib);
    if (needed <= capacity) continue;
    cudaFree(scratch);
    scratch = take(capacity = needed);
  }
}

// LONE: :[[@LINE+1]]:{{[0-9]+}}: note: {{.*}} leaks 64.0 MiB once [leak]
static void warm_up() { cudaMemset(take(64 * mib), 0, mib); }

int main(int, char** argv) {
  const char mode = argv[1][0];
  const int turns = std::atoi(argv[2]);
  if (mode == 'o') overwrite(turns);
  if (mode == 's') stream();
  if (mode == 'g') grow();
  if (mode == 'l') warm_up();
  std::vector<float*> held;
  float* current = take(mib);
  for (int i = 0; i < turns; ++i) {
    if (mode == 'd') delete new Layer;
    if (mode == 'b') branch();
    if (mode == 'h') held.push_back(take(mib));
    if (mode == 'p') paired();
    if (mode == 'r') take(mib), cudaDeviceReset();
    if (mode != 'n') continue;
    float* next = take(mib);
    cudaFree(current);
    current = next;
  }
}
