#include "analyzer/exec/loops/loops.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "analyzer/exec/entry/inputs.h"
#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/loops/loop_sources.h"

namespace vramfit {
namespace {

/// What turn after turn learns about its own data is of no use to the next, and slows it.
constexpr std::uint32_t max_facts_from_turns = 40;
constexpr std::uint64_t longest_repetition = 100'000;
/// In the time of one plain instruction on known values.
constexpr std::uint64_t work_of_loop = 24;
constexpr Integer least_steps_of_outer_turn = 100;
constexpr std::uint64_t most_turns_per_object = 64;
/// A short loop around long ones mostly goes through a container of fields, meshes or layers.
constexpr std::uint64_t most_turns_of_walk = 32;

std::uint64_t memory_events(const State& state) { return state.trace->takes + state.trace->gives; }

/// The turns of one loop that are run one by one.
class Unrolling {
 public:
  Unrolling(Machine& machine, Activation& activation, BlockIndex header, const State& entry)
      : machine_(machine),
        activation_(activation),
        header_(header),
        info_(*activation.block(header).loop),
        entry_facts_(entry.facts),
        entry_events_(memory_events(entry)),
        first_step_(machine.ledger.steps) {}

  /// Returns the path that is left to summarise, if any.
  Path run(Path path, Arrivals& exits) {
    if (is_option_loop(machine_, activation_.block(header_))) {
      doubt_ = machine_.ledger.cause_of(*machine_.argument_count);
      return path;
    }
    Effort::Allowance allowance = machine_.effort.for_loop(&info_, false, first_step_);
    // What a size depends on often lies in the inner loops too.
    if (machine_.granted_loops > 0 && !machine_.effort.is_granted(&info_)) allowance.steps *= 8;
    bool takes_memory = false;
    while (path && !doubt_ && may_go_on(allowance)) {
      const std::size_t earlier_exits = exits.size();
      Activation::Repetition repetition{turns_ == 0 ? 0 : last_step(allowance)};
      path = activation_.run_turn(header_, std::move(path), exits, &repetition);
      turns_ += 1 + repetition.turns;
      // The first turn does much that the others find done.
      if (turns_ == 1 && path && may_go_on(allowance)) sample_ = {progress(), 1};
      if (!path) break;
      note_exits(std::span(exits).subspan(earlier_exits), path.state->facts,
                 allowance.uncertain_turns);
      if (path.state->facts.size() > entry_facts_.size() + max_facts_from_turns)
        path.state->facts = entry_facts_;
      if (!takes_memory && memory_events(*path.state) != entry_events_) {
        takes_memory = true;
        allowance = machine_.effort.for_loop(&info_, true, first_step_);
      }
    }
    end_ = progress();
    if (doubt_ && !takes_memory && machine_.summaries == 0 &&
        is_command_line(machine_.ledger.footprint.causes[*doubt_]))
      machine_.request.book->option_loops.insert(&activation_.block(header_));
    // Most runs are short, and say nothing that later ones could use.
    if (path || spent() > 1000) machine_.effort.note_run(&info_, spent(), turns_);
    return path;
  }

  [[nodiscard]] std::uint64_t spent() const { return machine_.ledger.steps - first_step_; }
  /// Why the loop's own test could not be decided, if it could not.
  [[nodiscard]] std::optional<CauseId> doubt() const { return doubt_; }
  /// The steps that `trips` more turns would take if a size depended on them.
  [[nodiscard]] std::uint64_t cost_of(Integer trips) const {
    if (turns_ <= sample_.turns) return 0;
    const Integer per_step = machine_.request.budgets.known_per_step;
    const Integer work = (end_.slow_steps - sample_.start.slow_steps) * per_step +
                         (end_.known_work - sample_.start.known_work);
    return std::min<Integer>(trips * work / per_step / (turns_ - sample_.turns), INT64_MAX);
  }
  [[nodiscard]] bool has_inner_summaries() const {
    return end_.summaries != sample_.start.summaries;
  }
  void note_sources(CauseId own_cause) const {
    machine_.surroundings->memo<LoopSources>().note_summary(own_cause, first_step_, first_cause_);
  }
  [[nodiscard]] bool is_concrete() const { return end_.symbols == sample_.start.symbols; }

 private:
  struct Progress {
    std::uint64_t slow_steps = 0;
    std::uint64_t known_work = 0;
    std::uint64_t summaries = 0;
    std::uint32_t symbols = 0;
  };
  /// The turns by which the cost of the others is judged.
  struct Sample {
    Progress start;
    std::uint64_t turns = 0;  ///< Before it.
  };

  [[nodiscard]] Progress progress() const {
    const Ledger& ledger = machine_.ledger;
    return {ledger.steps - ledger.known_steps, ledger.known_work, machine_.effort.summary_count(),
            ledger.next_symbol()};
  }
  /// Budgets are checked between runs of turns, so those are short.
  [[nodiscard]] std::uint64_t last_step(const Effort::Allowance& allowance) const {
    return std::min({first_step_ + allowance.steps, machine_.effort.last_unhurried_step(),
                     machine_.ledger.steps + longest_repetition});
  }

