#include <algorithm>

#include "analyzer/exec/entry/inputs.h"
#include "analyzer/exec/loops/loop_invariant.h"
#include "analyzer/exec/loops/loops.h"
#include "analyzer/exec/loops/trip_count.h"

namespace vramfit {
namespace {

/// No run lasts for more turns than this.
constexpr Integer endless = Integer{1} << 48;
constexpr int max_rounds = 24;

/// Runs trial turns, whose number is a symbol, until one proves the invariant and the trip count.
class Summary {
 public:
  Summary(Machine& machine, Activation& activation, BlockIndex header, Path path, CauseId cause)
      : machine_(machine),
        activation_(activation),
        header_(header),
        cause_(cause),
        invariant_(machine, activation.block(header), std::move(path), cause) {}

  std::optional<Expr> run(Arrivals& exits) {
    Trial trial = try_turn(0);
    if (!trial.end) {
      std::ranges::move(trial.exits, std::back_inserter(exits));
      return 0;
    }
    revise(trial);
    last_turn_ = invariant_.last_turn_of_counters().value_or(endless);
    for (int round = 0; round < max_rounds; ++round) {
      trial = try_turn(machine_.ledger.symbol(cause_, {0, last_turn_}));
      if (machine_.out_of_budget) break;
      const Verdict verdict = count_trips(trial);
      if (verdict == Verdict::Discard || (trial.end && revise(trial)) || verdict == Verdict::Repeat)
        continue;
      name_options(trial);
      leave(trial, exits);
      return count_ ? std::optional(count_->trips) : std::nullopt;
    }
    const CauseId failure =
        machine_.ledger.cause(Cause::Kind::Loop, "a loop that the analysis could not summarise");
    // The next pass may be able to run it turn by turn.
    machine_.effort.note_skip(&*activation_.block(header_).loop, failure);
    const CauseId cause = machine_.check_budgets().value_or(failure);
    exits.push_back({activation_.block_of(End::Exit), header_,
                     machine_.give_up(std::make_unique<State>(invariant_.base()), cause)});
    return std::nullopt;
  }

 private:
  struct Trial {
    Expr turn;
    std::uint32_t first_symbol = 0;
    std::size_t earlier_escapes = 0;
    std::uint64_t earlier_blind_writes = 0;
    Path start;
    Path end;
    Arrivals exits;
  };
  enum class Verdict : std::uint8_t {
    Keep,
    Repeat,   ///< What the trial changed is right, but it did not cover every turn.
    Discard,  ///< It covered turns that never happen, and so changed too much.
  };

  Trial try_turn(const Expr& turn, const Expr& assumption = 1, Trace trace = nullptr) {
    Trial trial;
    trial.turn = turn;
    trial.first_symbol = turn.op() == Op::Symbol ? turn.symbol().id : machine_.ledger.next_symbol();
    trial.earlier_escapes = machine_.values.escapes().size();
    trial.earlier_blind_writes = machine_.blind_writes;
    machine_.ledger.steps += 50;
    trial.start = invariant_.at(turn, last_turn_);
    State& state = *trial.start.state;
    Facts assumed = state.facts;
    if (assumed.assume(assumption) && (!bound_ || assumed.assume(less(turn, *bound_ + 1))))
      state.facts = assumed;
    if (trace != nullptr) state.trace = trace;
    ++machine_.summaries;
    trial.end = activation_.run_turn(header_, trial.start.fork(), trial.exits);
    --machine_.summaries;
    machine_.ledger.here = activation_.block(header_).loop->source;
    return trial;
  }

  bool revise(const Trial& trial) {
    const bool changed = invariant_.revise(trial.start, trial.end, trial.turn, trial.first_symbol);
    const std::vector<ObjectId>& escapes = machine_.values.escapes();
    if (escapes.size() == trial.earlier_escapes) return changed;
    // The objects that the turn made are not in the invariant, and nor are the pointers in them.
    trial.end.state->memory.spread_escapes();
    invariant_.base().memory.spread_escapes();
    // A write through an unknown pointer early in the next turn could reach what escaped late in
    // this.
    const auto is_old = [&](ObjectId id) { return invariant_.base().memory.find(id) != nullptr; };
    return changed ||
           (machine_.blind_writes != trial.earlier_blind_writes &&
            std::ranges::any_of(std::span(escapes).subspan(trial.earlier_escapes), is_old));
  }

  Verdict cover_every_turn() {
    count_.reset();
    const bool did = last_turn_ == endless && !bound_;
    last_turn_ = endless;
    bound_.reset();
    return did ? Verdict::Keep : Verdict::Repeat;
  }

