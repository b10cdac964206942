#pragma once

#include <llvm/ADT/DenseMap.h>

#include "analyzer/exec/memory/state.h"

namespace vramfit {

/// Hands out the object ids of one pass, and keeps what is true of an object on every path.
class ObjectTable {
 public:
  explicit ObjectTable(Values& values) : values_(values) {}

  /// The first stack id that is free.
  std::uint32_t stack_top = 0;
  /// The GPU request that each heap object came from.
  llvm::DenseMap<ObjectId, AllocationId> allocation_of;
  /// The same for the host's heap, where that is counted.
  llvm::DenseMap<ObjectId, AllocationId> host_allocation_of;
  /// The host object that each request to pin memory in place lies in.
  std::vector<std::pair<ObjectId, AllocationId>> registered_in;
  llvm::DenseMap<ObjectId, Value> exception_types;
  std::uint64_t freed_host_objects = 0;

  ObjectId create_on_stack(State& state, const Expr& bytes);
  ObjectId create_on_heap(State& state, const Expr& bytes, Value byte = Value::uninitialized(),
                          bool gpu_writable = false);
  Value create_text(State& state, std::string_view text);
  /// The index that the next heap object gets.
  [[nodiscard]] std::uint32_t heap_top() const { return heap_top_; }
  /// How many objects the program has put on the host's heap.
  [[nodiscard]] std::uint64_t host_objects() const { return heap_top_ - allocation_of.size(); }
  /// Marks the requests whose pointers have escaped so far.
  void mark_untracked();

 private:
  Values& values_;
  std::uint32_t heap_top_ = 0;
  std::size_t escapes_marked_ = 0;
};

}  // namespace vramfit
