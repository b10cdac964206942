#include "analyzer/exec/interpreter/activation.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

#include "analyzer/exec/loops/loops.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/support/assert.h"

namespace vramfit {
namespace {

/// Whether only an exception leads there.
bool follows_exception(const llvm::BasicBlock& block) {
  llvm::SmallSetVector<const llvm::BasicBlock*, 16> before;
  before.insert(&block);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i]->isEntryBlock()) return false;
    if (!before[i]->isLandingPad()) before.insert_range(llvm::predecessors(before[i]));
  }
  return true;
}

}  // namespace

Outcome Activation::run(const Arguments& arguments, StatePointer state) {
  arguments_ = arguments;
  const std::uint32_t stack_base = machine_.objects.stack_top;
  for (std::size_t i = 0; i < code_.copied_parameters.size(); ++i) {
    registers_[i] = i < arguments.values.size() ? arguments.values[i] : Value::uninitialized();
    if (const std::uint64_t bytes = code_.copied_parameters[i]) {
      const Value copy = create_on_stack(*state, bytes);
      machine_.copy(*state, copy, std::exchange(registers_[i], copy), bytes);
    }
  }
  machine_.observers.enter_function(*this);
  run_block(0, {std::move(state), {}});
  run_until(code_.blocks.size());
  machine_.observers.leave_function();
  Outcome outcome;
  while (!pending_.empty()) {
    VRAMFIT_ASSERT(pending_.back().block >= code_.blocks.size());
    const auto end = static_cast<End>(pending_.back().block - code_.blocks.size());
    outcome[end] = take(pending_.back().block);
    for (std::uint32_t index = stack_base; index < machine_.objects.stack_top && end != End::Fail;
         ++index) {
      outcome[end].state->memory.erase(object_id(Region::Stack, index));
    }
  }
  machine_.objects.stack_top = stack_base;
  return outcome;
}

void Activation::arrive(Arrival arrival) {
  auto* place = pending_.end();
  while (place != pending_.begin() && std::prev(place)->block < arrival.block) --place;
  pending_.insert(place, std::move(arrival));
}

Path Activation::take(BlockIndex index) {
  auto* first = std::prev(pending_.end());
  while (first != pending_.begin() && std::prev(first)->block == index) --first;
  if (std::next(first) == pending_.end()) {
    Path only = std::move(first->path);
    pending_.pop_back();
    return only;
  }
  std::vector<Path> paths;
  for (Arrival& arrival : llvm::make_range(first, pending_.end()))
    paths.push_back(std::move(arrival.path));
  pending_.erase(first, pending_.end());
  if (index < code_.blocks.size())
    return merge(paths, code_.blocks[index].phi_bytes, machine_.values, machine_.chains);
  return machine_.merge(static_cast<End>(index - code_.blocks.size()), paths, code_.result_bytes);
}

void Activation::run_until(BlockIndex end) {
  while (!pending_.empty() && pending_.back().block < end) {
    const BlockIndex index = pending_.back().block;
    if (code_.blocks[index].loop) {
      run_loop(machine_, *this, index, take(index));
    } else {
      run_block(index, take(index));
    }
  }
}

bool Activation::start_another_iteration(const State& state) {
  Repetition* repetition = iterations_->repetition;
  if (repetition == nullptr || machine_.recorder.steps >= repetition->until_step ||
      !pending_.empty() || state.events != iterations_->chain ||
      state.facts.size() != iterations_->facts)
    return false;
  ++repetition->iterations;
  machine_.observers.start_iteration();
  return true;
}

Path Activation::run_iteration(BlockIndex header, Path path, Arrivals& exits,
                               Repetition* repetition) {
  const BlockIndex back = code_.blocks[header].loop->back;
  const std::uint64_t earlier_takes = path.state->events->takes;
  machine_.observers.start_iteration();
  const Iterations iterations{header, back, path.state->events, path.state->facts.size(),
                              repetition};
  const Iterations* outer_iterations = std::exchange(iterations_, &iterations);
  Arrivals outside = std::exchange(pending_, {});
  run_block(header, std::move(path));
  run_until(back);
  iterations_ = outer_iterations;
  Path again = !pending_.empty() && pending_.back().block == back ? take(back) : Path{};
  for (Arrival& exit : pending_) exits.push_back(std::move(exit));
  pending_ = std::move(outside);
  if (again && again.state->events->takes != earlier_takes) {
    current_ = back;
    calling_ = nullptr;
    machine_.recorder.here = code_.blocks[header].loop->source;
    machine_.observers.end_iteration(again, machine_.summaries > 0);
  }
  return again;
}

