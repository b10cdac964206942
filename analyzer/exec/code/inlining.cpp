#include "analyzer/exec/code/inlining.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "analyzer/exec/code/load_names.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// On a function that was inlined into code that is not a library's.
constexpr llvm::StringLiteral called_attribute = "vramfit-called";

bool is_one_pointer(const llvm::Type& type) {
  return type.isPointerTy() || (type.isStructTy() && type.getStructNumElements() == 1 &&
                                is_one_pointer(*type.getStructElementType(0)));
}

/// Collects the uses of `address`, and says whether all of them read or write one whole pointer.
bool find_pointer_uses(llvm::Value& address, llvm::SmallVectorImpl<llvm::Instruction*>& uses) {
  return llvm::all_of(address.users(), [&](llvm::User* user) {
    auto* use = llvm::cast<llvm::Instruction>(user);
    if (!llvm::is_contained(uses, use)) uses.push_back(use);
    if (use->isVolatile() || use->isAtomic()) return false;
    if (const auto* member = llvm::dyn_cast<llvm::GetElementPtrInst>(use))
      return member->hasAllZeroIndices() && find_pointer_uses(*use, uses);
    if (const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(use))
      return copy->getLengthInBytes() == llvm::APInt(64, 8);
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(use)) {
      return store->getValueOperand() != &address &&
             store->getValueOperand()->getType()->isPointerTy();
    }
    return use->isLifetimeStartOrEnd() ||
           (llvm::isa<llvm::LoadInst>(use) && use->getType()->isPointerTy());
  });
}

/// Makes a struct that only wraps a pointer, as an iterator does, into that pointer.
void unwrap_pointer(llvm::AllocaInst& variable) {
  llvm::SmallVector<llvm::Instruction*> uses;
  if (!variable.getAllocatedType()->isStructTy() || !is_one_pointer(*variable.getAllocatedType()) ||
      !find_pointer_uses(variable, uses))
    return;
  llvm::Type* pointer = llvm::PointerType::getUnqual(variable.getContext());
  variable.setAllocatedType(pointer);
  for (llvm::Instruction* use : uses) {
    if (const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(use)) {
      llvm::IRBuilder<> builder(use);
      builder.CreateStore(builder.CreateLoad(pointer, copy->getRawSource()), copy->getRawDest());
      use->eraseFromParent();
    } else if (llvm::isa<llvm::GetElementPtrInst>(use)) {
      use->replaceAllUsesWith(&variable);
      use->eraseFromParent();
    }
  }
}

/// Other structs stay in memory, where each member keeps a value of its own.
bool promote_scalars(llvm::Function& function, llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      variables.push_back(variable);
  }
  for (llvm::AllocaInst* variable : variables) unwrap_pointer(*variable);
  llvm::erase_if(variables, [](llvm::AllocaInst* each) { return !llvm::isAllocaPromotable(each); });
  if (!variables.empty()) llvm::PromoteMemToReg(variables, dominators);
  return !variables.empty();
}

bool is_small(const llvm::Function& function, unsigned instructions) {
  return function.size() == 1 && function.front().size() <= instructions &&
         llvm::isa<llvm::ReturnInst>(function.front().getTerminator());
}

bool is_inlinable(const llvm::CallBase& call, Image& image) {
  const llvm::Function* source = call.getCalledFunction();
  if (source == nullptr || source->isVarArg() || notes::is_users(*source) ||
      !is_small(*source, tuning::max_leaf_source_instructions) ||
      llvm::any_of(source->args(), [](const llvm::Argument& each) { return each.hasByValAttr(); }))
    return false;
  Function& callee = *image.function(image.constant(*source));
  if (callee.model || callee.preparation) return false;
  simplify(callee, image);
  return is_small(*source, tuning::max_leaf_instructions) &&
         llvm::none_of(source->front(), [](const llvm::Instruction& each) {
           return llvm::isa<llvm::AllocaInst>(each) ||
                  (llvm::isa<llvm::CallBase>(each) && !llvm::isa<llvm::MemIntrinsic>(each));
         });
}

void inline_leaf(llvm::CallBase& site) {
  auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&site);
  llvm::CallBase& call = invoke != nullptr ? *llvm::changeToCall(invoke) : site;
  const llvm::Function& callee = *call.getCalledFunction();
  if (!call.getFunction()->hasFnAttribute(notes::library_attribute))
    call.getCalledFunction()->addFnAttr(called_attribute);
  llvm::SmallDenseMap<const llvm::Value*, llvm::Value*, 32> copies;
  for (const llvm::Argument& parameter : callee.args())
    copies[&parameter] = call.getArgOperand(parameter.getArgNo());
  const auto copy_of = [&](llvm::Value* value) { return copies.lookup_or(value, value); };
  for (const llvm::Instruction& original : callee.front()) {
    if (llvm::isa<llvm::ReturnInst>(original)) {
      if (original.getNumOperands() > 0) call.replaceAllUsesWith(copy_of(original.getOperand(0)));
      break;
    }
    llvm::Instruction* copy = original.clone();
    for (llvm::Use& operand : copy->operands()) operand = copy_of(operand);
    copy->insertBefore(call.getIterator());
    copy->setDebugLoc(call.getDebugLoc());
    copies[&original] = copy;
  }
  call.eraseFromParent();
}

}  // namespace

bool is_named_by_program(const llvm::Function& function) {
  return function.hasFnAttribute(called_attribute) ||
         llvm::any_of(function.users(), [](const llvm::User* user) {
           const auto* use = llvm::dyn_cast<llvm::Instruction>(user);
           return use == nullptr || !use->getFunction()->hasFnAttribute(notes::library_attribute);
         });
}

void simplify(Function& function, Image& image) {
  llvm::Function& source = *function.source;
  // Several images may share a module, and one of them may be running the function.
  constexpr llvm::StringLiteral simplified = "vramfit-simplified";
  if (source.hasFnAttribute(simplified)) return;
  source.addFnAttr(simplified);
  note_load_names(source);
  llvm::SmallVector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(source)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && is_inlinable(*call, image)) calls.push_back(call);
  }
  for (llvm::CallBase* call : calls) inline_leaf(*call);
  llvm::EliminateUnreachableBlocks(source);
  llvm::DominatorTree dominators(source);
  // One variable may have held the address of another.
  while (promote_scalars(source, dominators)) {
  }
}

}  // namespace vramfit
