// Brings a function into the shape that the executor needs, and translates its control flow.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>

#include "analyzer/exec/code/lowering.h"

namespace vramfit {
namespace {

using Order = llvm::ReversePostOrderTraversal<llvm::Function*>;

bool is_irreducible(llvm::Function& function, const llvm::LoopInfo& loops) {
  Order order(&function);
  return llvm::containsIrreducibleCFG<llvm::BasicBlock*>(order, loops);
}

/// Gives each loop one entry. LLVM's pass for that handles only plain branches.
void make_reducible(llvm::Function& function) {
  const auto is_plain = [](const llvm::BasicBlock& block) {
    return block.getTerminator()->getNumSuccessors() == 0 ||
           llvm::isa<llvm::BranchInst, llvm::SwitchInst>(block.getTerminator());
  };
  if (!llvm::all_of(function, is_plain)) return;
  llvm::PassBuilder builder;
  llvm::FunctionAnalysisManager analyses;
  builder.registerFunctionAnalyses(analyses);
  analyses.invalidate(function, llvm::LowerSwitchPass().run(function, analyses));
  llvm::FixIrreduciblePass().run(function, analyses);
}

/// A constant struct, such as a pointer to a member function, is built from its scalars.
void expand_constant_structs(llvm::Function& function) {
  llvm::SmallVector<llvm::Constant*> structs;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Value* operand : instruction.operands()) {
      if (auto* constant = llvm::dyn_cast<llvm::ConstantStruct>(operand))
        structs.push_back(constant);
    }
  }
  llvm::convertUsersOfConstantsToInstructions(structs, &function, /*RemoveDeadConstants=*/false,
                                              /*IncludeSelf=*/true);
}

class ControlFlowLowering {
 public:
  ControlFlowLowering(llvm::Function& function, const llvm::LoopInfo& loops, Image& image)
      : function_(function), loops_(loops), image_(image), instructions_(function, image, code_) {}

