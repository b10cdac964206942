#include "verifier/cuda/kernels.h"

namespace vramfit::verifier::kernels {
namespace {

__device__ HeapTally tally;
/// Each kept block holds the address of the next.
__device__ unsigned long long kept[lists];

__device__ unsigned long long now() {
  unsigned long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

// A full heap is slow to refuse, so all threads stop at the first refusal.
__device__ bool should_stop(const HeapWork& work) {
  volatile HeapTally& shared = tally;
  if (const auto started = shared.started; now() > started + work.nanoseconds) shared.stopped = 1;
  return shared.ran_out != 0 || shared.stopped != 0;
}

__device__ std::uint64_t share(std::uint64_t blocks, std::uint64_t thread, std::uint64_t threads) {
  const unsigned __int128 all = blocks;
  return all * (thread + 1) / threads - all * thread / threads;
}

__device__ void free_list(unsigned long long head) {
  while (head != 0) {
    auto* block = reinterpret_cast<unsigned long long*>(head);
    head = *block;
    free(block);
  }
}

__global__ void __launch_bounds__(1024) take_blocks(const HeapWork work) {
  atomicCAS(&tally.started, 0, now());
  const std::uint64_t thread = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  unsigned long long passing = 0;
#pragma unroll
  for (unsigned size = 0; size < most_sizes; ++size) {
    if (work.bytes[size] == 0) break;
    const std::uint64_t keeps = share(work.kept[size], thread, work.threads);
    const std::uint64_t takes = keeps + share(work.passing[size], thread, work.threads);
    for (std::uint64_t i = 0; i < takes && !should_stop(work); ++i) {
      auto* block = static_cast<unsigned long long*>(malloc(work.bytes[size]));
      if (block == nullptr) {
        atomicExch(&tally.ran_out, 1);
        break;
      }
      atomicAdd(&tally.granted, 1);
      const auto address = reinterpret_cast<unsigned long long>(block);
      *block = i < keeps ? atomicExch(&kept[thread % lists], address) : passing;
      if (i >= keeps) passing = address;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(&tally.arrived, 1);
    while (atomicAdd(&tally.arrived, 0) < work.resident_blocks && !should_stop(work)) {
    }
  }
  __syncthreads();
  free_list(passing);
}

__global__ void free_kept(int) {
  free_list(atomicExch(&kept[blockIdx.x * blockDim.x + threadIdx.x], 0));
}

__global__ void idle(int) {}

}  // namespace

const void* beside_heap() { return reinterpret_cast<const void*>(idle); }
const void* take() { return reinterpret_cast<const void*>(take_blocks); }
const void* drain() { return reinterpret_cast<const void*>(free_kept); }

cudaError_t clear_tally() {
  const HeapTally zero{};
  return cudaMemcpyToSymbol(tally, &zero, sizeof zero);
}

cudaError_t read_tally(HeapTally& copy) { return cudaMemcpyFromSymbol(&copy, tally, sizeof copy); }
cudaError_t read_kept_block(void*& block) {
  return cudaMemcpyFromSymbol(&block, kept, sizeof block);
}

}  // namespace vramfit::verifier::kernels
