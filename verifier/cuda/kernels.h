#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// The driver charges for a feature at the first launch from a module that has it, so each feature
// has a file of its own.
namespace vramfit::verifier::kernels {

inline constexpr unsigned most_sizes = 8;

struct HeapWork {
  std::uint64_t bytes[most_sizes];
  std::uint64_t kept[most_sizes];
  std::uint64_t passing[most_sizes];  ///< Freed before the launch ends.
  std::uint64_t threads;              ///< Over which the blocks are spread.
  unsigned resident_blocks;
  std::uint64_t nanoseconds;
};

struct HeapTally {
  unsigned long long granted;
  unsigned long long started;
  unsigned arrived;
  int ran_out;
  int stopped;
};

const void* plain();
const void* printing();
const void* asserting();
/// Is in the module that uses the heap, and does not use it.
const void* beside_heap();
/// Takes a `HeapWork`.
const void* take();
/// Frees what `take` kept, with one thread for each list.
const void* drain();
inline constexpr unsigned lists = 4096;

cudaError_t clear_tally();
cudaError_t read_tally(HeapTally& tally);
/// A block that `take` kept in a launch of one thread.
cudaError_t read_kept_block(void*& block);

}  // namespace vramfit::verifier::kernels
