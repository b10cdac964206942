#pragma once

// Knows a pool by what it does. A call *takes* a block if it is given a size, changes some lasting
// object, and returns a pointer into an allocation. A call *returns* the block if it is given that
// pointer, and changes one of the same objects.
//
//   float* u = pool.take(bytes);  ...  pool.give_back(u);

#include <llvm/ADT/DenseSet.h>

#include <span>
#include <vector>

#include "analyzer/exec/memory/object_table.h"
#include "analyzer/footprint/parts.h"

namespace vramfit {

class UseWatch;

class PoolWatch {
 public:
  PoolWatch(Recorder& recorder, const ObjectTable& objects, UseWatch& clock)
      : recorder_(recorder), objects_(objects), clock_(clock) {}

  void note_store(Value address);
  void enter_call() { frames_.push_back({stores_, blocks_.size()}); }
  void leave_call(const llvm::Instruction& call, std::span<const Value> arguments, Value result);
  /// Of the pools that took a block back. None where the analysis has lost track of one.
  std::vector<PoolBlock> finish();

 private:
  struct Frame {
    std::uint64_t earlier_stores = 0;
    std::size_t earlier_blocks = 0;
  };
  /// A search of a free list stores little, so these hold a pool's own among them.
  static constexpr std::uint64_t kept_stores = 64;

  [[nodiscard]] llvm::SmallVector<ObjectId> changed_since(const Frame& frame) const;
  bool try_take(const Frame& frame, const llvm::Instruction& call, std::span<const Value> arguments,
                Value result);
  bool try_return(const Frame& frame, std::span<const Value> arguments);

  Recorder& recorder_;
  const ObjectTable& objects_;
  UseWatch& clock_;
  std::vector<Frame> frames_;
  std::array<ObjectId, kept_stores> changed_{};
  std::uint64_t stores_ = 0;
  std::vector<PoolBlock> blocks_;
  std::vector<std::pair<Value, std::size_t>> live_;
  llvm::DenseSet<std::pair<AllocationId, ObjectId>> books_;  ///< What takes have changed.
  llvm::DenseMap<const llvm::Instruction*, AllocationId> takers_;
  llvm::DenseSet<AllocationId> pools_;
  llvm::DenseSet<AllocationId> lost_;
};

}  // namespace vramfit
