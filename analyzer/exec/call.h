#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/device/target.h"
#include "analyzer/exec/memory/value.h"
#include "analyzer/footprint/footprint.h"
#include "analyzer/program/program.h"

namespace vramfit {

class DeviceCode;
class Surroundings;
struct KernelLaunch;

/// When code that the program does not see may call one of its functions, any number of times.
enum class CallbackTime : std::uint8_t {
  DuringCall,
  Later,       ///< At any time from now on, one call after another.
  Concurrent,  ///< The same, and calls may overlap.
};

/// A thread, and whose `thread_local` variables it has.
struct ThreadStart {
  enum class Role : std::uint8_t {
    Own,        ///< Its own, which start afresh.
    Master,     ///< Those of the thread that starts it.
    NewWorker,  ///< Its own, which are kept for the next `Worker` of its number.
    Worker,
    Task,  ///< Those of the master or of any worker.
  };
  std::uint32_t id = 0;
  Role role = Role::Own;
  Expr worker{};
};

/// Makes and reads values on the path of the call.
class CallValues {
 public:
  [[nodiscard]] virtual Expr to_expr(Value value, unsigned bytes, bool is_signed) = 0;
  [[nodiscard]] virtual Value to_value(const Expr& expr, unsigned bytes) = 0;
  [[nodiscard]] virtual Value advance(Value pointer, const Expr& bytes) = 0;
  [[nodiscard]] virtual Value choose(const Expr& condition, Value if_true, Value if_false) = 0;
  /// Applies `op` to floating-point values of `bytes` each, concrete or not.
  [[nodiscard]] virtual Value compute(RealOp op, std::span<const Value> operands,
                                      unsigned bytes) = 0;
  /// A cause located at this call.
  [[nodiscard]] virtual CauseId cause(Cause::Kind kind, std::string_view what) = 0;
  [[nodiscard]] virtual CauseId cause_from(Cause::Kind kind, const ValueOrigin& origin) = 0;
  [[nodiscard]] virtual CauseId cause_of(Value value) = 0;
  [[nodiscard]] virtual Expr unknown(CauseId cause, Range range) = 0;
  /// A number that comes from `source`, such as the cause of a text that is being parsed. Where the
  /// program's user chooses it, that is a named input; otherwise it is unknown.
  [[nodiscard]] virtual Expr input(CauseId source, Range range, const CallShape& shape) = 0;
  /// `expr` as it is on this path, marked with its range there.
  [[nodiscard]] virtual Expr bounded(const Expr& expr) const = 0;

 protected:
  ~CallValues() = default;
};

/// The program's memory. Any pointer is safe to pass.
class CallMemory {
 public:
  [[nodiscard]] virtual Value load(Value pointer, unsigned bytes) = 0;
  /// Copies out concrete bytes in bulk, and says whether all were. Where a summarised loop made
  /// them unknown, the next pass tries to run that loop, so a size should depend on them.
  [[nodiscard]] virtual bool load_known(Value pointer, std::span<std::uint8_t> out) = 0;
  virtual void store(Value pointer, Value value, unsigned bytes) = 0;
  virtual void copy(Value to, Value from, const Expr& bytes) = 0;
  /// `byte` is known, or unknown to say that the call writes something there.
  virtual void fill(Value to, Value byte, const Expr& bytes) = 0;
  /// Records an `Overrun` where `bytes` from `pointer` pass the end of its buffer.
  virtual void check_extent(Value pointer, const Expr& bytes) = 0;
  /// Makes unknown all that `pointer` leads to, directly or not.
  virtual void clobber(Value pointer, CauseId cause) = 0;
  /// The safe effect of any function: clobbers its writable arguments and gives an unknown result.
  virtual void clobber_arguments(CauseId cause) = 0;
  /// From now on, others may write the object at any time, so no load from it is known.
  virtual void share(Value pointer, CauseId cause) = 0;
  /// The same for volatile and atomic loads alone.
  virtual void expose(Value pointer, CauseId cause) = 0;
  /// Why another schedule could change what the call has read there, if one could.
  [[nodiscard]] virtual std::optional<CauseId> race_at(Value pointer, std::uint64_t bytes) = 0;
  /// Host memory, uninitialised.
  [[nodiscard]] virtual Value allocate_host(const Expr& bytes) = 0;
  /// The same, where the program asks for it and so it counts towards the host's peak.
  [[nodiscard]] virtual Value allocate_for_program(const Expr& bytes, const CallShape& shape) = 0;
  /// The size of the object that `pointer` points into.
  [[nodiscard]] virtual std::optional<Expr> object_bytes(Value pointer) = 0;
  /// Zeroed bytes that last for the run, where a model keeps state that forks and merges.
  [[nodiscard]] virtual Value variable(std::string_view name) = 0;
  /// The same, for each thread.
  [[nodiscard]] virtual Value thread_variable(std::string_view name) = 0;
  /// The address of a variable or a function, if the program mentions it.
  [[nodiscard]] virtual std::optional<Value> global(std::string_view symbol) = 0;
  /// Releases host or GPU memory. Null is ignored.
  virtual void release(Value pointer, Family family) = 0;

