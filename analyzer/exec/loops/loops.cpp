#include "analyzer/exec/loops/loops.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "analyzer/exec/compiled/compiled_run.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

std::uint64_t memory_events(const State& state) {
  return state.events->takes + state.events->gives;
}

/// The iterations of one loop that are run one by one.
class Unrolling {
 public:
  Unrolling(Machine& machine, Activation& activation, BlockIndex header, const State& entry)
      : machine_(machine),
        activation_(activation),
        header_(header),
        info_(*activation.block(header).loop),
        entry_facts_(entry.facts),
        entry_events_(memory_events(entry)),
        first_step_(machine.recorder.steps) {}

  /// Returns the path that is left to summarise, if any.
  Path run(Path path, Arrivals& exits) {
    if (machine_.inputs.is_option_loop(activation_.block(header_))) {
      undecided_ = machine_.recorder.cause_of(*machine_.inputs.argument_count);
      return path;
    }
    LoopPolicy::Allowance allowance = machine_.policy.for_loop(&info_, false, first_step_);
    while (path && !undecided_ && may_go_on(allowance)) {
      if (may_compile()) {
        if (!machine_.policy.has_room_for_arrays()) break;
        if (run_stretch(path, allowance)) continue;
      }
      const std::size_t earlier_exits = exits.size();
      Activation::Repetition repetition{iterations_ == 0 ? 0 : end_of_repetition(allowance)};
      path = activation_.run_iteration(header_, std::move(path), exits, &repetition);
      iterations_ += 1 + repetition.iterations;
      // The first iteration pays for one-time setup, so it is left out of the sample.
      if (iterations_ == 1 && path && may_go_on(allowance)) sample_ = {progress(), 1};
      if (!path) break;
      note_exits(std::span(exits).subspan(earlier_exits), path.state->facts,
                 allowance.uncertain_iterations);
      if (path.state->facts.size() > entry_facts_.size() + tuning::max_iteration_facts)
        path.state->facts = entry_facts_;
      if (!allocates_ && (awaits_room_ || memory_events(*path.state) != entry_events_)) {
        allocates_ = true;
        allowance = machine_.policy.for_loop(&info_, true, first_step_);
      }
    }
    end_ = progress();
    if (undecided_ && !allocates_ && machine_.summaries == 0 &&
        is_command_line(machine_.recorder.footprint.causes[*undecided_]))
      machine_.request.book->option_loops.insert(&activation_.block(header_));
    if (path || spent() > tuning::least_noted_steps)
      machine_.policy.note_run(&info_, spent(), iterations_);
    return path;
  }

  [[nodiscard]] std::uint64_t spent() const { return machine_.recorder.steps - first_step_; }
  /// Why the loop's own test could not be decided, if it could not.
  [[nodiscard]] std::optional<CauseId> undecided() const { return undecided_; }
  /// The steps that `trips` more iterations would take if a size depended on them.
  [[nodiscard]] std::uint64_t cost_of(Integer trips) const {
    if (iterations_ <= sample_.iterations) return 0;
    const Integer per_step = machine_.request.budgets.known_per_step;
    const Integer work = (end_.slow_steps - sample_.start.slow_steps) * per_step +
                         (end_.known_work - sample_.start.known_work);
    return std::min<Integer>(trips * work / per_step / (iterations_ - sample_.iterations),
                             INT64_MAX);
  }
  /// Tells eager mode what `trips` more iterations would take, were all their values known.
  void note_work_left(Integer trips) const {
    if (allocates_ || machine_.summaries > 0 || iterations_ <= sample_.iterations) return;
    const std::uint64_t iterations = iterations_ - sample_.iterations;
    machine_.policy.note_work_left(
        &info_, first_step_, trips,
        {iterations, (end_.full_work - sample_.start.full_work) / iterations,
         suits_compiler(end_) && wait_ < tuning::steps_before_compiling, was_compiled_});
  }
  [[nodiscard]] bool has_inner_summaries() const {
    return end_.summaries != sample_.start.summaries;
  }
  void note_sources(CauseId own_cause) const {
    machine_.policy.note_sources(own_cause, first_step_, first_cause_);
  }
  [[nodiscard]] bool is_concrete() const { return end_.symbols == sample_.start.symbols; }

 private:
  struct Progress {
    std::uint64_t slow_steps = 0;
    std::uint64_t known_work = 0;
    std::uint64_t full_work = 0;
    std::uint64_t summaries = 0;
    std::uint32_t symbols = 0;
    std::uint64_t uncompilable_steps = 0;
  };
  /// The iterations by which the cost of the others is judged.
  struct Sample {
    Progress start;
    std::uint64_t iterations = 0;  ///< Before it.
  };

