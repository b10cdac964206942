#include "analyzer/exec/execute.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/Process.h>

#include <set>

#include "analyzer/exec/entry/entry.h"
#include "analyzer/exec/entry/startup.h"
#include "analyzer/exec/executor_thread.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/observers/host_path.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/footprint/event_walk.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

/// The requests that the events make, and the causes of their gaps.
std::set<std::pair<bool, std::uint32_t>> allocators(const Events& events) {
  std::set<std::pair<bool, std::uint32_t>> found;
  for_each_event(events, [&](const Event& event) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) found.emplace(true, allocate->id);
    if (const auto* gap = std::get_if<Gap>(&event)) found.emplace(false, gap->cause);
  });
  return found;
}

Events events_of(Machine& machine, Outcome& outcome) {
  const CauseId overflow =
      machine.recorder.cause_at(Cause::Kind::Budget, "more events than the analysis can hold");
  const auto write = [&](const Path& path) {
    Events events;
    if (path) EventWriter(overflow).write({nullptr, path.state->events}, path.state->facts, events);
    return events;
  };
  const Path& succeeded = outcome[End::Exit];
  const Path& failed = outcome[End::Fail];
  if (!succeeded && !failed) return {Fail{}};
  if (!succeeded || !failed) return write(succeeded ? succeeded : failed);
  Events if_succeeded = write(succeeded);
  // The runs that fail matter only where they ask for memory that the others do not.
  Events if_failed = write(failed);
  if (std::ranges::includes(allocators(if_succeeded), allocators(if_failed))) return if_succeeded;
  const Expr succeeds = separate(succeeded.state->facts, failed.state->facts, machine.recorder);
  Events both;
  both.emplace_back(Branch{succeeds, std::move(if_succeeded), std::move(if_failed)});
  return both;
}

/// A program that watches a flag of a thread, in place of joining it, waits for it all the same.
void join_polled_threads(Footprint& footprint, const std::set<std::uint32_t>& polled) {
  std::set<std::uint32_t> takers;
  for_each_of<Thread>(footprint.events, [&](const Thread& thread) {
    if (polled.contains(thread.id) && has_any<Allocate>(thread.body)) takers.insert(thread.id);
  });
  if (takers.empty()) return;
  for (const std::uint32_t id : takers) footprint.events.emplace_back(Join{id});
  footprint.assumptions.emplace_back(
      "a thread that `main` polls and never joins makes its requests before the program ends");
}

Footprint& finish_footprint(Machine& machine, Outcome& outcome) {
  Footprint& footprint = machine.recorder.footprint;
  const std::optional<CauseId> other_processes = machine.processes.keep_gpu_user(outcome);
  footprint.events = events_of(machine, outcome);
  join_polled_threads(footprint, machine.observers.polled_threads());
  if (other_processes) footprint.events.emplace_back(Gap{*other_processes});
  machine.objects.mark_untracked();
  footprint.activity = machine.observers.finish();
  return footprint;
}

/// The causes of the sizes, of the gaps, and of whether events of these kinds happen.
template <class... Kinds>
std::set<CauseId> open_causes(const Footprint& footprint) {
  std::set<CauseId> causes;
  const auto add = [&](const Expr& expr) {
    for (const Expr& symbol : symbols_of(expr)) causes.insert(symbol.symbol().cause);
  };
  for_each_event(footprint.events, [&](const Event& event) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) {
      add(footprint.allocations[allocate->id].bytes);
    } else if (const auto* branch = std::get_if<Branch>(&event)) {
      if (has_any<Kinds...>(branch->if_true) || has_any<Kinds...>(branch->if_false))
        add(branch->condition);
    } else if (const auto* loop = std::get_if<Loop>(&event)) {
      if (has_any<Kinds...>(loop->body)) add(loop->trips);
    } else if (const auto* release = std::get_if<ReleaseUntracked>(&event)) {
      causes.insert(release->cause);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      causes.insert(gap->cause);
    }
  });
  return causes;
}

