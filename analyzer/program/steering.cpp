#include "analyzer/program/steering.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/notes.h"
#include "analyzer/program/places.h"

namespace vramfit {
namespace {

using Blocks = llvm::SmallSetVector<llvm::BasicBlock*, 16>;

/// Adds the blocks that lead to them within one iteration.
void add_predecessors(Blocks& blocks, const llvm::DominatorTree& dominators) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (llvm::BasicBlock* before : llvm::predecessors(blocks[i])) {
      if (!dominators.dominates(blocks[i], before)) blocks.insert(before);
    }
  }
}

void steer(llvm::Function& function, Blocks leading) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  add_predecessors(leading, dominators);
  const auto leads = [&](llvm::BasicBlock* block) { return leading.contains(block); };
  for (llvm::BasicBlock* block : leading) {
    // A loop must still end.
    const llvm::Loop* loop = loops.getLoopFor(block);
    if (loop != nullptr && loop->isLoopExiting(block)) continue;
    if (auto* branch = dyn_cast<llvm::BranchInst>(block->getTerminator())) {
      if (branch->isConditional() && llvm::count_if(llvm::successors(block), leads) == 1) {
        branch->setCondition(
            llvm::ConstantInt::getBool(function.getContext(), leads(branch->getSuccessor(0))));
      }
    } else if (auto* choice = dyn_cast<llvm::SwitchInst>(block->getTerminator())) {
      const auto found =
          llvm::find_if(choice->cases(), [&](auto each) { return leads(each.getCaseSuccessor()); });
      if (found != choice->case_end() && !leads(choice->getDefaultDest()))
        choice->setCondition(found->getCaseValue());
    }
  }
}

}  // namespace

void steer_to(Program& program, const std::function<bool(const Location&)>& is_wanted) {
  for (llvm::Function& function : program.host()) {
    if (!notes::is_users(function)) continue;
    Blocks wanted;
    for (llvm::Instruction& each : llvm::instructions(function)) {
      if (isa<llvm::CallBase>(each) && is_wanted(place_of(each))) wanted.insert(each.getParent());
    }
    if (!wanted.empty()) steer(function, std::move(wanted));
  }
}

void assume_positive_quotients(Program& program) {
  using llvm::Instruction;
  for (llvm::Function& function : program.host()) {
    if (!notes::is_users(function)) continue;
    for (Instruction& each : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (each.getOpcode() != Instruction::SDiv && each.getOpcode() != Instruction::SRem) continue;
      Instruction* plain = llvm::BinaryOperator::Create(
          each.getOpcode() == Instruction::SDiv ? Instruction::UDiv : Instruction::URem,
          each.getOperand(0), each.getOperand(1), "", each.getIterator());
      plain->setDebugLoc(each.getDebugLoc());
      each.replaceAllUsesWith(plain);
      each.eraseFromParent();
    }
  }
}

}  // namespace vramfit
