#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <span>
#include <vector>

#include "analyzer/exec/memory/object_table.h"

namespace vramfit {

class Activation;

/// Fills in each request's `Ownership`, by looking for pointers as a garbage collector would. It
/// searches a place less often the more it has been there, and never changes the execution.
class OwnershipWatch {
 public:
  OwnershipWatch(MemoryContext& memory, const ObjectTable& objects)
      : memory_(memory), objects_(objects) {}

  /// The calls that are under way, outermost first.
  std::vector<const Activation*> frames;
  /// The allocations that the driver has a pointer to.
  llvm::DenseSet<ObjectId> kept;
  /// The pointers of code that is not running: a library's caller, and the `thread_local` variables
  /// of other threads.
  std::vector<Value> suspended;

  /// Marks the allocations that `state` cannot reach. `in_flight` are in no register yet.
  void find_lost(const State& state, std::span<const Value> in_flight);
  /// Reads the keys of the new nodes among a call's arguments. Linking a node into a container that
  /// a summary has forgotten makes its contents unknown, so the end of the iteration is too late.
  void read_keys(const State& state, std::span<const Value> arguments);
  /// Gives the allocations of the iteration that ends in `state` the keys of its surviving nodes.
  void assign_keys(const State& state);

  /// The first heap object of the innermost iteration that is under way.
  std::uint32_t first_of_iteration = 0;

 private:
  [[nodiscard]] bool is_due();
  [[nodiscard]] std::vector<Value> roots_of(const State& state);

  MemoryContext& memory_;
  const ObjectTable& objects_;
  Values& values_ = memory_.shared_values();
  Recorder& recorder_ = values_.recorder();
  llvm::DenseMap<std::uint64_t, std::uint32_t> visits_;
  llvm::DenseMap<ObjectId, Integer> keys_;
  std::uint64_t work_ = 0;
};

}  // namespace vramfit