/// The same, with those of the data from which a model would have computed a size.
template <class... Kinds>
std::set<CauseId> wanted_causes(const Machine& machine) {
  std::set<CauseId> causes = open_causes<Kinds...>(machine.recorder.footprint);
  causes.insert(machine.wanted_causes.begin(), machine.wanted_causes.end());
  return causes;
}

void add_pass(ExecutionStats& stats, const Machine& machine) {
  const Recorder& recorder = machine.recorder;
  ++stats.passes;
  stats.steps += recorder.steps + machine.launches.work() / machine.request.budgets.known_per_step;
  stats.loops_summarised += recorder.loops_summarised;
  stats.merges += recorder.merges;
  stats.compiled_work += recorder.compiled_work;
  for (const auto& [loop, steps] : recorder.loop_steps) {
    const llvm::DILocation* where = loop->getDebugLoc().get();
    stats.loop_steps[where != nullptr ? fmt::format("{}:{}", notes::tidy_path(where->getFilename()),
                                                    where->getLine())
                                      : loop->getFunction()->getName().str()] += steps;
  }
}

std::optional<Value> find_main(Image& image) {
  const std::optional<Value> main = image.global("main");
  const Function* function = main ? image.function(*main) : nullptr;
  return function != nullptr && function->has_body ? main : std::nullopt;
}

/// All but the footprint. `succeeded` holds the runs that end with status 0, and is null where
/// there are none.
Execution conclude(Machine& machine, Function& entry, State* succeeded) {
  Execution execution;
  execution.succeeds = succeeded != nullptr;
  if (succeeded != nullptr) execution.conditions = succeeded->facts.since({});
  machine.exits.finish(entry, succeeded, execution);
  machine.refusals.finish(succeeded, execution);
  machine.environment.list_unset();
  execution.trial_notes = std::move(machine.trial_notes);
  return execution;
}

/// Returns whether another pass could be more exact. Only fuel must keep within the steps of all
/// passes, since the other changes come once.
bool plan_next_pass(Machine& machine, bool may_add_fuel) {
  const Footprint& footprint = machine.recorder.footprint;
  const bool has_unset = has_any<Gap>(footprint.events) &&
                         machine.environment.unset_all_but(open_causes<Allocate>(footprint));
  const bool has_fuel =
      may_add_fuel && machine.policy.add_fuel(wanted_causes<Allocate, Release, Gap>(machine));
  const bool has_process = machine.processes.choose_for_next_pass();
  const std::set<CauseId> causes = wanted_causes<Allocate, Gap>(machine);
  return machine.policy.widen_plan(causes, has_fuel) || has_fuel || has_unset || has_process ||
         machine.policy.turn_generous(causes);
}

/// Returns whether the next pass knows more of the environment.
bool plan_restart(Machine& machine, PassFeedback& feedback) {
  const bool knows_more = machine.environment.unset_texts();
  machine.policy.prepare_restart(knows_more);
  feedback.racy_reads.clear();
  return knows_more;
}

/// A later pass may skip the container whose keys an earlier one saw.
void inherit_keys(const Footprint& earlier, Footprint& later) {
  const auto place_of = [](const Footprint& footprint, const Allocation& request) {
    return footprint.sites[request.site].where;
  };
  std::map<Location, Integer> keys;
  for (const Allocation& request : earlier.allocations) {
    if (request.ownership.keys != 0) keys[place_of(earlier, request)] = request.ownership.keys;
  }
  if (keys.empty()) return;
  for (Allocation& request : later.allocations) {
    if (request.ownership.keys == 0) request.ownership.keys = keys[place_of(later, request)];
  }
}