void Activation::run_block(BlockIndex index, Path path) {
  const Block& block = code_.blocks[index];
  Recorder& recorder = machine_.recorder;
  StatePointer state = std::move(path.state);
  current_ = index;
  recorder.here = block.instructions.front().source;
  if (const auto cause = machine_.policy.check_budgets()) {
    // An early exception that is still waiting must not hide what all other runs have taken.
    const bool unwinds = recorder.here != nullptr && follows_exception(*recorder.here->getParent());
    Path rest = machine_.give_up(std::move(state), *cause);
    end_with(unwinds ? End::Fail : End::Exit,
             unwinds ? machine_.fail(std::move(rest.state)) : std::move(rest));
    return;
  }
  for (std::size_t i = 0; i < block.phis.size(); ++i) registers_[block.phis[i]] = path.values[i];
  while ((state = run_instructions(code_.blocks[current_], std::move(state)))) {
    const Instruction& end = code_.blocks[current_].instructions.back();
    if (jump_known(end, *state)) continue;
    recorder.here = end.source;
    finish_block(end, std::move(state));
    return;
  }
}

[[gnu::always_inline]] inline Activation::StatePointer Activation::run_instructions(
    const Block& block, StatePointer state) {
  Recorder& recorder = machine_.recorder;
  recorder.count_known(block.instructions.size(), block.instructions.size());
  machine_.exits.on_block(block);
  for (const Instruction* next = block.instructions.data();; ++next) {
    next = run_known(next, *state);
    if (next->opcode >= Opcode::Jump) return state;
    recorder.here = next->source;
    recorder.count_known(
        0, next->opcode == Opcode::Call ? tuning::work_of_call : tuning::work_of_general_step);
    if (next->opcode == Opcode::Call) {
      state = call(*next, std::move(state));
      if (!state) return nullptr;
    } else if (!step(*next, *state)) {
      ++machine_.crashes;
      end_with(End::Fail, machine_.fail(std::move(state)));
      return nullptr;
    }
  }
}

void Activation::finish_block(const Instruction& end, StatePointer state) {
  switch (end.opcode) {
    case Opcode::Jump:
      follow(code_.blocks[current_].edges[0], std::move(state));
      break;
    case Opcode::Branch:
      branch(end, std::move(state));
      break;
    case Opcode::Switch:
      switch_on(end, std::move(state));
      break;
    case Opcode::Return:
      machine_.last_return = end.source;
      end_with(End::Return, {std::move(state), {end.a != no_operand ? get(end.a) : Value()}});
      break;
    case Opcode::Resume:
      end_with(End::Unwind,
               {std::move(state), {machine_.values.slice(get(end.a), end.bytes(), 0, 8)}});
      break;
    case Opcode::Unreachable:
      end_with(End::Fail, machine_.fail(std::move(state)));
      break;
    default: {
      const CauseId cause = machine_.recorder.cause(Cause::Kind::Approximation,
                                                    "a jump that the analysis cannot follow");
      end_with(End::Exit, machine_.give_up(std::move(state), cause));
    }
  }
}

void Activation::end_with(End end, Path path) {
  arrive({block_of(end), current_, std::move(path)});
}

void Activation::follow(const Edge& edge, StatePointer state) {
  Arrival arrival{edge.target, current_, {std::move(state), {}}};
  for (const Operand value : edge.values) arrival.path.values.push_back(get(value));
  arrive(std::move(arrival));
}

