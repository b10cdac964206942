#pragma once

#include <llvm/ADT/DenseSet.h>

#include <map>
#include <set>
#include <vector>

#include "analyzer/exec/memory/object.h"
#include "analyzer/exec/memory/object_id.h"

namespace vramfit {

using RacyReads = llvm::DenseSet<const llvm::Instruction*>;

/// A thread runs to its end when it is started, which is one schedule of many. This finds the reads
/// that another schedule would answer differently, so that they can be given an unknown value.
class Races {
 public:
  using Places = std::vector<std::pair<ObjectId, Span>>;

  explicit Races(RacyReads& racy) : racy_(racy) {}

  /// The thread's own stack objects have an index of `stack_top` or more.
  /// A callback's writes race with nothing until `keep_writes`.
  void start(std::uint32_t id, std::uint32_t stack_top, bool is_callback);
  /// One that has written through an unknown pointer may write all that escapes before its join.
  void finish(bool writes_blindly);
  /// Returns whether a thread that it waits for writes blindly.
  bool join(std::uint32_t id);
  /// Whether any thread may be running beside another. Only `active` counts callbacks.
  [[nodiscard]] bool overlaps() const;
  [[nodiscard]] bool active() const { return !running_.empty() || !unjoined_.empty(); }
  [[nodiscard]] bool in_thread() const { return !running_.empty(); }
  [[nodiscard]] bool has_blind_writer() const { return has_blind_writer_; }
  /// Whether a read of the object has to be reported.
  [[nodiscard]] bool watches(ObjectId id) const {
    return in_thread() || has_blind_writer_ || log_.contains(id);
  }
  /// Tells the threads apart. Zero for the first.
  [[nodiscard]] std::uint32_t running() const { return in_thread() ? running_.back().run + 1 : 0; }

  /// Returns whether the value that is read depends on the schedule.
  bool read(ObjectId id, Span span, const llvm::Instruction* reader);
  void write(ObjectId id, Span span);
  /// The ids of the callbacks that have read there. Empty if any other thread has too.
  std::set<std::uint32_t> callbacks_reading(ObjectId id, Span span);
  /// What threads that have no order both wrote, since this was last asked.
  Places take_contested() { return std::exchange(contested_, {}); }
  /// Returns the running thread's writes to `objects`, and takes back its others.
  Places keep_writes(const llvm::DenseSet<ObjectId>& objects);
  /// For an id that names a new object.
  void forget(ObjectId id) { log_.erase(id); }
  /// The ids of the threads that are not joined, and whose writes the first thread has read.
  [[nodiscard]] std::set<std::uint32_t> polled() const;
  /// Whether a read was found racy only after its value had been used.
  [[nodiscard]] bool needs_another_pass() const { return found_late_; }

 private:
  struct Running {
    std::uint32_t id = 0;
    std::uint32_t run = 0;  ///< Threads that share an id still race with each other.
    std::uint32_t stack_top = 0;
    bool is_callback = false;
  };
  struct Finished {
    std::uint32_t id = 0;
    bool is_callback = false;
    bool writes_blindly = false;
    bool is_polled = false;
  };
  struct Touch {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    const llvm::Instruction* reader = nullptr;  ///< Null for a write.

    friend auto operator<=>(const Touch&, const Touch&) = default;
  };
  struct History {
    /// With the runs that made each. A team's threads mostly make the same ones.
    std::map<Touch, std::vector<std::uint32_t>> touches;
    std::uint64_t longest = 0;
  };

  [[nodiscard]] bool is_unjoined(std::uint32_t run) const;
  void drop_joined();
  void note_races(ObjectId id, Span written);
  template <class Visit>
  void for_each_conflict(ObjectId id, Span span, const Visit& visit);
  void log(ObjectId id, Span span, const llvm::Instruction* reader);

  RacyReads& racy_;
  std::vector<Running> running_;
  std::map<std::uint32_t, Finished> unjoined_;  ///< By run.
  /// What a run did is from then on part of the run that joined it.
  std::map<std::uint32_t, std::uint32_t> joined_by_;
  std::map<ObjectId, History> log_;
  Places contested_;
  std::uint32_t runs_ = 0;
  bool found_late_ = false;
  bool has_blind_writer_ = false;
};

}  // namespace vramfit