  Verdict count_trips(const Trial& trial) {
    if (!trial.end || trial.turn.constant()) return cover_every_turn();
    const Facts& facts = invariant_.base().facts;
    const auto found =
        solve_trips(trial.end.state->facts.since(trial.start.state->facts), trial.turn, facts);
    if (!found || (found->is_guess && has_tried_bound_)) return cover_every_turn();
    const Integer most = std::clamp<Integer>(facts.range(found->trips).high, 1, endless);
    const bool was_bounded = trial.end.state->facts.range(found->trips - trial.turn).low > 0;
    if ((found->is_guess || !was_bounded) && !has_tried_bound_) {
      has_tried_bound_ = true;
      bound_ = found->trips;
      last_turn_ = found->trips.constant() ? most : std::min(most, last_turn_);
      return Verdict::Discard;
    }
    if (bound_ && facts.range(*bound_ - found->trips).low < 0) return cover_every_turn();
    count_ = found;
    // A counter is taken not to overflow before it reaches a bound that the run chooses.
    const bool covered = most <= last_turn_ || !found->trips.constant();
    last_turn_ = covered ? std::min(most, last_turn_) : most;
    return covered ? Verdict::Keep : Verdict::Repeat;
  }

  /// An input has one value in a run, so it can stand for a variable only after the last turn.
  void name_options(Trial& trial) {
    if (machine_.summaries > 0 || !is_option_loop(machine_, activation_.block(header_)) ||
        !trial.end || trial.end.state->trace != invariant_.base().trace)
      return;
    Arrivals ignored;
    ++machine_.summaries;
    const Path end = activation_.run_turn(header_, invariant_.before_options(), ignored);
    --machine_.summaries;
    if (!end) return;
    invariant_.name_options(end);
    trial.exits = try_turn(trial.turn).exits;
  }

  /// What follows the events before the loop, after `trips` whole turns.
  Trace after_turns(const Expr& trips) {
    const Trace before = invariant_.base().trace;
    if (body_.begin == body_.end) return before;
    return machine_.traces.append(before, Loop{machine_.ledger.site(), body_turn_, trips, {}},
                                  body_);
  }

  void leave(Trial& trial, Arrivals& exits) {
    const Trace before = invariant_.base().trace;
    if (trial.end && trial.end.state->trace != before) {
      body_turn_ = machine_.ledger.symbol(cause_, {0, last_turn_ - 1}, Symbol::Kind::Turn);
      const Trial whole = try_turn(body_turn_);
      // The blocks of this trial are the ones that the events name, so they too must escape.
      if (whole.end) revise(whole);
      // It can end nowhere only when the budget does.
      body_ = {before, whole.end ? whole.end.state->trace
                                 : machine_.traces.append(
                                       before, Gap{machine_.check_budgets().value_or(cause_)})};
    }
    const std::size_t earlier_exits = exits.size();
    for (Arrival& exit : trial.exits) {
      State& state = *exit.path.state;
      Facts in_time = state.facts;
      // A path on which the test failed is found again below, with the turn known.
      if (count_ && !in_time.assume(count_->test)) continue;
      if (count_) std::ignore = state.facts.assume(less(trial.turn, count_->trips + 1));
      state.trace = machine_.traces.append(after_turns(state.facts.bounded(trial.turn)),
                                           {before, state.trace});
      exits.push_back(std::move(exit));
    }
    if (count_) {
      const Expr ends = negate(substitute(count_->test, trial.turn, count_->trips));
      bound_.reset();
      Trial last = try_turn(count_->trips, ends, after_turns(count_->trips));
      std::ranges::move(last.exits, std::back_inserter(exits));
    }
    if (exits.size() == earlier_exits) {
      auto state = std::make_unique<State>(invariant_.base());
      state->trace = after_turns(trial.turn);
      exits.push_back({activation_.block_of(End::Fail), header_, machine_.fail(std::move(state))});
    }
  }

  Machine& machine_;
  Activation& activation_;
  BlockIndex header_;
  CauseId cause_;
  LoopInvariant invariant_;
  /// The trials cover the turns up to this one, and up to `bound_` if there is one.
  Integer last_turn_ = 0;
  std::optional<Expr> bound_;
  bool has_tried_bound_ = false;
  std::optional<TripCount> count_;
  Expr body_turn_;
  Stretch body_;
};

}  // namespace

std::optional<Expr> summarise_loop(Machine& machine, Activation& activation, BlockIndex header,
                                   Path path, CauseId cause, Arrivals& exits) {
  return Summary(machine, activation, header, std::move(path), cause).run(exits);
}

}  // namespace vramfit