void Activation::branch(const Instruction& end, StatePointer state) {
  const std::vector<Edge>& edges = code_.blocks[current_].edges;
  const Value value = get(end.a);
  if (value.is_known()) {
    follow(edges[value.bits() % 2 == 1 ? 0 : 1], std::move(state));
    return;
  }
  if (value.is(Value::Kind::Unknown) && edges[0].doomed != edges[1].doomed) {
    follow(edges[edges[0].doomed ? 1 : 0], std::move(state));
    return;
  }
  const Expr condition = machine_.values.to_expr(named(end.a, 1), 1, false, state->facts);
  Facts if_true = state->facts;
  Facts if_false = state->facts;
  bool may_hold = if_true.assume(condition);
  bool may_fail = if_false.assume(negate(condition));
  if (may_hold && may_fail && edges[0].doomed != edges[1].doomed) {
    machine_.drop_failing(*state, condition, edges[0].doomed);
    (edges[0].doomed ? may_hold : may_fail) = false;
  }
  machine_.recorder.steps += tuning::branch_cost + 2 * condition.weight();
  if (may_hold && may_fail) machine_.note_fork(condition);
  if (may_hold) {
    StatePointer taken = may_fail ? std::make_unique<State>(*state) : std::exchange(state, nullptr);
    taken->facts = if_true;
    machine_.exits.on_edge(*taken, condition, true);
    follow(edges[0], std::move(taken));
  }
  if (may_fail) {
    state->facts = if_false;
    machine_.exits.on_edge(*state, condition, false);
    follow(edges[1], std::move(state));
  }
}

void Activation::switch_on(const Instruction& end, StatePointer state) {
  const std::vector<Edge>& edges = code_.blocks[current_].edges;
  const Value value = named(end.a, end.bits);
  for (const Edge& edge : std::span(edges).subspan(1)) {
    const Value matches = machine_.arithmetic(*state).binary(Opcode::Equal, end.bits, value,
                                                             Value::known(edge.label));
    if (matches.is_null()) continue;
    const Expr condition = machine_.values.to_expr(matches, 1, false, state->facts);
    Facts if_true = state->facts;
    if (!if_true.assume(condition)) continue;
    const bool goes_on = state->facts.assume(negate(condition));
    StatePointer taken = goes_on ? std::make_unique<State>(*state) : std::exchange(state, nullptr);
    taken->facts = if_true;
    follow(edge, std::move(taken));
    if (!goes_on) return;
  }
  follow(edges[0], std::move(state));
}

llvm::SmallVector<Value, 8> Activation::values_of(const Instruction& instruction) const {
  llvm::SmallVector<Value, 8> values;
  for (const Argument& argument : arguments_of(instruction))
    values.push_back(get(argument.operand));
  return values;
}

Activation::StatePointer Activation::call(const Instruction& instruction, StatePointer state) {
  const auto values = values_of(instruction);
  calling_ = &instruction;
  machine_.recorder.uncompilable_steps += instruction.a >= 0 ? 1 : 0;
  if (machine_.summaries > 0) machine_.observers.on_call_in_summary(*state, values);
  machine_.observers.enter_call(*instruction.source, values);
  Outcome outcome = machine_.calls.run(get(instruction.a),
                                       {values, arguments_of(instruction), instruction.bytes()},
                                       std::move(state));
  machine_.observers.leave_call(outcome[End::Return]);
  if (Path& unwound = outcome[End::Unwind]; unwound && instruction.number == 1) {
    const Edge& edge = code_.blocks[current_].edges[1];
    Arrival arrival{edge.target, current_, {std::move(unwound.state), {}}};
    for (const Operand value : edge.values) arrival.path.values.push_back(get(value));
    arrival.path.values.push_back(unwound.values[0]);
    arrive(std::move(arrival));
  }
  for (const End end : {End::Unwind, End::Exit, End::Never, End::Fail}) {
    if (outcome[end]) end_with(end, std::move(outcome[end]));
  }
  Path& returned = outcome[End::Return];
  if (returned) {
    const Value result = returned.values[0];
    registers_[instruction.result] =
        result.is_known() ? Value::marked(low_bits(result.bits(), instruction.bits), result.mark())
                          : result;
  }
  return std::move(returned.state);
}

}  // namespace vramfit
