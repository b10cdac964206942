#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/memory/object_table.h"

namespace vramfit {

/// Sees the memory accesses of one GPU thread, which stands for all of a launch.
/// Other threads run beside it, so it reads no number back from memory that they share.
class ThreadWatch {
 public:
  /// The thread's events name these by `CheckLimit`, under the conditions on the way to each.
  struct Sighting {
    enum class Kind : std::uint8_t { Access, HeapPointer };
    Kind kind = Kind::Access;
    ObjectId object = 0;
    Expr offset;  ///< Of an access's end, or of the place where the pointer is stored.
    AllocationId allocation = 0;  ///< That the pointer leads to.
  };

  ThreadWatch(Values& values, ObjectTable& objects, EventChains& chains)
      : values_(values), objects_(objects), chains_(chains) {}

  /// A buffer from the host. Accesses that may pass `bytes` are noted.
  ObjectId add_buffer(State& state, Integer bytes);
  /// Returns true where it has done all that the instruction does.
  bool intercept(Opcode opcode, State& state, Value address, Value operand, const Expr& bytes);
  [[nodiscard]] const std::vector<Sighting>& sightings() const { return sightings_; }

 private:
  [[nodiscard]] bool may_be_shared(Value address) const;
  void note(State& state, Sighting sighting);
  void note_access(State& state, Value address, const Expr& bytes);
  void publish(State& state, Value address, Value pointer);
  void publish_copy(State& state, Value to, Value from, const Expr& bytes);

  Values& values_;
  ObjectTable& objects_;
  EventChains& chains_;
  llvm::DenseMap<ObjectId, Expr> buffers_;
  llvm::DenseSet<ObjectId> published_;
  /// Until then, all shared memory is unknown and no store changes that.
  bool has_shared_a_pointer_ = false;
  std::vector<Sighting> sightings_;
};

}  // namespace vramfit
