#pragma once

// With HMM, and on machines such as Grace Hopper, a kernel can write ordinary host memory. Most
// host pointers that a kernel gets only ride along in a struct, so its code is searched for the
// pointers that it stores through.
//
//   struct Field { float *host, *device; };
//   __global__ void clear(Field field) { field.device[threadIdx.x] = 0; }
//
// stores through the pointer at byte 8 of its first argument, and through no other. A kernel whose
// code is not read, as most of Thrust's are not, may store through any.

#include <map>
#include <optional>
#include <vector>

#include "analyzer/exec/memory/state.h"

namespace vramfit {

class Machine;
struct Kernel;

class KernelStores {
 public:
  /// The offsets of the pointers to follow, one after another, from the array of the arguments'
  /// addresses. An empty one stands for any offset.
  using Route = std::vector<std::optional<std::int64_t>>;

  explicit KernelStores(Machine& machine) : machine_(machine) {}

  /// Makes GPU-writable the host objects that a launch of `kernel` may write.
  void mark_targets(State& state, const Kernel& kernel, Value arguments);

 private:
  std::vector<ObjectId> host_memory_behind(State& state, Value arguments) const;
  void mark(State& state, Value pointer, std::span<const std::optional<std::int64_t>> route);

  Machine& machine_;
  std::map<const Kernel*, std::vector<Route>> routes_;
};

}  // namespace vramfit
