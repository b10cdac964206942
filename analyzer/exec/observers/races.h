#pragma once

#include <llvm/ADT/DenseSet.h>

#include <map>
#include <vector>

#include "analyzer/exec/memory/object.h"
#include "analyzer/exec/memory/object_id.h"

namespace vramfit {

using RacyReads = llvm::DenseSet<const llvm::Instruction*>;

/// A thread runs to its end when it is started, which is one schedule of many. This finds the reads
/// that another schedule would answer differently, so that they can be given an unknown value.
class Races {
 public:
  explicit Races(RacyReads& racy) : racy_(racy) {}

  /// The thread's own stack objects have an index of `stack_top` or more.
  void start(std::uint32_t id, std::uint32_t stack_top);
  void finish();
  void join(std::uint32_t id);
  /// Whether any thread may be running beside another.
  [[nodiscard]] bool active() const { return !running_.empty() || !unjoined_.empty(); }
  [[nodiscard]] bool in_thread() const { return !running_.empty(); }
  /// Tells the threads apart. Zero for the first.
  [[nodiscard]] std::uint32_t running() const { return in_thread() ? running_.back().run + 1 : 0; }

  /// Returns whether the value that is read depends on the schedule.
  bool read(ObjectId id, Span span, const llvm::Instruction* reader);
  void write(ObjectId id, Span span);
  /// What threads that have no order both wrote, since this was last asked.
  std::vector<std::pair<ObjectId, Span>> take_contested() { return std::exchange(contested_, {}); }
  /// For an id that names a new object.
  void forget(ObjectId id) { log_.erase(id); }
  /// Whether a read was found racy only after its value had been used.
  [[nodiscard]] bool needs_another_pass() const { return found_late_; }

 private:
  struct Running {
    std::uint32_t id = 0;
    std::uint32_t run = 0;  ///< Threads that share an id still race with each other.
    std::uint32_t stack_top = 0;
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

  template <class Visit>
  void for_each_conflict(ObjectId id, Span span, const Visit& visit);
  void log(ObjectId id, Span span, const llvm::Instruction* reader);

  RacyReads& racy_;
  std::vector<Running> running_;
  std::map<std::uint32_t, std::uint32_t> unjoined_;  ///< The id of each run that has finished.
  std::map<ObjectId, History> log_;
  std::vector<std::pair<ObjectId, Span>> contested_;
  std::uint32_t runs_ = 0;
  bool found_late_ = false;
};

}  // namespace vramfit
