#pragma once

// Observers collect what rules need beside the events: overflows, lost pointers, uses of buffers,
// data races, and the accesses of a GPU thread. The interpreter tells `Observers` what happens, and
// knows none of them. Only a race or a GPU thread changes a value, and only to an unknown one.
//
//   int bytes = n * 4;       // on_binary marks the product if it wraps
//   cudaMalloc(&p, bytes);   // on_sizes finds the mark, and records a `WrappedSize`
//
// The notifications are not virtual, since some lie on the path of every instruction.

#include "analyzer/exec/code/image.h"
#include "analyzer/exec/execute.h"
#include "analyzer/exec/interpreter/outcome.h"
#include "analyzer/exec/observers/latent_wraps.h"
#include "analyzer/exec/observers/overflows.h"
#include "analyzer/exec/observers/ownership.h"
#include "analyzer/exec/observers/part_watch.h"
#include "analyzer/exec/observers/races.h"
#include "analyzer/exec/observers/thread_watch.h"
#include "analyzer/exec/observers/use_watch.h"

namespace vramfit {

class Observers {
 public:
  Observers(MemoryContext& memory, const Image& image, ObjectTable& objects, RacyReads& racy_reads,
            const ExecutionRequest& request);

  /// From here on, the code that runs is a GPU thread.
  void watch_gpu_thread(ThreadWatch& watch) { gpu_thread_ = &watch; }
  [[nodiscard]] bool is_in_gpu_thread() const { return gpu_thread_ != nullptr; }
  /// Whether every load and store must be reported, which rules out the short ways.
  [[nodiscard]] bool needs_every_access() const { return races_.in_thread() || is_in_gpu_thread(); }
  [[nodiscard]] bool needs_accesses_to(ObjectId id) const {
    return is_in_gpu_thread() || (memory_.watching && races_.watches(id));
  }
  [[nodiscard]] bool records_uses() const { return uses_.is_on(); }
  [[nodiscard]] bool threads_overlap() const { return races_.overlaps(); }
  [[nodiscard]] std::uint32_t thread() const { return races_.running(); }
  [[nodiscard]] std::set<std::uint32_t> polled_threads() const { return races_.polled(); }
  /// Whether a read was found racy only after its value had been used.
  [[nodiscard]] bool needs_another_pass() const { return races_.needs_another_pass(); }
  [[nodiscard]] const Overflows& overflows() const { return overflows_; }
  /// Whether it matters what the program does with pointers into the object.
  [[nodiscard]] bool follows_pointers_into(ObjectId id) const;
  Moment tick() { return uses_.tick(); }
  /// Call after `ObjectTable::mark_untracked`.
  std::shared_ptr<const Activity> finish();

  // Instructions. Those that return a value give the one to go on with.
  Value on_binary(const Instruction& instruction, Value a, Value b, std::uint64_t result) {
    return overflows_.binary(instruction, a, b, result);
  }
  Value on_formula(const Instruction& instruction, Value a, Value b, Value result) {
    return latent_wraps_.derive(instruction, a, b, result);
  }
  Value on_conversion(const Instruction& instruction, Value source, Value result) {
    if (result.is(Value::Kind::Formula)) return on_formula(instruction, source, {}, result);
    return instruction.opcode == Opcode::FromReal
               ? overflows_.from_real(instruction, source, result)
               : overflows_.resize(instruction, source, result);
  }
  Value on_load(State& state, Value address, unsigned bytes, Value value) {
    const std::optional<CauseId> race = race_at(state, address, bytes);
    return race ? values_.havoc({value}, *race) : value;
  }
  /// Logs a read, and says why another schedule could answer it differently, if one could.
  std::optional<CauseId> race_at(State& state, Value address, Integer bytes) {
    return memory_.watching && is_racy(state, address, bytes) ? std::optional(schedule())
                                                              : std::nullopt;
  }
  /// After `on_load`, or in place of it unless `needs_accesses_to` its object.
  [[nodiscard]] Value on_known_load(Value address, Value value) const {
    return overflows_.load(address, value);
  }
  void on_store(Value address, Value value) {
    overflows_.store(address, value);
    if (parts_) parts_->note_store(address, value);
  }
  void on_copy(State& state, Value to, Value from, const Expr& bytes);
  /// Before any access in a GPU thread. Returns true where nothing is left to do.
  bool on_gpu_access(Opcode opcode, State& state, Value address, Value operand, const Expr& bytes) {
    return gpu_thread_->intercept(opcode, state, address, operand, bytes);
  }
  void on_write(ObjectId id, Span span);
  void on_stack_object(ObjectId id) {
    if (memory_.watching) races_.forget(id);
  }