  [[nodiscard]] bool may_go_on(const Effort::Allowance& allowance) const {
    if (uncertain_turns_ > allowance.uncertain_turns ||
        machine_.effort.is_hurried(machine_.ledger.steps))
      return false;
    return turns_ < allowance.turns || spent() < allowance.steps ||
           (machine_.summaries == 0 && machine_.effort.lets_build(machine_.ledger.steps) &&
            (is_building() || is_walking()));
  }

  [[nodiscard]] bool is_walking() const {
    return turns_ < most_turns_of_walk && !machine_.effort.was_summarised(&info_);
  }

  /// A vector that doubles makes few objects, and a summary keeps all that matters of it.
  [[nodiscard]] bool is_building() const {
    return (machine_.host_objects() - earlier_objects_) * most_turns_per_object > turns_;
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
    ++uncertain_turns_;
    // With no test of its own that could end it, more turns would only ask the same question again.
    const bool is_open_ended =
        uncertain_turns_ > allowed &&
        std::ranges::none_of(info_.tests, [this](BlockIndex test) { return is_own_test(test); });
    for (const Arrival& exit : exits) {
      const bool by_test = is_own_test(exit.from) && exit.block < activation_.block_of(End::Return);
      if (!by_test && !is_open_ended) continue;
      const std::vector<Expr> conditions = exit.path.state->facts.since(staying);
      doubt_ = conditions.empty() ? 0 : machine_.ledger.cause_of(conditions.front());
    }
  }

  Machine& machine_;
  Activation& activation_;
  BlockIndex header_;
  const LoopInfo& info_;
  Facts entry_facts_;
  std::uint64_t entry_events_;
  std::uint64_t first_step_;
  CauseId first_cause_ = machine_.ledger.footprint.causes.size();
  std::uint64_t earlier_objects_ = machine_.host_objects();
  Sample sample_{progress()};
  Progress end_;
  std::uint64_t turns_ = 0;
  unsigned uncertain_turns_ = 0;
  std::optional<CauseId> doubt_;
};

CauseId too_long(Machine& machine, const LoopInfo& info) {
  machine.ledger.here = info.source;
  return machine.ledger.cause(Cause::Kind::Loop, "a loop that is too long to follow turn by turn");
}

/// Returns whether it has done so.
bool skip_if_ballast(Machine& machine, Activation& activation, BlockIndex header, Path& path) {
  const LoopInfo& info = *activation.block(header).loop;
  if (machine.granted_loops == 0 || !machine.effort.is_ballast(&info)) return false;
  const CauseId cause = too_long(machine, info);
  if (!activation.skip_loop(header, path, cause)) return false;
  machine.effort.note_skip(&info, cause);
  return true;
}

void summarise_rest(Machine& machine, Activation& activation, BlockIndex header, Path path,
                    const Unrolling& unrolling, Arrivals& exits) {
  const LoopInfo& info = *activation.block(header).loop;
  const CauseId own_cause = too_long(machine, info);
  const CauseId cause = unrolling.doubt().value_or(0) != 0 ? *unrolling.doubt() : own_cause;
  const std::optional<Expr> trips =
      summarise_loop(machine, activation, header, std::move(path), cause, exits);
  unrolling.note_sources(own_cause);
  std::optional<std::uint64_t> saved;
  if (trips && trips->constant()) saved = unrolling.cost_of(trips->number());
  // Inner loops that were summarised are likely to be skipped, which makes it worth a try.
  const bool may_be_cheap = saved && unrolling.has_inner_summaries() &&
                            !machine.effort.is_hurried(trips->number() * least_steps_of_outer_turn);
  if (may_be_cheap && machine.effort.is_hurried(*saved)) saved.reset();
  machine.effort.note_summary(&info, own_cause, saved, may_be_cheap || unrolling.is_concrete());
  if (machine.granted_loops > 0)
    machine.effort.note_inner_summary(&info, info.source->getFunction());
}

}  // namespace

void run_loop(Machine& machine, Activation& activation, BlockIndex header, Path path) {
  if (skip_if_ballast(machine, activation, header, path)) return;
  Arrivals exits;
  machine.uses.enter_loop();
  Unrolling unrolling(machine, activation, header, *path.state);
  const LoopInfo& info = *activation.block(header).loop;
  const unsigned granted = machine.effort.is_granted(&info) ? 1 : 0;
  machine.granted_loops += granted;
  machine.set_rate_of_known_work();
  machine.ledger.count_known(0, work_of_loop);
  path = unrolling.run(std::move(path), exits);
  machine.granted_loops -= granted;
  if (granted > 0 && machine.granted_loops == 0)
    machine.last_impatient_step =
        llvm::SaturatingAdd(machine.last_impatient_step, unrolling.spent());
  machine.set_rate_of_known_work();
  if (path) summarise_rest(machine, activation, header, std::move(path), unrolling, exits);
  machine.uses.leave_loop(*info.source);
  for (Arrival& exit : exits) activation.arrive(std::move(exit));
}

}  // namespace vramfit
