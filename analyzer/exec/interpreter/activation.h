#pragma once

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

/// A path that waits at a block. The blocks past the function's last stand for each `End`.
struct Arrival {
  BlockIndex block = 0;
  BlockIndex from = 0;
  Path path;
};
/// The lowest block is last.
using Arrivals = llvm::SmallVector<Arrival, 2>;

/// One call of a function with a body. The block with the lowest number always runs next, so all
/// the paths to a block are merged before it runs, and one set of registers serves them all.
class Activation {
 public:
  Activation(Machine& machine, const Code& code)
      : machine_(machine), code_(code), registers_(code.registers) {}

  Outcome run(const Arguments& arguments, std::unique_ptr<State> state);

  /// Lets an iteration that neither forks nor records anything go straight on to the next.
  struct Repetition {
    std::uint64_t until_step = 0;
    std::uint64_t iterations = 0;  ///< That followed the first.
  };

  /// Runs one iteration of the loop at `header`. Returns the runs that come round again, and adds
  /// those that leave the loop to `exits`.
  Path run_iteration(BlockIndex header, Path path, Arrivals& exits,
                     Repetition* repetition = nullptr);
  /// Takes `path` past the loop without running it, if the loop is plain enough. In loop_skip.cpp.
  bool skip_loop(BlockIndex header, Path& path, CauseId cause);
  void arrive(Arrival arrival);
  [[nodiscard]] BlockIndex block_of(End end) const {
    return code_.blocks.size() + static_cast<BlockIndex>(end);
  }
  [[nodiscard]] const Block& block(BlockIndex index) const { return code_.blocks[index]; }
  [[nodiscard]] const Code& code() const { return code_; }
  [[nodiscard]] Value get(Operand operand) const {
    return operand >= 0 ? registers_[operand] : code_.constants[~operand];
  }
  /// Adds the pointers in registers that may yet be read, during a call or between two iterations.
  /// Returns the work done. In ownership.cpp.
  std::size_t add_live_pointers(std::vector<Value>& out) const;

 private:
  using StatePointer = std::unique_ptr<State>;
  /// The innermost loop that is running, and how its iteration began.
  struct Iterations {
    BlockIndex header = 0;
    BlockIndex back = 0;
    EventChain chain = nullptr;
    std::uint32_t facts = 0;
    Repetition* repetition = nullptr;
  };

  [[nodiscard]] std::span<const Argument> arguments_of(const Instruction& instruction) const {
    return std::span(code_.arguments)
        .subspan(instruction.first_argument, instruction.argument_count);
  }
  [[nodiscard]] llvm::SmallVector<Value, 8> values_of(const Instruction& instruction) const;

  // Control flow, in activation.cpp.
  void run_until(BlockIndex end);
  Path take(BlockIndex index);
  void run_block(BlockIndex index, Path path);
  bool start_another_iteration(const State& state);
  /// Returns the state that reaches the block's end, if any.
  StatePointer run_instructions(const Block& block, StatePointer state);
  void finish_block(const Instruction& end, StatePointer state);
  void follow(const Edge& edge, StatePointer state);
  void end_with(End end, Path path);
  void branch(const Instruction& end, StatePointer state);
  void switch_on(const Instruction& end, StatePointer state);
  /// Returns the state in which the call returns, if it can.
  StatePointer call(const Instruction& instruction, StatePointer state);

  bool find_targets(const LoopOutline& outline, State& state,
                    llvm::SmallVectorImpl<ObjectId>& targets);

  // In known_steps.cpp. Each returns false, with nothing done, where it needs the general way.
  /// Returns the first instruction from `next` on that needs it.
  const Instruction* run_known(const Instruction* next, State& state);
  bool step_known(const Instruction& instruction, State& state);
  bool store_known(const Instruction& instruction, State& state);
  bool load_known(const Instruction& instruction, const State& state);
  /// Makes the block that follows `end` the current one.
  bool jump_known(const Instruction& end, const State& state);

  // The other instructions, in instructions.cpp.
  /// Returns false where every run crashes.
  bool step(const Instruction& instruction, State& state);
  Value evaluate(const Instruction& instruction, State& state);
  Value binary(const Instruction& instruction, State& state);
  Value select_value(const Instruction& instruction, State& state);
  Value index(const Instruction& instruction, State& state);
  Value create_on_stack(State& state, const Expr& bytes);
  Value allocate(const Instruction& instruction, State& state);
  Value load(const Instruction& instruction, State& state);
  Value opaque(const Instruction& instruction, State& state);
  Value land(const Instruction& instruction, State& state);
  Value selector_for(const Instruction& instruction, Value exception);
  void start_varargs(Value list, State& state);
  /// Gives an unknown register a symbol, so that what a test shows of it holds for its other uses.
  Value named(Operand operand, unsigned bits);

  Machine& machine_;
  const Code& code_;
  llvm::SmallVector<Value, 24> registers_;
  Arrivals pending_;
  BlockIndex current_ = 0;
  const Iterations* iterations_ = nullptr;
  const Instruction* calling_ = nullptr;  ///< Null between two iterations of a loop.
  Arguments arguments_;
};

}  // namespace vramfit
