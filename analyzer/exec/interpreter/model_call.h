#pragma once

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/observers/extents.h"

namespace vramfit {

/// The `Call` that a model is given.
class ModelCall final : public Call, private CallGpu, private CallControl {
 public:
  ModelCall(Machine& machine, const Function& function, const Arguments& arguments,
            std::unique_ptr<State> state)
      : machine_(machine), function_(function), arguments_(arguments), state_(std::move(state)) {}

  Outcome run();

  [[nodiscard]] CallGpu& gpu() override { return *this; }
  [[nodiscard]] CallControl& control() override { return *this; }

  [[nodiscard]] std::string_view symbol() const override;
  [[nodiscard]] std::string_view signature() const override;
  [[nodiscard]] unsigned arity() const override;
  [[nodiscard]] Value arg(unsigned index) override;
  [[nodiscard]] unsigned arg_bytes(unsigned index) const override;
  [[nodiscard]] unsigned arg_real_bytes(unsigned index) const override;
  [[nodiscard]] unsigned result_bytes() const override;
  void give(Value result) override;
  [[nodiscard]] const Target& target() const override;
  [[nodiscard]] std::span<const FieldLayout> layout(std::string_view record) const override;
  [[nodiscard]] Expr to_expr(Value value, unsigned bytes, bool is_signed) override;
  [[nodiscard]] Value to_value(const Expr& expr, unsigned bytes) override;
  [[nodiscard]] Value advance(Value pointer, const Expr& bytes) override;
  [[nodiscard]] Value choose(const Expr& condition, Value if_true, Value if_false) override;
  [[nodiscard]] Value compute(RealOp op, std::span<const Value> operands, unsigned bytes) override;
  [[nodiscard]] CauseId cause(Cause::Kind kind, std::string_view what) override;
  [[nodiscard]] CauseId cause_from(Cause::Kind kind, const ValueOrigin& origin) override {
    return machine_.recorder.cause_from(kind, origin);
  }
  [[nodiscard]] CauseId cause_of(Value value) override;
  [[nodiscard]] Expr unknown(CauseId cause, Range range) override;
  [[nodiscard]] Expr input(CauseId source, Range range, const CallShape& shape) override;
  [[nodiscard]] Value load(Value pointer, unsigned bytes) override;
  [[nodiscard]] bool load_known(Value pointer, std::span<std::uint8_t> out) override;
  void store(Value pointer, Value value, unsigned bytes) override;
  void copy(Value to, Value from, const Expr& bytes) override;
  void fill(Value to, Value byte, const Expr& bytes) override;
  void check_extent(Value pointer, const Expr& bytes) override;
  void clobber(Value pointer, CauseId cause) override;
  void clobber_arguments(CauseId cause) override;
  void clobber_memory(std::span<const Value> roots, CauseId cause) override;
  void share(Value pointer, CauseId cause) override;
  void expose(Value pointer, CauseId cause) override;
  [[nodiscard]] std::optional<CauseId> race_at(Value pointer, std::uint64_t bytes) override;
  [[nodiscard]] Value allocate_host(const Expr& bytes) override;
  [[nodiscard]] Value allocate_for_program(const Expr& bytes, const CallShape& shape) override;
  [[nodiscard]] std::optional<Expr> object_bytes(Value pointer) override;
  [[nodiscard]] Value variable(std::string_view name) override;
  [[nodiscard]] Value thread_variable(std::string_view name) override;
  [[nodiscard]] std::optional<Value> global(std::string_view symbol) override;
  [[nodiscard]] Value allocate(Allocation request, const CallShape& shape) override;
  [[nodiscard]] Value prepare(Allocation request, const CallShape& shape) override;
  void commit(Value prepared, QueueId queue) override;
  [[nodiscard]] Expr is_live(Value prepared) override;
  [[nodiscard]] Expr is_refused(const Allocation& request) override;
  [[nodiscard]] Value refuse(const Allocation& request, const CallShape& shape) override;
  void note_status_read() override { machine_.refusals.on_status_read(); }
  void note_setting(Setting setting) override { machine_.exits.on_setting(setting); }
  [[nodiscard]] Expr memory_figure(const Expr& bytes, bool is_free_memory) override {
    return machine_.exits.memory_figure(bytes.range(), is_free_memory).value_or(bytes);
  }
  void release_in_order(Value pointer, QueueId queue) override;
  void allocate_in_place(Value pointer, Allocation request, const CallShape& shape) override;
  void leave_to_driver(Value pointer) override {
    machine_.observers.on_kept_by_driver(pointer.object());
  }
  void release(Value pointer, Family family) override;
  [[nodiscard]] const Allocation* allocation_of(Value pointer) override;
  void record(Event event) override;
  void note_stream() override { machine_.observers.on_stream(); }
  void note_wait() override { machine_.observers.on_wait(); }
  void note_kernel(const Kernel* kernel) override { effects_.kernel = kernel; }
  void run_launch(const KernelLaunch& launch, CauseId cause) override;
  [[nodiscard]] SiteId site(const CallShape& shape) override;
  [[nodiscard]] Range bytes_in_use(unsigned gpu) override;
  [[nodiscard]] Footprint& tables() override { return machine_.recorder.footprint; }
  [[nodiscard]] DeviceCode& device_code() override { return *machine_.device_code; }
  [[nodiscard]] Surroundings& surroundings() override { return machine_.surroundings; }
  [[nodiscard]] Expr bounded(const Expr& expr) const override {
    return state_->facts.bounded(expr);
  }
  void assume(std::string_view assumption) override;
  void branch(const Expr& condition, const std::function<void()>& if_true,
              const std::function<void()>& if_false) override;
  std::optional<Value> invoke(Value function, std::span<const Value> arguments) override;
  Value run_thread(const ThreadStart& start, Value function,
                   std::span<const Value> arguments) override;
  void join(std::uint32_t id) override;
  [[nodiscard]] std::optional<LockId> lock_at(Value mutex) override {
    return machine_.threads.lock_at(mutex);
  }
  void call_back(Value function, std::span<const Value> arguments, CallbackTime time) override;
  void call_back_through(std::span<const Value> roots, CallbackTime time) override;
  [[nodiscard]] Value look_up(std::string_view symbol) override;
  [[nodiscard]] std::optional<Expr> fork() override;
  [[nodiscard]] bool is_forked() override { return machine_.processes.is_child(state_->facts); }
  [[nodiscard]] std::uint32_t fresh_id() override;
  [[nodiscard]] bool may_allocate(Value function) override;
  void at_exit(Value function, Value argument) override;
  void exit(const Expr& status) override;
  void exit_at_once(const Expr& status) override;
  void terminate() override;
  void raise(Value exception, Value type) override;
  void give_up(CauseId cause) override;

