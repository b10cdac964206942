#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/interpreter/arithmetic.h"
#include "analyzer/exec/loops/effort.h"
#include "analyzer/exec/memory/access.h"
#include "analyzer/exec/observers/overflows.h"
#include "analyzer/exec/observers/ownership.h"
#include "analyzer/exec/observers/races.h"
#include "analyzer/exec/observers/use_watch.h"

namespace vramfit {

/// The ways in which a call can end. A return brings its result, and an unwinding its exception.
enum class End : std::uint8_t { Return, Unwind, Exit, Fail };
inline constexpr std::array all_ends{End::Return, End::Unwind, End::Exit, End::Fail};

/// The runs that end a call in each way.
struct Outcome : std::array<Path, all_ends.size()> {
  Path& operator[](End end) { return array::operator[](static_cast<std::size_t>(end)); }
};

/// The arguments of a call, and what its site says about them.
struct Arguments {
  std::span<const Value> values;
  std::span<const Argument> types;  ///< Empty for a call that a model makes.
  unsigned result_bytes = 8;
};

/// What outlasts a pass, because the next one learns from it.
struct Lessons {
  Effort effort;
  RacyReads racy_reads;
};

/// The function whose calls are noted, and the one that it is called in place of. Both may be null.
struct Focus {
  Function* function = nullptr;
  const Function* replaced = nullptr;
};

/// All that one pass over the program keeps outside the states of its paths.
class Machine final : public MemoryContext {
 public:
  Machine(Image& image, const ExecutionRequest& request, Lessons& lessons);

  Image& image;
  const ExecutionRequest& request;
  Effort& effort;
  Ledger ledger;
  Values values{ledger};
  Traces traces;
  Races races;
  Overflows overflows{ledger};
  CustodyWatch custody{*this};
  UseWatch uses{*this, request.records_uses};
  Focus focus;
  std::shared_ptr<DeviceCode> device_code;
  std::shared_ptr<Surroundings> surroundings;
  /// Set where the machine runs a GPU thread in place of the host.
  class ThreadWatch* thread_watch = nullptr;
  /// The first stack id that is free.
  std::uint32_t stack_top = 0;
  /// How many loop summaries are under way. Code then runs for many turns at once.
  unsigned summaries = 0;
  /// How many loops that a size depends on are under way.
  unsigned granted_loops = 0;
  bool out_of_budget = false;
  /// The step at which a pass that is not patient ends, so that a patient one can take its place.
  std::uint64_t last_impatient_step = UINT64_MAX;

  /// From here on, and in later passes, work on known values is cheap wherever it is done.
  void be_patient();
  /// Work on known values is cheap in a patient pass, and in a loop that a size depends on.
  void set_rate_of_known_work();
  /// How many objects the program has put on the host's heap.
  [[nodiscard]] std::uint64_t host_objects() const { return heap_top_ - allocation_of.size(); }

  [[nodiscard]] Access access(State& state) { return {state, values}; }
  [[nodiscard]] Arithmetic arithmetic(const State& state) { return {values, state.facts}; }
  void record(State& state, Event event) {
    state.trace = traces.append(state.trace, std::move(event));
  }
  /// Adds `request` to the tables, and records that it is made.
  AllocationId take(State& state, Allocation request);

  /// Calls whatever `callee` may point to. In calls.cpp.
  Outcome call(Value callee, const Arguments& arguments, std::unique_ptr<State> state);
  /// Adds the runs of `more` to those of `outcome`.
  void combine(Outcome& outcome, Outcome more, unsigned result_bytes);
  Path merge(End end, std::span<Path> paths, unsigned result_bytes);
  /// Ends a path as a failed run.
  Path fail(std::unique_ptr<State> state);
  /// Ends a path that cannot be followed, as a run that may go on to do anything.
  Path give_up(std::unique_ptr<State> state, CauseId cause);
  /// The cause to give up with, once a budget is spent.
  std::optional<CauseId> check_budgets();
  /// The effect of code that is not known at all.
  void run_unknown_code(State& state, const Arguments& arguments, CauseId cause);