  // Control flow.
  void enter_function(const Activation& frame) { ownership_.frames.push_back(&frame); }
  void leave_function() { ownership_.frames.pop_back(); }
  void enter_call(const llvm::Instruction& call, std::span<const Value> arguments) {
    if (parts_) parts_->enter_call(call, arguments);
  }
  void leave_call(const Path& returned) {
    if (parts_) parts_->leave_call(returned ? returned.values[0] : Value());
  }
  void on_call_in_summary(const State& state, std::span<const Value> arguments) {
    ownership_.read_keys(state, arguments);
  }
  /// Each `enter_` that returns something returns what its `leave_` takes.
  Moment enter_focus(const llvm::Function& function, const State& state,
                     std::span<const Value> arguments);
  void leave_focus(Moment begin) { uses_.activity.focus.push_back({begin, tick()}); }
  std::uint32_t enter_loop();
  void leave_loop(std::uint32_t outer, const llvm::Instruction& source);
  void start_iteration() {
    ownership_.first_of_iteration = objects_.heap_top();
    uses_.start_iteration();
  }
  /// `path` comes round again after an iteration that may have allocated.
  void end_iteration(const Path& path, bool is_summarised);
  struct OuterThread {
    std::uint32_t number = 0;
    std::size_t pointers = 0;
  };
  /// `hidden` are the pointers that the thread which starts it keeps out of its sight.
  OuterThread enter_thread(std::uint32_t id, std::span<const Value> hidden, bool is_callback);
  void leave_thread(OuterThread outer, bool writes_blindly);
  /// See `Races::keep_writes`.
  Races::Places keep_writes(const llvm::DenseSet<ObjectId>& objects) {
    return races_.keep_writes(objects);
  }
  std::set<std::uint32_t> callbacks_reading(ObjectId id, Span span) {
    return races_.callbacks_reading(id, span);
  }
  void on_join(State& state, std::uint32_t id);

  // A library's caller.
  void on_held_by_caller(Value pointer) { ownership_.suspended.push_back(pointer); }
  void on_handed_over(AllocationId id) { uses_.note_handed_over(id); }
  [[nodiscard]] const llvm::DenseSet<ObjectId>& kept_by_driver() const { return ownership_.kept; }

  // Models.
  void on_sizes(const Arguments& arguments) {
    overflows_.note_sizes(arguments.values, arguments.types);
  }
  void on_allocation(AllocationId id) { uses_.note_allocation(id); }
  void on_request(const Allocation& request, std::span<const std::uint32_t> lineages,
                  const Facts& facts) {
    latent_wraps_.check(request, lineages, facts);
  }
  void on_host_buffer(ObjectId object, const Expr& bytes, const CallShape& shape) {
    uses_.note_host_buffer(object, bytes, shape);
  }
  void on_kept_by_driver(ObjectId object) { ownership_.kept.insert(object); }
  /// After a model that has allocated.
  void on_allocated(const State& state, Value result) { ownership_.find_lost(state, {&result, 1}); }
  void on_stream() { uses_.activity.has_streams = true; }
  void on_wait() { uses_.note_wait(); }
  // Only where `records_uses`, and for a model that may hand buffers to the GPU.
  /// Work without `roots` may repeat any that was queued before it.
  void on_work(const State& state, std::span<const Value> roots, std::span<const Value> arguments,
               const CallEffects& effects) {
    uses_.note_work(state, roots, arguments, effects);
    if (parts_) parts_->note_work(state, effects.kernel && !roots.empty() ? roots : arguments);
  }
  void on_copy_from(const State& state, Value from, const Expr& bytes) {
    uses_.note_copy_from(state, from, bytes);
    if (parts_) parts_->note_copy(state, from, bytes);
  }
  void on_model_end(const State& state, std::span<const Value> arguments,
                    const CallEffects& effects) {
    uses_.note_call(state, arguments, effects);
    if (parts_ && !effects.works) parts_->note_moved(state, effects.moved);
  }

 private:
  bool is_racy(State& state, Value address, Integer bytes);
  CauseId schedule();

  MemoryContext& memory_;
  const Image& image_;
  ObjectTable& objects_;
  Values& values_ = memory_.shared_values();
  Races races_;
  Overflows overflows_{values_.recorder()};
  LatentWraps latent_wraps_;
  OwnershipWatch ownership_{memory_, objects_};
  UseWatch uses_;
  std::optional<PartWatch> parts_;
  ThreadWatch* gpu_thread_ = nullptr;
};

}  // namespace vramfit
