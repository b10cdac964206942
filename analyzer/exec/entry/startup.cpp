#include "analyzer/exec/entry/startup.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include "analyzer/exec/entry/library_calls.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/observers/host_path.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

constexpr Integer most_arguments = 1 << 20;
constexpr Integer longest_argument = 1 << 17;

Value unknown_text(Machine& machine, State& state, std::int64_t index,
                   std::string_view start = "") {
  const CauseId cause = machine.recorder.cause_at(
      Cause::Kind::Argument, origins::Argument{static_cast<std::size_t>(index)});
  const ObjectId text =
      machine.objects.create_on_heap(state, longest_argument, Value::unknown(cause));
  machine.inputs.argument_texts.insert(text);
  machine.access(state).copy(Value::pointer(text), machine.objects.create_text(state, start),
                             start.size());
  return Value::pointer(text);
}

Value given_text(Machine& machine, State& state, std::int64_t index, std::string_view word) {
  const std::optional<std::size_t> number = number_in_argument(word);
  if (!number || !machine.request.choices.freed_arguments.contains(index))
    return machine.objects.create_text(state, word);
  // One known digit decides every comparison with the name of an option.
  return unknown_text(machine, state, index, word.substr(0, *number + 1));
}

/// It stays a symbol where it has one value, since `getopt` reads the words if it knows the count.
Expr unknown_count(Machine& machine, CauseId cause) {
  const Range range = intersect({1, most_arguments}, machine.request.choices.argument_count);
  return machine.inputs.argument_count.emplace(machine.recorder.input(
      std::string(argument_count_name), origins::CommandLine::Count, 0, cause, range));
}

bool has_text(const llvm::Module& module, llvm::StringRef text) {
  return llvm::any_of(module.globals(), [&](const llvm::GlobalVariable& variable) {
    const auto* data = variable.hasInitializer()
                           ? llvm::dyn_cast<llvm::ConstantDataArray>(variable.getInitializer())
                           : nullptr;
    return data != nullptr && data->isCString() && data->getAsCString() == text;
  });
}

/// A program may choose what to do by its name, and that of the request may only be a guess.
std::string own_name(Machine& machine) {
  if (const std::string* given = machine.surroundings.given_variable("_")) return *given;
  const llvm::Module& module = machine.image.program().host();
  // A library has none, and its constructors still get the arguments.
  const llvm::Function* entry = module.getFunction("main");
  const llvm::DISubprogram* main = entry != nullptr ? entry->getSubprogram() : nullptr;
  const std::string& name = machine.request.program_name;
  const std::string stem =
      main != nullptr ? llvm::sys::path::stem(main->getFilename()).str() : name;
  if (stem == name || stem == "main" || !has_text(module, stem) || has_text(module, name))
    return "./" + name;
  machine.recorder.footprint.assumptions.push_back("the program is called `" + stem +
                                                   "`; --env _=FILE gives another name");
  return "./" + stem;
}

std::array<Value, 3> main_arguments(Machine& machine, State& state) {
  const ExecutionRequest& request = machine.request;
  Recorder& recorder = machine.recorder;
  const CauseId unknown = recorder.cause_at(Cause::Kind::Argument, origins::CommandLine::Whole);
  const ObjectId list = machine.objects.create_on_heap(
      state, object_limit, request.arguments ? Value::known(0) : Value::unknown(unknown));
  const auto set = [&](std::int64_t index, Value text) {
    machine.access(state).store(Value::pointer(list, 8 * index), text, 8);
  };
  set(0, machine.objects.create_text(state, own_name(machine)));
  Expr count = 1;
  if (request.arguments) {
    for (const std::string& argument : *request.arguments) {
      const auto index = static_cast<std::int64_t>(count.number());
      set(index, given_text(machine, state, index, argument));
      count = count + 1;
    }
  } else {
    count = unknown_count(machine, unknown);
    for (std::int64_t i = 1; i <= tuning::named_arguments; ++i) {
      set(i, machine.values.choose(less(i, count), unknown_text(machine, state, i), Value::known(0),
                                   8));
    }
  }
  const Value environment =
      Value::unknown(recorder.cause_at(Cause::Kind::Environment, "the environment"));
  return {machine.values.integer(count, 32), Value::pointer(list), environment};
}

/// Returns the runs of a build that chose other code, of which nothing is known.
Outcome mark_omissions(Machine& machine, State& state) {
  std::ranges::copy(machine.image.program().assumptions(),
                    std::back_inserter(machine.recorder.footprint.assumptions));
  Outcome other_builds;
  for (const Omission& omission : machine.image.program().omissions()) {
    const CauseId cause =
        machine.recorder.cause_at(Cause::Kind::Dropped, omission.what, omission.where);
    machine.recorder.footprint.causes[cause].provider =
        machine.image.program().missing_header(omission.what);
    machine.record(state, Gap{cause});
    if (!omission.chooses_code || other_builds[End::Exit]) continue;
    const Expr is_this_build = machine.recorder.symbol(cause, {0, 1});
    other_builds[End::Exit].state = std::make_unique<State>(state);
    std::ignore = other_builds[End::Exit].state->facts.assume(negate(is_this_build));
    std::ignore = state.facts.assume(is_this_build);
  }
  return other_builds;
}

