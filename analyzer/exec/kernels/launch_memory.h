#pragma once

#include <llvm/ADT/DenseMap.h>

#include "analyzer/exec/memory/access.h"

namespace vramfit {

/// Memory as the threads of one launch see it, while they run one after another. That order stands
/// for all others only if no two of them race, so each access is checked against the earlier ones.
/// A function that returns false, or nothing, has met a race or an address that is not known.
class LaunchMemory {
 public:
  enum class Scope : std::uint8_t { Thread, Block, Grid };
  /// Atomic updates of one kind commute. Zero is a plain store.
  using Update = std::uint8_t;
  /// Names what one thread does between two barriers. Zero is before the launch.
  using Time = std::uint32_t;

  LaunchMemory(State& state, Values& values, CauseId cause)
      : state_(state), values_(values), cause_(cause) {}

  std::uint64_t work = 0;

  /// For an object that the launch makes. Any other is shared by the grid.
  void add(ObjectId id, Scope scope) { objects_[id] = {scope}; }
  void start_block() { block_start_ = latest_ + 1; }
  /// The block's threads have all reached a barrier, or none has started.
  void start_phase() { phase_start_ = ++latest_; }
  Time switch_thread() { return now_ = ++latest_; }
  void return_to_thread(Time time) { now_ = time; }

  /// Known bits, a pointer, a bundle of those, or else an unknown value.
  Value plain(Value value);
  /// Points somewhere into the object.
  Value anywhere_in(ObjectId id);
  /// The load that begins an atomic update is checked by its store.
  std::optional<Value> load(Value address, unsigned bytes, bool is_update = false);
  bool store(Value address, Value value, unsigned bytes, Update update = 0);
  bool copy(Value to, Value from, std::uint64_t bytes);
  bool fill(Value to, Value byte, std::uint64_t bytes);

 private:
  /// Of the accesses that others could race with, the first.
  struct Byte {
    Time read = 0;
    Time written = 0;
    Update update = 0;
  };
  struct Use {
    Scope scope = Scope::Grid;
    bool was_read = false;
    bool is_unknown = false;  ///< Some thread wrote it at an offset that is not known.
    bool has_escaped = false;
  };

  [[nodiscard]] bool is_inside(Value address, std::uint64_t bytes) const;
  [[nodiscard]] bool races(Time earlier, Scope scope) const {
    return earlier != 0 && earlier != now_ &&
           (earlier >= phase_start_ || (earlier < block_start_ && scope == Scope::Grid));
  }
  /// For a byte that a second thread accesses. The first may go on after a shuffle, so the time
  /// becomes one of this phase that no thread has.
  [[nodiscard]] Time of_several(Time first) const { return std::min(first, phase_start_); }
  template <class Check>
  bool all_bytes(Value address, std::uint64_t bytes, const Check& check);
  bool note_read(Value address, std::uint64_t bytes);
  /// `repeats` says that it writes what is there already.
  bool note_write(Value address, std::uint64_t bytes, Update update, bool repeats);
  Value read_anywhere(ObjectId id);
  bool write_anywhere(ObjectId id);

  State& state_;
  Values& values_;
  CauseId cause_;
  Expr any_offset_ = values_.recorder().symbol(cause_, {0, object_limit});
  Time now_ = 0;
  Time latest_ = 0;
  Time block_start_ = 0;
  Time phase_start_ = 0;
  llvm::DenseMap<ObjectId, Use> objects_;
  llvm::DenseMap<ObjectId, Value> loose_pointers_;
  llvm::DenseMap<std::pair<ObjectId, std::uint64_t>, std::unique_ptr<std::array<Byte, Page::size>>>
      pages_;
};

}  // namespace vramfit
