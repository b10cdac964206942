// RUN: %check %s --args "20 0" --device t4 | %expect %s --check-prefix PAGES
// RUN: not %check %s --args "20 0" --device t4 --os windows | %expect %s --check-prefix FAILS
// RUN: %check %s --args "10 8" --device t4 | %expect %s --check-prefix BESIDE

// Within the card, spread over two, and not live at the same time.
// RUN: %check %s --args "10 2" --device t4 | %expect %s --check-prefix QUIET
// RUN: %check %s --args "20 0" --device t4 --gpus 2 | %expect %s --check-prefix QUIET
// RUN: %check %s --args "10 8 apart" --device t4 | %expect %s --check-prefix QUIET
// QUIET: t4
#include <cstdlib>

int main(int argc, char** argv) {
  void *graph, *frontier;
  // PAGES: :[[@LINE+5]]:3: warning: managed memory of 20.0 GiB passes the {{.*}} free on t4 {{.*}} [managed-oversubscription]
  // PAGES: cannot determine
  // FAILS: :[[@LINE+3]]:3: error: managed memory of 20.0 GiB
  // FAILS: note: this target cannot page managed memory
  // BESIDE: :[[@LINE+1]]:3: warning: managed and device memory of 18.0 GiB
  cudaMallocManaged(&graph, std::atoll(argv[1]) << 30);
  if (argc > 3) cudaFree(graph);
  cudaMalloc(&frontier, std::atoll(argv[2]) << 30);
}
