#include "analyzer/exec/interpreter/block_trail.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "analyzer/exec/code/image.h"

namespace vramfit {
namespace {

bool ends_in_return(const llvm::BasicBlock& block) {
  return llvm::isa<llvm::ReturnInst>(block.getTerminator());
}

/// `target`, and the blocks that lead to it without passing `test`.
llvm::DenseSet<const llvm::BasicBlock*> blocks_before(const llvm::BasicBlock& target,
                                                      const llvm::BasicBlock& test) {
  llvm::DenseSet<const llvm::BasicBlock*> found{&target};
  llvm::SmallVector<const llvm::BasicBlock*> open(llvm::predecessors(&target));
  while (!open.empty()) {
    const llvm::BasicBlock* block = open.pop_back_val();
    if (block != &test && found.insert(block).second)
      llvm::append_range(open, llvm::predecessors(block));
  }
  return found;
}

}  // namespace

std::vector<const llvm::Instruction*> BlockTrail::tests() const {
  std::vector<const llvm::Instruction*> found;
  for (const auto& [block, moment] : moments_) {
    const llvm::Instruction* end = block->getTerminator();
    if (llvm::isa<llvm::BranchInst, llvm::SwitchInst>(end) && end->getNumSuccessors() > 1)
      found.push_back(end);
  }
  std::ranges::sort(found, std::greater(),
                    [&](const llvm::Instruction* test) { return moment_of(test->getParent()); });
  return found;
}

bool BlockTrail::has_returned(const llvm::Function& function, std::uint64_t since) const {
  return std::ranges::any_of(function, [&](const llvm::BasicBlock& block) {
    return ends_in_return(block) && moment_of(&block) > since;
  });
}

llvm::ArrayRef<const llvm::Function*> BlockTrail::gpu_code_of(const llvm::Value& value) const {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || callee->isIntrinsic()) return {};
  // An error handler may call back through a pointer, which could lead anywhere.
  if (call->doesNotReturn() && has_failing_status(*call)) return {};
  return image_.reach(*image_.function(image_.constant(*callee))).gpu_code;
}

bool BlockTrail::turns_away(const llvm::BasicBlock& test) const {
  const bool was_left = has_returned(*test.getParent(), 0);
  llvm::SmallVector<const llvm::BasicBlock*> open(llvm::successors(&test));
  llvm::DenseSet<const llvm::BasicBlock*> seen;
  while (!open.empty()) {
    const llvm::BasicBlock* block = open.pop_back_val();
    if (moments_.contains(block) || !seen.insert(block).second) continue;
    if ((!was_left && ends_in_return(*block)) ||
        std::ranges::any_of(*block, [&](const auto& each) { return !gpu_code_of(each).empty(); }))
      return true;
    llvm::append_range(open, llvm::successors(block));
  }
  return false;
}

bool BlockTrail::is_status(const llvm::Value& value, int depth) const {
  constexpr int deepest = 4;
  if (llvm::isa<llvm::CallBase>(value)) return !gpu_code_of(value).empty();
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  return instruction != nullptr && depth < deepest &&
         llvm::any_of(
             instruction->operand_values(),
             [&](const llvm::Value* operand) { return is_status(*operand, depth + 1); });
}

const llvm::Instruction* BlockTrail::latest_call_of(const llvm::Function& function) const {
  const llvm::Instruction* latest = nullptr;
  for (const llvm::User* user : function.users()) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call == nullptr || !moments_.contains(call->getParent())) continue;
    if (latest == nullptr || moment_of(latest->getParent()) < moment_of(call->getParent()) ||
        (latest->getParent() == call->getParent() && latest->comesBefore(call)))
      latest = call;
  }
  return latest;
}

// Where the run ended inside the test's function, the ways go on in its callers.
std::vector<const llvm::Instruction*> BlockTrail::calls_on_other_ways(
    const llvm::BasicBlock& test) const {
  const std::uint64_t since = moment_of(&test);
  const bool was_left = has_returned(*test.getParent(), since);
  std::vector<const llvm::Instruction*> open;
  const auto go_to = [&](const llvm::BasicBlock* block) {
    if (moment_of(block) < since && !block->isEHPad()) open.push_back(&block->front());
  };
  for (const llvm::BasicBlock* next : llvm::successors(&test)) {
    // An earlier call of the function may have taken it, but an earlier iteration does not count.
    if (!moments_.contains(next) || (!was_left && !blocks_before(test, test).contains(next)))
      go_to(next);
  }
  std::vector<const llvm::Instruction*> calls;
  llvm::DenseSet<const llvm::Instruction*> seen;
  while (!open.empty()) {
    const llvm::Instruction* start = open.back();
    open.pop_back();
    if (!seen.insert(start).second) continue;
    const llvm::BasicBlock& block = *start->getParent();
    const bool is_new = start != &block.front() || !moments_.contains(&block);
    for (const llvm::Instruction* each = start; is_new && each != nullptr;
         each = each->getNextNode()) {
      if (!gpu_code_of(*each).empty()) calls.push_back(each);
    }
    for (const llvm::BasicBlock* next : llvm::successors(&block)) go_to(next);
    const llvm::Instruction* call =
        ends_in_return(block) ? latest_call_of(*block.getParent()) : nullptr;
    if (call != nullptr && call->isTerminator()) go_to(call->getSuccessor(0));
    if (call != nullptr && !call->isTerminator()) open.push_back(call->getNextNode());
  }
  return calls;
}

BlockTrail::Missed BlockTrail::missed_at(const llvm::Instruction& test,
                                         std::uint64_t moment) const {
  const llvm::BasicBlock& block = *test.getParent();
  const llvm::BasicBlock* taken = nullptr;
  for (const llvm::BasicBlock* next : llvm::successors(&block)) {
    if (moment_of(next) > moment_of(&block) &&
        (taken == nullptr || moment_of(next) < moment_of(taken)))
      taken = next;
  }
  if (taken == nullptr || moment_of(taken) < moment || is_status(test)) return {};
  const std::vector<const llvm::Instruction*> calls = calls_on_other_ways(block);
  if (calls.empty()) return {};
  const llvm::DenseSet<const llvm::BasicBlock*> optional = blocks_before(*taken, block);
  // A way that comes back to the test only skips an iteration, and a loop may have none.
  const llvm::DenseSet<const llvm::BasicBlock*> earlier = blocks_before(block, block);
  const bool heads_loop = llvm::pred_size(&block) > 1 &&
                          llvm::any_of(llvm::successors(&block),
                                       [&](const auto* next) { return earlier.contains(next); });
  const bool leaves = !earlier.contains(taken) && !heads_loop;
  Missed missed;
  for (const llvm::Instruction* call : calls) {
    for (const llvm::Function* code : gpu_code_of(*call)) {
      const bool is_kernel = image_.program().kernel(*code) != nullptr;
      (is_kernel ? missed.launches : missed.allocates) = true;
      missed.is_cut_off =
          missed.is_cut_off || (leaves && !is_kernel && !optional.contains(call->getParent()));
    }
  }
  return missed;
}

}  // namespace vramfit