/// Sorts the runs that return from `main` by their status.
void exit_with_result(Machine& machine, Outcome& outcome) {
  Path returned = std::move(outcome[End::Return]);
  if (!returned) return;
  const Expr succeeds =
      equal(machine.values.to_expr(returned.values[0], 8, false, returned.state->facts), 0);
  returned.values.clear();
  Outcome sorted;
  if (Path failed = returned.fork(); failed.state->facts.assume(negate(succeeds))) {
    sorted[End::Fail] = machine.fail(std::move(failed.state));
  }
  if (returned.state->facts.assume(succeeds)) sorted[End::Exit] = std::move(returned);
  machine.combine(outcome, std::move(sorted), 4);
}

void terminate_on_exception(Machine& machine, Outcome& outcome) {
  if (Path unwound = std::move(outcome[End::Unwind]))
    machine.combine(outcome, machine.terminate(std::move(unwound.state)), 4);
}

/// A run that never ends does not fail, so it counts as one that succeeds does.
void count_endless_runs(Machine& machine, Outcome& outcome) {
  machine.add(outcome, End::Exit, std::move(outcome[End::Never]));
  if (!outcome[End::Exit]) outcome[End::Exit] = std::move(machine.open_loop);
}

/// Notes what holds for the whole run.
Outcome begin_run(Machine& machine, State& state, Value main) {
  Outcome outcome = machine.request.is_trial() ? Outcome() : mark_omissions(machine, state);
  if (machine.request.counts_host) {
    Function* path = machine.calls.focus.function;
    count_host_variables(machine, state, path != nullptr ? *path : *machine.image.function(main));
  }
  return outcome;
}

/// Returns the runs that do not get past them.
Outcome run_constructors(Machine& machine, std::span<const Value> constructors,
                         std::span<const Value> arguments, std::unique_ptr<State>& state) {
  Outcome outcome;
  for (const Value constructor : constructors) {
    Outcome constructed = machine.calls.run(constructor, {arguments, {}}, std::move(state));
    state = std::move(constructed[End::Return].state);
    machine.combine(outcome, std::move(constructed), 4);
    if (!state) break;
  }
  return outcome;
}

/// A file's constructor calls one initialiser for each variable. A library has many entries, so
/// each leaves out those of the user's variables that it cannot name.
std::vector<Value> constructors_for(Machine& machine, Value entry) {
  Image& image = machine.image;
  llvm::DenseSet<ObjectId> own_variables;
  for (const llvm::GlobalVariable& variable : image.program().host().globals()) {
    if (variable.hasAttribute(notes::user_attribute))
      own_variables.insert(image.constant(variable).object());
  }
  const auto variables_of = [&](Value function) {
    std::vector<ObjectId> ids = image.reach(*image.function(function)).variables;
    std::erase_if(ids, [&](ObjectId id) { return !own_variables.contains(id); });
    return ids;
  };
  std::vector<Value> all;
  for (const Value constructor : image.constructors()) {
    const llvm::Function& source = *image.function(constructor)->source;
    if (!source.getName().starts_with("_GLOBAL__")) {
      all.push_back(constructor);
      continue;
    }
    for (const llvm::Instruction& instruction : llvm::instructions(source)) {
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
        all.push_back(image.constant(*call->getCalledFunction()));
    }
  }
  llvm::DenseSet<ObjectId> named(llvm::from_range, variables_of(entry));
  for (const TrialCall& call : machine.request.trial)
    named.insert_range(variables_of(image.constant(*call.function)));
  std::vector<Value> needed;
  for (const Value constructor : llvm::reverse(all)) {
    const std::vector<ObjectId> own = variables_of(constructor);
    if (!own.empty() && llvm::none_of(own, [&](ObjectId id) { return named.contains(id); }))
      continue;
    named.insert_range(own);
    needed.insert(needed.begin(), constructor);
  }
  return needed;
}

/// Only the call counts, and neither what the process did before it nor what it does at its exit.
Outcome run_library(Machine& machine, Value entry, std::unique_ptr<State> state) {
  const EventChain start = state->events;
  Outcome outcome = run_constructors(machine, constructors_for(machine, entry),
                                     main_arguments(machine, *state), state);
  if (state) {
    state->events = start;
    machine.gaps = machine.crashes = 0;
    outcome = begin_run(machine, *state, entry);
    machine.combine(outcome, call_library(machine, entry, std::move(state)), 4);
  }
  terminate_on_exception(machine, outcome);
  count_endless_runs(machine, outcome);
  return outcome;
}

}  // namespace

Outcome run_program(Machine& machine, Value main) {
  auto state = std::make_unique<State>(State{Memory(machine), {}, machine.chains.start()});
  if (machine.request.is_library()) return run_library(machine, main, std::move(state));
  Outcome outcome = begin_run(machine, *state, main);
  const std::array arguments = main_arguments(machine, *state);
  for (const Value destructor : machine.image.destructors())
    machine.exit_handlers.add(*state, destructor, Value::known(0));
  machine.combine(outcome,
                  run_constructors(machine, machine.image.constructors(), arguments, state), 4);
  if (state)
    machine.combine(outcome, machine.calls.run(main, {arguments, {}, 4}, std::move(state)), 4);
  machine.recorder.here = machine.last_return;
  exit_with_result(machine, outcome);
  terminate_on_exception(machine, outcome);
  if (Path exited = std::move(outcome[End::Exit]))
    machine.combine(outcome, machine.exit_handlers.run(std::move(exited.state)), 4);
  terminate_on_exception(machine, outcome);
  count_endless_runs(machine, outcome);
  return outcome;
}

}  // namespace vramfit