 protected:
  ~CallMemory() = default;
};

/// Allocations and work on the GPU.
class CallGpu {
 public:
  /// Records `request`, with its site filled in, and returns a pointer to the new allocation.
  [[nodiscard]] virtual Value allocate(Allocation request, const CallShape& shape) = 0;
  /// The condition under which the card refuses `request`. Ask just before the allocation.
  [[nodiscard]] virtual Expr is_refused(const Allocation& request) = 0;
  /// In place of the allocation. Returns a null pointer whose uses are noticed.
  [[nodiscard]] virtual Value refuse(const Allocation& request, const CallShape& shape) = 0;
  /// The call returns the status of an earlier one.
  virtual void note_status_read() = 0;
  /// The program learns something that `setting` decides.
  virtual void note_setting(Setting setting) = 0;
  /// The program learns an amount of the card's memory. Returns what to tell it.
  [[nodiscard]] virtual Expr memory_figure(const Expr& bytes, bool is_free_memory) = 0;
  /// `allocate` in two steps: a pointer first, and then the allocation, in the order of `queue`.
  /// It can be made again once it was released.
  [[nodiscard]] virtual Value prepare(Allocation request, const CallShape& shape) = 0;
  virtual void commit(Value prepared, QueueId queue) = 0;
  [[nodiscard]] virtual Expr is_live(Value prepared) = 0;
  /// Releases device memory once `queue` gets there.
  virtual void release_in_order(Value pointer, QueueId queue) = 0;
  /// Records `request` for host memory that exists. `Family::Registered` releases it.
  virtual void allocate_in_place(Value pointer, Allocation request, const CallShape& shape) = 0;
  /// The driver keeps the allocation, so it has not leaked when the program drops its pointer.
  virtual void leave_to_driver(Value pointer) = 0;
  /// The request that `pointer` came from, or null.
  [[nodiscard]] virtual const Allocation* allocation_of(Value pointer) = 0;
  virtual void record(Event event) = 0;
  /// From here on, work may be queued beside other work, and lasts until `note_wait`.
  virtual void note_stream() = 0;
  virtual void note_wait() = 0;
  /// The work of this call is a launch of `kernel`, or of any kernel if it is null.
  virtual void note_kernel(const Kernel* kernel) = 0;
  /// `note_kernel` and `clobber_memory`, but for what the executor can compute.
  virtual void run_launch(const KernelLaunch& launch, CauseId cause) = 0;
  /// Bounds what the card must hold at this point of the run.
  [[nodiscard]] virtual Range bytes_in_use(unsigned gpu) = 0;
  [[nodiscard]] virtual DeviceCode& device_code() = 0;
  /// Makes unknown the GPU-visible memory that a kernel or a library could write, given `roots`.
  /// The work uses every buffer that they or the call's arguments lead to. Without roots, it may
  /// repeat any earlier work.
  virtual void clobber_memory(std::span<const Value> roots, CauseId cause) = 0;

 protected:
  ~CallGpu() = default;
};

/// Control flow. Once the run has ended or an exception is in flight, the model should return.
class CallControl {
 public:
  /// Runs both arms, each where it applies, and merges their effects and results.
  virtual void branch(const Expr& condition, const std::function<void()>& if_true,
                      const std::function<void()>& if_false) = 0;
  /// Empty where the function does not return.
  virtual std::optional<Value> invoke(Value function, std::span<const Value> arguments) = 0;
  /// Runs the function as a thread that may overlap with all that comes before `join(start.id)`.
  virtual Value run_thread(const ThreadStart& start, Value function,
                           std::span<const Value> arguments) = 0;
  virtual void join(std::uint32_t id) = 0;
  /// Empty unless `mutex` is one and the same for all threads.
  [[nodiscard]] virtual std::optional<LockId> lock_at(Value mutex) = 0;
  /// The function may be called, or not. What it writes is unknown for as long as it may be.
  virtual void call_back(Value function, std::span<const Value> arguments, CallbackTime time) = 0;
  /// The same for each function of the program that `roots` lead to, with unknown arguments.
  virtual void call_back_through(std::span<const Value> roots, CallbackTime time) = 0;
  /// The function that the program gets by asking a library for `symbol`. An empty symbol stands
  /// for one that is not known.
  [[nodiscard]] virtual Value look_up(std::string_view symbol) = 0;
  /// Starts a copy of the process. Returns the condition that holds in the copy, or nothing where
  /// the two cannot be told apart.
  [[nodiscard]] virtual std::optional<Expr> fork() = 0;
  /// Whether the code that runs is surely in such a copy.
  [[nodiscard]] virtual bool is_forked() = 0;
  /// A number that no other call of this function returns, and never zero.
  [[nodiscard]] virtual std::uint32_t fresh_id() = 0;
  /// Whether the function could reach a model that takes GPU memory, or code that is not known.
  [[nodiscard]] virtual bool may_allocate(Value function) = 0;
  /// Runs `function(argument)` when the program exits.
  virtual void at_exit(Value function, Value argument) = 0;
  virtual void exit(const Expr& status) = 0;
  /// Runs no exit handler and no destructor.
  virtual void exit_at_once(const Expr& status) = 0;
  /// Runs the handler in `terminate_variable`, and fails unless that exits.
  virtual void terminate() = 0;
  /// Throws the object at `exception`. `type` points to its `std::type_info`.
  virtual void raise(Value exception, Value type) = 0;
  /// The path cannot be followed from here: any memory may change and any amount be allocated.
  virtual void give_up(CauseId cause) = 0;