  [[nodiscard]] Progress progress() const {
    const Recorder& recorder = machine_.recorder;
    return {
        recorder.steps - recorder.known_steps, recorder.known_work,    machine_.policy.full_work(),
        machine_.policy.summary_count(),       recorder.next_symbol(), recorder.uncompilable_steps};
  }
  [[nodiscard]] std::uint64_t last_step(const LoopPolicy::Allowance& allowance) const {
    // In eager mode, a loop that has been on known values so far may take as long again.
    const std::uint64_t steps =
        is_eager() ? std::max(allowance.steps, 2 * spent()) : allowance.steps;
    return std::min(first_step_ + steps, machine_.policy.last_unrolled_step());
  }
  [[nodiscard]] std::uint64_t end_of_repetition(const LoopPolicy::Allowance& allowance) const {
    const std::uint64_t now = machine_.recorder.steps;
    return std::min({last_step(allowance), now + tuning::longest_repetition,
                     next_try_ >= now ? next_try_ : UINT64_MAX});
  }

  /// Whether compiled code could have run the sample, had its values been known.
  [[nodiscard]] bool suits_compiler(const Progress& end) const {
    const std::uint64_t breaks = end.uncompilable_steps - sample_.start.uncompilable_steps;
    return !allocates_ && !machine_.watching &&
           breaks * tuning::least_compiled_work <= end.full_work - sample_.start.full_work;
  }
  [[nodiscard]] bool may_compile() const {
    if (machine_.recorder.steps < next_try_ || machine_.summaries > 0) return false;
    const Progress now = progress();
    return now.summaries == sample_.start.summaries && suits_compiler(now) &&
           machine_.policy.lets_compile(&info_);
  }
  /// Returns false where the interpreter has to run the next iteration.
  bool run_stretch(Path& path, const LoopPolicy::Allowance& allowance) {
    const std::uint64_t now = machine_.recorder.steps;
    const std::uint64_t steps = std::min(
        {std::max(last_step(allowance), now + 1) - now, spent(), tuning::longest_compiled_stretch});
    const CompiledStretch stretch = run_compiled(machine_, activation_, header_, path, steps);
    iterations_ += stretch.iterations;
    was_compiled_ = stretch.iterations > 0;
    wait_ = stretch.has_paid ? 0 : std::max(2 * wait_, tuning::least_steps_between_tries);
    next_try_ = machine_.recorder.steps + wait_;
    return stretch.may_go_on && !machine_.policy.check_budgets();
  }

  [[nodiscard]] bool may_go_on(const LoopPolicy::Allowance& allowance) const {
    if (uncertain_iterations_ > allowance.uncertain_iterations ||
        machine_.policy.is_short_of_steps())
      return false;
    return iterations_ < allowance.iterations || spent() < allowance.steps || is_eager() ||
           (machine_.summaries == 0 && machine_.policy.lets_build() && info_.has_exit &&
            (is_building() || is_walking()));
  }

  /// A loop that allocates is still summarised, so that its events take no room.
  [[nodiscard]] bool is_eager() const {
    return !allocates_ && info_.has_exit &&
           machine_.policy.lets_run_eagerly({first_step_, first_known_step_});
  }

  [[nodiscard]] bool is_walking() const {
    return iterations_ < tuning::max_walk_iterations && !machine_.policy.was_summarised(&info_);
  }

  /// A vector that doubles makes few objects, and a summary keeps all that matters of it.
  [[nodiscard]] bool is_building() const {
    const ObjectTable& objects = machine_.objects;
    const std::uint64_t made = objects.host_objects() - earlier_objects_;
    // Each GPU request takes room for good, so temporaries are no reason to follow such a loop.
    const std::uint64_t freed = allocates_ ? objects.freed_host_objects - earlier_frees_ : 0;
    return (made - std::min(made, freed)) * tuning::max_iterations_per_object > iterations_;
  }

  /// Whether the block ends in the loop's own test, and not in a `break` or a `return` inside it.
  [[nodiscard]] bool is_own_test(BlockIndex index) const {
    const Block& block = activation_.block(index);
    const auto leaves = [&](const Edge& edge) { return edge.target > info_.back; };
    return std::ranges::count(info_.tests, index) != 0 &&
           block.instructions.back().opcode == Opcode::Branch &&
           std::ranges::any_of(block.edges, leaves);
  }

  void note_exits(std::span<const Arrival> exits, const Facts& staying, unsigned allowed) {
    if (exits.empty()) return;
    ++uncertain_iterations_;
    const bool has_test =
        std::ranges::any_of(info_.tests, [this](BlockIndex test) { return is_own_test(test); });
    for (const Arrival& exit : exits) {
      const bool by_test = is_own_test(exit.from) && exit.block < activation_.block_of(End::Return);
      if (!by_test && has_test) continue;
      const std::vector<Expr> conditions = exit.path.state->facts.since(staying);
      const CauseId cause = conditions.empty() ? 0 : machine_.recorder.cause_of(conditions.front());
      // Without a test of its own, every further iteration would be as uncertain. Where it waits
      // for another thread, that is clear at once.
      const Cause::Kind kind = machine_.recorder.kind_of(cause);
      if (!by_test && uncertain_iterations_ <= allowed && kind != Cause::Kind::Thread) continue;
      // A request that may be refused is usually sure to be, or not to be, a few iterations on.
      awaits_room_ = machine_.refusals.has_refused() && machine_.summaries == 0 &&
                     kind == Cause::Kind::Environment;
      if (!awaits_room_) undecided_ = cause;
    }
  }

