// Passes over a loop without running any iteration, by forgetting every object that it could write.
// That costs a hundredth of a summary, which matters where an outer loop has to be run in full.
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Type.h>

#include "analyzer/exec/interpreter/activation.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {

/// What a loop without calls does, as far as its code shows.
struct LoopOutline {
  /// In order. They compute the loop-invariant registers that `targets` need.
  std::vector<const Instruction*> invariants;
  /// Each store goes into the object that one of these points to.
  std::vector<Operand> targets;
  const Edge* exit = nullptr;
  BlockIndex exit_from = 0;
  llvm::DenseSet<Operand> own_registers;
};

namespace {

class Outliner {
 public:
  Outliner(const Code& code, BlockIndex header) : code_(code), header_(header) {}

  std::shared_ptr<const LoopOutline> run() && {
    const BlockIndex back = code_.blocks[header_].loop->back;
    std::vector<Operand> addresses;
    for (BlockIndex index = header_; index < back; ++index) {
      const Block& block = code_.blocks[index];
      outline_.own_registers.insert(block.phis.begin(), block.phis.end());
      for (const Instruction& instruction : block.instructions) {
        if (!is_plain(instruction)) return nullptr;
        if (instruction.opcode == Opcode::Store) {
          addresses.push_back(instruction.a);
        } else if (instruction.result >= 0) {
          outline_.own_registers.insert(instruction.result);
          definitions_[instruction.result].push_back(&instruction);
        }
      }
      for (const Edge& edge : block.edges) {
        if (edge.target <= back) continue;
        if (std::exchange(outline_.exit, &edge) != nullptr) return nullptr;
        outline_.exit_from = index;
      }
    }

    if (outline_.exit == nullptr ||
        !std::ranges::all_of(addresses, [this](Operand each) { return add_target(each); }))
      return nullptr;
    const Block& after = code_.blocks[outline_.exit->target];
    for (std::size_t i = 0; i < outline_.exit->values.size(); ++i) {
      // A number as wide as a pointer may be one, whose object would have to escape.
      if (after.phi_bytes[i] >= 8 && !after.phi_is_real[i] &&
          outline_.own_registers.contains(outline_.exit->values[i]))
        return nullptr;
    }
    return std::make_shared<const LoopOutline>(std::move(outline_));
  }

 private:
  static bool is_plain(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Store)
      return instruction.bits < 64 || instruction.source->getOperand(0)->getType()->isDoubleTy();
    return opcode <= Opcode::Fold || opcode == Opcode::Load || opcode == Opcode::LoadReal ||
           (opcode >= Opcode::Jump && opcode <= Opcode::Switch);
  }

  bool add_invariant(Operand operand) {
    if (operand < 0 || !outline_.own_registers.contains(operand) || settled_.contains(operand))
      return true;
    const auto found = definitions_.find(operand);
    if (found == definitions_.end()) return false;
    for (const Instruction* instruction : found->second) {
      const auto is_ready = [&](Operand each) { return each == operand || add_invariant(each); };
      if (instruction->opcode == Opcode::Fold ||
          !std::ranges::all_of(std::array{instruction->a, instruction->b, instruction->c},
                               is_ready))
        return false;
      outline_.invariants.push_back(instruction);
    }
    settled_.insert(operand);
    return true;
  }

  bool add_target(Operand address) {
    for (auto found = definitions_.find(address); found != definitions_.end();
         found = definitions_.find(address)) {
      const Instruction& first = *found->second.front();
      if (first.opcode != Opcode::Index && first.opcode != Opcode::Offset) break;
      address = first.a;
    }
    outline_.targets.push_back(address);
    return add_invariant(address);
  }

  const Code& code_;
  BlockIndex header_;
  LoopOutline outline_;
  /// An address takes several instructions.
  llvm::DenseMap<Operand, llvm::SmallVector<const Instruction*, 1>> definitions_;
  llvm::DenseSet<Operand> settled_;
};

}  // namespace

bool Activation::find_targets(const LoopOutline& outline, State& state,
                              llvm::SmallVectorImpl<ObjectId>& targets) {
  llvm::SmallVector<ObjectId> sources;
  for (const Instruction* instruction : outline.invariants) {
    const bool loads =
        instruction->opcode == Opcode::Load || instruction->opcode == Opcode::LoadReal;
    if (loads && !get(instruction->a).is(Value::Kind::Pointer)) return false;
    if (loads) sources.push_back(get(instruction->a).object());
    step(*instruction, state);
  }
  for (const Operand target : outline.targets) {
    // What was loaded is the same in every iteration only if no iteration writes there.
    if (!get(target).has_object() || llvm::is_contained(sources, get(target).object()))
      return false;
    targets.push_back(get(target).object());
  }
  return true;
}

bool Activation::skip_loop(BlockIndex header, Path& path, CauseId cause) {
  const auto [entry, is_new] = machine_.outlines.try_emplace(&code_.blocks[header]);
  if (is_new) entry->second = Outliner(code_, header).run();
  const LoopOutline* outline = entry->second.get();
  llvm::SmallVector<ObjectId> targets;
  if (outline == nullptr || machine_.observers.needs_every_access() ||
      !find_targets(*outline, *path.state, targets))
    return false;
  machine_.recorder.steps += tuning::skip_cost;
  for (const ObjectId target : targets) path.state->memory.forget(target, whole_object, cause);
  Arrival exit{outline->exit->target, outline->exit_from, {std::move(path.state), {}}};
  for (const Operand value : outline->exit->values)
    exit.path.values.push_back(outline->own_registers.contains(value) ? Value::unknown(cause)
                                                                      : get(value));
  arrive(std::move(exit));
  return true;
}

}  // namespace vramfit
