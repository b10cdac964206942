// Built with PyTorch, on a machine with a GPU. `peaks FIRST END` prints what each step of those
// chains adds to the requested bytes, and `reserved COUNT` what the allocator holds in so many
// random runs of requests and releases.
#include <c10/cuda/CUDACachingAllocator.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include "peaks.h"

namespace cache = c10::cuda::CUDACachingAllocator;

static long outside_cache() {
  size_t free, total;
  cudaMemGetInfo(&free, &total);
  return total - free - cache::getDeviceStats(0).reserved_bytes[0].current;
}

static void print_peaks(int first, int end) {
  const Tensor square = at::zeros({64, 64}, at::kCUDA);
  const long at_start = outside_cache();
  const long before_blas = cache::getDeviceStats(0).reserved_bytes[0].current;
  at::addmm(square[0], square.mm(square), square);
  const long blas = outside_cache() - at_start + cache::getDeviceStats(0).reserved_bytes[0].current - before_blas;
  for_each_step(first, end, [](const Step& step, const Tensor&) {
    const long before = cache::getDeviceStats(0).requested_bytes[0].current;
    cache::resetPeakStats(0);
    const Tensor result = step.run();
    std::printf("%ld\n", cache::getDeviceStats(0).requested_bytes[0].peak - before);
    return result;
  });
  std::fprintf(stderr, "outside the cache: %ld at the start, %ld at the end; cuBLAS %ld\n", at_start, outside_cache(), blas);
}

/// A line has `+BYTES` for a request, `-N` for the release of the Nth, and the most that was held.
static void print_reserved(int count) {
  for (int seed = 0; seed < count; ++seed) {
    Chain random(seed, {1}, 1, at::kCPU);
    at::zeros({1}, at::kCUDA);
    cache::emptyCache();
    cache::resetPeakStats(0);
    std::vector<Tensor> held;
    for (int step = 0; step < 40; ++step) {
      const size_t old = random.pick(held.size() + 1);
      if (old < held.size() && held[old].defined() && random.pick(4) != 0) {
        held[old].reset();
        std::printf("-%zu ", old);
        continue;
      }
      const int64_t bytes = 1 + random.pick(int64_t{1} << (16 + random.pick(13)));
      held.push_back(at::empty({bytes}, at::TensorOptions(at::kCUDA).dtype(at::kByte)));
      std::printf("+%ld ", bytes);
    }
    std::printf("=%ld\n", cache::getDeviceStats(0).reserved_bytes[0].peak);
  }
}

int main(int, char** argv) {
  if (argv[1][0] == 'p') print_peaks(std::atoi(argv[2]), std::atoi(argv[3]));
  if (argv[1][0] == 'r') print_reserved(std::atoi(argv[2]));
}
