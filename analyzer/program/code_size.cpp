#include "analyzer/program/code_size.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include "analyzer/support/bytes.h"

namespace vramfit {
namespace {

constexpr Integer instruction_bytes = 16;
/// What the driver keeps for a kernel with next to no code.
constexpr Integer kernel_header_bytes = 3 * kib;
/// Layers of templates would give far more, and the compiler folds them.
constexpr Integer most_instructions = 2 * mib / instruction_bytes;
/// For a function of the mathematical library, with its slow path.
constexpr Integer library_function_instructions = 256;
/// The copies of an unrolled loop whose test has no constant. Those that nvcc makes unasked are
/// covered by the loads and stores of unoptimised code.
constexpr Integer unknown_copies = 32;

bool asks_for_unrolling(const llvm::Loop& loop) {
  return llvm::findOptionMDForLoop(&loop, "llvm.loop.unroll.enable") ||
         llvm::findOptionMDForLoop(&loop, "llvm.loop.unroll.full");
}

Integer copies_of(const llvm::Loop& loop) {
  if (const auto count = llvm::getOptionalIntLoopAttribute(&loop, "llvm.loop.unroll.count"))
    return std::max(*count, 1);
  if (!asks_for_unrolling(loop)) return 1;
  for (const llvm::Instruction& instruction : *loop.getHeader()) {
    const auto* bound = isa<llvm::ICmpInst>(instruction)
                            ? dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
                            : nullptr;
    if (bound && bound->getValue().ugt(1)) return bound->getLimitedValue();
  }
  return unknown_copies;
}

}  // namespace

Integer CodeSize::bytes_of(const llvm::Function& kernel) {
  return kernel_header_bytes + instruction_bytes * instructions_of(kernel);
}

Integer CodeSize::instructions_of(const llvm::Function& function) {
  if (function.isDeclaration()) return function.isIntrinsic() ? 0 : library_function_instructions;
  // The entry of zero ends a recursion, whose code is there once.
  const auto [entry, is_new] = known_.try_emplace(&function, 0);
  if (!is_new) return entry->second;
  llvm::LoopInfo loops;
  if (function.size() > 1) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the analysis only reads it.
    loops.analyze(llvm::DominatorTree(const_cast<llvm::Function&>(function)));
  }
  Integer total = 0;
  for (const llvm::BasicBlock& block : function) {
    Integer own = 0;
    for (const llvm::Instruction& instruction : block) {
      const auto* call = dyn_cast<llvm::CallBase>(&instruction);
      const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
      own += 1 + (callee ? instructions_of(*callee) : 0);
    }
    for (const llvm::Loop* loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop())
      own = std::min(own * copies_of(*loop), most_instructions);
    total += own;
  }
  return entry->second = std::min(total, most_instructions);
}

}  // namespace vramfit