 private:
  [[nodiscard]] Access access() { return machine_.access(*state_); }
  void note_moved(Value pointer);
  void note_work(std::span<const Value> roots);
  void note_gpu_work(std::span<const Value> roots);
  /// The run leaves the call in this way, and what the model does afterwards has no effect.
  void end_with(End end, Path path);
  /// Takes the state out, and leaves a scratch copy for the model to go on with.
  std::unique_ptr<State> take_state();
  /// Goes on with the run that returns, if any, and keeps the others for later.
  void resume(Outcome outcome);
  void release_allocation(Value pointer, Family family, std::optional<QueueId> queue = {},
                          bool is_only_choice = true);
  void release_callers(const CallerObjects::Place& place, Value pointer, Family family);
  void release_on_host(ObjectId object);
  void release_registration(Value pointer);
  [[nodiscard]] std::optional<Value> registration_of(Value pointer);

  Machine& machine_;
  const Function& function_;
  const Arguments& arguments_;
  std::unique_ptr<State> state_;
  bool has_ended_ = false;
  bool has_asked_for_room_ = false;
  std::optional<Value> result_;
  Outcome ends_;
  bool notes_uses_ = machine_.observers.records_uses() && !function_.model->host_only;
  CallEffects effects_;
  Extents extents_{machine_.objects, machine_.values, machine_.request.finds_faults()};
  /// Of the numbers that the model has read.
  llvm::SmallVector<std::uint32_t, 2> lineages_;
};

}  // namespace vramfit