  ObjectId create_on_stack(State& state, const Expr& bytes);
  ObjectId create_on_heap(State& state, const Expr& bytes, Value byte = Value::uninitialized(),
                          bool gpu_writable = false);
  /// The index that the next heap object gets.
  [[nodiscard]] std::uint32_t heap_top() const { return heap_top_; }
  Value create_text(State& state, std::string_view text);
  /// Reads as a load does, but gives an unknown value where threads race.
  Value load_shared(State& state, Value pointer, unsigned bytes, bool may_be_pointer);
  void copy_shared(State& state, Value to, Value from, const Expr& bytes);

  /// The GPU request that each heap object came from.
  llvm::DenseMap<ObjectId, AllocationId> allocation_of;
  /// The same for the host's heap, where that is counted.
  llvm::DenseMap<ObjectId, AllocationId> host_block_of;
  /// The host object that each request to pin memory in place lies in.
  std::vector<std::pair<ObjectId, AllocationId>> registered_in;
  llvm::DenseMap<ObjectId, Value> exception_types;
  llvm::DenseSet<ObjectId> argument_texts;
  const llvm::Instruction* last_return = nullptr;
  /// Marks the requests whose pointers have escaped so far.
  void mark_untracked();

  void at_exit(State& state, Value function, Value argument);
  /// Runs what `at_exit` registered, last first.
  Outcome run_exit_handlers(std::unique_ptr<State> state);
  Range gpu_bytes_in_use(const State& state, unsigned gpu);
  /// The inputs that have been read so far, by what identifies them.
  std::map<std::uint64_t, std::vector<Expr>> inputs;
  /// What identifies the numbers that summarised turns parsed from the command line, by symbol.
  std::map<std::uint32_t, std::pair<std::uint64_t, SiteId>> parsed_numbers;
  /// Empty where the arguments are known.
  std::optional<Expr> argument_count;
  std::uint32_t last_fresh_id = 0;

  Values& shared_values() override;
  const Object& initial(ObjectId global) override;
  void on_write(ObjectId id, Span span) override;

 private:
  struct Recursion {
    unsigned depth = 0;
    unsigned uncertain_depth = 0;
    std::uint32_t facts = 0;
    std::uint64_t first_step = 0;
    std::uint64_t earlier_objects = 0;
  };

  Outcome call_function(Function& function, const Arguments& arguments,
                        std::unique_ptr<State> state);
  /// Why a call within the function's own recursion is not followed, if it is not.
  std::optional<CauseId> end_of_recursion(const Function& function, const Recursion& inner);
  Outcome call_focus(const Arguments& arguments, std::unique_ptr<State> state);
  Outcome call_body(Function& function, const Arguments& arguments, std::unique_ptr<State> state);
  Outcome call_unmodelled(Function& function, const Arguments& arguments,
                          std::unique_ptr<State> state);
  Outcome skip_call(Function& function, const Arguments& arguments, std::unique_ptr<State> state,
                    CauseId cause);
  void clobber_arguments(State& state, const Arguments& arguments, CauseId cause);
  /// The effect of code that is not run, through all but its arguments.
  void apply_reach(State& state, const Reach& reach, CauseId cause);
  Value exit_handler_flags();
  friend class ModelCall;

  std::deque<std::optional<Object>> initial_;
  std::uint32_t heap_top_ = 0;
  std::size_t escapes_marked_ = 0;
  std::uint64_t next_budget_check_ = 0;
  std::optional<CauseId> spent_budget_;
  llvm::DenseMap<const Function*, Recursion> recursions_;
  std::vector<std::pair<Value, Value>> exit_handlers_;
  std::unique_ptr<UsageMeter> meter_;
  Trace metered_ = nullptr;
};

}  // namespace vramfit
