#include "analyzer/exec/execute.h"

#include <llvm/Support/thread.h>

#include <set>

#include "analyzer/exec/entry/entry.h"
#include "analyzer/exec/entry/startup.h"
#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/exec/loops/loop_sources.h"
#include "analyzer/exec/observers/host_path.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

constexpr int max_passes = 12;
/// A pass that takes longer outside the loops that sizes need has mostly lost its way after a
/// summary.
constexpr std::uint64_t impatient_steps = 10'000'000;
/// Each call that the program nests is a few of the executor's own.
constexpr unsigned stack_bytes = 512U << 20U;

template <class Visit>
void for_each_event(const Events& events, const Visit& visit) {
  for (const Event& event : events) {
    visit(event);
    if (const auto* branch = std::get_if<Branch>(&event)) {
      for_each_event(branch->if_true, visit);
      for_each_event(branch->if_false, visit);
    } else if (const auto* loop = std::get_if<Loop>(&event)) {
      for_each_event(loop->body, visit);
    } else if (const auto* thread = std::get_if<Thread>(&event)) {
      for_each_event(thread->body, visit);
    }
  }
}

/// The requests that the events make, and the causes of their gaps.
std::set<std::pair<bool, std::uint32_t>> takers(const Events& events) {
  std::set<std::pair<bool, std::uint32_t>> found;
  for_each_event(events, [&](const Event& event) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) found.emplace(true, allocate->id);
    if (const auto* gap = std::get_if<Gap>(&event)) found.emplace(false, gap->cause);
  });
  return found;
}

Events events_of(Machine& machine, Outcome& outcome) {
  const CauseId overflow =
      machine.ledger.cause_at(Cause::Kind::Budget, "more events than the analysis can hold");
  const auto write = [&](const Path& path) {
    Events events;
    if (path) TraceWriter(overflow).write({nullptr, path.state->trace}, path.state->facts, events);
    return events;
  };
  const Path& succeeded = outcome[End::Exit];
  const Path& failed = outcome[End::Fail];
  if (!succeeded && !failed) return {Fail{}};
  if (!succeeded || !failed) return write(succeeded ? succeeded : failed);
  Events if_succeeded = write(succeeded);
  // The runs that fail matter only where they ask for memory that the others do not.
  Events if_failed = write(failed);
  if (std::ranges::includes(takers(if_succeeded), takers(if_failed))) return if_succeeded;
  const Expr succeeds = separate(succeeded.state->facts, failed.state->facts, machine.ledger);
  Events both;
  both.emplace_back(Branch{succeeds, std::move(if_succeeded), std::move(if_failed)});
  return both;
}

bool changes_memory(const Events& events) {
  bool changes = false;
  for_each_event(events, [&](const Event& event) {
    changes = changes || std::holds_alternative<Allocate>(event) ||
              std::holds_alternative<Release>(event) || std::holds_alternative<Gap>(event);
  });
  return changes;
}

/// The causes of all that keeps the footprint from being exact.
std::set<CauseId> open_causes(const Footprint& footprint) {
  std::set<CauseId> causes;
  const auto add = [&](const Expr& expr) {
    for (const Expr& symbol : symbols_of(expr)) causes.insert(symbol.symbol().cause);
  };
  for_each_event(footprint.events, [&](const Event& event) {
    if (const auto* allocate = std::get_if<Allocate>(&event)) {
      add(footprint.allocations[allocate->id].bytes);
    } else if (const auto* branch = std::get_if<Branch>(&event)) {
      if (changes_memory(branch->if_true) || changes_memory(branch->if_false))
        add(branch->condition);
    } else if (const auto* loop = std::get_if<Loop>(&event)) {
      if (changes_memory(loop->body)) add(loop->trips);
    } else if (const auto* release = std::get_if<ReleaseUntracked>(&event)) {
      causes.insert(release->cause);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      causes.insert(gap->cause);
    }
  });
  return causes;
}

