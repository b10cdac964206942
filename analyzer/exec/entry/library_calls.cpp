#include "analyzer/exec/entry/library_calls.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/entry/entry.h"
#include "analyzer/exec/entry/entry_arguments.h"
#include "analyzer/exec/entry/holders.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

class LibraryCaller {
 public:
  LibraryCaller(Machine& machine, std::vector<TrialCall> calls)
      : machine_(machine), calls_(std::move(calls)) {}

  Outcome run(std::unique_ptr<State> state) {
    machine_.values.foreign = &machine_.callers;
    // The life of a library's variables starts with their initial values.
    if (calls_.size() == 1 || calls_.front().subject.kind != Subject::Kind::Variables)
      forget_library_state(machine_, *state, calls_);
    machine_.surroundings.forget(
        *state, generators_variable,
        machine_.recorder.cause_at(Cause::Kind::Environment,
                                   "the random numbers that were drawn before"));
    if (machine_.request.choices.probes_tensors) {
      footprint_.tensor_hints.emplace();
    } else if (!machine_.request.is_trial()) {
      hold_tensors(*state);
    }
    Outcome others;
    for (unsigned index = 0; state && index < calls_.size(); ++index) {
      others = call(index, std::move(state));
      state = std::move(others[End::Return].state);
    }
    std::vector<Expr> conditions = state ? state->facts.since({}) : std::vector<Expr>();
    footprint_.library = {calls_.size(), std::move(conditions)};
    // What a trial found is true of the runs that return.
    if (state && machine_.request.is_trial()) others = {};
    machine_.add(others, End::Exit, {std::move(state), {}});
    return others;
  }

 private:
  /// The caller's tensors add nothing to a call's peak, but the card holds them too.
  void hold_tensors(State& state) {
    const std::vector<Expr> sizes = machine_.callers.tensor_bytes();
    if (sizes.empty()) return;
    Allocation request;
    request.site = static_cast<SiteId>(footprint_.sites.size());
    Site& site = footprint_.sites.emplace_back();
    site.name = site.call = "the caller's tensors";
    request.space = Space::Library;
    request.family = Family::Handle;
    request.pool = first_tensor_pool;
    for (const Expr& bytes : sizes) {
      request.bytes = bytes;
      machine_.record(state, Allocate{machine_.add_request(request)});
    }
  }

  Outcome call(unsigned index, std::unique_ptr<State> state) {
    const TrialCall& call = calls_[index];
    const Value function = machine_.image.constant(*call.function);
    const unsigned result_bytes =
        machine_.image.code(*machine_.image.function(function)).result_bytes;
    std::vector<Value> arguments = entry_arguments(machine_, *state, call, index, subject_);
    machine_.facts_before_call = state->facts;
    if (call.ends_subject) keep_to_what_is_seen(*state);
    Outcome outcome = machine_.calls.run(function, {arguments, {}, result_bytes}, std::move(state));
    Path& returned = outcome[End::Return];
    // An object that the call builds is its result, which a caller that catches does not get.
    const auto built = std::ranges::find_if(arguments, [&](Value each) {
      return each.has_object() && machine_.callers.is_adopted(each.object());
    });
    if (returned && index == 0 && built != arguments.end()) returned.values = {*built};
    if (Path& thrown = outcome[End::Unwind];
        thrown && calls_.size() == 1 && machine_.request.is_trial())
      machine_.add(outcome, End::Return, {std::move(thrown.state), {Value::known(0)}},
                   std::max(result_bytes, 8U));
    if (returned) drop_tensors(*call.function, arguments, returned);
    if (!returned) return outcome;
    for (const llvm::BasicBlock& block : *call.function) {
      if (llvm::isa<llvm::ReturnInst>(block.getTerminator()) || block.isEntryBlock())
        machine_.recorder.here = block.getTerminator();
    }
    has_lost_runs_ = machine_.give_ups + machine_.crashes > 0 || outcome[End::Never];
    const Value result = returned.values[0];
    if (index == 0) subject_ = object_of(call.subject, *returned.state, arguments, result);
    if (subject_) machine_.observers.on_held_by_caller(*subject_);
    if (machine_.request.is_trial() && !call.ends_subject)
      note_holders(index, *returned.state, arguments, result);
    note_losses(call, *returned.state, result);
    return outcome;
  }

  void drop_tensors(const llvm::Function& function, std::span<const Value> arguments, Path& path) {
    const std::optional<Value> drop = machine_.image.global("__vramfit_drop_tensor");
    if (!drop) return;
    for (const Value handle : dropped_tensors(machine_, *path.state, function, arguments)) {
      if (path)
        path.state = std::move(
            machine_.calls.run(*drop, {{&handle, 1}, {}, 0}, std::move(path.state))[End::Return]
                .state);
    }
  }

  /// The call that ends a subject answers for all that is seen to be in it, and for no more. A copy
  /// of a pointer that the analysis lost sight of earlier does not relieve it.
  void keep_to_what_is_seen(const State& state) {
    for (const ObjectId id : machine_.values.escapes()) machine_.values.forget_escape(id);
    const llvm::DenseMap<ObjectId, Expr> reached =
        reach_conditions(state, roots_after({}, state, Value::known(0)), machine_.values);
    for (const auto& [object, id] : machine_.objects.allocation_of) {
      if (const auto found = earlier_.find(id); found != earlier_.end())
        found->second.is_held = reached.lookup(object);
    }
  }

  std::optional<Value> object_of(const Subject& subject, State& state,
                                 std::span<const Value> arguments, Value result) {
    if (subject.kind == Subject::Kind::Variables) return std::nullopt;
    if (subject.kind == Subject::Kind::Result) return result;
    const Value argument = arguments[subject.argument];
    return subject.kind == Subject::Kind::Argument ? argument
                                                   : machine_.access(state).load(argument, 8);
  }

