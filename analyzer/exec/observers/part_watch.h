#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "analyzer/exec/memory/object_table.h"
#include "analyzer/exec/observers/pool_watch.h"

namespace vramfit {

class UseWatch;

/// Notes the named pointers into allocations, and which stretches of them are used. It never
/// changes the execution.
class PartWatch {
 public:
  PartWatch(Values& values, const ObjectTable& objects, const Program& program, UseWatch& clock);
  PartWatch(const PartWatch&) = delete;
  PartWatch& operator=(const PartWatch&) = delete;
  ~PartWatch();

  void note_store(Value address, Value value);
  /// `arguments` must last until `leave_call`.
  void enter_call(const llvm::Instruction& call, std::span<const Value> arguments);
  void leave_call(Value result);
  void note_work(const State& state, std::span<const Value> roots);
  void note_copy(const State& state, Value pointer, const Expr& bytes);
  /// At the end of a model. What it moved without saying how much, it may have moved all of.
  void note_moved(const State& state, std::span<const Value> pointers);
  void enter_loop();
  void leave_loop();
  Carving finish();

 private:
  struct Notes;
  struct Frame {
    const llvm::Instruction* call = nullptr;
    std::span<const Value> arguments;
    std::uint64_t earlier_stores = 0;
  };
  /// What holds a pointer: an address, or a variable of a function.
  using Holder = std::tuple<AllocationId, std::uint64_t, std::int64_t, std::string>;
  static constexpr std::size_t kept_stores = 8;

  [[nodiscard]] std::optional<AllocationId> allocation_at(Value pointer) const;
  [[nodiscard]] std::vector<const llvm::Instruction*> calls(std::size_t count) const;
  [[nodiscard]] std::string name_by_parameter(Value address);
  [[nodiscard]] std::string name_by_store(Value address) const;
  [[nodiscard]] std::optional<Expr> cursor_past(Value result, AllocationId id) const;
  [[nodiscard]] std::string spelling_of_start(ObjectId object);
  /// Whether `holder` is new. One that is seen to move is a cursor, and names no part.
  bool is_new(const Holder& holder, Value pointer);
  void add(InnerPointer::Kind kind, Value pointer, std::string name);
  void add_use(AllocationId id, Range bytes, std::optional<std::string> spelling);

  Values& values_;
  const ObjectTable& objects_;
  const Program& program_;
  UseWatch& clock_;
  Recorder& recorder_ = values_.recorder();
  std::unique_ptr<Notes> notes_;
  PoolWatch pools_{recorder_, objects_, clock_};
  Carving carving_;
  std::vector<Frame> frames_;
  std::array<Value, kept_stores> latest_stores_;
  std::uint64_t stores_ = 0;
  std::map<Holder, std::size_t> holders_;
  std::map<std::tuple<AllocationId, Integer, Integer, std::optional<std::string>>, std::size_t>
      uses_;
  std::vector<AllocationId> copied_;  ///< By the model that is running.
  unsigned loops_ = 0;
  Moment loop_start_ = 0;
  std::vector<std::size_t> used_in_loop_;
};

}  // namespace vramfit