Execution run_passes(Image& image, Value main, Focus focus, const ExecutionRequest& request,
                     ExecutionStats& stats) {
  // The races of a pass that lost its way are dropped, since no run need have them.
  PassFeedback feedback;
  feedback.unset_variables = request.choices.unset_variables;
  // Asking takes a while, and trials are many and short.
  if (!request.is_trial()) feedback.plan.earlier_bytes = llvm::sys::Process::GetMallocUsage();
  std::optional<Execution> best;
  InputBook& book = *request.book;
  std::uint64_t steps = 0;
  std::uint64_t spare_steps = 0;
  bool has_races = false;
  for (int pass = 1;; ++pass) {
    Machine machine(image, request, feedback);
    machine.calls.focus = focus;
    const std::size_t known_inputs = book.inputs.size();
    const std::size_t known_loops = book.option_loops.size();
    Outcome outcome = run_program(machine, main);
    if (machine.policy.wants_restart()) {
      steps += machine.recorder.steps;
      // An eager pass that fails must not take the place of those with fuel.
      if (feedback.plan.eager == LoopPolicy::Plan::Eager::On) spare_steps += machine.recorder.steps;
      add_pass(stats, machine);
      // There are only so many variables.
      if (plan_restart(machine, feedback)) --pass;
      continue;
    }
    Footprint& footprint = finish_footprint(machine, outcome);
    steps += machine.recorder.steps;
    add_pass(stats, machine);
    const bool may_go_on = pass < tuning::max_passes && steps < request.budgets.steps + spare_steps;
    if (best) best->steps = steps;
    // A loop over the options was found. Start again, so that its summary names the inputs.
    if (book.option_loops.size() > known_loops && may_go_on && !best) {
      book.inputs.resize(known_inputs);
      continue;
    }
    // A pass that ran short of steps summarised everything after that, and the one before did not.
    if (best && (machine.policy.is_short_of_steps() || machine.policy.is_out_of_budget()))
      return *std::move(best);
    if (machine.observers.needs_another_pass() && !request.ends_at_race) {
      has_races = true;
      best.reset();
      if (may_go_on) continue;
      const CauseId cause =
          machine.recorder.cause_at(Cause::Kind::Thread, "the order in which threads run");
      footprint.events = {Gap{cause}};
    }
    if (best) inherit_keys(best->footprint, footprint);
    best = conclude(machine, *image.function(main), outcome[End::Exit].state.get());
    const bool was_generous = machine.policy.is_generous();
    const bool has_plan = plan_next_pass(machine, may_go_on);
    if (machine.policy.is_generous() && !was_generous) spare_steps = steps;
    best->has_races = has_races;
    if (machine.gaps > 0) feedback.racy_reads.clear();
    best->footprint = std::move(footprint);
    best->steps = steps;
    if (!has_plan || pass >= tuning::max_passes) return *std::move(best);
  }
}

}  // namespace

Executor::Executor(const Program& program, ModelLookup find_model)
    : image_(std::make_unique<Image>(program, find_model)) {}

Executor::~Executor() = default;

bool Executor::has_main() { return find_main(*image_).has_value(); }

std::vector<std::string> Executor::library_entries() {
  return has_main() ? std::vector<std::string>() : allocating_functions(*image_);
}

const llvm::Function& Executor::entry(const std::string& name) {
  return *image_->function(find_entry(*image_, name))->source;
}

std::vector<LibraryFunction> Executor::functions() { return library_functions(*image_); }

bool Executor::has_followed(const llvm::Function& function) {
  return image_->function(image_->constant(function))->was_followed;
}

Execution Executor::run(ExecutionRequest request) {
  if (request.entry == "main") request.entry.clear();
  if (request.is_trial()) book_ = {};
  request.book = &book_;
  const std::optional<Value> main = request.is_trial()
                                        ? image_->constant(*request.trial.front().function)
                                    : request.entry.empty() ? find_main(*image_)
                                                            : find_entry(*image_, request.entry);
  if (!main) throw InputError("the program has no `main`: name the file that defines it too");
  const Focus focus = find_focus(*image_, request);
  ++stats_.executions;
  Execution execution;
  run_on_executor_thread(request.budgets,
                         [&] { execution = run_passes(*image_, *main, focus, request, stats_); });
  Footprint& footprint = execution.footprint;
  const Program& program = image_->program();
  footprint.statics.assign(program.statics().begin(), program.statics().end());
  return execution;
}

Footprint execute(const Program& program, const ExecutionRequest& request) {
  return Executor(program, request.find_model).run(request).footprint;
}

}  // namespace vramfit
