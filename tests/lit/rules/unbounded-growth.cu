// RUN: %check %s --args history | %expect %s --check-prefix HISTORY
// RUN: %check %s --args sessions | %expect %s --check-prefix SESSIONS
// RUN: %check %s --args names | %expect %s --check-prefix NAMES
// RUN: not %check %s --args counted | %expect %s --check-prefix COUNTED

// A few keys, a few slots, a window that evicts, and a count that fits.
// RUN: %check %s --args buckets | %expect %s --check-prefix QUIET
// RUN: %check %s --args lazy | %expect %s --check-prefix QUIET
// RUN: %check %s --args window | %expect %s --check-prefix QUIET
// RUN: %check %s --args few | %expect %s --check-prefix QUIET
// An owner that releases through a call that the analysis cannot follow.
// RUN: %check %s --args owner | %expect %s --check-prefix QUIET
// QUIET: h100
#include <cstdio>
#include "../Inputs/chance.h"
#include <map>
#include <memory>
#include <string>
#include <vector>

constexpr size_t mib = 1 << 20;

static void* take(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);
  return block;
}

static void history() {
  std::vector<void*> frames;
  // HISTORY: :[[@LINE+2]]:{{[0-9]+}}: warning: {{.*}} grows by 16.0 MiB per iteration, without limit [unbounded-growth]
  // HISTORY: note: the card is full after 5034 such allocations
  while (std::getchar() != EOF) frames.push_back(take(16 * mib));
  for (void* frame : frames) cudaFree(frame);
}

static void cache(int keys) {
  std::map<int, void*> blocks;
  while (std::getchar() != EOF) {
    const int key = std::rand() % keys;
    // SESSIONS: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} grows by 4.0 MiB for each new key, without limit
    if (blocks.count(key) == 0) blocks[key] = take(4 * mib);
  }
}

static void snapshots(int steps) {
  std::vector<void*> kept;
  // COUNTED: error: {{.*}} [device-overcommit]
  // COUNTED: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} grows by 256.0 MiB per iteration, to 100.0 GiB [unbounded-growth]
  for (int step = 0; step < steps; ++step) kept.push_back(take(256 * mib));
  for (void* each : kept) cudaFree(each);
}

static void slots(bool evicts) {
  void* ring[4] = {};
  while (std::getchar() != EOF) {
    void*& slot = ring[std::rand() % 4];
    if (evicts) cudaFree(slot);
    if (evicts || slot == nullptr) slot = take(mib);
  }
}

static void names() {
  std::map<std::string, void*> models;
  for (char name[64]; std::scanf("%63s", name) == 1;) {
    void*& weights = models[name];
    // NAMES: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} grows by 64.0 MiB for each new key
    if (weights == nullptr) weights = take(64 * mib);
  }
}

static void owner() {
  std::shared_ptr<void> latest;
  while (std::getchar() != EOF) latest.reset(take(mib), cudaFree);
}

int main(int, char** argv) {
  const char mode = argv[1][0];
  if (mode == 'n') names();
  if (mode == 'o') owner();
  if (mode == 'h') history();
  if (mode == 's' || mode == 'b') cache(mode == 's' ? 1'000'000 : 16);
  if (mode == 'c' || mode == 'f') snapshots(mode == 'c' ? 400 : 200);
  if (mode == 'l' || mode == 'w') slots(mode == 'w');
}