  Code run() && {
    const Order order(&function_);
    order_.assign(order.begin(), order.end());
    number_blocks(nullptr);
    code_.result_bytes = (instructions_.bits_of(function_.getReturnType()) + 7) / 8;
    for (const llvm::BasicBlock* block : order_) lower_block(*block);
    for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) describe_loop(*loop);
    return std::move(code_);
  }

 private:
  void number_blocks(const llvm::Loop* loop) {
    const auto next_index = [&] {
      code_.blocks.emplace_back();
      return static_cast<BlockIndex>(code_.blocks.size() - 1);
    };
    for (const llvm::BasicBlock* block : order_) {
      const llvm::Loop* innermost = loops_.getLoopFor(block);
      if (innermost == loop) {
        index_[block] = next_index();
      } else if (innermost != nullptr && innermost->getHeader() == block &&
                 innermost->getParentLoop() == loop) {
        number_blocks(innermost);
      }
    }
    if (loop != nullptr) back_[loop] = next_index();
  }

  void describe_loop(const llvm::Loop& loop) {
    Block& header = code_.blocks[index_[loop.getHeader()]];
    LoopInfo& info = header.loop.emplace();
    info.back = back_[&loop];
    info.tests.push_back(index_[loop.getHeader()]);
    info.source = loop.getHeader()->getTerminator();
    llvm::SmallVector<llvm::BasicBlock*> latches;
    loop.getLoopLatches(latches);
    for (const llvm::BasicBlock* latch : latches) {
      info.tests.push_back(index_[latch]);
      if (!info.source->getDebugLoc()) info.source = latch->getTerminator();
    }
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitBlocks(exits);
    info.has_exit = llvm::any_of(exits, [this](const llvm::BasicBlock* exit) {
      return !exit->isLandingPad() && !is_doomed(*exit);
    });
    code_.blocks[info.back].phi_bytes = header.phi_bytes;
  }

  /// Whether the call takes no memory, and ends the run in failure if it ends it.
  bool is_harmless(const llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr) return false;
    if (callee->isIntrinsic()) return true;
    const Function& function = *image_.function(image_.constant(*callee));
    if (function.has_body || (function.model ? function.model->allocates : !function.is_standard))
      return false;
    return !call.doesNotReturn() || (call.doesNotThrow() && has_failing_status(call));
  }

  bool is_doomed(const llvm::BasicBlock& start) {
    constexpr int max_blocks = 12;
    const llvm::BasicBlock* block = &start;
    for (int seen = 0; block != nullptr && seen < max_blocks; ++seen) {
      const llvm::Instruction* end = block->getTerminator();
      const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(end);
      const llvm::BasicBlock* next =
          invoke != nullptr ? invoke->getNormalDest() : block->getSingleSuccessor();
      if (next == nullptr && !llvm::isa<llvm::UnreachableInst>(end)) return false;
      for (const llvm::Instruction& instruction : *block) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (call != nullptr && !is_harmless(*call)) return false;
      }
      block = next;
    }
    return block == nullptr;
  }

  Edge edge(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
    const llvm::Loop* loop = loops_.getLoopFor(&to);
    const bool goes_back = loop != nullptr && loop->getHeader() == &to && loop->contains(&from);
    Edge result;
    result.target = goes_back ? back_[loop] : index_[&to];
    result.doomed = llvm::isa<llvm::BranchInst, llvm::SwitchInst>(from.getTerminator()) &&
                    from.getSingleSuccessor() == nullptr && is_doomed(to);
    for (const llvm::PHINode& phi : to.phis())
      result.values.push_back(instructions_.operand(phi.getIncomingValueForBlock(&from)));
    return result;
  }

  void lower_end(const llvm::Instruction& source, Block& block) {
    Instruction end{.opcode = Opcode::Unfollowed, .source = &source};
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&source)) {
      end.opcode = branch->isConditional() ? Opcode::Branch : Opcode::Jump;
    } else if (llvm::isa<llvm::SwitchInst>(source)) {
      end.opcode = Opcode::Switch;
    } else if (llvm::isa<llvm::InvokeInst>(source)) {
      instructions_.lower(source, block);
      end.opcode = Opcode::Jump;
    } else if (llvm::isa<llvm::ReturnInst, llvm::ResumeInst>(source)) {
      end.opcode = llvm::isa<llvm::ReturnInst>(source) ? Opcode::Return : Opcode::Resume;
    } else if (llvm::isa<llvm::UnreachableInst>(source)) {
      end.opcode = Opcode::Unreachable;
    }
    if (end.opcode != Opcode::Jump && source.getNumOperands() > 0) {
      end.a = instructions_.operand(source.getOperand(0));
      end.bits = instructions_.bits_of(source.getOperand(0)->getType());
    }
    for (unsigned i = 0; i < source.getNumSuccessors(); ++i)
      block.edges.push_back(edge(*source.getParent(), *source.getSuccessor(i)));
    if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&source)) {
      for (const auto& arm : choice->cases())
        block.edges[arm.getSuccessorIndex()].label = arm.getCaseValue()->getLimitedValue();
    }
    // What is left of a loop with several entries.
    if (std::ranges::any_of(block.edges, [&](const Edge& each) {
          return each.target <= index_[source.getParent()];
        }))
      end.opcode = Opcode::Unfollowed;
    block.instructions.push_back(end);
  }

  void lower_block(const llvm::BasicBlock& source) {
    Block& block = code_.blocks[index_[&source]];
    for (const llvm::Instruction& instruction : source) {
      if (llvm::isa<llvm::PHINode, llvm::LandingPadInst>(instruction)) {
        block.phis.push_back(instructions_.operand(&instruction));
        const bool is_phi = llvm::isa<llvm::PHINode>(instruction);
        block.phi_bytes.push_back(is_phi ? (instructions_.bits_of(instruction.getType()) + 7) / 8
                                         : 8);
        block.phi_is_real.push_back(instruction.getType()->isFloatingPointTy());
      }
      if (instruction.isTerminator()) {
        lower_end(instruction, block);
      } else if (!llvm::isa<llvm::PHINode>(instruction)) {
        instructions_.lower(instruction, block);
      }
    }
  }

  llvm::Function& function_;
  const llvm::LoopInfo& loops_;
  Image& image_;
  Code code_;
  InstructionLowering instructions_;
  std::vector<const llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, BlockIndex> index_;
  llvm::DenseMap<const llvm::Loop*, BlockIndex> back_;
};

}  // namespace

Code lower(llvm::Function& function, Image& image) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  if (is_irreducible(function, loops)) {
    make_reducible(function);
    dominators.recalculate(function);
    loops = llvm::LoopInfo(dominators);
  }
  expand_constant_structs(function);
  // Each iteration overwrites a loop's registers, so what leaves the loop must do so through a phi.
  for (llvm::Loop* loop : loops) llvm::formLCSSARecursively(*loop, dominators, &loops, nullptr);
  return ControlFlowLowering(function, loops, image).run();
}

}  // namespace vramfit
