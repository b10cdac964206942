#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <optional>
#include <span>
#include <vector>

#include "analyzer/exec/memory/object_table.h"
#include "analyzer/exec/observers/pointer_stores.h"
#include "analyzer/footprint/activity.h"

namespace vramfit {

/// What a model did, as far as it shows how the call treats its arguments.
struct CallEffects {
  llvm::SmallVector<Value, 4> moved;    ///< Copied from or to, or filled.
  llvm::SmallVector<Value, 4> results;  ///< Stored through.
  std::optional<const Kernel*> kernel;
  bool works = false;  ///< A kernel or a library computes.
  bool clobbers = false;
  bool releases = false;
};

/// Fills in `Footprint::activity`, and never changes the execution.
/// The executor visits the arms of a branch one after the other, so the order in which it meets
/// things is their order in every run. Only loops and threads need more than that.
class UseWatch {
 public:
  UseWatch(Values& values, const ObjectTable& objects, bool is_on)
      : values_(values), objects_(objects), is_on_(is_on) {}

  [[nodiscard]] bool is_on() const { return is_on_; }
  Moment tick() { return ++clock_; }

  void note_allocation(AllocationId id);
  void note_host_buffer(ObjectId object, const Expr& bytes, const CallShape& shape);
  void note_work(const State& state, std::span<const Value> named, std::span<const Value> arguments,
                 const CallEffects& effects);
  /// The pointers in these bytes are handed over.
  void note_copy_from(const State& state, Value from, const Expr& bytes);
  /// At the end of a call that is not work.
  void note_call(const State& state, std::span<const Value> arguments, const CallEffects& effects);
  void note_wait();
  /// A library's caller may use it at any time.
  void note_handed_over(AllocationId id) {
    if (is_on_) open({id});
  }

  void enter_loop() { loops_.push_back({tick(), clock_, {}}); }
  void start_iteration() { loops_.back().iteration_start = tick(); }
  void leave_loop(const llvm::Instruction& source);
  /// Returns what `leave_thread` takes.
  std::uint32_t enter_thread() { return std::exchange(thread_, ++threads_); }
  void leave_thread(std::uint32_t outer) { thread_ = outer; }

  /// Call after `ObjectTable::mark_untracked`.
  std::shared_ptr<const Activity> finish();

  Activity activity;

 private:
  struct Buffer {
    std::uint32_t thread = 0;
    Moment held_by_loop = 0;  ///< The start of the loop that lists it.
    bool in_flight = false;
  };
  struct RunningLoop {
    Moment start = 0;
    Moment iteration_start = 0;
    std::vector<AllocationId> used;
  };
  using Buffers = llvm::SmallVector<AllocationId, 8>;

  [[nodiscard]] std::optional<AllocationId> allocation_at(ObjectId object) const;
  [[nodiscard]] const Element* element_of(AllocationId id) const;
  /// Of any space.
  Buffers reached(const State& state, std::vector<Value> roots);
  void use(const Buffers& buffers, bool is_copy);
  void mark(AllocationId id, const UseMark& now);
  void open(const Buffers& buffers);
  [[nodiscard]] bool may_pass_pointers_on(const Kernel* kernel, const Buffers& buffers);
  AllocationId team_of(AllocationId id);
  void note_swaps(const Kernel* kernel, const Buffers& buffers);
  void note_transfers(const State& state, std::span<const Value> pointers, const Buffers& buffers);

  Values& values_;
  const ObjectTable& objects_;
  Recorder& recorder_ = values_.recorder();
  bool is_on_;
  Moment clock_ = 0;
  std::vector<Buffer> buffers_;
  std::vector<RunningLoop> loops_;
  Buffers in_flight_;
  std::size_t replayed_ = 0;
  std::uint32_t thread_ = 0;
  std::uint32_t threads_ = 0;
  std::uint64_t work_ = 0;
  bool gave_up_ = false;
  bool has_pointer_table_ = false;
  llvm::DenseMap<const Kernel*, PointerStores> pointer_stores_;
  llvm::DenseMap<const Kernel*, Buffers> latest_launches_;
  llvm::DenseMap<ObjectId, SiteId> host_sites_;
  llvm::DenseMap<ObjectId, std::uint32_t> host_buffers_;
  llvm::DenseSet<std::pair<AllocationId, std::uint32_t>> transfers_;
};

}  // namespace vramfit