/// Gives more steps to the loops that made this one's data, or else to itself. Returns whether the
/// next pass could do better.
bool grant_from_source(Machine& machine, CauseId cause, std::map<CauseId, bool>& asked) {
  const auto [entry, is_new] = asked.try_emplace(cause, false);
  if (!is_new) return entry->second;
  bool granted = false;
  for (const CauseId source : machine.surroundings->memo<LoopSources>().of(cause))
    granted = grant_from_source(machine, source, asked) || granted;
  return entry->second = granted || machine.effort.grant_more(cause);
}

std::optional<Value> find_main(Image& image) {
  const std::optional<Value> main = image.global("main");
  const Function* function = main ? image.function(*main) : nullptr;
  return function != nullptr && function->has_body ? main : std::nullopt;
}

Execution run_passes(Image& image, Value main, Focus focus, const ExecutionRequest& request) {
  Lessons lessons{Effort(request.budgets), {}};
  std::optional<Execution> best;
  InputBook& book = *request.book;
  std::uint64_t steps = 0;
  for (int pass = 1;; ++pass) {
    Machine machine(image, request, lessons);
    machine.focus = focus;
    if (!lessons.effort.is_patient() && request.budgets.steps > 2 * impatient_steps)
      machine.last_impatient_step = impatient_steps;
    const std::size_t known_inputs = book.inputs.size();
    const std::size_t known_loops = book.option_loops.size();
    Outcome outcome = run_program(machine, main);
    if (machine.out_of_budget && machine.last_impatient_step != UINT64_MAX) {
      steps += machine.ledger.steps;
      lessons.effort.be_patient();
      continue;
    }
    Footprint& footprint = machine.ledger.footprint;
    footprint.events = events_of(machine, outcome);
    machine.mark_untracked();
    footprint.activity = machine.uses.finish();
    steps += machine.ledger.steps;
    const bool may_go_on = pass < max_passes && steps < request.budgets.steps;
    if (best) best->steps = steps;
    // The first turn of a loop over the options has named inputs that its summary names better.
    if (book.option_loops.size() > known_loops && may_go_on && !best) {
      book.inputs.resize(known_inputs);
      continue;
    }
    // A pass that ran short of steps summarised everything after that, and the one before did not.
    if (best && (lessons.effort.is_hurried(machine.ledger.steps) || machine.out_of_budget))
      return *std::move(best);
    if (machine.races.needs_another_pass()) {
      best.reset();
      if (may_go_on) continue;
      const CauseId cause =
          machine.ledger.cause_at(Cause::Kind::Thread, "the order in which threads run");
      footprint.events = {Gap{cause}};
    }
    bool learned = false;
    std::map<CauseId, bool> asked;
    for (const CauseId cause : open_causes(footprint))
      learned = grant_from_source(machine, cause, asked) || learned;
    best = {std::move(footprint), {}, steps};
    if (const Path& succeeded = outcome[End::Exit])
      best->conditions = succeeded.state->facts.since({});
    if (!learned || !may_go_on) return *std::move(best);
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

Execution Executor::run(ExecutionRequest request) {
  if (request.entry == "main") request.entry.clear();
  request.book = &book_;
  const std::optional<Value> main =
      request.entry.empty() ? find_main(*image_) : find_entry(*image_, request.entry);
  if (!main) throw InputError("the program has no `main`: name the file that defines it too");
  const Focus focus = find_focus(*image_, request);
  Execution execution;
  llvm::thread(std::optional(stack_bytes), [&] {
    execution = run_passes(*image_, *main, focus, request);
  }).join();
  Footprint& footprint = execution.footprint;
  const Program& program = image_->program();
  footprint.statics.assign(program.statics().begin(), program.statics().end());
  return execution;
}

Footprint execute(const Program& program, const ExecutionRequest& request) {
  return Executor(program, request.find_model).run(request).footprint;
}

}  // namespace vramfit