  Machine& machine_;
  Activation& activation_;
  BlockIndex header_;
  const LoopInfo& info_;
  Facts entry_facts_;
  std::uint64_t entry_events_;
  std::uint64_t first_step_;
  std::uint64_t first_known_step_ = machine_.recorder.known_steps;
  CauseId first_cause_ = machine_.recorder.footprint.causes.size();
  std::uint64_t earlier_objects_ = machine_.objects.host_objects();
  std::uint64_t earlier_frees_ = machine_.objects.freed_host_objects;
  Sample sample_{progress()};
  Progress end_;
  std::uint64_t iterations_ = 0;
  /// The step from which to try compiled code, and how long the latest wait for that is.
  std::uint64_t next_try_ = first_step_ + tuning::steps_before_compiling;
  std::uint64_t wait_ = 0;
  unsigned uncertain_iterations_ = 0;
  std::optional<CauseId> undecided_;
  bool was_compiled_ = false;
  bool awaits_room_ = false;
  bool allocates_ = false;
};

CauseId too_long(Machine& machine, const LoopInfo& info) {
  machine.recorder.here = info.source;
  return machine.recorder.cause(Cause::Kind::Loop,
                                "a loop that is too long to follow iteration by iteration");
}

bool try_to_skip(Machine& machine, Activation& activation, BlockIndex header, Path& path) {
  const LoopInfo& info = *activation.block(header).loop;
  if (!machine.policy.should_skip(&info)) return false;
  const CauseId cause = too_long(machine, info);
  if (!activation.skip_loop(header, path, cause)) return false;
  machine.policy.note_skip(&info, cause);
  return true;
}

void summarise_rest(Machine& machine, Activation& activation, BlockIndex header, Path path,
                    const Unrolling& unrolling, Arrivals& exits) {
  const LoopInfo& info = *activation.block(header).loop;
  const CauseId own_cause = too_long(machine, info);
  const CauseId cause = unrolling.undecided().value_or(0) != 0 ? *unrolling.undecided() : own_cause;
  const std::uint64_t earlier_work = machine.recorder.known_work;
  const std::optional<Expr> trips =
      summarise_loop(machine, activation, header, std::move(path), cause, exits);
  if (machine.summaries == 0)
    machine.policy.note_trial_work(machine.recorder.known_work - earlier_work);
  unrolling.note_sources(own_cause);
  std::optional<std::uint64_t> saved;
  if (trips && trips->constant()) saved = unrolling.cost_of(trips->number());
  unrolling.note_work_left(trips ? trips->constant().value_or(0) : 0);
  // Inner loops that were summarised are likely to be skipped, which makes it worth a try.
  const bool may_be_cheap =
      saved && unrolling.has_inner_summaries() &&
      machine.policy.can_afford(trips->number() * tuning::least_outer_iteration_steps);
  if (may_be_cheap && !machine.policy.can_afford(*saved)) saved.reset();
  machine.policy.note_summary(&info, own_cause, saved, may_be_cheap || unrolling.is_concrete());
  if (!exits.empty() && exits.back().block == activation.block_of(End::Never) &&
      exits.back().from == header)
    machine.policy.note_endless(own_cause);
  machine.policy.note_inner_summary(&info, info.source->getFunction());
  ++machine.recorder.loops_summarised;
}

}  // namespace

void run_loop(Machine& machine, Activation& activation, BlockIndex header, Path path) {
  if (try_to_skip(machine, activation, header, path)) return;
  Arrivals exits;
  const std::uint32_t outer = machine.observers.enter_loop();
  Unrolling unrolling(machine, activation, header, *path.state);
  const LoopInfo& info = *activation.block(header).loop;
  machine.policy.enter_nest(&info);
  machine.policy.enter_loop(&info);
  machine.recorder.count_known(0, tuning::work_of_loop);
  path = unrolling.run(std::move(path), exits);
  machine.policy.leave_loop(&info, unrolling.spent());
  if (path) summarise_rest(machine, activation, header, std::move(path), unrolling, exits);
  machine.policy.leave_nest(&info);
  if (unrolling.spent() > tuning::least_noted_steps)
    machine.recorder.loop_steps[info.source] += unrolling.spent();
  machine.observers.leave_loop(outer, *info.source);
  for (Arrival& exit : exits) activation.arrive(std::move(exit));
}

}  // namespace vramfit