  void note_holders(unsigned index, State& state, std::span<const Value> arguments, Value result) {
    const Program& program = machine_.image.program();
    std::vector<HeldAt>& kept = machine_.trial_notes.kept;
    for (const Subject& subject : subjects_of(program, *calls_[index].function)) {
      find_holders(machine_, state, *object_of(subject, state, arguments, result), subject.type,
                   {.subject = subject, .call = index}, kept);
    }
    for (const llvm::GlobalVariable& variable : program.host().globals()) {
      if (!variable.hasAttribute(notes::type_attribute) || variable.isConstant()) continue;
      HeldAt start = holder_of(variable);
      start.call = index;
      find_holders(machine_, state, machine_.image.constant(variable),
                   variable.getAttribute(notes::type_attribute).getValueAsString().str(), start,
                   kept);
    }
  }

  /// The variables and the caller's objects that go with the subject of a call that ends it.
  llvm::DenseSet<ObjectId> ended_with(const TrialCall& call, const State& state) {
    llvm::DenseSet<ObjectId> ended;
    if (!call.ends_subject) return ended;
    if (subject_) {
      state.memory.for_each([&](ObjectId id, const Object&) {
        const CallerObjects::Place* place = machine_.callers.place_of(Value::pointer(id));
        if (place != nullptr && place->holder.call == 0 &&
            place->holder.subject == calls_[0].subject)
          ended.insert(id);
      });
      return ended;
    }
    for (const llvm::GlobalVariable& variable : machine_.image.program().host().globals()) {
      if (variable.hasAttribute(notes::type_attribute) && !holder_of(variable).has_owner)
        ended.insert(machine_.image.constant(variable).object());
    }
    return ended;
  }

  std::vector<Value> roots_after(const TrialCall& call, const State& state, Value result) {
    if (!call.ends_subject) results_.push_back(result);
    std::vector<Value> roots = call.ends_subject ? std::vector{result} : results_;
    if (subject_ && !call.ends_subject) roots.push_back(*subject_);
    const llvm::DenseSet<ObjectId> ended = ended_with(call, state);
    state.memory.for_each([&](ObjectId id, const Object&) {
      if (region_of(id) == Region::Global && !ended.contains(id))
        roots.push_back(Value::pointer(id));
    });
    for (const ObjectId id : machine_.values.escapes()) {
      if (machine_.values.has_escaped(id)) roots.push_back(Value::pointer(id));
    }
    for (const ObjectId id : machine_.observers.kept_by_driver())
      roots.push_back(Value::pointer(id));
    return roots;
  }

  void note_losses(const TrialCall& call, const State& state, Value result) {
    const llvm::DenseMap<ObjectId, Expr> reached =
        reach_conditions(state, roots_after(call, state, result), machine_.values);
    const SiteId end = machine_.recorder.quiet_site();
    for (const auto& [object, id] : machine_.objects.allocation_of) {
      if (id < first_allocation_) continue;
      Ownership& ownership = footprint_.allocations[id].ownership;
      const auto [earlier, is_new] = earlier_.try_emplace(id);
      const Expr is_held = reached.lookup(object);
      if (is_held != Expr(0)) machine_.observers.on_handed_over(id);
      Loss loss{
          .kind = is_new              ? Loss::Kind::Dropped
                  : call.ends_subject ? Loss::Kind::Missed
                                      : Loss::Kind::Overwritten,
          .site = call.ends_subject ? end : ownership.lost_at.value_or(end),
          .function = source_name(*call.function),
          .when = both(earlier->second.is_held, negate(is_held)),
          .lent_to = {ownership.lent_to.begin() + earlier->second.loans, ownership.lent_to.end()}};
      earlier->second = {is_held, std::ssize(ownership.lent_to)};
      // What a summarised loop allocates is in no state after it.
      const bool is_there = state.memory.find(object) != nullptr || (is_new && ownership.lost_at);
      if (is_there && loss.when != Expr(0) && !may_be_error_path(state, id))
        ownership.losses.push_back(std::move(loss));
    }
  }

  /// Where the usual path was not followed to its end, the runs that return may be those in which a
  /// test of something unknown failed after the allocation.
  [[nodiscard]] bool may_be_error_path(const State& state, AllocationId id) const {
    const auto is_later = [&](const Expr& each) {
      return each.symbol().kind == Symbol::Kind::Unknown &&
             each.symbol().id >= machine_.later_symbols[id];
    };
    return has_lost_runs_ && std::ranges::any_of(state.facts.since({}), [&](const Expr& condition) {
             return std::ranges::any_of(symbols_of(condition), is_later);
           });
  }

  /// Of an allocation, after the last call.
  struct Earlier {
    Expr is_held = 1;
    std::ptrdiff_t loans = 0;
  };

  Machine& machine_;
  std::vector<TrialCall> calls_;
  Footprint& footprint_ = machine_.recorder.footprint;
  std::size_t first_allocation_ = footprint_.allocations.size();
  bool has_lost_runs_ = false;
  std::optional<Value> subject_;
  std::vector<Value> results_;
  std::map<AllocationId, Earlier> earlier_;
};

}  // namespace

Outcome call_library(Machine& machine, Value entry, std::unique_ptr<State> state) {
  if (machine.request.is_trial())
    return LibraryCaller(machine, machine.request.trial).run(std::move(state));
  const llvm::Function& function = *machine.image.function(entry)->source;
  machine.recorder.footprint.assumptions.emplace_back(
      "each function is called once, with pointers to separate objects of the classes in these "
      "files; what its caller holds is not in its peak");
  return LibraryCaller(machine, {{&function}}).run(std::move(state));
}

}  // namespace vramfit
