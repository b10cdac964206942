#include "analyzer/exec/loops.h"

#include <algorithm>

#include "analyzer/exec/inputs.h"

namespace vramfit {
namespace {

/// What turn after turn learns about its own data is of no use to the next, and slows it.
constexpr std::uint32_t max_facts_from_turns = 40;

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
    bool takes_memory = false;
    while (path && !doubt_ && may_go_on(allowance)) {
      const std::size_t earlier_exits = exits.size();
      path = activation_.run_turn(header_, std::move(path), exits);
      ++turns_;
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
    if (doubt_ && !takes_memory && machine_.summaries == 0 &&
        is_command_line(machine_.ledger.footprint.causes[*doubt_]))
      machine_.request.book->option_loops.insert(&activation_.block(header_));
    // Most runs are short, and say nothing that later ones could use.
    if (path || spent() > 1000) machine_.effort.note_run(&info_, spent(), turns_);
    return path;
  }

  /// Why the loop's own test could not be decided, if it could not.
  [[nodiscard]] std::optional<CauseId> doubt() const { return doubt_; }
  [[nodiscard]] std::uint64_t turn_cost() const { return turns_ == 0 ? 0 : spent() / turns_; }

 private:
  [[nodiscard]] std::uint64_t spent() const { return machine_.ledger.steps - first_step_; }

  [[nodiscard]] bool may_go_on(const Effort::Allowance& allowance) const {
    if (uncertain_turns_ > allowance.uncertain_turns ||
        machine_.effort.is_hurried(machine_.ledger.steps))
      return false;
    return turns_ < allowance.turns || spent() < allowance.steps;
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
  std::uint64_t turns_ = 0;
  unsigned uncertain_turns_ = 0;
  std::optional<CauseId> doubt_;
};

}  // namespace

void run_loop(Machine& machine, Activation& activation, BlockIndex header, Path path) {
  Arrivals exits;
  machine.uses.enter_loop();
  Unrolling unrolling(machine, activation, header, *path.state);
  path = unrolling.run(std::move(path), exits);
  if (path) {
    const LoopInfo& info = *activation.block(header).loop;
    const std::uint64_t turn_cost = unrolling.turn_cost();
    machine.ledger.here = info.source;
    const CauseId too_long =
        machine.ledger.cause(Cause::Kind::Loop, "a loop that is too long to follow turn by turn");
    const CauseId cause = unrolling.doubt().value_or(0) != 0 ? *unrolling.doubt() : too_long;
    const std::optional<Expr> trips =
        summarise_loop(machine, activation, header, std::move(path), cause, exits);
    std::optional<std::uint64_t> saved;
    if (trips && trips->constant())
      saved = std::min<Integer>(trips->number() * turn_cost, INT64_MAX);
    machine.effort.note_summary(&info, too_long, saved);
  }
  machine.uses.leave_loop(*activation.block(header).loop->source);
  for (Arrival& exit : exits) activation.arrive(std::move(exit));
}

}  // namespace vramfit