 protected:
  ~CallControl() = default;
};

/// All that a model sees of the execution: one call, in one state.
/// Arguments are those of the x86-64 ABI: a large result's address comes first, and a small struct
/// may take two. A result that the model does not set is unknown.
class Call : public CallValues, public CallMemory {
 public:
  [[nodiscard]] virtual std::string_view symbol() const = 0;
  /// Demangled, with the parameter types if it is C++.
  [[nodiscard]] virtual std::string_view signature() const = 0;
  [[nodiscard]] virtual unsigned arity() const = 0;
  [[nodiscard]] virtual Value arg(unsigned index) = 0;
  [[nodiscard]] virtual unsigned arg_bytes(unsigned index) const = 0;
  /// 4 or 8 for a `float` or a `double`, else 0.
  [[nodiscard]] virtual unsigned arg_real_bytes(unsigned index) const = 0;
  [[nodiscard]] virtual unsigned result_bytes() const = 0;
  virtual void give(Value result) = 0;
  [[nodiscard]] virtual const Target& target() const = 0;
  [[nodiscard]] virtual std::span<const FieldLayout> layout(std::string_view record) const = 0;
  [[nodiscard]] virtual SiteId site(const CallShape& shape) = 0;
  /// For the tables that events and findings refer to. Its events are not written yet.
  [[nodiscard]] virtual Footprint& tables() = 0;
  virtual void assume(std::string_view assumption) = 0;
  [[nodiscard]] virtual Surroundings& surroundings() = 0;
  [[nodiscard]] virtual CallGpu& gpu() = 0;
  [[nodiscard]] virtual CallControl& control() = 0;

  // Shorthands.
  [[nodiscard]] Expr integer(unsigned index) { return to_expr(arg(index), arg_bytes(index), true); }
  [[nodiscard]] Expr size(unsigned index) { return to_expr(arg(index), arg_bytes(index), false); }
  void give_integer(const Expr& result) { give(to_value(result, result_bytes())); }
  void store_integer(Value pointer, const Expr& value, unsigned bytes) {
    store(pointer, to_value(value, bytes), bytes);
  }

 protected:
  ~Call() = default;
};

/// What a model gives for known numbers, in a form that a compiled loop can call.
struct Shortcut {
  /// Of the bits of two arguments. Empty where the model has no shortcut in this state.
  std::function<std::uint64_t(std::uint64_t, std::uint64_t)> result;
  /// For a function without arguments: eight bytes that count its calls, and stand for the first.
  std::optional<Value> counter{};
};

/// How the executor treats a function in place of running a body.
struct Model {
  void (*run)(Call&) = nullptr;
  /// A call with fewer arguments is not of this function, and is treated as having no model.
  unsigned arity = 0;
  bool allocates = false;      ///< It may take GPU memory or pinned memory.
  bool replaces_body = false;  ///< It applies even where the program defines the function.
  /// It never hands a buffer to the GPU. Any other model uses the buffers that its arguments lead
  /// to, and is taken to keep those that it neither copies, fills nor launches work on.
  bool host_only = false;
  /// If set, it keeps no pointer, and writes only what so many of its first arguments point to.
  std::optional<unsigned> outputs{};
  /// Its call has no arguments, and the state in which a compiled loop starts.
  Shortcut (*shortcut)(Call&) = nullptr;
};

/// Whether a format of `printf` may hold `%n`, which writes through an argument.
bool may_store_count(std::string_view format);

/// Finds the model for a symbol and its demangled signature. Asked once for each function.
using ModelLookup = std::optional<Model> (*)(std::string_view symbol, std::string_view signature);

}  // namespace vramfit
