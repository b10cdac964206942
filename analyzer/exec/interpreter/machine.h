#pragma once

// The interpreter runs all the paths of a program at once. A path is a `State`, which forks at a
// branch that its facts do not decide and merges where the arms meet. An `Activation` runs one
// function's `Code`, `Calls` decides what each call does, and a `Machine` holds the parts that all
// paths of one pass share.
//
//   n = 4; if (rand() % 2) n = 8;
//
// forks at the `if`, and leaves one state in which `n` is the formula `r % 2 ? 8 : 4`.

#include <deque>
#include <map>

#include "analyzer/exec/entry/caller_objects.h"
#include "analyzer/exec/entry/environment.h"
#include "analyzer/exec/entry/exit_handlers.h"
#include "analyzer/exec/entry/inputs.h"
#include "analyzer/exec/entry/processes.h"
#include "analyzer/exec/interpreter/arithmetic.h"
#include "analyzer/exec/interpreter/callbacks.h"
#include "analyzer/exec/interpreter/calls.h"
#include "analyzer/exec/interpreter/exit_watch.h"
#include "analyzer/exec/interpreter/gpu_meter.h"
#include "analyzer/exec/interpreter/host_threads.h"
#include "analyzer/exec/interpreter/kernel_stores.h"
#include "analyzer/exec/interpreter/refusal_watch.h"
#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/kernels/launch_runner.h"
#include "analyzer/exec/loops/loop_policy.h"
#include "analyzer/exec/memory/access.h"
#include "analyzer/exec/observers/observers.h"

namespace vramfit {

struct LoopOutline;

/// What one pass learns for the next.
struct PassFeedback {
  LoopPolicy::Plan plan;
  RacyReads racy_reads;
  std::set<std::string> unset_variables;
  std::size_t gpu_process = 0;
};

class Machine final : public MemoryContext {
 public:
  Machine(Image& image, const ExecutionRequest& request, PassFeedback& feedback);

  Image& image;
  const ExecutionRequest& request;
  Recorder recorder{image.program()};
  Values values{recorder};
  EventChains chains;
  ObjectTable objects{values};
  LoopPolicy policy;
  Observers observers;
  Calls calls{*this};
  Callbacks callbacks{*this};
  HostThreads threads{*this};
  KernelStores kernel_stores{*this};
  LaunchRunner launches{*this};
  InputReader inputs{request, recorder};
  CallerObjects callers{*this};
  ExitHandlers exit_handlers{*this};
  Processes processes;
  EnvironmentReader environment;
  GpuMeter meter{request, recorder, objects};
  RefusalWatch refusals{*this};
  ExitWatch exits{*this, request.inquiry};
  Surroundings surroundings{*this};
  std::shared_ptr<DeviceCode> device_code;
  /// By header. Null for a loop that cannot be skipped.
  std::map<const Block*, std::shared_ptr<const LoopOutline>> outlines;
  /// How many loop summaries are under way. Code then runs for many iterations at once.
  unsigned summaries = 0;
  /// The first heap object that the outermost of them made.
  std::uint32_t heap_before_summary = 0;
  /// How many calls of models that are not `host_only` there have been, and of `give_up`.
  std::uint64_t gpu_calls = 0;
  std::uint64_t give_ups = 0;
  std::uint64_t gaps = 0;
  std::uint64_t crashes = 0;  ///< Through a null pointer.
  /// Of a library: what was known before the caller's latest call.
  Facts facts_before_call;
  TrialNotes trial_notes;
  /// Of unknown data from which a model would have computed a size.
  std::set<CauseId> wanted_causes;
  /// Those that this pass has paid for compiling.
  std::set<const LoopInfo*> compiled_loops;
  /// For each allocation, the first symbol that was made after it.
  std::vector<std::uint32_t> later_symbols;
  /// The runs that stay in the latest loop that works on the GPU and that need not end. They count
  /// where all the runs that leave it fail.
  Path open_loop;
  const llvm::Instruction* last_return = nullptr;
  std::uint32_t last_fresh_id = 0;

  [[nodiscard]] Access access(State& state) { return {state, values}; }
  [[nodiscard]] Arithmetic arithmetic(const State& state) { return {values, state.facts}; }
  void copy(State& state, Value to, Value from, const Expr& bytes) {
    access(state).copy(to, from, bytes);
    observers.on_copy(state, to, from, bytes);
  }
  void record(State& state, Event event);
  void note_fork(const Expr& condition);
  /// Adds `request` to the tables. An `Allocate` event makes it.
  AllocationId add_request(Allocation request);

  /// Adds the runs of `path`, if any, to those that end in this way.
  void add(Outcome& outcome, End end, Path path, unsigned result_bytes = 8);
  /// Adds the runs of `more` to those of `outcome`.
  void combine(Outcome& outcome, Outcome more, unsigned result_bytes);
  Path merge(End end, std::span<Path> paths, unsigned result_bytes);
  /// Ends a path as a failed run.
  Path fail(std::unique_ptr<State> state);
  /// Runs the terminate handler, if there is one, and fails unless that exits.
  Outcome terminate(std::unique_ptr<State> state);
  /// The runs of `state` in which `condition` has this value fail, and are not followed.
  void drop_failing(const State& state, const Expr& condition, bool holds);
  /// Ends a path that cannot be followed, as a run that may go on to do anything.
  Path give_up(std::unique_ptr<State> state, CauseId cause);

  Values& shared_values() override { return values; }
  const Object& initial(ObjectId global) override;
  void on_write(ObjectId id, Span span) override;

 private:
  std::deque<std::optional<Object>> initial_;
};

}  // namespace vramfit
